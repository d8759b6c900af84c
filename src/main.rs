//! The joblens page: takes files, hands them to workers, and shows the report that comes back.

mod browser;
mod download;
mod examples;
mod intake;
mod offline;
mod recent;
mod route;
mod rules;
mod state;
mod views;
mod workers;

fn main() {
    leptos::prelude::document()
        .get_element_by_id("unstarted")
        .inspect(|excuse| excuse.remove());
    leptos::mount::mount_to_body(views::app);
    offline::prepare();
}
