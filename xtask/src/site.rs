//! Builds the site, and holds it to its size.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::{command, example, run, tools};

/// The gzipped bytes that a visitor downloads before the empty page works.
const EMPTY_PAGE_BUDGET: usize = 700_000;
/// The gzipped bytes of the whole site, with the worker and all examples.
const SITE_BUDGET: usize = 3_500_000;

const WORKER_SCRIPT: &str = "joblens-worker.js";
const WORKER_MODULE: &str = "joblens-worker_bg.wasm";

pub(crate) fn build() -> Result<()> {
    tools::wasm_target()?;
    tools::trunk()?;
    tools::wasm_bindgen()?;
    // Trunk takes only `true` and `false` for NO_COLOR, and fails on the usual `1`.
    run(command("trunk build --offline").env_remove("NO_COLOR"))?;
    check_size(Path::new("dist"))
}

/// Moves Trunk's inline script into a file, since the page's policy forbids inline ones, and puts a hash in
/// the names that Trunk leaves bare, so that a cache never mixes two releases.
pub(crate) fn finish(site: &Path) -> Result<()> {
    let html = fs::read_to_string(site.join("index.html"))?;
    let (before, rest) = html
        .split_once("<script type=\"module\"")
        .context("Trunk wrote no script")?;
    let (script, after) = rest
        .split_once('>')
        .and_then(|(_, rest)| rest.split_once("</script>"))
        .context("Trunk's script has no end")?;
    let mut html = format!("{before}<script type=\"module\" src=\"boot.js\"></script>{after}");
    fs::write(site.join("boot.js"), script)?;
    let mut bare = vec!["boot.js".to_owned()];
    for (example, archive) in example::all()? {
        // Not named .gz, which some servers would unpack on the way.
        let name = format!("example-{example}.bin");
        fs::write(site.join(&name), archive)?;
        bare.push(name);
    }
    bare.extend([WORKER_SCRIPT.to_owned(), WORKER_MODULE.to_owned()]);
    for name in &bare {
        let hash = crc32fast::hash(
            &fs::read(site.join(name)).with_context(|| format!("{name} was not built"))?,
        );
        let hashed = name.replace('.', &format!("-{hash:08x}."));
        fs::rename(site.join(name), site.join(&hashed))?;
        html = html.replace(&format!("\"{name}\""), &format!("\"{hashed}\""));
    }
    let release = format!("release-{:08x}", crc32fast::hash(html.as_bytes()));
    let mut files: Vec<String> = fs::read_dir(site)?
        .flatten()
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    files.retain(|name| name != "index.html" && site.join(name).is_file());
    files.sort();
    let keeper = fs::read_to_string("public/sw.js")?;
    fs::write(
        site.join("sw.js"),
        format!("const RELEASE = {release:?};\nconst FILES = {files:?};\n{keeper}"),
    )?;
    Ok(fs::write(
        site.join("index.html"),
        html.replace("RELEASE", &release),
    )?)
}

fn gzipped_size(path: &Path) -> Result<usize> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(&fs::read(path)?)?;
    Ok(encoder.finish()?.len())
}

/// Fails if the site is over one of its budgets.
fn check_size(site: &Path) -> Result<()> {
    let mut empty_page = 0;
    let mut everything = 0;
    for entry in fs::read_dir(site)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            continue;
        }
        let size = gzipped_size(&entry.path())?;
        everything += size;
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_fetched_later = name.starts_with("example") || name.starts_with("joblens-worker");
        if !is_fetched_later {
            empty_page += size;
        }
    }
    eprintln!(
        "Gzipped: {} kB before the empty page works, {} kB in all.",
        empty_page / 1000,
        everything / 1000
    );
    ensure!(
        empty_page <= EMPTY_PAGE_BUDGET,
        "the empty page is over its budget of {EMPTY_PAGE_BUDGET} bytes"
    );
    ensure!(
        everything <= SITE_BUDGET,
        "the site is over its budget of {SITE_BUDGET} bytes"
    );
    Ok(())
}
