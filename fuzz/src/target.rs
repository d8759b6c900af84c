//! One thing to fuzz, and what becomes of its finds.

use std::alloc::System;
use std::panic::{self, PanicHookInfo};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs, process};

use cap::Cap;

use crate::mutate::{self, Mutator};
use crate::seeds::{self, Seeds};

/// A small input that needs more memory than this is a find, even if it never touches it.
const MAX_MEMORY_BYTES: usize = 512 << 20;

#[global_allocator]
static ALLOCATOR: Cap<System> = Cap::new(System, MAX_MEMORY_BYTES);

/// The input that is being tried.
static INPUT: Mutex<Vec<u8>> = Mutex::new(Vec::new());

pub struct Target {
    name: &'static str,
    run: fn(&[u8]),
    /// Those in the folder `fuzz/seeds/NAME` come on top.
    seeds: fn() -> Seeds,
    mutator: Mutator,
}

impl Target {
    pub(crate) const fn new(
        name: &'static str,
        run: fn(&[u8]),
        seeds: fn() -> Seeds,
        mutator: Mutator,
    ) -> Self {
        Self {
            name,
            run,
            seeds,
            mutator,
        }
    }

    /// The one that `FUZZ_TARGET` names. If it names none, this lists all names and exits.
    pub fn chosen(targets: &'static [Self]) -> &'static Self {
        let name = env::var("FUZZ_TARGET").unwrap_or_default();
        let found = targets.iter().find(|target| target.name == name);
        found.unwrap_or_else(|| {
            for target in targets {
                println!("{}", target.name);
            }
            process::exit(if name.is_empty() { 0 } else { 1 })
        })
    }

    /// Writes the seeds to `FUZZ_CORPUS`, and lets the fuzzer go on past panics, whose inputs go to
    /// `FUZZ_FINDS`. Without that folder, as in a replay, the first panic ends the program.
    pub fn prepare(&self) {
        if let Some(corpus) = env::var_os("FUZZ_CORPUS").map(PathBuf::from) {
            let all = [(self.seeds)(), seeds::in_folder(self.name)].concat();
            assert!(!all.is_empty(), "{} has no seeds", self.name);
            for (number, seed) in all.iter().enumerate() {
                fs::write(corpus.join(format!("seed-{number}")), seed).unwrap();
            }
        }
        if let Some(finds) = env::var_os("FUZZ_FINDS").map(PathBuf::from) {
            panic::set_hook(Box::new(move |panic| keep_find(panic, &finds)));
        }
    }

    pub fn run(&self, input: &[u8]) {
        input.clone_into(&mut INPUT.lock().unwrap());
        _ = panic::catch_unwind(|| (self.run)(input));
    }

    pub fn mutate(&self, buffer: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
        mutate::apply(self.mutator, buffer, size, max_size, seed)
    }
}

/// Keeps the first input that panics at each place. A panic that core catches counts too, since
/// the page cannot catch one.
fn keep_find(panic: &PanicHookInfo, finds: &Path) {
    let place = panic.location().map(ToString::to_string);
    let place = place.unwrap_or_default();
    let find = finds.join(format!("panic-{:08x}", crc32fast::hash(place.as_bytes())));
    if !find.exists() {
        eprintln!("{}: {panic}", find.display());
        fs::write(find, &*INPUT.lock().unwrap()).unwrap();
    }
}
