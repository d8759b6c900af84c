//! `joblens donefile append`.

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Error, Result, ensure};
use joblens_core::compat::donefile::{Addition, Appended, Entry, Xbox, job_id};

use super::locked::Locked;
use crate::{clock, inputs, warn};

#[derive(clap::Subcommand)]
pub(crate) enum Record {
    /// A model, in donefile.txt
    #[command(after_help = "Example:\n  joblens donefile append model output/ \
                            --day 20250102 --pass 3 --key 17")]
    Model {
        #[command(flatten)]
        place: Place,
        /// The key of the day's base
        #[arg(long)]
        key: u64,
    },
    /// A patch, in xbox_patch_done.txt, or with --pass -1 a base, in xbox_base_done.txt
    #[command(after_help = "Example:\n  joblens donefile append xbox output/ \
                            --day 20250102 --pass 3 --key 17")]
    Xbox {
        #[command(flatten)]
        place: Place,
        #[command(flatten)]
        fields: XboxFields,
    },
    /// The sparse_cache.meta of a patch, or with --pass -1 of a base
    #[command(after_help = "Example:\n  joblens donefile append cache output/ \
                            --day 20250102 --pass 3 --key-num 1000")]
    Cache {
        #[command(flatten)]
        place: Place,
        /// The keys in the cache
        #[arg(long, value_name = "N")]
        key_num: u64,
        /// The files that hold them
        #[arg(long, value_name = "N", default_value_t = 16)]
        file_num: u64,
        #[arg(long, value_name = "ID", default_value_t = 0)]
        table_id: u32,
    },
}

#[derive(clap::Args)]
pub(crate) struct Place {
    /// The job's output folder, on a local or mounted file system
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[arg(long, value_name = "YYYYMMDD")]
    day: u32,
    /// -1 for the start of the day
    #[arg(long, allow_negative_numbers = true)]
    pass: i32,
    /// The folder as the record should name it, such as hdfs:/ctr/output [default: DIR, made
    /// absolute]
    #[arg(long, value_name = "PATH")]
    output_path: Option<String>,
    /// Another name for the file
    #[arg(long, value_name = "FILE")]
    name: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(crate) struct XboxFields {
    /// The key of the day's base
    #[arg(long)]
    key: u64,
    /// Goes before the path, such as hdfs://namenode:9000
    #[arg(long, value_name = "URL", default_value = "")]
    fs_name: String,
    /// The data that was trained on; may be repeated
    #[arg(long, value_name = "PATH")]
    data_path: Vec<String>,
    /// [default: from JOB_ID and INSTANCE_ID, or PADDLE_JOB_ID]
    #[arg(long, value_name = "ID")]
    job_id: Option<String>,
    /// The pass's line of global metrics
    #[arg(long, value_name = "TEXT", default_value = "")]
    monitor_data: String,
    /// The number of workers
    #[arg(long, value_name = "N", default_value_t = 1)]
    workers: u64,
    /// When a patch was published, in Unix time [default: now]
    #[arg(long, value_name = "SECONDS")]
    time: Option<u64>,
}

pub(super) fn run(record: &Record) -> Result<ExitCode> {
    match record {
        Record::Model { place, key } => append(place, Entry::Model { key: *key }),
        Record::Cache {
            place,
            key_num,
            file_num,
            table_id,
        } => {
            let entry = Entry::Cache {
                table: *table_id,
                parts: *file_num,
                keys: *key_num,
            };
            append(place, entry)
        }
        Record::Xbox { place, fields } => {
            let job_id = fields
                .job_id
                .clone()
                .unwrap_or_else(job_id_from_environment);
            let xbox = Xbox {
                key: fields.key,
                now: fields.time.unwrap_or_else(|| clock::unix_now().as_secs()),
                fs_name: &fields.fs_name,
                data_paths: &fields.data_path,
                job_id: &job_id,
                monitor_data: &fields.monitor_data,
                workers: fields.workers,
            };
            append(place, Entry::Xbox(xbox))
        }
    }
}

fn job_id_from_environment() -> String {
    let variable = |name| env::var(name).unwrap_or_default();
    let job = variable("JOB_ID");
    let instance = variable("INSTANCE_ID");
    match job_id(job.trim(), instance.trim()) {
        "" => variable("PADDLE_JOB_ID"),
        id => id.into(),
    }
}

fn append(place: &Place, entry: Entry) -> Result<ExitCode> {
    let folder = &place.folder;
    // Making it would turn a typing error, or an hdfs: path, into a donefile that nobody reads.
    ensure!(
        folder.is_dir(),
        "{} is not a folder on this machine",
        folder.display()
    );
    let absolute = inputs::name_of(&std::path::absolute(folder)?);
    let addition = Addition {
        day: place.day,
        pass: place.pass,
        output: place.output_path.as_ref().unwrap_or(&absolute),
        entry,
    };
    let mut path = folder.join(addition.file().map_err(Error::msg)?);
    if let Some(name) = &place.name {
        ensure!(
            name.file_name() == Some(name.as_os_str()),
            "--name takes a file's name, not the path {}",
            name.display()
        );
        path.set_file_name(name);
    }
    write(&addition, &path).with_context(|| format!("could not append to {}", path.display()))
}

fn write(addition: &Addition, path: &Path) -> Result<ExitCode> {
    let file = Locked::open(path)?;
    let path = path.display();
    match addition.to(file.content()).map_err(Error::msg)? {
        Appended::Refused(reason) => {
            warn(&format!("{path} was not written: {reason}"));
            Ok(ExitCode::FAILURE)
        }
        Appended::Text { text, torn_line } => {
            file.append(&text)?;
            if let Some(line) = torn_line {
                warn(&format!(
                    "{path}:{line}: the line is torn; it was kept, and the record follows it"
                ));
            }
            Ok(ExitCode::SUCCESS)
        }
    }
}
