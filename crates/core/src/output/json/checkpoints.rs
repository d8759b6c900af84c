//! The `checkpoints` section of the JSON.

use crate::Analysis;
use serde_json::Value;

use super::legacy::{each, object};
use crate::analysis::checkpoints::ledger::{Filed, Ledger};
use crate::analysis::checkpoints::resume::Basis;
use crate::analysis::checkpoints::schedule::Schedule;
use crate::formats::donefile::Product;
use crate::formats::pass_metrics::slots::Slot;

pub(crate) fn to_json(ledger: &Ledger) -> Option<Value> {
    let [model, base, patch] = Product::ALL.map(|product| {
        ledger
            .newest(product)
            .map(|(_, record)| object! {"day": record.day, "pass": record.pass, "path": record.path, "key": record.key})
    });
    let day = |slot: Option<Slot>| slot.map(|slot| slot.0);
    let pass = |slot: Option<Slot>| slot.map(|slot| slot.1);
    (!ledger.files.is_empty()).then(|| object! {
        "last_model": model, "last_base": base, "last_patch": patch,
        "problems": problems(ledger),
        "resume": ledger.newest(Product::Model).map(|model| resume_point(ledger, model)),
        "resume_healthy": ledger.newest_healthy(Product::Model).map(|model| resume_point(ledger, model)),
        "donefiles": each(ledger.files.iter().filter(|(_, file)| !file.is_cache()), |(path, file)| object!{"path": path, "records": file.records.len()}),
        "caches": each(ledger.caches(), |cache| object!{
            "path": cache.path, "day": day(cache.slot), "pass": pass(cache.slot), "table": cache.table,
            "file_prefix": cache.prefix, "part_num": cache.parts, "key_num": cache.keys,
        }),
        "schedule": ledger.valid_schedule().map(Schedule::to_json),
    })
}

pub(crate) fn problems(ledger: &Ledger) -> Value {
    each(&ledger.faults, |fault| {
        let [first, last] = [0, 1].map(|end| fault.span.map(|span| span[end]));
        object! {
            "kind": fault.kind.0, "path": fault.path, "line": fault.line, "message": fault.message,
            "day": first.map(|slot| slot.0), "pass": first.map(|slot| slot.1),
            "last_day": last.map(|slot| slot.0), "last_pass": last.map(|slot| slot.1),
        }
    })
}

pub(crate) fn resume_point(ledger: &Ledger, (donefile, record): Filed) -> Value {
    let ((day, pass), basis) = ledger.next_pass(record.slot());
    object! {
        "day": record.day, "pass": record.pass, "path": record.path, "key": record.key,
        "donefile": donefile, "line": record.line,
        "next_day": day, "next_pass": pass, "next_is_certain": basis == Basis::Certain,
        "flag": ledger.trouble(record.slot()).map(|flag| flag.names().0),
    }
}

// TEMPORARY: each value needs a type.
#[derive(serde::Serialize)]
pub(super) struct Fields<'a> {
    checkpoints: Value,
    #[serde(skip)]
    borrows: std::marker::PhantomData<&'a ()>,
}

pub(super) fn fields(analysis: &Analysis) -> Fields<'_> {
    Fields {
        checkpoints: (to_json(&analysis.checkpoints.ledger)).into(),
        borrows: std::marker::PhantomData,
    }
}
