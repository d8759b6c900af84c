//! Writes a scan file as its inputs are read, so that a task holds few of them at a time.

use std::collections::BTreeMap;
use std::io::{self, Write};

use joblens_report::share::redacted;

use super::Header;
use super::format::{Encoder, VERSION};
use super::stored::StoredFile;
use crate::formats::ParsedFile;
use crate::source::Problem;
use crate::store::assembly::{Assembly, assemble};
use crate::store::part::Part;

pub struct Writer<W: Write> {
    encoder: Encoder<W>,
    assemblies: BTreeMap<String, Assembly>,
    failure: Option<io::Error>,
}

impl<W: Write> Writer<W> {
    pub fn new(out: W, header: &Header) -> io::Result<Self> {
        let mut encoder = Encoder::new(out, VERSION)?;
        encoder.value(header)?;
        Ok(Self {
            encoder,
            assemblies: BTreeMap::new(),
            failure: None,
        })
    }

    /// Takes a part, as a store does. A failure to write is kept for `finish`.
    pub fn add(&mut self, part: Part) {
        if self.failure.is_none()
            && let Some(whole) = assemble(&mut self.assemblies, part)
        {
            self.failure = self.write_input(whole).err();
        }
    }

    pub fn finish(self) -> io::Result<W> {
        self.failure.map_or_else(|| self.encoder.finish(), Err)
    }

    fn write_input(&mut self, whole: Part) -> io::Result<()> {
        for open in whole.files.into_iter().filter(|open| open.scan.is_none()) {
            self.write_file(open.file)?;
        }
        for scan in whole.scans.iter().filter(|scan| scan.header.is_ok()) {
            let problem = Problem::unsupported("it is a digest already; give it to joblens report");
            self.write_file(ParsedFile::unread(&scan.path, 0, problem))?;
        }
        Ok(())
    }

    fn write_file(&mut self, mut file: ParsedFile) -> io::Result<()> {
        file.path = redacted(&file.path);
        self.encoder.value(&StoredFile::from(&file))?;
        match file.content {
            Some(content) => self
                .encoder
                .record(&content.store().map_err(io::Error::other)?),
            None => Ok(()),
        }
    }
}
