//! Lets a file beside its own compressed copy count once.
//!
//! Names alone do not show that, since `train.log.gz` may be last week's run.

use std::collections::HashMap;
use std::sync::Arc;

use joblens_report::Settings;
use joblens_report::text::is_within;

use super::Placed;
use crate::formats::{Fingerprint, ParsedFile};
use crate::source::Ancillary;
use crate::source::naming::without_compressor;

/// Of files that differ only in how they are packed, lists all but the best as copies.
pub(super) fn mark_copies(files: &mut [Placed], settings: &Settings) {
    let unpacked: Vec<Option<String>> = files
        .iter()
        .map(|(_, file)| unpacked_path(&file.path))
        .collect();
    if unpacked.iter().all(Option::is_none) {
        return;
    }
    let mut namesakes: HashMap<_, Vec<(usize, Fingerprint)>> = HashMap::new();
    for (position, (_, file)) in files.iter().enumerate() {
        if let Some(fingerprint) = file.fingerprint.filter(|_| file.content.is_some()) {
            let path = unpacked[position].as_ref().unwrap_or(&file.path);
            // Each side of a comparison keeps its files.
            let mut sides = settings.runs.sides.keys();
            let side = sides.rfind(|side| is_within(&file.path, side.trim_end_matches('/')));
            let key = (path.clone(), side, file.kind_name());
            let group = namesakes.entry(key).or_default();
            group.push((position, fingerprint));
        }
    }
    for mut group in namesakes.into_values() {
        // The longest stays, and of equals the plain file, whose path is the shortest.
        group.sort_by_key(|(position, own)| {
            let path_length = files[*position].1.path.len();
            (u64::MAX - own.bytes, own.is_cut, path_length, *position)
        });
        for (rank, (position, own)) in group.iter().enumerate() {
            if group[..rank].iter().any(|(_, kept)| own.is_copy_of(kept)) {
                let (_, file) = &mut files[*position];
                *file = Arc::new(ParsedFile::listed(&file.path, file.bytes, Ancillary::Copy));
            }
        }
    }
}

/// The path without the endings of compressors, if it has any. An archive may have one too.
fn unpacked_path(path: &str) -> Option<String> {
    let parts = || path.split('/');
    let is_packed = parts().any(|part| without_compressor(part) != part);
    is_packed.then(|| {
        let plain: Vec<&str> = parts().map(without_compressor).collect();
        plain.join("/")
    })
}
