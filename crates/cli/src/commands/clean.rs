//! `joblens clean`: the one command that removes files.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use joblens_report::text::{counted, natural_order, printable};

use super::check::Roles;
use crate::{inputs, load, output, warn};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Only the files directly in this folder count
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Only the logs that `joblens check` lists as invalid
    #[arg(long)]
    invalid: bool,
    /// Remove them; without this they are only listed
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    roles: Roles,
}

pub(crate) fn run(
    Arguments {
        folder,
        invalid,
        yes,
        roles,
    }: &Arguments,
) -> Result<ExitCode> {
    let entries =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.with_context(|| folder.display().to_string())?;
    paths.retain(|path| {
        path.extension().is_some_and(|extension| extension == "log") && path.is_file()
    });
    paths.sort_by(|a, b| natural_order(&a.to_string_lossy(), &b.to_string_lossy()));
    if *invalid {
        let settings = roles.settings();
        let names =
            joblens_core::output::invalid_logs(&load::analyse(&inputs::list(&paths), &settings));
        paths.retain(|path| names.contains(&inputs::name_of(path)));
    }
    output::print(
        &paths
            .iter()
            .map(|path| printable(&path.to_string_lossy()) + "\n")
            .collect::<String>(),
    )?;
    if *yes {
        for path in &paths {
            fs::remove_file(path)
                .with_context(|| format!("could not remove {}", path.display()))?;
        }
    }
    let files = counted(paths.len(), "file");
    warn(&if *yes {
        format!("removed {files}")
    } else {
        format!("would remove {files}; add --yes to do so")
    });
    Ok(ExitCode::SUCCESS)
}
