//! Each target's first inputs, from `seeds/`, the tests' fixtures and the samples of the log formats.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use joblens_core::scan::{Header, Task, Writer};
use joblens_report::{Section, link};

use crate::bundle::{self, Bundle};
use crate::{seal, user};

type Seeds = Vec<Vec<u8>>;

fn path(within_repository: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(within_repository)
}

/// Puts them where cargo-fuzz keeps the target's corpus.
pub fn plant(target: &str, seeds: Seeds) {
    let corpus = path("fuzz/corpus").join(target);
    fs::create_dir_all(&corpus).unwrap();
    for (number, seed) in seeds.iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed).unwrap();
    }
}

/// The file, or those under the folder.
fn files(path: PathBuf) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(&path) else { return vec![path] };
    let mut found: Vec<PathBuf> = entries.flat_map(|entry| files(entry.unwrap().path())).collect();
    found.sort();
    found
}

/// The bundles in a file of `seeds/`, which has a line of dashes between them.
fn written(name: &str) -> Seeds {
    let text = fs::read_to_string(path(&format!("fuzz/seeds/{name}.txt"))).unwrap().replace("\r\n", "\n");
    text.split("----\n").map(|bundle| format!("\n{bundle}").into()).collect()
}

/// A bundle for each file.
fn each(fixtures: &str) -> Seeds {
    let root = path("tests/fixtures");
    let part =
        |file: PathBuf| bundle::part(&file.strip_prefix(&root).unwrap().to_string_lossy(), &fs::read(&file).unwrap());
    fixtures.split(' ').flat_map(|fixture| files(root.join(fixture))).map(part).collect()
}

/// One bundle of all.
fn joined(fixtures: &str) -> Seeds {
    vec![each(fixtures).concat()]
}

/// Each format's sample log, and its cues' sample lines, a few at a time.
fn samples() -> Seeds {
    let mut logs = Vec::new();
    for file in files(path("crates/core/knowledge")) {
        let text = fs::read_to_string(file).unwrap();
        logs.extend(text.split("log = '''").skip(1).filter_map(|rest| rest.split("'''").next()).map(String::from));
        let cues: Vec<&str> = text.lines().filter_map(|line| line.strip_prefix("sample = ")).collect();
        logs.extend(
            cues.chunks(4).map(|cues| cues.iter().map(|cue| cue.trim_matches(['"', '\'']).to_owned() + "\n").collect()),
        );
    }
    logs.iter().map(|log| bundle::part("train.log", log.as_bytes())).collect()
}

pub fn lines() -> Seeds {
    let rules = bundle::part("rules", &fs::read(path("tests/fixtures/rules-v1.json")).unwrap());
    let taught = vec![[each("job/logs/slow.log").concat(), rules].concat()];
    [written("lines"), samples(), each("job/logs profiler.log"), joined("job/logs"), joined("sweep"), taught].concat()
}

pub fn traces() -> Seeds {
    [written("traces"), each("job/net/net.0"), joined("job/net")].concat()
}

pub fn tables() -> Seeds {
    [written("tables"), each("ctr/worker-0.npz"), joined("job/predictions")].concat()
}

pub fn donefiles() -> Seeds {
    [written("donefiles"), each("job/output"), joined("job/output")].concat()
}

pub fn rdb() -> Seeds {
    [written("rdb"), each("state/redis-7.0.rdb state/redis-8.8.rdb state/valkey-9.1.rdb")].concat()
}

pub fn protobuf() -> Seeds {
    let programs = "programs/inference/model.pdmodel programs/expected/model.pbtxt programs/json/model.json";
    [each(programs), each("events.out.tfevents.1"), joined("programs/inference"), joined("programs/json")].concat()
}

pub fn tensors() -> Seeds {
    let saved = "programs/job/persistables";
    let with_program = joined(&format!("programs/job/main_program {saved}"));
    [each("programs/types"), each(saved), joined(saved), joined("programs/inference"), with_program].concat()
}

/// The frozen link and its records, with each block in a section of its own so that a change costs little to try.
pub fn links() -> Seeds {
    let [payload, file] =
        ["link-v1.txt", "report-v1.joblens"].map(|name| fs::read_to_string(path("tests/fixtures").join(name)).unwrap());
    let sections = link::decode(payload.trim()).unwrap().sections;
    let alone = sections
        .into_iter()
        .flat_map(|Section { tab, blocks }| blocks.into_iter().map(move |block| Section { tab, blocks: vec![block] }));
    let zoom = r#"zooms {"charts":[["a",[1.0,2.0]]]}"#;
    let alone = alone.map(|section| format!("section {}\n{zoom}", serde_json::to_string(&section).unwrap()));
    let others = file.lines().filter(|line| !line.starts_with("section ")).map(String::from);
    let whole = [format!("r={}&tab=ctr", seal::link(b"cover {}")), "joblens report 1\ncover {}\nend\n".into()];
    alone.chain(others).chain(whole).map(Vec::from).collect()
}

fn records(digest: &[u8]) -> Seeds {
    let (mut unpacked, mut records) = (Vec::new(), Vec::new());
    flate2::read::GzDecoder::new(&digest[seal::DIGEST_HEAD.len()..]).read_to_end(&mut unpacked).unwrap();
    let mut rest = &unpacked[..];
    while let Some((length, after)) = rest.split_first_chunk() {
        let (record, after) = after.split_at(u64::from_le_bytes(*length) as usize);
        records.push(record.to_vec());
        rest = after;
    }
    records
}

fn scanned(bundle: &[u8]) -> Vec<u8> {
    let (mut bundle, task) = (Bundle::of(bundle), Task { number: 0, count: 1, host: "ash".into() });
    // Or most of each digest of predictions would be empty buckets.
    bundle.settings.ctr.buckets = Some(8);
    let header = Header::new(task, Vec::new(), None, Vec::new(), &bundle.settings);
    let mut writer = Writer::new(Vec::new(), &header).unwrap();
    user::parts(&bundle).into_iter().for_each(|part| writer.add(part));
    records(&writer.finish().unwrap()).concat()
}

/// Each file of the frozen digest, and scans of other targets' seeds.
pub fn digests() -> Seeds {
    let frozen = records(&fs::read(path("tests/fixtures/digest-v1.digest")).unwrap());
    let alone = frozen[1..].iter().map(|record| [&frozen[0][..], record].concat());
    let written = ["lines", "traces", "tables", "donefiles", "rdb"].map(written).concat();
    let bundles = [written, joined("job/net"), joined("programs/inference"), joined("programs/job/persistables")];
    alone.chain(bundles.concat().iter().map(|bundle| scanned(bundle))).filter(|seed| seed.len() < 32 << 10).collect()
}
