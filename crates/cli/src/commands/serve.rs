//! `joblens serve`.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The port on 127.0.0.1; 0 takes a free one
    #[arg(long, value_name = "N", default_value_t = 8080)]
    port: u16,
    /// Serve the site in this folder. Only a release has one built in
    #[arg(long, value_name = "DIR")]
    site: Option<PathBuf>,
}

pub(crate) fn run(Arguments { port, site }: Arguments) -> Result<ExitCode> {
    match site {
        Some(site) => {
            ensure!(
                site.join("index.html").is_file(),
                "{} is not the site: it has no index.html",
                site.display()
            );
            joblens_serve::serve(port, "/", move |name| fs::read(site.join(name)).ok())?;
        }
        None => serve_embedded(port)?,
    }
    Ok(ExitCode::SUCCESS)
}

#[cfg(feature = "site")]
fn serve_embedded(port: u16) -> Result<()> {
    static SITE: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/../../dist");
    joblens_serve::serve(port, "/", |name| {
        Some(SITE.get_file(name)?.contents().into())
    })
}

#[cfg(not(feature = "site"))]
fn serve_embedded(_: u16) -> Result<()> {
    anyhow::bail!(
        "this build has no site in it; give --site DIR, with the site of a release or the \
         dist/ of `cargo xtask dist`"
    )
}
