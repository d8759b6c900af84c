//! Lists knowledge/formats, so that adding a framework touches one file.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("knowledge/formats");
    println!("cargo::rerun-if-changed=knowledge/formats");
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    paths.sort();
    let items: Vec<String> = paths.iter().map(|path| format!("include_str!({path:?})")).collect();
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&out).join("formats.rs"), format!("&[{}]", items.join(", ")))
}
