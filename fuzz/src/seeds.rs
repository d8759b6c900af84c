//! Each target's first inputs. They come from `seeds/`, the tests' fixtures and the samples of the
//! log formats.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use joblens_core::scan::{Header, Task, Writer};
use joblens_core::{FileStore, Input};
use joblens_report::{Section, link};

use crate::bundle::{self, Bundle, File};
use crate::{seal, user};

pub(crate) type Seeds = Vec<Vec<u8>>;

/// Longer seeds would make every run slow.
const MAX_PARSER_SEED_BYTES: usize = 2 << 10;
const MAX_DIGEST_BYTES: usize = 32 << 10;
/// The files of bundles in `seeds/`, but for that of the trackers.
const WRITTEN: [&str; 5] = ["lines", "traces", "tables", "donefiles", "rdb"];
const SAMPLE_LINES_PER_LOG: usize = 4;
/// With more, most of each digest of predictions would be empty buckets.
const BUCKETS: usize = 8;

fn path(within_repository: &str) -> PathBuf {
    let fuzz = Path::new(env!("CARGO_MANIFEST_DIR"));
    fuzz.join("..").join(within_repository)
}

fn fixture(name: &str) -> Vec<u8> {
    fs::read(path("tests/fixtures").join(name)).unwrap()
}

/// The file, or those under the folder.
fn files(path: PathBuf) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(&path) else {
        return vec![path];
    };
    let children = entries.map(|entry| entry.unwrap().path());
    let mut found: Vec<PathBuf> = children.flat_map(files).collect();
    found.sort();
    found
}

/// The bundles in a file of `seeds/`, which has a line of dashes between them.
fn written(name: &str) -> Seeds {
    let text = fs::read_to_string(path(&format!("fuzz/seeds/{name}.txt"))).unwrap();
    let text = text.replace("\r\n", "\n");
    let bundles = text.split("----\n");
    bundles.map(|bundle| format!("\n{bundle}").into()).collect()
}

/// A bundle for each file of these fixtures.
fn each(fixtures: &[&str]) -> Seeds {
    let root = path("tests/fixtures");
    let part = |file: PathBuf| {
        let name = file.strip_prefix(&root).unwrap().to_string_lossy();
        bundle::part(&name, &fs::read(&file).unwrap())
    };
    let found = fixtures.iter().flat_map(|name| files(root.join(name)));
    found.map(part).collect()
}

/// One bundle with all files of these fixtures.
fn joined(fixtures: &[&str]) -> Seeds {
    vec![each(fixtures).concat()]
}

/// The sample log of each format, and the sample lines of the events, a few at a time.
fn samples() -> Seeds {
    let mut logs: Vec<String> = Vec::new();
    for file in files(path("crates/core/knowledge")) {
        let text = fs::read_to_string(file).unwrap();
        for rest in text.split("log = '''").skip(1) {
            logs.extend(rest.split("'''").next().map(String::from));
        }
        let lines: Vec<String> = text
            .lines()
            .filter_map(|line| line.strip_prefix("sample = "))
            .map(|sample| format!("{}\n", sample.trim_matches(['"', '\''])))
            .collect();
        logs.extend(lines.chunks(SAMPLE_LINES_PER_LOG).map(<[String]>::concat));
    }
    let as_bundle = |log: &String| bundle::part("train.log", log.as_bytes());
    logs.iter().map(as_bundle).collect()
}

pub(crate) fn fixtures(names: &[&str]) -> Seeds {
    names.iter().map(|name| fixture(name)).collect()
}

/// The files in the target's own folder of `seeds/`, if it has one.
pub(crate) fn in_folder(target: &str) -> Seeds {
    let found = files(path("fuzz/seeds").join(target));
    found.iter().flat_map(fs::read).collect()
}

/// The short ones among some seeds.
pub(crate) fn short(mut seeds: Seeds) -> Seeds {
    seeds.retain(|seed| seed.len() <= MAX_PARSER_SEED_BYTES);
    seeds
}

/// The short files that are of this kind, among the fixtures and the seeds of the pipeline.
pub(crate) fn of_kind(kind: &str) -> Seeds {
    let mut bundles = WRITTEN.map(written).concat();
    bundles.extend(samples());
    bundles.extend(each(&["kinds", "job", "programs", "state"]));
    let is_of_kind = |file: &File| {
        let mut store = FileStore::default();
        for part in user::parts(&Bundle::of_one_file(&file.path, &file.bytes)) {
            store.add(part);
        }
        store.kinds() == [kind]
    };
    let all = bundles.iter().flat_map(|own| Bundle::parse(own).files);
    short(all.filter(is_of_kind).map(|file| file.bytes).collect())
}

/// The files in `seeds/trackers.txt` whose paths end so.
pub(crate) fn of_trackers(ending: &str) -> Seeds {
    let bundles = written("trackers");
    let all = bundles.iter().flat_map(|own| Bundle::parse(own).files);
    let named = all.filter(|file| file.path.ends_with(ending));
    named.map(|file| file.bytes).collect()
}

/// The texts that trackers' files are turned into.
pub(crate) fn listings() -> Seeds {
    let mut originals = fixtures(&["trackers/run.wandb", "trackers/mlflow.db"]);
    originals.extend(of_trackers("trainer_state.json"));
    let list = |file: &Vec<u8>| joblens_core::read_text(Input::File(file), usize::MAX).unwrap();
    originals.iter().map(list).map(Vec::from).collect()
}

pub(crate) fn lines() -> Seeds {
    let mut with_rules = each(&["job/logs/slow.log"]).concat();
    with_rules.extend(bundle::part("rules", &fixture("rules-v1.json")));
    [
        written("lines"),
        samples(),
        each(&["job/logs", "profiler.log"]),
        joined(&["job/logs"]),
        joined(&["sweep"]),
        vec![with_rules],
    ]
    .concat()
}

pub(crate) fn traces() -> Seeds {
    [
        written("traces"),
        each(&["job/net/net.0"]),
        joined(&["job/net"]),
    ]
    .concat()
}

pub(crate) fn tables() -> Seeds {
    [
        written("tables"),
        each(&["ctr/worker-0.npz"]),
        joined(&["job/predictions"]),
    ]
    .concat()
}

pub(crate) fn donefiles() -> Seeds {
    [
        written("donefiles"),
        each(&["job/output"]),
        joined(&["job/output"]),
    ]
    .concat()
}

pub(crate) fn rdb() -> Seeds {
    let dumps = [
        "state/redis-7.0.rdb",
        "state/redis-8.8.rdb",
        "state/valkey-9.1.rdb",
    ];
    [written("rdb"), each(&dumps)].concat()
}

/// Each sample as the file of two ranks.
pub(crate) fn hangs() -> Seeds {
    let samples = [
        "kinds/flight-recorder.pickle",
        "kinds/flight-recorder.json",
        "kinds/py-spy.txt",
        "kinds/faulthandler.txt",
    ];
    let of_two_ranks = |sample: &str| {
        let part = |name| bundle::part(name, &fixture(sample));
        ["rank_0", "rank_1"].map(part).concat()
    };
    samples.map(of_two_ranks).into()
}

/// The texts of each tracker, and each binary file beside a log that gives it a run.
pub(crate) fn trackers() -> Seeds {
    let samples = [
        "run.wandb",
        "mlflow.db",
        "hparams.tfevents",
        "training_args.bin",
        "last.ckpt",
        "model.safetensors",
    ];
    let beside_a_log = |name: &str| {
        let bytes = fixture(&format!("trackers/{name}"));
        let log = bundle::part("train.log", b"step 1 loss 2\nstep 2 loss 1\n");
        [log, bundle::part(&format!("checkpoint-1/{name}"), &bytes)].concat()
    };
    [written("trackers"), samples.map(beside_a_log).into()].concat()
}

pub(crate) fn protobuf() -> Seeds {
    let alone = [
        "programs/inference/model.pdmodel",
        "programs/expected/model.pbtxt",
        "programs/json/model.json",
        "events.out.tfevents.1",
    ];
    [
        each(&alone),
        joined(&["programs/inference"]),
        joined(&["programs/json"]),
    ]
    .concat()
}

pub(crate) fn tensors() -> Seeds {
    let saved = "programs/job/persistables";
    [
        each(&["programs/types", saved]),
        joined(&[saved]),
        joined(&["programs/inference"]),
        joined(&["programs/job/main_program", saved]),
    ]
    .concat()
}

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

/// The version of a digest in one byte, and then its records.
fn unsealed(digest: &[u8]) -> Seeds {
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

fn scanned(bundle: &[u8]) -> Vec<u8> {
    let mut bundle = Bundle::parse(bundle);
    bundle.settings.ctr.buckets = Some(BUCKETS as u64);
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

    let mut bundles = WRITTEN.map(written).concat();
    for folder in ["job/net", "programs/inference", "programs/job/persistables"] {
        bundles.extend(joined(&[folder]));
    }
    bundles.extend(hangs());
    let scans = bundles.iter().map(|bundle| scanned(bundle));
    alone
        .chain(scans)
        .filter(|seed| seed.len() < MAX_DIGEST_BYTES)
        .collect()
}
