use std::collections::BTreeSet;

use joblens_report::Settings;
use joblens_report::protocol::Selection;
use serde_json::{Value, json};

use super::{export_part, export_plan};
use crate::analysis::trace::tests::samples::{TextFile, analysis_of, column, in_turn, job};
use crate::testing::report;

pub(crate) fn exported(files: &[TextFile], selection: &Selection) -> String {
    let plan = export_plan(&analysis_of(files, &Settings::default()), selection).unwrap();
    let mut export = plan.head.into_bytes();
    for part in &plan.parts {
        let (_, text) = files.iter().find(|(path, _)| *path == part.input).unwrap();
        export_part(&text.clone().into_bytes(), part, &mut export).unwrap();
    }
    String::from_utf8(export).unwrap() + &plan.tail
}

/// The events whose phase is one of these letters.
pub(crate) fn events_of_phases(export: &str, phases: &str) -> Vec<Value> {
    let export: Value = serde_json::from_str(export).unwrap();
    let mut events = export["traceEvents"].as_array().unwrap().clone();
    events.retain(|event| phases.contains(event["ph"].as_str().unwrap()));
    events
}

/// A job whose clocks are seconds apart, and whose ranks all use the same flow id.
fn job_with_flows() -> Vec<TextFile> {
    let flow = json!({"ph": "s", "id": 1, "pid": 9, "tid": 9, "ts": 0, "cat": "ac2g", "name": "f"});
    let start = "\"traceEvents\":[";
    let mut files = job(in_turn, |rank| 7e6 * rank as f64);
    for (_, text) in &mut files {
        *text = text.replace(start, &format!("{start}{flow},"));
    }
    files
}

fn distinct_values(events: &[Value], field: &str) -> usize {
    let values = events.iter().map(|event| event[field].to_string());
    values.collect::<BTreeSet<_>>().len()
}

#[test]
fn an_export_reads_back_to_the_same_ranks_on_one_clock() {
    let files = job_with_flows();
    let export = exported(&files, &Selection::default());
    let before = &report(&files)["timeline"]["ranks"];
    let after = &report(&[("merged.json", &export)])["timeline"]["ranks"];
    for field in ["rank", "compute_us", "idle_us", "non_compute_us", "wait_us"] {
        assert_eq!(column(before, field), column(after, field));
    }
    assert_eq!(column(after, "offset_us"), json!([0.0, 0.0, 0.0, 0.0]));
}

#[test]
fn each_rank_gets_its_own_ids_and_keeps_its_arguments() {
    let export = exported(&job_with_flows(), &Selection::default());
    let slices = events_of_phases(&export, "X");
    assert_eq!(slices.len(), 64);
    assert_eq!(distinct_values(&slices, "pid"), 4);
    assert_eq!(distinct_values(&events_of_phases(&export, "s"), "id"), 4);
    for slice in slices {
        assert_eq!(slice["args"], json!({"stream": 7, "grid": [1, 2]}));
    }
}

#[test]
fn the_export_of_an_export_has_the_same_events() {
    let first = exported(&job_with_flows(), &Selection::default());
    let files = [("merged.json".into(), first.clone())];
    let second = exported(&files, &Selection::default());
    assert_eq!(
        events_of_phases(&second, "Xs"),
        events_of_phases(&first, "Xs")
    );
}

#[test]
fn a_selection_keeps_only_its_ranks_and_what_reaches_into_its_range() {
    let selection = Selection {
        id: None,
        span: Some([1.1e-3, 1.2e-3]),
        ranks: vec![1, 3],
    };
    let slices = events_of_phases(&exported(&job_with_flows(), &selection), "X").into();
    assert_eq!(column(&slices, "ts"), json!([1000, 1000]));
    assert_eq!(column(&slices, "dur"), json!([600.0, 500.0]));
}
