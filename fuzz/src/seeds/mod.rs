//! Each target's first inputs. They come from `fuzz/seeds`, the tests' fixtures and the samples of
//! the log formats.

mod sources;
mod stored;

use joblens_core::Input;

use self::sources::{
    all_written_bundles, bundle_of_all, bundle_of_each, fixture, sample_logs, written_bundles,
};
pub(crate) use self::sources::{fixtures, in_folder};
pub(crate) use self::stored::{digests, links};
use crate::bundle::{self, Bundle, File};
use crate::user;

pub(crate) type Seeds = Vec<Vec<u8>>;

/// Longer seeds would make every run slow.
const MAX_PARSER_SEED_BYTES: usize = 2 << 10;

/// The short ones among some seeds.
pub(crate) fn short(mut seeds: Seeds) -> Seeds {
    seeds.retain(|seed| seed.len() <= MAX_PARSER_SEED_BYTES);
    seeds
}

/// The short files that are of this kind, among the fixtures and the seeds of the pipeline.
pub(crate) fn of_kind(kind: &str) -> Seeds {
    let mut bundles = all_written_bundles();
    bundles.extend(sample_logs());
    bundles.extend(bundle_of_each(&["kinds", "job", "programs", "state"]));
    short(files_where(&bundles, |file| {
        let alone = Bundle::of_one_file(&file.path, &file.bytes);
        user::read_files(&alone).kinds() == [kind]
    }))
}

/// The files in `fuzz/seeds/trackers.txt` whose paths end so.
pub(crate) fn of_trackers(ending: &str) -> Seeds {
    files_where(&written_bundles("trackers"), |file| {
        file.path.ends_with(ending)
    })
}

/// The contents of some of the files in these bundles.
fn files_where(bundles: &Seeds, is_wanted: impl Fn(&File) -> bool) -> Seeds {
    let files = bundles
        .iter()
        .flat_map(|bundle| Bundle::parse(bundle).files);
    files.filter(is_wanted).map(|file| file.bytes).collect()
}

/// The texts that trackers' files are turned into.
pub(crate) fn listings() -> Seeds {
    let mut originals = fixtures(&["trackers/run.wandb", "trackers/mlflow.db"]);
    originals.extend(of_trackers("trainer_state.json"));
    let list = |file: &Vec<u8>| joblens_core::read_text(Input::File(file), usize::MAX).unwrap();
    originals.iter().map(list).map(Vec::from).collect()
}

pub(crate) fn lines() -> Seeds {
    let mut with_rules = bundle_of_each(&["job/logs/slow.log"]).concat();
    with_rules.extend(bundle::part("rules", &fixture("rules-v1.json")));
    [
        written_bundles("lines"),
        sample_logs(),
        bundle_of_each(&["job/logs", "profiler.log"]),
        bundle_of_all(&["job/logs"]),
        bundle_of_all(&["sweep"]),
        vec![with_rules],
    ]
    .concat()
}

pub(crate) fn traces() -> Seeds {
    [
        written_bundles("traces"),
        bundle_of_each(&["job/net/net.0"]),
        bundle_of_all(&["job/net"]),
    ]
    .concat()
}

pub(crate) fn tables() -> Seeds {
    [
        written_bundles("tables"),
        bundle_of_each(&["ctr/worker-0.npz"]),
        bundle_of_all(&["job/predictions"]),
    ]
    .concat()
}

pub(crate) fn donefiles() -> Seeds {
    [
        written_bundles("donefiles"),
        bundle_of_each(&["job/output"]),
        bundle_of_all(&["job/output"]),
    ]
    .concat()
}

pub(crate) fn rdb() -> Seeds {
    let dumps = [
        "state/redis-7.0.rdb",
        "state/redis-8.8.rdb",
        "state/valkey-9.1.rdb",
    ];
    [written_bundles("rdb"), bundle_of_each(&dumps)].concat()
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
    [
        written_bundles("trackers"),
        samples.map(beside_a_log).into(),
    ]
    .concat()
}

pub(crate) fn protobuf() -> Seeds {
    let alone = [
        "programs/inference/model.pdmodel",
        "programs/expected/model.pbtxt",
        "programs/json/model.json",
        "events.out.tfevents.1",
    ];
    [
        bundle_of_each(&alone),
        bundle_of_all(&["programs/inference"]),
        bundle_of_all(&["programs/json"]),
    ]
    .concat()
}

pub(crate) fn tensors() -> Seeds {
    let saved = "programs/job/persistables";
    [
        bundle_of_each(&["programs/types", saved]),
        bundle_of_all(&[saved]),
        bundle_of_all(&["programs/inference"]),
        bundle_of_all(&["programs/job/main_program", saved]),
    ]
    .concat()
}
