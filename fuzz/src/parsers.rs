//! The targets that run one parser alone, with no detection, analysis or report.

use joblens_core::Input;
use joblens_report::{file, link};

use crate::bundle::Bundle;
use crate::mutate::{bytes, message_pack, records, text};
use crate::seeds::{self, fixtures, of_kind, of_trackers, short};
use crate::{Target, seal, user};

/// Unpacking stops here, as more output of the same input shows nothing new.
const MAX_UNPACKED_BYTES: usize = 64 << 10;

/// A row for a kind of file that the Files tab offers.
macro_rules! kind {
    ($kind:literal, $mutator:ident) => {
        Target::new(
            $kind,
            |file| read_as($kind, file),
            || of_kind($kind),
            $mutator,
        )
    };
}

#[rustfmt::skip]
pub const TARGETS: &[Target] = &[
    Target::new("pickle", dump, || fixtures(&["kinds/flight-recorder.pickle"]), bytes),
    Target::new("dump-json", dump, || fixtures(&["kinds/flight-recorder.json"]), text),
    kind!("stacks", text),
    kind!("dcgm", text),
    kind!("sacct", text),
    Target::new("wandb", unpack, || fixtures(&["trackers/run.wandb"]), bytes),
    Target::new("mlflow", unpack, Vec::new, bytes),
    Target::new("tensorboard", unpack, || fixtures(&EVENT_FILES), bytes),
    Target::new("trainer-state", unpack, || of_trackers("trainer_state.json"), text),
    Target::new("listing", |file| read_as("log", file), seeds::listings, text),
    Target::new("yaml", |file| config("meta.yaml", file), || of_trackers(".yaml"), text),
    Target::new("json", |file| config("config.json", file), || of_trackers("config.json"), text),
    Target::new("training-args", training_args, Vec::new, bytes),
    Target::new("checkpoint", lightning_checkpoint, || fixtures(&CHECKPOINTS), bytes),
    Target::new("numpy", numpy, Vec::new, text),
    Target::new("parquet", unpack, Vec::new, bytes),
    Target::new("tar", |file| unpack(&seal::tar(file)), Vec::new, bytes),
    Target::new("zip", unpack, Vec::new, bytes),
    Target::new("gzip", unpack, Vec::new, bytes),
    Target::new("zstd", unpack, Vec::new, bytes),
    Target::new("xz", unpack, Vec::new, bytes),
    Target::new("bzip2", unpack, Vec::new, bytes),
    Target::new("notebook", unpack, Vec::new, text),
    kind!("log", text),
    kind!("trace", text),
    kind!("net", text),
    kind!("predictions", text),
    kind!("prediction-arrays", text),
    kind!("buckets", text),
    kind!("donefile", text),
    kind!("state", bytes),
    kind!("program", bytes),
    kind!("tensors", bytes),
    Target::new("links", links, || short(seeds::links()), records),
    Target::new("digests", digests, || short(seeds::digests()), message_pack),
];

const EVENT_FILES: [&str; 2] = ["events.out.tfevents.1", "trackers/hparams.tfevents"];
const CHECKPOINTS: [&str; 2] = ["trackers/last.ckpt", "trackers/model.safetensors"];

/// Turns a packed file, a table or a tracker's file into text.
fn unpack(input: &[u8]) {
    _ = joblens_core::read_text(Input::File(&input.to_vec()), MAX_UNPACKED_BYTES);
}

/// Reads and finishes a file as if the user had chosen its kind.
fn read(path: &str, kind: &str, input: &[u8]) {
    let mut bundle = Bundle::of_one_file(path, input);
    bundle.settings.files.kinds.insert(path.into(), kind.into());
    user::read_files(&bundle);
}

fn read_as(kind: &str, input: &[u8]) {
    read("file", kind, input);
}

fn config(path: &str, input: &[u8]) {
    read(path, "configuration", input);
}

fn training_args(input: &[u8]) {
    read("training_args.bin", "checkpoint", input);
}

fn lightning_checkpoint(input: &[u8]) {
    read("last.ckpt", "checkpoint", input);
}

fn dump(input: &[u8]) {
    read_as("flight-recorder", input);
}

fn numpy(input: &[u8]) {
    read_as("prediction-arrays", input);
    read_as("buckets", input);
}

/// The input is a report file, and also the records of a link. Its length chooses the version.
fn links(input: &[u8]) {
    _ = file::read(&String::from_utf8_lossy(input));
    let version = seal::VERSIONS[input.len() % seal::VERSIONS.len()];
    _ = link::decode(&seal::link(version, input));
}

fn digests(input: &[u8]) {
    read("task.digest", "unknown", &seal::digest(input));
}
