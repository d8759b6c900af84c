//! `joblens scan`.

use std::env;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use joblens_core::scan::{self, Header, Stamp, Task, Writer};
use joblens_report::Settings;
use joblens_report::text::{counted, file_name};

use super::flags::{Columns, Encoding, Markers, Rules};
use crate::clock;
use crate::inputs::{self, Input, Source, name_of};
use crate::launcher::Placement;
use crate::load::{self, Progress};
use crate::output::{self, DRAFT};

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
    #[command(flatten)]
    rules: Rules,
    #[command(flatten)]
    markers: Markers,
    #[command(flatten)]
    encoding: Encoding,
    #[command(flatten)]
    columns: Columns,
}

impl Arguments {
    fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::default();
        self.rules.add_to(&mut settings)?;
        self.markers.add_to(&mut settings);
        self.encoding.add_to(&mut settings);
        self.columns.add_to(&mut settings);
        Ok(settings)
    }

    /// The inputs that this task reads.
    fn own_share<'a>(&self, all: &'a [Input], placement: &Placement) -> Vec<&'a Input> {
        let is_own = |position: &usize| {
            if self.local {
                placement.is_first_on_node
            } else {
                placement.task.takes(*position)
            }
        };
        (0..all.len())
            .filter(is_own)
            .map(|position| &all[position])
            .collect()
    }

    fn header(&self, task: &Task, all: &[Input], own: &[&Input], settings: &Settings) -> Header {
        let root_name = |path: &PathBuf| name_of(path).trim_end_matches('/').into();
        let roots = self.paths.iter().map(root_name).collect();
        let names: Vec<&str> = all.iter().map(|input| input.name.as_str()).collect();
        // With --local, the nodes have no list of files in common.
        let shared_names = (!self.local).then_some(&names[..]);
        let stamps = own.iter().copied().map(stamp).collect();
        Header::new(task.clone(), roots, shared_names, stamps, settings)
    }
}

pub(crate) fn run(arguments: Arguments) -> Result<ExitCode> {
    let settings = arguments.settings()?;
    let placement = Placement::from_environment(&|name| env::var(name).ok())?;
    let task = &placement.task;
    let all = list(&arguments.paths)?;
    // One node without files is for the report to tell, and no reason to stop the others.
    if !arguments.local {
        ensure_any_file(&all)?;
    }
    let own = arguments.own_share(&all, &placement);
    let header = arguments.header(task, &all, &own, &settings);

    let folder = &arguments.output;
    prepare(folder, task).with_context(|| format!("cannot write to {}", folder.display()))?;
    let path = folder.join(task.file_name());
    let is_done = File::open(&path).is_ok_and(|mut file| scan::is_current(&mut file, &header));
    if !is_done {
        write(&path, task, &header, &own, &settings)
            .with_context(|| format!("could not write {}", path.display()))?;
    }
    let files = counted(own.len(), "file");
    let outcome = if is_done { "already done" } else { "written" };
    output::print_lines(&[format!("{}: {files}, {outcome}", path.display())])?;
    Ok(ExitCode::SUCCESS)
}

fn list(paths: &[PathBuf]) -> Result<Vec<Input>> {
    let mut inputs = inputs::list(paths);
    // The digests may be written among the inputs, while other tasks list those.
    inputs.retain(|input| !is_digest_or_draft(file_name(&input.name)));
    for input in &inputs {
        if matches!(input.source, Source::Pipe(_) | Source::StandardInput) {
            bail!(
                "{} is a pipe, which tasks cannot share or read again",
                input.name
            );
        }
    }
    Ok(inputs)
}

fn is_digest_or_draft(name: &str) -> bool {
    let final_name = name.split(DRAFT).next().unwrap_or(name);
    Task::count_in(final_name).is_some()
}

fn ensure_any_file(inputs: &[Input]) -> Result<()> {
    if inputs.iter().any(|input| input.file().is_some()) {
        return Ok(());
    }
    let first_problem = inputs.iter().find_map(|input| match &input.source {
        Source::Unreadable(reason) => Some(format!("{}: {reason}", input.name)),
        _ => None,
    });
    Err(inputs::nothing_read(first_problem.as_ref()))
}

/// What shows a later scan whether the file has changed.
fn stamp(input: &Input) -> Stamp {
    let file = input.file();
    // A file that cannot be opened gets no time, so that a later scan tries it again once it can.
    let modified = file
        .filter(|file| file.open().is_ok())
        .and_then(|file| file.modified);
    Stamp {
        path: input.name.clone(),
        bytes: file.map_or(0, |file| file.bytes),
        modified: modified.map(|time| clock::unix_time(time).as_nanos() as u64),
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
    inputs: &[&Input],
    settings: &Settings,
) -> io::Result<()> {
    // The old digest goes first. If this task is killed, the report must then miss its digest, and
    // not merge an outdated one with the others' new ones.
    if let Err(error) = fs::remove_file(path)
        && error.kind() != io::ErrorKind::NotFound
    {
        return Err(error);
    }
    // Several tasks share one terminal.
    let progress = if task.count == 1 {
        Progress::Shown
    } else {
        Progress::Hidden
    };
    output::replace(path, |draft| {
        let mut writer = Writer::new(BufWriter::new(draft), header)?;
        let inputs = inputs.iter().copied();
        load::read(inputs, settings, progress, &mut |part| writer.add(part));
        writer.finish()?.flush()
    })
}
