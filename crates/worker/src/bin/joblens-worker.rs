//! The entry point that the build turns into the worker's WebAssembly module.

fn main() {
    joblens_engine::run();
}
