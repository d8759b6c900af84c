//! What the Health tab shows of a failure.

use joblens_report::Tab;

use super::{cells, report_of, steps, traceback};

#[test]
fn a_failed_run_is_compared_with_a_good_one() {
    let bad = format!("using flash attention 3\n{}Killed\n", steps(1..=10));
    let report = report_of(&[("bad.log".into(), bad), ("good.log".into(), steps(1..=100))]);
    assert_eq!(
        cells(&report, "What is different", 0),
        ["using flash attention #", "Killed"]
    );
}

#[test]
fn each_failed_run_has_the_tables_that_its_findings_point_at() {
    let failed = |error: &str| {
        steps(1..=10) + "saved checkpoint at step 10\n" + &steps(11..=15) + &traceback("", error)
    };
    let report = report_of(&[
        ("a.log".into(), failed("KeyError: 'a'")),
        ("b.log".into(), failed("ValueError: b")),
    ]);
    let findings = report
        .findings
        .iter()
        .filter(|finding| finding.tab == Tab::Health);
    let titles: Vec<&str> = findings
        .map(|finding| {
            let table = report.tables().find(|table| table.id == finding.table);
            table.unwrap().title.as_str()
        })
        .collect();
    assert_eq!(
        titles,
        [
            "Errors in a.log",
            "Errors in b.log",
            "Checkpoints in the logs of a.log",
            "Checkpoints in the logs of b.log"
        ]
    );
}

#[test]
fn the_line_of_a_traceback_is_a_quoted_part_of_its_finding() {
    let report = report_of(&[(
        "a.log".into(),
        steps(1..=10) + &traceback("", "KeyError: 'a'"),
    )]);
    assert_eq!(
        report.findings[0].detail.without_quotes("…"),
        "It was raised under …."
    );
}
