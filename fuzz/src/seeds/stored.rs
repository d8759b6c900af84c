//! Seeds of the formats that joblens writes itself: links, report files and digests.

use std::io::Read;

use flate2::read::GzDecoder;
use joblens_core::scan::{Header, Task, Writer};
use joblens_report::{Section, link};

use super::sources::{all_written_bundles, bundle_of_all, fixture};
use super::{Seeds, hangs};
use crate::bundle::Bundle;
use crate::{seal, user};

const MAX_DIGEST_BYTES: usize = 32 << 10;
/// With more, most of each digest of predictions would be empty buckets.
const BUCKETS: u64 = 8;

/// The records of the frozen links and report files, one at a time.
pub(crate) fn links() -> Seeds {
    let text = |name: String| String::from_utf8(fixture(&name)).unwrap();
    let mut seeds: Vec<String> = Vec::new();
    for version in seal::VERSIONS {
        let payload = text(format!("link-v{version}.txt"));
        for section in link::decode(payload.trim()).unwrap().sections {
            seeds.extend(one_for_each_block(section));
        }
        let file = text(format!("report-v{version}.joblens"));
        let others = file.lines().filter(|line| !line.starts_with("section "));
        seeds.extend(others.map(String::from));
        seeds.push(format!("r={}&tab=ctr", seal::link(version, b"cover {}")));
        seeds.push(format!("joblens report {version}\ncover {{}}\nend\n"));
    }
    seeds.into_iter().map(Vec::from).collect()
}

/// Each block in a section of its own, so that a change to it costs little to try.
fn one_for_each_block(Section { tab, blocks }: Section) -> impl Iterator<Item = String> {
    let zooms = r#"zooms {"charts":[["a",[1.0,2.0]]]}"#;
    blocks.into_iter().map(move |block| {
        let blocks = vec![block];
        let section = serde_json::to_string(&Section { tab, blocks }).unwrap();
        format!("section {section}\n{zooms}")
    })
}

/// The pieces of a digest: its version in one byte, and then each record.
fn unsealed(digest: &[u8]) -> Vec<Vec<u8>> {
    let after_magic = &digest[seal::DIGEST_MAGIC.len()..];
    let (version, packed) = after_magic.split_at(size_of::<u32>());
    let mut unpacked = Vec::new();
    GzDecoder::new(packed).read_to_end(&mut unpacked).unwrap();
    let mut pieces = vec![vec![version[0]]];
    let mut rest = &unpacked[..];
    while let Some((length, after)) = rest.split_first_chunk() {
        let (record, after) = after.split_at(u64::from_le_bytes(*length) as usize);
        pieces.push(record.to_vec());
        rest = after;
    }
    pieces
}

/// The digest of a bundle's files, as an input for `seal::digest`.
fn scanned(bundle: &[u8]) -> Vec<u8> {
    let mut bundle = Bundle::parse(bundle);
    bundle.settings.ctr.buckets = Some(BUCKETS);
    let task = Task {
        number: 0,
        count: 1,
        host: "ash".into(),
    };
    let header = Header::new(task, Vec::new(), None, Vec::new(), &bundle.settings);
    let mut writer = Writer::new(Vec::new(), &header).unwrap();
    for part in user::parts(&bundle) {
        writer.add(part);
    }
    unsealed(&writer.finish().unwrap()).concat()
}

/// Each file of the frozen digest of version 1, and scans of other targets' seeds.
pub(crate) fn digests() -> Seeds {
    let frozen = unsealed(&fixture("digest-v1.digest"));
    let (version_and_header, files) = frozen.split_at(2);
    let start = version_and_header.concat();
    let alone = files.iter().map(|file| [&start[..], file].concat());

    let mut bundles = all_written_bundles();
    for folder in ["job/net", "programs/inference", "programs/job/persistables"] {
        bundles.extend(bundle_of_all(&[folder]));
    }
    bundles.extend(hangs());
    let scans = bundles.iter().map(|bundle| scanned(bundle));
    alone
        .chain(scans)
        .filter(|seed| seed.len() < MAX_DIGEST_BYTES)
        .collect()
}
