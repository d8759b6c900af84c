//! `joblens scan`.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, bail, ensure};
use joblens_core::scan::{self, Header, Stamp, Task, Writer};
use joblens_report::Settings;
use joblens_report::text::{counted, file_name, printable};

use super::{Columns, Encoding, Markers, Reporting};
use crate::inputs::{self, Input, Source};
use crate::output::{self, DRAFT};
use crate::{launcher, load};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Files, folders or archives
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder for the digests
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Each node has its own files at these paths; its first task reads them
    #[arg(long)]
    local: bool,
    /// Also find the series of a rules file, as the page saves it
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    #[command(flatten)]
    markers: Markers,
    #[command(flatten)]
    encoding: Encoding,
    #[command(flatten)]
    columns: Columns,
}

pub(crate) fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments {
        paths,
        output: folder,
        local,
        rules,
        markers,
        encoding,
        columns,
    } = arguments;
    let mut settings = Reporting {
        rules,
        encoding,
        columns,
        ..Reporting::default()
    }
    .settings()?;
    markers.add_to(&mut settings);
    let (task, is_first_on_node) = launcher::task(&|name| std::env::var(name).ok())?;

    let all = list(&paths, local)?;
    let names: Vec<String> = all.iter().map(|input| input.name.clone()).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let is_own = |position| {
        if local {
            is_first_on_node
        } else {
            task.takes(position)
        }
    };
    let own: Vec<Input> = all
        .into_iter()
        .enumerate()
        .filter(|(at, _)| is_own(*at))
        .map(|(_, input)| input)
        .collect();
    let roots = paths
        .iter()
        .map(|path| inputs::name_of(path).trim_end_matches('/').into())
        .collect();
    let header = Header::new(
        task.clone(),
        roots,
        (!local).then_some(&names),
        own.iter().map(stamp).collect(),
        &settings,
    );

    prepare(&folder, &task).with_context(|| format!("cannot write to {}", folder.display()))?;
    let path = folder.join(task.file_name());
    let outcome = if File::open(&path).is_ok_and(|mut file| scan::is_current(&mut file, &header)) {
        "already done"
    } else {
        write(&path, &task, &header, &own, &settings)
            .with_context(|| format!("could not write {}", path.display()))?;
        "written"
    };
    output::print(
        &(printable(&format!(
            "{}: {}, {outcome}",
            path.display(),
            counted(own.len(), "file")
        )) + "\n"),
    )?;
    Ok(ExitCode::SUCCESS)
}

fn list(paths: &[PathBuf], is_local: bool) -> Result<Vec<Input>> {
    let mut inputs = inputs::list(paths);
    // The digests may be written among the inputs, while other tasks list those.
    inputs.retain(|input| {
        file_name(&input.name)
            .split(DRAFT)
            .next()
            .and_then(Task::count_in)
            .is_none()
    });
    if let Some(pipe) = inputs
        .iter()
        .find(|input| matches!(input.source, Source::Pipe(_) | Source::StandardInput))
    {
        bail!(
            "{} is a pipe, which tasks cannot share or read again",
            pipe.name
        );
    }
    // One node without files is for the report to tell, and no reason to stop the others.
    if !is_local && inputs.iter().all(|input| input.file().is_none()) {
        let reason = inputs.first().and_then(|input| {
            Some(format!(
                "{}: {}",
                input.name,
                input.with_content(|_| ()).err()?
            ))
        });
        return Err(inputs::nothing_read(reason.as_ref()));
    }
    Ok(inputs)
}

fn stamp(input: &Input) -> Stamp {
    // A file that could not be opened is tried again by the next scan, once it can be.
    let (bytes, modified) = input.file().map_or((0, None), |file| {
        (file.bytes, file.modified.filter(|_| file.open().is_ok()))
    });
    let modified = modified.map(|time| {
        time.duration_since(UNIX_EPOCH)
            .map_or(0, |since| since.as_nanos() as u64)
    });
    Stamp {
        path: input.name.clone(),
        bytes,
        modified,
    }
}

/// Makes the folder, and removes the drafts that this task left there when it was killed.
fn prepare(folder: &Path, task: &Task) -> Result<()> {
    fs::create_dir_all(folder)?;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if let Some(count) = Task::count_in(&name) {
            ensure!(
                count == task.count,
                "it has a scan by {}; start as many, or choose another folder",
                counted(count, "task")
            );
        } else if name.starts_with(&(task.file_name() + DRAFT)) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

fn write(
    path: &Path,
    task: &Task,
    header: &Header,
    inputs: &[Input],
    settings: &Settings,
) -> io::Result<()> {
    // If this task is killed, its digest must be missed, and not an outdated one merged with the others' new ones.
    fs::remove_file(path).or_else(|error| {
        if error.kind() == io::ErrorKind::NotFound {
            Ok(())
        } else {
            Err(error)
        }
    })?;
    output::replace(path, |draft| {
        let mut writer = Writer::new(BufWriter::new(draft), header)?;
        load::read(inputs, settings, task.count == 1, &mut |part| {
            writer.add(part)
        });
        writer.finish()?.flush()
    })
}
