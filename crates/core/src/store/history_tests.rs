//! The report depends on the files and the settings, and not on how they came to be so.

use std::sync::Mutex;

use joblens_report::rules::Rule;
use joblens_report::settings::ColumnRole;
use joblens_report::{Report, SettingKey, Settings};
use proptest::prelude::*;

use super::FileStore;
use crate::Options;
use crate::scan::{Header, Stamp, Task};
use crate::testing::{add, lines, scan_with, seeded, tar};

/// Two of the prediction files below fit, and three do not.
const EXACT_ROWS: u64 = 250;

type File = (String, Vec<u8>);

/// A store with the files that a host keeps for it.
struct Host {
    store: FileStore,
    files: Vec<File>,
    settings: Settings,
}

impl Host {
    /// Reads the files as the CLI and the page do, with a reader that pools logs as it goes.
    fn new(files: &[File], settings: &Settings) -> Self {
        let mut store = FileStore::keeping_rows(EXACT_ROWS);
        let seen = Mutex::default();
        for (path, bytes) in files {
            add(
                &mut store,
                path,
                bytes,
                Options::new(settings).with_detail_limit(&seen),
            );
        }
        Self {
            store,
            files: files.to_vec(),
            settings: settings.clone(),
        }
    }

    /// Reads again what the store asks for, and gives how many inputs that were.
    fn update(&mut self) -> usize {
        let stale = self.store.update(&self.settings);
        for (path, bytes) in self.files.iter().filter(|(path, _)| stale.contains(path)) {
            add(&mut self.store, path, bytes, Options::new(&self.settings));
        }
        assert_eq!(
            self.store.update(&self.settings),
            [""; 0],
            "reading again must settle it"
        );
        stale.len()
    }

    fn report(&self) -> Report {
        self.store.analyse(&self.settings)
    }
}

fn report_of(files: &[File], settings: &Settings) -> Report {
    Host::new(files, settings).report()
}

/// The higher its rank, the longer a log is. Each is long enough to lose detail when it is pooled,
/// and the loss has spikes that pooling would move.
fn rank_log(rank: u32) -> File {
    let line = |step: u32| {
        let loss = if step == 50 {
            9.0
        } else {
            1.0 / f64::from(step)
        };
        format!(
            "step {step} | loss {loss} | ips: {}",
            100 + (step * step + rank) % 7
        )
    };
    (
        format!("logs/workerlog.{rank}"),
        lines(1..100 + rank, line).into(),
    )
}

fn predictions(model: u32) -> File {
    let row = |row: u32| format!("{},0.{:06}", row % 2, 500_000 + (row * 37 + model) % 101);
    let text = "label,score\n".to_owned() + &lines(0..100, row);
    (format!("model_{model}.csv"), text.into())
}

/// The scan file of a node that has a log of its own at the same path as the others.
fn local_scan(number: u32) -> File {
    let text = format!("step 1 | {} samples/s\n", 10_u32.pow(number));
    let task = Task {
        number,
        count: 2,
        host: format!("ash{number}"),
    };
    let stamp = Stamp {
        path: "local/train.log".into(),
        bytes: text.len() as u64,
        modified: None,
    };
    let header = Header::new(
        task,
        vec!["local".into()],
        None,
        vec![stamp],
        &Settings::default(),
    );
    (
        format!("scan-{number}"),
        scan_with(&header, &[("local/train.log", text)]),
    )
}

fn many_files() -> Vec<File> {
    let logs = (0..19).map(rank_log);
    logs.chain((0..3).map(predictions))
        .chain((0..2).map(local_scan))
        .collect()
}

#[test]
fn a_log_gets_its_detail_back_when_a_longer_one_is_forgotten() {
    let files: Vec<File> = (0..17).map(rank_log).collect();
    let mut host = Host::new(&files, &Settings::default());
    host.store.forget("logs/workerlog.16");
    let never_added = report_of(&files[..16], &Settings::default());
    assert!(
        host.report() != never_added,
        "the shortest log should still be pooled"
    );
    assert_eq!(host.update(), 1);
    assert!(host.report() == never_added);
}

#[test]
fn predictions_are_exact_again_when_enough_rows_are_removed() {
    let files: Vec<File> = (0..3).map(predictions).collect();
    let mut host = Host::new(&files, &Settings::default());
    host.settings.files.removed.insert("model_2.csv".into());
    let never_added = report_of(&files[..2], &Settings::default());
    assert!(
        host.report() != never_added,
        "the rows should still be folded"
    );
    assert_eq!(host.update(), 2);
    assert!(host.report() == never_added);
}

#[test]
fn removing_a_member_gives_the_report_of_an_archive_without_it() {
    let logs: Vec<File> = (0..17).map(rank_log).collect();
    let archive = |logs: &[File]| [("job.tar".to_owned(), tar(logs))];
    let mut host = Host::new(&archive(&logs), &Settings::default());
    host.settings
        .files
        .removed
        .insert("job.tar/logs/workerlog.16".into());
    assert_eq!(host.update(), 1);
    assert!(host.report() == report_of(&archive(&logs[..16]), &Settings::default()));
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn forgetting_files_gives_the_report_of_never_having_added_them(
        shuffled in Just(many_files()).prop_shuffle().no_shrink(),
        gone in 1..6_usize,
        by_setting: bool,
    ) {
        let mut host = Host::new(&shuffled, &Settings::default());
        let (gone, kept) = shuffled.split_at(gone);
        for (path, _) in gone {
            if by_setting {
                host.settings.files.removed.insert(path.clone());
            } else {
                host.store.forget(path);
            }
        }
        host.update();
        let mut kept = kept.to_vec();
        kept.sort();
        prop_assert!(host.report() == report_of(&kept, &Settings::default()));
    }
}

#[test]
fn a_setting_changed_after_reading_equals_one_set_before() {
    let file = |path: &str, bytes: &[u8]| (path.to_owned(), bytes.to_vec());
    let files = [
        file(
            "a.log",
            b"step 1 | ips: 5 | <7>\nstep 2 | ips: 6 | <8>\nall done, caf\xe9\n",
        ),
        file("p.csv", b"label,score,other\n1,0.9,0.1\n0,0.2,0.8\n"),
        file("notes", b"speed <3>\nspeed <4>\n"),
    ];
    let with = |key, value: &str| {
        let mut settings = Settings::default();
        settings.set(key, value).unwrap();
        settings
    };
    let rule = Rule {
        label: "angled".into(),
        regex: r"<(\d)>".into(),
        ..Rule::default()
    };
    // Each is a setting, and how many of the files it must have read again.
    let changes = [
        (with(SettingKey::Encoding, "latin1"), 3),
        (with(SettingKey::FileKind("notes".into()), "log"), 1),
        (with(SettingKey::WorkerMarker, "all done"), 2),
        (with(SettingKey::Column(ColumnRole::Score), "other"), 2),
        (with(SettingKey::Buckets, "2"), 2),
        (with(SettingKey::LogScale, "true"), 0),
        (
            Settings {
                rules: vec![rule],
                ..Settings::default()
            },
            2,
        ),
    ];
    let original = report_of(&files, &Settings::default());
    for (settings, stale) in changes {
        let mut host = Host::new(&files, &Settings::default());
        host.settings = settings.clone();
        assert_eq!(host.update(), stale, "{settings:?}");
        assert!(
            host.report() == report_of(&files, &settings),
            "{settings:?}"
        );
        assert!(host.report() != original, "{settings:?}");

        host.settings = Settings::default();
        host.update();
        assert!(host.report() == original, "{settings:?}");
    }
}

#[test]
fn pooling_in_the_reader_changes_no_bit_in_any_order() {
    let mut files: Vec<File> = (0..40).map(|rank| rank_log(rank * 7 % 40)).collect();
    let settings = Settings::default();
    let pooled_by_the_store = crate::testing::store_of(&files, &settings).analyse(&settings);
    for _ in 0..2 {
        assert!(report_of(&files, &settings) == pooled_by_the_store);
        files.reverse();
    }
}
