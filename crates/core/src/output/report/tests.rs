//! What must hold of every report, whatever its subjects.

use joblens_report::share::Privacy;
use joblens_report::{Block, Code, Control, Input, Report, Settings, file};

use crate::testing::{fixture, lines, store_of};

type Files = Vec<(String, Vec<u8>)>;

fn report_of(files: &Files, settings: &Settings) -> Report {
    store_of(files, settings).analyse(settings)
}

fn fixtures(paths: &[&str]) -> Files {
    paths
        .iter()
        .map(|&path| (path.into(), fixture(path)))
        .collect()
}

fn example(name: &str) -> Files {
    vec![(
        name.into(),
        fixture(&format!("../../examples/{name}.tar.gz")),
    )]
}

/// Two jobs that each saved a checkpoint and then failed.
fn two_failed_runs() -> Files {
    let log = |error: &str| {
        let steps = |range| {
            lines(range, |step: u32| {
                format!("step {step} | loss 0.5 | ips: 9{}", step % 3)
            })
        };
        let save = "Saved checkpoint to out/step_10\n";
        format!("{}{save}{}{error}\n", steps(1..11), steps(11..15)).into()
    };
    vec![
        ("first.log".into(), log("RuntimeError: CUDA out of memory")),
        ("second.log".into(), log("ValueError: no such split")),
    ]
}

/// Sets of files that together make every subject speak.
fn jobs() -> Vec<Files> {
    let examples = ["failure", "models", "resume", "speed", "straggler"].map(example);
    let others = [
        two_failed_runs(),
        [
            example("straggler"),
            fixtures(&["kinds/trace.json", "job/net/net.0", "job/net/net.1"]),
        ]
        .concat(),
        fixtures(&["sweep/log.tiny_gpu_1_bs_8", "sweep/log.tiny_gpu_2_bs_8"]),
        fixtures(&[
            "programs/job/main_program",
            "programs/job/pruned_program.pbtxt",
            "state/redis-7.0.rdb",
        ]),
        fixtures(&["digest-v1.digest"]),
    ];
    examples.into_iter().chain(others).collect()
}

#[test]
fn every_finding_has_a_code_and_its_table_exists() {
    let mut tables_found = 0;
    for files in jobs() {
        let report = report_of(&files, &Settings::default());
        for finding in &report.findings {
            let text = finding.text.as_str();
            assert_ne!(finding.code, Code::UNKNOWN, "{text}");
            assert_eq!(finding.has_interval, text.contains("95% CI"), "{text}");
            if let Some(id) = &finding.table {
                let tables = report
                    .tables()
                    .filter(|table| table.id.as_ref() == Some(id));
                assert_eq!(tables.count(), 1, "{text}");
                tables_found += 1;
            }
        }
    }
    assert!(
        tables_found >= 10,
        "only {tables_found} findings point at a table"
    );
}

#[test]
fn each_of_two_failed_runs_points_at_its_own_tables() {
    let report = report_of(&two_failed_runs(), &Settings::default());
    let pointing = report
        .findings
        .iter()
        .filter(|finding| finding.run.is_some());
    let mut titles: Vec<(usize, &str)> = pointing
        .filter_map(|finding| {
            Some((
                finding.run?.0,
                report.table(finding.table.as_ref()?)?.title.as_str(),
            ))
        })
        .collect();
    titles.sort_unstable();
    let expected = [
        (0, "Checkpoints in the logs of first.log"),
        (0, "Errors in first.log"),
        (1, "Checkpoints in the logs of second.log"),
        (1, "Errors in second.log"),
    ];
    assert_eq!(titles, expected);
}

/// Each has the word `MARKED` where a report quotes it.
const QUOTED_FILES: [(&str, &str); 9] = [
    ("error.log", "step 1 | loss 0.5\nValueError: MARKED\n"),
    (
        "frame.log",
        "Traceback (most recent call last):\n  File \"MARKED.py\", line 3, in f\nKeyError: 1\n",
    ),
    ("last-line.log", "step 1 | loss 0.5\nwaiting for MARKED\n"),
    (
        "metrics.csv",
        "step,loss\n1,0.5\n2,0.4\nMARKED,0.3,7\n3,0.2\n",
    ),
    (
        "scores.csv",
        "label,score\n1,0.9\n0,0.2\n1,0.8\n0,0.3\n1,MARKED\n",
    ),
    (
        "gauges",
        "#Entity SMACT TIMESTAMP\nGPU 0 0.5 1735787040\nGPU 0 0.5 1735787041\nGPU MARKED\n",
    ),
    (
        "net",
        "{\"name\": \"tx\", \"ts\": 1700000000000, \"args\": {\"0\": \"5\"}}\n\
         {\"name\": \"rx\", \"ts\": 1700000000000, \"args\": {\"0\": \"5\"}}\nMARKED\n",
    ),
    (
        "donefile.txt",
        "20250102\t17\t/out/20250102/1/\t1\t0\nMARKED\n",
    ),
    ("program.pbtxt", "blocks {\nidx: 0\nparent_idx: MARKED\n}\n"),
];

#[test]
fn no_words_of_a_file_stay_when_log_text_is_left_out() {
    let steps = lines(1..=9, |step| format!("step {step} | ips: 9{}", step % 3));
    let with_argument = |name: &str, value: &str| {
        (
            name.to_owned(),
            format!("--tokenizer {value}\n{steps}").into(),
        )
    };
    let changed_argument = vec![
        with_argument("base.log", "plain"),
        with_argument("new.log", "MARKED"),
    ];
    let alone = QUOTED_FILES.map(|(path, text)| vec![(path.into(), text.into())]);
    for files in alone.into_iter().chain([changed_argument]) {
        let report = report_of(&files, &Settings::default());
        let shared = |drops_log_text| {
            let privacy = Privacy {
                drops_log_text,
                ..Privacy::default()
            };
            file::write(&Report {
                json: None,
                ..report.for_sharing(privacy)
            })
        };
        assert!(
            shared(false).contains("MARKED"),
            "{} is not quoted at all",
            files[0].0
        );
        assert!(!shared(true).contains("MARKED"), "{}", shared(true));
    }
}

fn controls(report: &Report) -> Vec<&Control> {
    let mut controls = Vec::new();
    for block in report.sections.iter().flat_map(|section| &section.blocks) {
        match block {
            Block::Controls(row) => controls.extend(row),
            Block::Table(table) => {
                let cells = table.rows.iter().take(1).flatten();
                controls.extend(cells.filter_map(|cell| cell.control.as_deref()));
            }
            _ => {}
        }
    }
    controls
}

/// What a user might enter to change a control, unless it changes no setting.
fn other_value(input: &Input) -> Option<String> {
    match input {
        Input::Choice {
            choices, chosen, ..
        } => choices.iter().rfind(|choice| *choice != chosen).cloned(),
        Input::Text { .. } => Some("7".into()),
        Input::Number { value, .. } => Some((value.unwrap_or(0.0).round() + 3.0).to_string()),
        Input::Switch { is_on, .. } => Some((!is_on).to_string()),
        Input::Button { value, .. } => Some(value.clone()),
        Input::Download { .. } => None,
    }
}

#[test]
fn every_control_changes_the_report() {
    let mut tried = std::collections::HashSet::new();
    for files in jobs() {
        let before = report_of(&files, &Settings::default());
        for control in controls(&before) {
            let Some((key, value)) = control.key().zip(other_value(&control.input)) else {
                continue;
            };
            if tried.insert(std::mem::discriminant(key)) {
                let mut settings = Settings::default();
                settings.set(key.clone(), &value).unwrap();
                assert!(report_of(&files, &settings) != before, "{key:?} = {value}");
            }
        }
    }
    assert!(
        tried.len() >= 30,
        "only {} kinds of setting have a control",
        tried.len()
    );
}
