//! One frame of a Python stack.

use joblens_report::text::file_name;
use serde::{Deserialize, Serialize};

use crate::common::pattern::{parsed, pattern};
use crate::source::for_report;

/// The characters that are kept of a function's name, and of a file's path.
const MAX_FUNCTION: usize = 100;
const MAX_PATH: usize = 300;

/// A path with one of these parts belongs to Python or to an installed package.
const LIBRARY_FOLDERS: [&str; 5] = [
    "site-packages",
    "dist-packages",
    "/lib/python",
    "/lib64/python",
    "/torch/",
];

/// py-spy prints a path from its package on, so only the package's name tells a library.
const LIBRARIES: &str = "\
    accelerate apex boto3 botocore datasets deepspeed filelock fsspec huggingface_hub jax \
    lightning lightning_fabric numpy pandas PIL pyarrow pytorch_lightning ray requests \
    safetensors torch torchvision tqdm transformer_engine transformers triton urllib3 wandb \
    asyncio concurrent contextlib genericpath glob gzip http importlib json logging \
    multiprocessing os pathlib pickle queue re runpy selectors shutil socket ssl subprocess \
    tarfile threading urllib zipfile";

/// A function, and the line that it has reached. Its texts are a file's own words.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Frame {
    pub function: String,
    pub file: String,
    pub line: Option<u32>,
}

impl Frame {
    /// Takes secrets out of the texts, and shortens them.
    pub(crate) fn new(function: &[u8], file: &[u8], line: Option<u32>) -> Self {
        Self {
            function: for_report(function, MAX_FUNCTION),
            file: for_report(file, MAX_PATH).replace('\\', "/"),
            line,
        }
    }

    /// Reads a frame as py-spy, faulthandler or a traceback prints it. The line must have no
    /// prefix but blanks. Frames of native code give `None`.
    pub(crate) fn parse(line: &[u8]) -> Option<Self> {
        let line = line.trim_ascii();
        let form = if line.starts_with(b"File \"") {
            pattern!(r#"^File "(?<file>.+)", line (?<line>\d+|\?+),? in (?<function>\S+)$"#)
        } else if line.ends_with(b")") {
            pattern!(r"^(?<function>\S+) \((?<file>.+\.py|<.+>)(?::(?<line>\d+))?\)$")
        } else {
            return None;
        };
        let found = form.captures(line)?;
        let digits = found.name("line");
        let number = digits.and_then(|digits| parsed(digits.as_bytes()));
        Some(Self::new(&found["function"], &found["file"], number))
    }

    /// Whether the frame is in the job's code, and not in Python's or in a library's.
    pub(crate) fn is_own_code(&self) -> bool {
        let Some(module) = self.file.strip_suffix(".py") else {
            return false;
        };
        let package = module.split('/').next().unwrap_or_default();
        let is_installed = LIBRARY_FOLDERS.iter().any(|part| module.contains(part));
        !is_installed && !LIBRARIES.split(' ').any(|library| library == package)
    }

    /// The function without its class, which only py-spy prints.
    pub(crate) fn bare_function(&self) -> &str {
        self.function.rsplit('.').next().unwrap_or_default()
    }

    /// The file's name and the line, on which all tools agree.
    pub(crate) fn position(&self) -> (&str, Option<u32>) {
        (file_name(&self.file), self.line)
    }

    /// Gives `train.py:16`.
    pub(crate) fn location(&self) -> String {
        match self.position() {
            (name, Some(line)) => format!("{name}:{line}"),
            (name, None) => name.into(),
        }
    }
}
