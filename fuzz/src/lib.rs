//! Two programs for libFuzzer, each with a table of targets: `parsers` and `pipeline`.
//!
//! They are apart because a run costs more the more code is linked. `cargo xtask fuzz` builds and
//! starts them, as docs/contributing/fuzzing.md describes.

mod bundle;
mod mutate;
pub mod parsers;
pub mod pipeline;
mod seal;
mod seeds;
mod target;
mod user;

pub use self::target::Target;

/// The program that fuzzes one row of a table of targets.
#[macro_export]
macro_rules! program {
    ($targets:expr) => {
        static TARGET: std::sync::LazyLock<&$crate::Target> =
            std::sync::LazyLock::new(|| $crate::Target::chosen($targets));

        libfuzzer_sys::fuzz_target!(init: TARGET.prepare(), |input: &[u8]| TARGET.run(input));
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
            TARGET.mutate(data, size, max_size, seed)
        });
    };
}
