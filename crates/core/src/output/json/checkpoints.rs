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
pub(super) struct Fields<'a> {
    checkpoints: Option<CheckpointsJson<'a>>,
}

#[derive(Serialize)]
struct CheckpointsJson<'a> {
    last_model: Option<RecordJson<'a>>,
    last_base: Option<RecordJson<'a>>,
    last_patch: Option<RecordJson<'a>>,
    problems: Vec<FaultJson<'a>>,
    resume: Option<SaveJson<'a>>,
    resume_healthy: Option<SaveJson<'a>>,
    donefiles: Vec<DonefileJson<'a>>,
    caches: Vec<CacheJson<'a>>,
    schedule: Option<ScheduleJson<'a>>,
}

#[derive(Serialize)]
struct RecordJson<'a> {
    day: u32,
    pass: i32,
    path: &'a str,
    key: u64,
}

#[derive(Serialize)]
pub(crate) struct SaveJson<'a> {
    #[serde(flatten)]
    record: RecordJson<'a>,
    donefile: &'a str,
    line: u64,
    next_day: u32,
    next_pass: i32,
    next_is_certain: bool,
    flag: Option<Flag>,
}

#[derive(Serialize)]
pub(crate) struct FaultJson<'a> {
    pub kind: &'static str,
    pub path: &'a str,
    pub line: u64,
    pub message: String,
    day: Option<u32>,
    pass: Option<i32>,
    last_day: Option<u32>,
    last_pass: Option<i32>,
}

#[derive(Serialize)]
struct DonefileJson<'a> {
    path: &'a str,
    records: usize,
}

#[derive(Serialize)]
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
pub(crate) struct ScheduleJson<'a> {
    passes: &'a [Vec<String>],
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
