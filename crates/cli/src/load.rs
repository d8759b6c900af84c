//! Reads the inputs on all cores, with a progress bar on a terminal.

use std::io;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use indicatif::{ProgressBar, ProgressStyle};
use joblens_core::{Job, Opened, Options, Part, ReadAt};
use joblens_report::Settings;
use rayon::prelude::*;

use crate::inputs::{DiskFile, Input, Source};

pub(crate) fn load<'a>(inputs: impl IntoIterator<Item = &'a Input>, settings: &Settings) -> Job {
    let inputs: Vec<&Input> = inputs.into_iter().collect();
    let size = |input: &Input| if let Source::File { bytes, .. } = input.source { bytes } else { 0 };
    let style = ProgressStyle::with_template("{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left");
    let bar = ProgressBar::new(inputs.iter().copied().map(size).sum())
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let crowd = Mutex::default();
    let loader = Loader { job: Mutex::default(), bar, options: Options::new(settings).among(&crowd) };
    inputs.par_iter().for_each(|input| {
        if let Err(error) = loader.read(input) {
            loader.add(Part::failed(&input.name, size(input), &error.to_string()));
        }
    });
    loader.bar.finish_and_clear();
    loader.job.into_inner().unwrap_or_else(PoisonError::into_inner)
}

struct Loader<'a> {
    job: Mutex<Job>,
    bar: ProgressBar,
    options: Options<'a>,
}

impl Loader<'_> {
    fn add(&self, part: Part) {
        self.job.lock().unwrap_or_else(PoisonError::into_inner).add(part);
    }

    fn read(&self, input: &Input) -> io::Result<()> {
        if let Source::File { path, bytes } = &input.source {
            return self.read_file(&input.name, path, *bytes);
        }
        input.with_content(&mut |pipe| {
            if let Opened::Read(part) = joblens_core::open(&input.name, pipe, self.options) {
                self.add(part);
            }
        })
    }

    fn read_file(&self, name: &str, path: &Path, bytes: u64) -> io::Result<()> {
        let open = || DiskFile::open(path).map(|file| Watched { file: file.with_size(bytes), bar: &self.bar });
        match joblens_core::open(name, joblens_core::Input::File(&open()?), self.options) {
            Opened::Read(part) => self.add(part),
            // In order, so that finished ranges merge at once and do not pile up.
            Opened::Split(ranges) => {
                return ranges
                    .iter()
                    .par_bridge()
                    .try_for_each(|range| open().map(|file| self.add(joblens_core::read_range(name, &file, range))));
            }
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
        self.file.read_at(offset, buffer).inspect(|count| self.bar.inc(*count as u64))
    }
}
