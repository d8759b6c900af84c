//! Reads the files of the repository that seeds are made of.

use std::fs;
use std::path::{Path, PathBuf};

use super::Seeds;
use crate::bundle;

const SAMPLE_LINES_PER_LOG: usize = 4;

fn in_repository(path: &str) -> PathBuf {
    let fuzz = Path::new(env!("CARGO_MANIFEST_DIR"));
    fuzz.join("..").join(path)
}

pub(super) fn fixture(name: &str) -> Vec<u8> {
    fs::read(in_repository("tests/fixtures").join(name)).unwrap()
}

/// The file, or those under the folder.
fn files_under(path: PathBuf) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(&path) else {
        return vec![path];
    };
    let children = entries.map(|entry| entry.unwrap().path());
    let mut found: Vec<PathBuf> = children.flat_map(files_under).collect();
    found.sort();
    found
}

/// The bundles in a file of `fuzz/seeds`, which has a line of dashes between them.
pub(super) fn written_bundles(name: &str) -> Seeds {
    let text = fs::read_to_string(in_repository(&format!("fuzz/seeds/{name}.txt"))).unwrap();
    let text = text.replace("\r\n", "\n");
    let bundles = text.split("----\n");
    bundles.map(|bundle| format!("\n{bundle}").into()).collect()
}

/// The bundles of all files in `fuzz/seeds`, but for that of the trackers.
pub(super) fn all_written_bundles() -> Seeds {
    let names = ["lines", "traces", "tables", "donefiles", "rdb"];
    names.map(written_bundles).concat()
}

/// A bundle for each file of these fixtures.
pub(super) fn bundle_of_each(fixtures: &[&str]) -> Seeds {
    let root = in_repository("tests/fixtures");
    let part = |file: PathBuf| {
        let name = file.strip_prefix(&root).unwrap().to_string_lossy();
        bundle::part(&name, &fs::read(&file).unwrap())
    };
    let found = fixtures
        .iter()
        .flat_map(|name| files_under(root.join(name)));
    found.map(part).collect()
}

/// One bundle with all files of these fixtures.
pub(super) fn bundle_of_all(fixtures: &[&str]) -> Seeds {
    vec![bundle_of_each(fixtures).concat()]
}

/// The sample log of each format, and the sample lines of the events, a few at a time.
pub(super) fn sample_logs() -> Seeds {
    let mut logs: Vec<String> = Vec::new();
    for file in files_under(in_repository("crates/core/knowledge")) {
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

/// The files in the target's own folder of `fuzz/seeds`, if it has one.
pub(crate) fn in_folder(target: &str) -> Seeds {
    let found = files_under(in_repository("fuzz/seeds").join(target));
    found.iter().flat_map(fs::read).collect()
}
