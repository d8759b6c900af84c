use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::payload::{MAX_RECORD_BYTES, pack};
use super::*;
use crate::chart::{Curve, Mark};
use crate::share::{Cover, LeftOut};
use crate::{
    Block, Cell, Chart, Code, Evidence, Figure, Finding, Measurement, RunRate, Section, Table, Tone,
};

const PAGE: &str = "https://example.org/joblens/";

fn report(sentences: &[String], values: &[f64]) -> Report {
    let finding = |text: &String| {
        Finding::new(Code::UNKNOWN, Tone::Bad, Tab::Health, text)
            .evidence(Evidence::new("a", 1).quote("boom"))
    };
    let table = Table::new(
        "t",
        &["a"],
        values
            .iter()
            .map(|value| vec![Cell::number(*value, value.to_string())]),
    );
    let curve = Curve::new(
        "c",
        0,
        values.iter().enumerate().map(|(x, y)| [x as f64, *y]),
    );
    let blocks = vec![
        Block::Table(table),
        Block::Chart(Chart {
            curves: vec![curve],
            ..Chart::default()
        }),
        Block::Heading("run A".into()),
        Block::Figures(vec![Figure::new(
            "rate",
            values[0].to_string(),
            "95% CI 1 to 2",
        )]),
    ];
    Report {
        cover: Cover::new("title", "note"),
        findings: sentences.iter().map(finding).collect(),
        sections: vec![Section {
            tab: Tab::Throughput,
            blocks,
        }],
        ..Report::default()
    }
}

fn opened(url: &str) -> Result<Report, LinkError> {
    decode(&Route::parse(url.split_once('#').unwrap().1).report.unwrap())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_full_link_opens_to_its_report(words in "(?s).{0,60}", value in -1e9..1e9) {
        let report = Report { json: Some(words.clone()), ..report(&[words], &[value]) };
        prop_assert_eq!(opened(&full(&report, PAGE, Tab::Ctr).0), Ok(report));
    }

    #[test]
    fn a_short_link_keeps_the_verdict_and_the_numbers(
        sentences in prop::collection::vec("[ -~]{0,120}", 1..8),
        values in prop::collection::vec(-1e9..1e9, 1..500),
    ) {
        let whole = report(&sentences, &values);
        let (url, preview) = short(&whole, PAGE, Tab::Throughput);
        prop_assert!(url.len() <= 2000);
        let got = opened(&url).unwrap();
        prop_assert_eq!(&got.cover, &whole.cover);
        prop_assert_eq!(&got.findings, &whole.findings);
        prop_assert!(got.sections[0].blocks.ends_with(&whole.sections[0].blocks[2..]));
        let rows = got.tables().next().map_or(&[][..], |table| &table.rows);
        prop_assert!(whole.tables().next().unwrap().rows.starts_with(rows));
        prop_assert_eq!(rows.len() + got.left_out.rows as usize, values.len());
        prop_assert_eq!(got, preview);
    }

    #[test]
    fn a_verdict_too_long_for_a_short_link_is_counted(
        sentences in prop::collection::vec("(?s).{0,200}", 0..40),
    ) {
        let (url, _) = short(&report(&sentences, &[1.0]), PAGE, Tab::Overview);
        let got = opened(&url).unwrap();
        prop_assert!(url.len() <= 2000);
        prop_assert_eq!(got.findings.len() + got.left_out.findings as usize, sentences.len());
        for finding in &got.findings {
            prop_assert!(sentences.iter().any(|sentence| finding.text == sentence.as_str()));
        }
    }
}

#[test]
fn every_cut_is_called_a_truncation_and_every_change_is_noticed() {
    let link = encode(&report(&["rank 13 ran out of memory".into()], &[0.5]));
    for at in 0..link.len() {
        let error = decode(&link[..at]).unwrap_err();
        let is_truncation = matches!(
            error,
            LinkError::Truncated { .. } | LinkError::TruncatedHeader
        );
        assert!(is_truncation, "cut at {at}");

        let other = if &link[at..=at] == "7" { "8" } else { "7" };
        let changed = format!("{}{other}{}", &link[..at], &link[at + 1..]);
        assert!(decode(&changed).is_err(), "change at {at}");
    }
    let as_version_1 = format!("1{}", &link[1..]);
    assert_eq!(decode(&as_version_1), Err(LinkError::Damaged));
}

#[test]
fn a_link_survives_mail() {
    let whole = report(&["rank 13 ran out of memory".into()], &[0.5]);
    let url = full(&whole, PAGE, Tab::Health).0;
    let wrapped = |mark: &str| format!("{}{mark}{}", &url[..70], &url[70..]);
    let encoded = url
        .replace('=', "%3D")
        .replace('&', "%26")
        .replace('-', "%2D");
    for url in [
        wrapped("\r\n"),
        wrapped("%20"),
        wrapped("%0A%3E%20"),
        wrapped("=\n"),
        encoded.replace('%', "%25"),
        encoded,
        format!("{url})."),
        url.replace('&', "&amp;"),
    ] {
        assert_eq!(opened(&url).as_ref(), Ok(&whole), "{url}");
        assert_eq!(
            Route::parse(url.split_once('#').unwrap().1).tab,
            Tab::Health
        );
    }
}

#[test]
fn unknown_records_are_counted_and_newer_versions_and_bombs_refused() {
    let records = "hologram {}\nsection {\"tab\":\"future\"}\njson \"{}\"\n";
    let opened = decode(&pack(records)).unwrap();
    assert_eq!(opened.left_out.unknown, 2);
    assert_eq!(opened.json.as_deref(), Some("{}"));
    assert_eq!(decode("3.anything"), Err(LinkError::TooNew));
    assert_eq!(
        decode(&pack(&" ".repeat(MAX_RECORD_BYTES + 1))),
        Err(LinkError::TooLarge)
    );
    let finding = "finding {\"tone\":\"bad\",\"tab\":\"health\",\"text\":\"\"}\n";
    assert_eq!(
        decode(&pack(&finding.repeat(50_000))),
        Err(LinkError::TooLarge)
    );
}

#[test]
fn a_part_too_large_for_any_link_is_left_out_and_counted() {
    let mut report = report(&[], &[1.0]);
    report.sections[0]
        .blocks
        .push(Block::Note("x".repeat(MAX_RECORD_BYTES).into()));
    assert_eq!(
        decode(&encode(&report)).unwrap().left_out,
        LeftOut {
            notes: 1,
            ..LeftOut::default()
        }
    );
}

#[test]
fn rows_that_do_not_fit_their_table_are_left_out() {
    let table = r#"{"table":{"title":"","columns":["a","b"],"rows":[[],[{},{}],[{}]]}}"#;
    let record = format!(r#"section {{"tab":"ctr","blocks":[{table}]}}"#);
    let opened = decode(&pack(&record)).unwrap();
    assert_eq!(
        opened.tables().next().unwrap().rows,
        [vec![Cell::default(); 2]]
    );
}

#[test]
fn a_number_that_json_cannot_hold_costs_only_its_mark_or_measurement() {
    let row = |value, interval| Mark::Row {
        label: "run".into(),
        color: 0,
        value,
        interval,
    };
    let marks = vec![
        row(f64::INFINITY, None),
        row(1.0, None),
        row(1.0, Some([0.0, f64::NAN])),
    ];
    let mut whole = report(&[], &[1.0]);
    whole.sections[0].blocks = vec![Block::Chart(Chart {
        id: "c".into(),
        marks,
        ..Chart::default()
    })];
    let run = RunRate {
        value: f64::INFINITY,
        interval: None,
        log_margin: 0.0,
    };
    whole.measurements.push(Measurement {
        batch: None,
        name: "run".into(),
        unit: "steps/s".into(),
        is_per_device: false,
        devices: None,
        gpus: None,
        has_failed: false,
        runs: vec![run],
    });
    let arrived: Report =
        serde_json::from_str(&serde_json::to_string(&whole.coarse()).unwrap()).unwrap();
    assert_eq!(arrived.chart("c").unwrap().marks, [row(1.0, None)]);
    assert_eq!(arrived.measurements, []);
}

#[test]
fn blanking_late_rows_does_not_change_a_short_link() {
    let values: Vec<f64> = (0..500).map(f64::from).collect();
    let report = report(&["it failed with password=hunter2hunter2".into()], &values).coarse();
    let privacy = Privacy::default();
    let expected = short(&report.for_sharing(privacy), PAGE, Tab::Throughput);
    assert_eq!(expected.1.left_out.rows, 500 - 32);
    assert_eq!(short_from(report, privacy, PAGE, Tab::Throughput), expected);
}
