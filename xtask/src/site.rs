//! Builds the site, and holds it to its size.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use lzma_rust2::{LzmaOptions, LzmaWriter};

use crate::{command, example, run, tools};

/// Gzipped bytes.
const EMPTY_PAGE_BUDGET: usize = 700_000;
const FIRST_REPORT_BUDGET: usize = 1_500_000;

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
    let (before, rest) = html.split_once("<script type=\"module\"").context("Trunk wrote no script")?;
    let (script, after) =
        rest.split_once('>').and_then(|(_, rest)| rest.split_once("</script>")).context("Trunk's script has no end")?;
    let mut html = format!("{before}<script type=\"module\" src=\"boot.js\"></script>{after}");
    fs::write(site.join("boot.js"), script)?;
    let mut bare = vec!["boot.js".to_owned()];
    for (example, archive) in example::all()? {
        // Not named .gz, which some servers would unpack on the way.
        let name = format!("example-{example}.bin");
        fs::write(site.join(&name), archive)?;
        bare.push(name);
    }
    for worker in ["joblens-worker", "joblens-extras"] {
        let module = site.join(format!("{worker}_bg.wasm"));
        fs::write(site.join(format!("{worker}.lzma")), packed(&fs::read(&module)?)?)?;
        fs::remove_file(module)?;
        bare.extend([format!("{worker}.js"), format!("{worker}.lzma")]);
    }
    for name in &bare {
        let hash = crc32fast::hash(&fs::read(site.join(name)).with_context(|| format!("{name} was not built"))?);
        let hashed = name.replace('.', &format!("-{hash:08x}."));
        fs::rename(site.join(name), site.join(&hashed))?;
        html = html.replace(&format!("\"{name}\""), &format!("\"{hashed}\""));
    }
    let release = format!("release-{:08x}", crc32fast::hash(html.as_bytes()));
    let mut files: Vec<String> =
        fs::read_dir(site)?.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    files.retain(|name| name != "index.html" && site.join(name).is_file());
    files.sort();
    let keeper = fs::read_to_string("public/sw.js")?;
    fs::write(site.join("sw.js"), format!("const RELEASE = {release:?};\nconst FILES = {files:?};\n{keeper}"))?;
    Ok(fs::write(site.join("index.html"), html.replace("RELEASE", &release))?)
}

fn packed(code: &[u8]) -> Result<Vec<u8>> {
    let options = LzmaOptions { dict_size: 4 << 20, ..LzmaOptions::with_preset(9) };
    let mut packer = LzmaWriter::new_use_header(Vec::new(), &options, Some(code.len() as u64))?;
    packer.write_all(code)?;
    Ok(packer.finish()?)
}

fn check_size(site: &Path) -> Result<()> {
    let (mut empty_page, mut worker, mut largest_example) = (0, 0, 0);
    for entry in fs::read_dir(site)? {
        let entry = entry?;
        // The larger worker is loaded only for a Parquet file, a program or a Redis dump.
        if entry.file_type()?.is_dir() || entry.file_name().to_string_lossy().starts_with("joblens-extras") {
            continue;
        }
        let mut packer = GzEncoder::new(Vec::new(), Compression::default());
        packer.write_all(&fs::read(entry.path())?)?;
        let (name, size) = (entry.file_name().to_string_lossy().into_owned(), packer.finish()?.len());
        match name {
            _ if name.starts_with("example") => largest_example = size.max(largest_example),
            _ if name.starts_with("joblens-worker") => worker += size,
            _ => empty_page += size,
        }
    }
    let first_report = empty_page + worker + largest_example;
    eprintln!(
        "Gzipped: {} kB before the empty page works, {} kB before a first report.",
        empty_page / 1000,
        first_report / 1000
    );
    ensure!(empty_page <= EMPTY_PAGE_BUDGET, "the empty page is over its budget of {EMPTY_PAGE_BUDGET} bytes");
    ensure!(first_report <= FIRST_REPORT_BUDGET, "the first report is over its budget of {FIRST_REPORT_BUDGET} bytes");
    Ok(())
}
