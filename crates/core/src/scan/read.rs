//! Reads a shard, whole or not at all.

use std::io::Read;

use joblens_report::Settings;
use serde::Deserialize;

use super::format::{Decoder, torn};
use super::header::{Header, for_reading};
use crate::read::{Content, Digest};

#[derive(serde::Serialize, Deserialize)]
pub(crate) struct Shard {
    pub(super) path: String,
    /// Or why nothing of the shard can be used.
    pub(super) header: Result<Header, String>,
    pub(super) digests: Vec<Digest>,
    /// The files whose digests this release cannot read.
    pub(super) unread: Vec<String>,
    /// It was read with settings that it was not written with.
    pub(super) ignores_settings: bool,
}

/// What every release can read of a digest.
#[derive(Deserialize)]
struct Label {
    path: String,
    bytes: u64,
}

/// A torn shard is also among `files`, as any file that could not be read.
pub(crate) fn read(path: &str, stream: &mut dyn Read, settings: &Settings, files: &mut Vec<Digest>) -> Shard {
    contents(path, stream, settings).unwrap_or_else(|reason| {
        files.push(Digest::unread(path, 0, &reason));
        Shard {
            path: path.into(),
            header: Err(reason),
            digests: Vec::new(),
            unread: Vec::new(),
            ignores_settings: false,
        }
    })
}

fn contents(path: &str, stream: &mut dyn Read, settings: &Settings) -> Result<Shard, String> {
    let mut decoder = Decoder::new(stream)?;
    let mut header = header_of(&mut decoder)?;
    let translation = std::mem::take(&mut header.vocabulary).translation();
    let (mut digests, mut unread) = (Vec::new(), Vec::new());
    while let Some(record) = decoder.record()? {
        let mut digest = match rmp_serde::from_slice(&record).ok().filter(Digest::is_consistent) {
            Some(digest) => digest,
            None => {
                let Label { path, bytes } = rmp_serde::from_slice(&record).map_err(torn)?;
                unread.push(path.clone());
                let bytes = if crate::source::are_counts([bytes]) { bytes } else { 0 };
                Digest::unread(&path, bytes, "its digest is faulty, or needs a later joblens")
            }
        };
        if let Content::Log(log) = &mut digest.content {
            translation.apply(log, &mut digest.problems);
        }
        digests.push(digest);
    }
    let ignores_settings = for_reading(settings).iter().any(|setting| !header.settings.contains(setting));
    Ok(Shard { path: path.into(), header: Ok(header), digests, unread, ignores_settings })
}

fn header_of(decoder: &mut Decoder) -> Result<Header, String> {
    let header: Header = rmp_serde::from_slice(&decoder.record()?.unwrap_or_default()).map_err(torn)?;
    if header.task.number < header.task.count { Ok(header) } else { Err(torn("it is of no task")) }
}

/// Whether a shard is whole, and holds what one with this header would.
pub fn is_current(stream: &mut dyn Read, wanted: &Header) -> bool {
    let check = |mut decoder: Decoder| {
        let mut found = header_of(&mut decoder)?;
        // The next allocation has other nodes, which see the same shared files.
        if !wanted.is_local() {
            found.task.host.clone_from(&wanted.task.host);
        }
        while found == *wanted && decoder.record()?.is_some() {}
        Ok(found == *wanted)
    };
    Decoder::new(stream).and_then(check).unwrap_or(false)
}
