use joblens_report::chart::Mark;
use joblens_report::{Block, Chart, Evidence, Report, SettingKey, Settings, Tab};

use crate::testing::{lines, store_of};

fn report_of(files: &[(&str, String)], changes: &[(SettingKey, &str)]) -> Report {
    let mut settings = Settings::default();
    for (key, value) in changes {
        settings.set(key.clone(), value).unwrap();
    }
    store_of(files, &settings).analyse(&settings)
}

fn charts(report: &Report) -> Vec<&Chart> {
    let blocks = report.section(Tab::Metrics).unwrap().blocks.iter();
    let charts = blocks.filter_map(|block| match block {
        Block::Chart(chart) if chart.is_in_grid => Some(chart),
        _ => None,
    });
    charts.collect()
}

/// The loss falls by 1 in each step, which takes a minute and 1,000 tokens. The validation after
/// each fifth step states no step, and is followed by a save.
fn log(label: &str, first: u32) -> String {
    lines(1..=10, |step: u32| {
        let (loss, tokens) = (first - step, step * 1000);
        let time = format!("2025-03-01 10:{step:02}:00");
        let line = format!("{time} step {step} | {label} {loss} | tokens seen: {tokens}");
        match step % 5 {
            0 => format!("{line}\nval_loss: {loss}.5\nSaved checkpoint to out/step_{step}"),
            _ => line,
        }
    })
}

#[test]
fn the_spellings_of_a_loss_share_a_chart_with_its_validation() {
    let files = [
        ("amber.log", log("loss", 20)),
        ("birch.log", log("Loss", 30)),
        ("cedar.log", log("train_loss", 40)),
    ];
    let report = report_of(&files, &[]);
    let chart = charts(&report)[0];
    assert_eq!((&*chart.title, chart.curves.len()), ("loss", 6));
    let validation = &chart.curves[3];
    assert_eq!(validation.name, "birch.log, validation");
    assert_eq!(validation.points, [[5.0, 25.5], [10.0, 20.5]]);
    assert_eq!(
        validation.evidence_of([5.0, 25.5]),
        Some(Evidence::new("birch.log", 6))
    );
    let x = vec![5.0, 10.0];
    assert!(chart.marks.contains(&Mark::Saves { color: 1, x }));
}

#[test]
fn each_axis_places_the_validation_beside_its_training() {
    let files = [("a.log", log("loss", 20))];
    for (axis, x) in [("time", 4.0), ("tokens", 5000.0)] {
        let report = report_of(&files, &[(SettingKey::MetricAxis, axis)]);
        assert_eq!(charts(&report)[0].curves[1].points[0], [x, 15.5], "{axis}");
    }
    let report = report_of(&files, &[(SettingKey::MetricAxis, "epoch")]);
    assert_eq!(
        charts(&report)[0].note,
        "The logs give no epoch for these values."
    );
}

#[test]
fn smoothing_is_an_average_that_is_corrected_for_its_start() {
    let report = report_of(
        &[("a.log", log("loss", 20))],
        &[(SettingKey::Smoothing, "light")],
    );
    let [training, validation] = &charts(&report)[0].curves[..] else {
        panic!("a run has two curves");
    };
    assert_eq!(training.points[0], [1.0, 19.0]);
    assert!((training.points[1][1] - (0.6 * 19.0 + 18.0) / 1.6).abs() < 1e-12);
    assert_eq!(validation.points[1], [10.0, 10.5]);
}

#[test]
fn repeats_are_one_band_unless_that_is_switched_off() {
    let files = [
        ("base_seed1.log", log("loss", 20)),
        ("base_seed2.log", log("loss", 30)),
    ];
    let report = report_of(&files, &[]);
    let chart = charts(&report)[0];
    assert_eq!(chart.curves[0].points[0], [1.0, 24.0]);
    let is_range =
        |mark: &Mark| matches!(mark, Mark::Area { points, .. } if points[0] == [1.0, 19.0, 29.0]);
    assert!(chart.marks.iter().any(is_range));
    let report = report_of(&files, &[(SettingKey::RepeatsAsBand, "false")]);
    assert_eq!(charts(&report)[0].curves.len(), 4);
}

#[test]
fn charts_that_do_not_fit_are_on_a_further_page_and_can_be_filtered() {
    let letter = |index: u8| char::from(b'a' + index % 26);
    let names: Vec<String> = (0..130)
        .map(|at| format!("m{}{}x", letter(at / 26), letter(at)))
        .collect();
    let rows = lines(1..=3, |step| {
        format!("{step},0.5{}", format!(",{step}.5").repeat(130))
    });
    let files = [(
        "metrics.csv",
        format!("step,loss,{}\n{rows}", names.join(",")),
    )];
    assert_eq!(charts(&report_of(&files, &[])).len(), 120);
    let second = report_of(&files, &[(SettingKey::MetricPage, "121 to 131 of 131")]);
    assert_eq!(charts(&second).len(), 11);
    let filtered = report_of(&files, &[(SettingKey::MetricFilter, "MEZ")]);
    assert_eq!(charts(&filtered)[0].title, "mezx");
}

#[test]
fn the_last_of_many_files_of_an_mlflow_run_has_its_chart() {
    let values = lines(1..=9, |step| format!("170000000{step}000 0.{step} {step}"));
    let path = |letter| format!("mlruns/0/{}/metrics/gauge_{letter}", "a".repeat(32));
    let paths: Vec<String> = ('a'..='t').map(path).collect();
    let files: Vec<_> = paths.iter().map(|path| (&**path, values.clone())).collect();
    let report = report_of(&files, &[]);
    assert!(
        charts(&report)
            .iter()
            .any(|chart| chart.title.as_str().contains("gauge_t"))
    );
}
