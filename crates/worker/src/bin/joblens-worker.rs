//! The worker without the readers of rare files.

fn main() {
    joblens_engine::run();
}
