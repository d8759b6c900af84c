//! The joblens page: takes files, hands them to workers, and shows the report that comes back.

mod download;
mod intake;
mod offline;
mod recent;
mod route;
mod rules;
mod state;
mod views;
mod workers;

fn main() {
    leptos::mount::mount_to_body(views::app);
    offline::prepare();
}
