//! What the fuzz targets share. docs/fuzzing.md says how to run them.

mod bundle;
pub mod mutate;
mod seal;
pub mod seeds;
pub mod targets;
mod user;

/// The program that fuzzes the function of this name in `targets`. Its first inputs come from the
/// function of this name in `seeds`.
#[macro_export]
macro_rules! target {
    ($name:ident, mutate::$mutator:ident) => {
        libfuzzer_sys::fuzz_target!(
            init: $crate::seeds::write(stringify!($name), $crate::seeds::$name()),
            |input: &[u8]| $crate::targets::$name(input)
        );
        libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
            $crate::mutate::with($crate::mutate::$mutator, buffer, size, most, seed)
        });
    };
}
