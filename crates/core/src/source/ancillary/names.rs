//! What a file is by its name. The caller must also look at its first bytes.

use super::Ancillary;
use crate::common::pattern::pattern;
use crate::source::plain_name;

/// Each kind with its endings.
const ENDINGS: [(Ancillary, &str); 9] = [
    (
        Ancillary::Checkpoint,
        "pt pth pt2 ckpt safetensors distcp metadata gguf ggml onnx onnx_data tflite keras nemo \
         pdparams pdopt pdstates caffemodel params engine",
    ),
    (
        Ancillary::Database,
        "db db-wal db-shm db-journal sqlite sqlite3 sqlite-wal sqlite-shm duckdb mdb ldb sst wandb",
    ),
    (
        Ancillary::Library,
        "so dylib dll exe a lib o pyc pyd whl egg jar conda deb rpm cubin fatbin sif sqsh",
    ),
    (
        Ancillary::SourceCode,
        "py pyi pyx pxd sh bash zsh fish csh ps1 bat sbatch c cc cpp cxx h hpp cu cuh ptx rs go \
         java scala js mjs ts tsx css lua jl pl rb sql proto cmake mk jinja j2 patch diff",
    ),
    (
        Ancillary::Configuration,
        "yaml yml toml ini cfg conf gin jsonnet properties env lock gitignore gitattributes \
         gitmodules dockerignore editorconfig flake8 pylintrc python-version",
    ),
    (
        Ancillary::Document,
        "md rst html tex bib pbtxt pdf docx pptx odt",
    ),
    (
        Ancillary::Media,
        "png jpg jpeg gif bmp webp tif tiff svg ico wav flac mp3 ogg mp4 avi mov webm",
    ),
    (
        Ancillary::Data,
        "arrow tfrecord tfrecords idx model spm tiktoken",
    ),
    (
        Ancillary::Marker,
        "crc md5 sha1 sha256 pid done gitkeep keep",
    ),
];

/// Files with these endings hold weights as often as other data.
const ENDINGS_OF_ANY_DATA: &str = "bin pkl pickle joblib msgpack h5 hdf5 pb index meta";

/// The kind that a file of this name has, unless its content says otherwise.
pub(crate) fn by_name(path: &str) -> Option<Ancillary> {
    let name = plain_name(path);
    by_whole_name(&name)
        .or_else(|| is_setting_of_mlflow(path).then_some(Ancillary::Configuration))
        .or_else(|| by_ending(&name))
        .or_else(|| is_named_marker(&name).then_some(Ancillary::Marker))
}

/// The kind of a JSON document that no format knows.
pub(crate) fn json_by_name(path: &str) -> Ancillary {
    let settings = pattern!("conf|cfg|arg|param|setting|option|opts|meta");
    if settings.is_match(plain_name(path).as_bytes()) {
        Ancillary::Configuration
    } else {
        Ancillary::Data
    }
}

/// The kind of a file in a format that can hold anything.
pub(super) fn weights_or_data(path: &str) -> Ancillary {
    let weights = pattern!("model|weight|ckpt|checkpoint|optim|sched|state|epoch|variables");
    if weights.is_match(plain_name(path).as_bytes()) {
        Ancillary::Checkpoint
    } else {
        Ancillary::Data
    }
}

fn by_whole_name(name: &str) -> Option<Ancillary> {
    let kinds = [
        (
            pattern!(r"\.data-\d+-of-\d+$|\.(?:pt|pth|ckpt)\.tar$"),
            Ancillary::Checkpoint,
        ),
        (pattern!(r"\.so(?:\.\d+)+$"), Ancillary::Library),
        (
            pattern!(r"^(?:makefile|dockerfile|cmakelists\.txt|manifest\.in)$"),
            Ancillary::SourceCode,
        ),
        (
            pattern!(r"^(?:requirements|constraints)(?:[-_]\w+)?\.(?:txt|in)$"),
            Ancillary::Configuration,
        ),
        (
            pattern!(r"^(?:readme|licen[cs]e|copying|notice|authors|changelog)(?:\.txt)?$"),
            Ancillary::Document,
        ),
        (
            pattern!(r"^(?:vocab\.(?:txt|bpe)|merges\.txt)$"),
            Ancillary::Data,
        ),
    ];
    let mut kinds = kinds.into_iter();
    let found = kinds.find(|(names, _)| names.is_match(name.as_bytes()));
    found.map(|(_, kind)| kind)
}

fn by_ending(name: &str) -> Option<Ancillary> {
    let (_, ending) = name.rsplit_once('.')?;
    let is_among = |endings: &str| endings.split(' ').any(|own| own == ending);
    if is_among(ENDINGS_OF_ANY_DATA) {
        return Some(weights_or_data(name));
    }
    let found = ENDINGS.iter().find(|(_, endings)| is_among(endings));
    found.map(|(kind, _)| *kind)
}

/// Spark and savers of checkpoints write these. A part of Spark's output may hold no row.
fn is_named_marker(name: &str) -> bool {
    let markers = pattern!(
        r"(?x) ^ (?: _success | _started_\d+ | _committed_\d+ | part-\d+ (?:[-.].*)?
                   | latest | latest_checkpointed_iteration\.txt | last_checkpoint ) $"
    );
    markers.is_match(name.as_bytes())
}

/// Whether a tracker keeps the file for itself. It may look like a job's log or metrics.
pub(crate) fn is_bookkeeping(path: &str) -> bool {
    let own_files = pattern!(
        r"(?x) (?:^|/) (?:
            (?: wandb | (?:(?:offline-)?run-\d{8}_\d{6}-[^/]+ | latest-run) / logs )
                / debug (?:-internal|-core|-cli[^/]*)? \.log $
          | [0-9a-f]{32} / metrics / system /
          | m-[0-9a-f]{32} / (?:metrics|params|tags) /
          | mlruns / (?: \.trash | \d+/tags | \d+/traces | models ) /
          | artifacts / (?:[^/]+/)? (?:MLmodel|registered_model_meta) $
        )"
    );
    own_files.is_match(path.as_bytes())
}

/// MLflow keeps each parameter and tag of a run in a file, below the run's id.
fn is_setting_of_mlflow(path: &str) -> bool {
    pattern!(r"(?:^|/)[0-9a-f]{32}/(?:params|tags)/").is_match(path.as_bytes())
}
