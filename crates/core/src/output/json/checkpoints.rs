//! The JSON's `checkpoints`. `joblens donefile` prints some of its parts by themselves.

use serde::Serialize;

use crate::Analysis;
use crate::analysis::checkpoints::{
    Basis, Cache, Checkpoints, Fault, FaultKind, RecordFault, Save, Schedule,
};
use crate::analysis::passes::Flag;
use crate::formats::donefile::{Product, Record};
use crate::output::report::checkpoints::fault_sentence;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Fields<'a> {
    /// What Paddle's donefiles list. Null without any.
    checkpoints: Option<CheckpointsJson<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Checkpoints"))]
struct CheckpointsJson<'a> {
    last_model: Option<RecordJson<'a>>,
    /// The newest xbox base.
    last_base: Option<RecordJson<'a>>,
    /// The newest xbox patch.
    last_patch: Option<RecordJson<'a>>,
    problems: Vec<FaultJson<'a>>,
    /// The model of the highest day and pass.
    resume: Option<SaveJson<'a>>,
    /// The newest model without a flag, if `resume` has one.
    resume_healthy: Option<SaveJson<'a>>,
    donefiles: Vec<DonefileJson<'a>>,
    /// One for each `sparse_cache.meta`.
    caches: Vec<CacheJson<'a>>,
    /// The passes of a day, if a schedule was given.
    schedule: Option<ScheduleJson<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(
    test,
    derive(schemars::JsonSchema),
    schemars(rename = "DonefileRecord")
)]
struct RecordJson<'a> {
    /// Such as 20250102.
    day: u32,
    /// It is -1 for a base, and for the day's batch model.
    pass: i32,
    /// Where it was written.
    path: &'a str,
    /// The xbox base key.
    key: u64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "ResumePoint"))]
pub(crate) struct SaveJson<'a> {
    #[serde(flatten)]
    record: RecordJson<'a>,
    /// The path of the file that lists it.
    donefile: &'a str,
    line: u64,
    /// The day to go on with.
    next_day: u32,
    /// The pass to go on with.
    next_pass: i32,
    /// False if the length of a day had to be guessed.
    next_is_certain: bool,
    /// What is wrong with the metrics of its pass.
    flag: Option<Flag>,
}

#[derive(Serialize)]
#[cfg_attr(
    test,
    derive(schemars::JsonSchema),
    schemars(rename = "DonefileProblem")
)]
pub(crate) struct FaultJson<'a> {
    /// Programs should go by this, and not by the message.
    #[cfg_attr(test, schemars(extend("enum" = [
        "missing_pass", "duplicate", "out_of_order", "truncated_line", "key_matches_no_base",
        "late_publication", "blank_line"
    ])))]
    pub kind: &'static str,
    pub path: &'a str,
    pub line: u64,
    pub message: String,
    /// With `pass`, the first of the passes that it is about.
    day: Option<u32>,
    pass: Option<i32>,
    /// With `last_pass`, the last of them.
    last_day: Option<u32>,
    last_pass: Option<i32>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Donefile"))]
struct DonefileJson<'a> {
    path: &'a str,
    records: usize,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Cache"))]
struct CacheJson<'a> {
    path: &'a str,
    day: Option<u32>,
    pass: Option<i32>,
    table: Option<u64>,
    file_prefix: Option<&'a str>,
    part_num: Option<u64>,
    key_num: Option<u64>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Schedule"))]
pub(crate) struct ScheduleJson<'a> {
    /// The names of the splits in each pass.
    passes: &'a [Vec<String>],
    /// The splits that are left over at the end of a day.
    splits_in_no_pass: &'a [String],
}

pub(super) fn fields(analysis: &Analysis) -> Fields<'_> {
    let checkpoints = &analysis.checkpoints;
    Fields {
        checkpoints: (!checkpoints.files.is_empty()).then(|| checkpoints_json(checkpoints)),
    }
}

fn checkpoints_json(checkpoints: &Checkpoints) -> CheckpointsJson<'_> {
    let last = |product| {
        Some(record_json(
            &checkpoints.last_saves_of(product)?.newest.record,
        ))
    };
    let models = checkpoints.last_saves_of(Product::Model);
    let donefiles = checkpoints
        .files
        .iter()
        .filter(|file| !file.content.is_cache())
        .map(|file| DonefileJson {
            path: &file.path,
            records: file.content.records.len(),
        });
    CheckpointsJson {
        last_model: last(Product::Model),
        last_base: last(Product::Base),
        last_patch: last(Product::Patch),
        problems: checkpoints.faults.iter().map(fault_json).collect(),
        resume: models.map(|models| save_json(&models.newest)),
        resume_healthy: models
            .and_then(|models| models.healthy.as_ref())
            .map(save_json),
        donefiles: donefiles.collect(),
        caches: checkpoints.caches.iter().map(cache_json).collect(),
        schedule: checkpoints.valid_schedule().map(schedule_json),
    }
}

fn record_json(record: &Record) -> RecordJson<'_> {
    RecordJson {
        day: record.day,
        pass: record.pass,
        path: &record.path,
        key: record.key,
    }
}

pub(crate) fn save_json(save: &Save) -> SaveJson<'_> {
    SaveJson {
        record: record_json(&save.record),
        donefile: &save.donefile,
        line: save.record.line,
        next_day: save.next.slot.day,
        next_pass: save.next.slot.pass,
        next_is_certain: save.next.basis == Basis::Certain,
        flag: save.trouble,
    }
}

pub(crate) fn fault_json(fault: &Fault) -> FaultJson<'_> {
    let span = fault.span();
    FaultJson {
        kind: kind_name(fault.kind),
        path: &fault.path,
        line: fault.line,
        message: fault_sentence(fault),
        day: span.map(|span| span.first.day),
        pass: span.map(|span| span.first.pass),
        last_day: span.map(|span| span.last.day),
        last_pass: span.map(|span| span.last.pass),
    }
}

fn kind_name(kind: FaultKind) -> &'static str {
    match kind {
        FaultKind::TornLine | FaultKind::IncompleteCache => "truncated_line",
        FaultKind::TrailingBlankLine => "blank_line",
        FaultKind::Missing { .. } => "missing_pass",
        FaultKind::Record { fault, .. } => match fault {
            RecordFault::Duplicate { .. } => "duplicate",
            RecordFault::OutOfOrder { .. } => "out_of_order",
            RecordFault::NoBase { .. } => "key_matches_no_base",
            RecordFault::Late { .. } => "late_publication",
        },
    }
}

fn cache_json(cache: &Cache) -> CacheJson<'_> {
    CacheJson {
        path: &cache.path,
        day: cache.slot.map(|slot| slot.day),
        pass: cache.slot.map(|slot| slot.pass),
        table: cache.table,
        file_prefix: cache.file_prefix.as_deref(),
        part_num: cache.parts,
        key_num: cache.keys,
    }
}

pub(crate) fn schedule_json(schedule: &Schedule) -> ScheduleJson<'_> {
    ScheduleJson {
        passes: &schedule.passes,
        splits_in_no_pass: &schedule.left_over,
    }
}
