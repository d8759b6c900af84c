//! Writes a shard as its inputs are read, so that a task holds few of them at a time.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::Header;
use super::format::Encoder;
use crate::job::Assembly;
use crate::read::{Digest, Part};

pub struct Writer<W: Write> {
    encoder: Encoder<W>,
    inputs: BTreeMap<String, Assembly>,
    failure: Option<io::Error>,
}

impl<W: Write> Writer<W> {
    pub fn new(out: W, header: &Header) -> io::Result<Self> {
        let mut encoder = Encoder::new(out)?;
        encoder.record(header)?;
        Ok(Self { encoder, inputs: BTreeMap::new(), failure: None })
    }

    /// As `Job::add`. A failure to write is kept for `finish`.
    pub fn add(&mut self, mut part: Part) {
        for shard in part.shards.drain(..).filter(|shard| shard.header.is_ok()) {
            part.digests.push(Digest::unread(&shard.path, 0, "it is a digest already; give it to joblens report"));
        }
        let assembly = self.inputs.entry(part.input).or_default();
        if self.failure.is_none() && assembly.take(part.index, part.count, part.digests) {
            self.failure = assembly.digests.drain(..).try_for_each(|digest| self.encoder.record(&digest)).err();
        }
    }

    pub fn finish(self) -> io::Result<W> {
        self.failure.map_or_else(|| self.encoder.finish(), Err)
    }
}
