//! Reads the inputs on all cores, with a progress bar on a terminal.

use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, PoisonError};

use indicatif::{ProgressBar, ProgressStyle};
use joblens_core::{Analysis, FileStore, Opened, Options, Part, ReadAt};
use joblens_report::Settings;
use rayon::prelude::*;

use crate::disk::{DiskFile, Listed};
use crate::inputs::Input;

pub(crate) fn load<'a>(
    inputs: impl IntoIterator<Item = &'a Input>,
    settings: &Settings,
) -> FileStore {
    let mut job = FileStore::default();
    read(inputs, settings, true, &mut |part| job.add(part));
    job
}

pub(crate) fn analyse(inputs: &[Input], settings: &Settings) -> Analysis {
    Analysis::new(&load(inputs, settings), settings)
}

/// Gives `take` the parts as they are read, one at a time.
pub(crate) fn read<'a>(
    inputs: impl IntoIterator<Item = &'a Input>,
    settings: &Settings,
    has_bar: bool,
    take: &mut (dyn FnMut(Part) + Send),
) {
    let inputs: Vec<&Input> = inputs.into_iter().collect();
    let size = |input: &Input| input.file().map_or(0, |file| file.bytes);
    let style = ProgressStyle::with_template(
        "{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left",
    );
    let bar = if has_bar {
        ProgressBar::new(inputs.iter().copied().map(size).sum())
    } else {
        ProgressBar::hidden()
    }
    .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let crowd = Mutex::default();
    let loader = Loader {
        take: Mutex::new(take),
        bar,
        options: Options::new(settings).with_detail_limit(&crowd),
    };
    inputs.par_iter().for_each(|input| {
        if let Err(error) = contained(|| loader.read(input)) {
            loader.add(Part::failed(&input.name, size(input), &error.to_string()));
        }
    });
    loader.bar.finish_and_clear();
}

/// Turns a reader's panic into an error, so that it costs one file and not the report.
fn contained(read: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    panic::catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|panic| {
        let message = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        let message = message.unwrap_or("no message");
        Err(io::Error::other(format!(
            "joblens crashed while reading it ({message}); this is a bug, please report it"
        )))
    })
}

struct Loader<'a> {
    take: Mutex<&'a mut (dyn FnMut(Part) + Send)>,
    bar: ProgressBar,
    options: Options<'a>,
}

impl Loader<'_> {
    fn add(&self, part: Part) {
        self.take.lock().unwrap_or_else(PoisonError::into_inner)(part);
    }

    fn read(&self, input: &Input) -> io::Result<()> {
        if let Some(listed) = input.file() {
            return self.read_file(&input.name, listed);
        }
        input.with_content(|pipe| {
            if let Opened::Read(part) = joblens_core::open(&input.name, pipe, self.options) {
                self.add(part);
            }
        })
    }

    fn read_file(&self, name: &str, listed: &Listed) -> io::Result<()> {
        let file = Watched {
            file: listed.open()?,
            bar: &self.bar,
        };
        let add = |mut part: Part| {
            listed.change().inspect(|change| part.note(change));
            self.add(part);
        };
        match joblens_core::open(name, joblens_core::Input::File(&file), self.options) {
            Opened::Read(part) => add(part),
            // In order, so that finished ranges merge at once and do not pile up.
            Opened::Split(ranges) => ranges
                .iter()
                .par_bridge()
                .for_each(|range| add(joblens_core::read_range(name, &file, range))),
        }
        Ok(())
    }
}

struct Watched<'a> {
    file: DiskFile,
    bar: &'a ProgressBar,
}

impl ReadAt for Watched<'_> {
    fn size(&self) -> u64 {
        self.file.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.file
            .read_at(offset, buffer)
            .inspect(|count| self.bar.inc(*count as u64))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_costs_its_file_only() {
        let inputs = crate::inputs::list(&[concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../tests/fixtures/job/logs"
        )
        .into()]);
        let (mut job, mut is_first) = (FileStore::default(), true);
        read(&inputs, &Settings::default(), false, &mut |part| {
            assert!(!std::mem::take(&mut is_first), "on purpose");
            job.add(part);
        });
        let problems = job.problems();
        assert!(Analysis::new(&job, &Settings::default()).understood_any());
        assert!(
            matches!(&problems[..], [only] if only.contains(".log: joblens crashed while reading it (on purpose)"))
        );
    }
}
