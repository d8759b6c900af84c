//! The worker with every reader. It replaces the other once a file needs it.

fn main() {
    joblens_engine::run();
}
