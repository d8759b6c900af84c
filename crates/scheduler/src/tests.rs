//! Each test plays the page: it reports events, and compares the commands as short texts.

use std::collections::BTreeMap;

use joblens_report::follow::{FileState, Observation};

use crate::{CRASHED, Command, EngineWork, Event, Host, Look, ReadOutcome, ReaderId, Scheduler};

/// A file is only its size.
struct TestHost;

impl Host for TestHost {
    type File = u64;
    type Part = ();
    /// The time of its next change.
    type Report = Option<f64>;

    fn state(file: &u64) -> FileState {
        FileState {
            bytes: *file,
            modified: 0.0,
        }
    }

    fn can_follow(_: &u64) -> bool {
        true
    }

    fn next_change(report: &Option<f64>) -> Option<f64> {
        *report
    }
}

const NOTHING: [&str; 0] = [];

struct Page {
    scheduler: Scheduler<TestHost>,
    now: f64,
    /// For each input that failed, the reason.
    failures: BTreeMap<String, String>,
    /// That of the latest analysis.
    observation: Observation,
}

impl Page {
    /// It has one core, and so two readers.
    fn new() -> Self {
        Self {
            scheduler: Scheduler::new(1),
            now: 0.0,
            failures: BTreeMap::new(),
            observation: Observation::default(),
        }
    }

    /// One that has read `a` and the larger `b`, and waits for their report.
    fn analysing() -> Self {
        let mut page = Self::new();
        page.drop_files(&[("a", 10), ("b", 20)]);
        page.finish(0);
        page.finish(1);
        assert_eq!(page.updated(&[]), ["analyse"]);
        page
    }

    /// One that shows the report of `a` and `b`.
    fn ready() -> Self {
        let mut page = Self::analysing();
        assert_eq!(page.analysed(), ["final report", "hide progress"]);
        page
    }

    fn send(&mut self, event: Event<TestHost>) -> Vec<String> {
        let commands = self.scheduler.handle(event, self.now).into_iter();
        commands.filter_map(|command| self.run(command)).collect()
    }

    fn run(&mut self, command: Command<TestHost>) -> Option<String> {
        Some(match command {
            Command::Read(ReaderId(reader), task, _) => {
                let range = task.range.map(|range| format!("{range:?}"));
                let range = range.unwrap_or_default();
                let detail = if task.limits_detail { "" } else { " in full" };
                format!("{reader} reads {}{range}{detail}", task.path)
            }
            Command::StopReader(ReaderId(reader)) => format!("stop {reader}"),
            Command::Measure(_) | Command::ShowProgress => return None,
            Command::BringBack(paths) => format!("bring back {}", paths.join(" ")),
            Command::AddPart(path, ()) => format!("add {path}"),
            Command::AddFailure { path, reason, .. } => {
                self.failures.insert(path.clone(), reason);
                format!("fail {path}")
            }
            Command::Forget(paths) => format!("forget {}", paths.join(" ")),
            Command::Update => "update".into(),
            Command::Analyse(observation) => {
                self.observation = observation;
                "analyse".into()
            }
            Command::Look(pause) => format!("look in {pause}"),
            Command::ReadMore(changes) => {
                let changes = changes.iter();
                let named = changes.map(|(own, _)| format!("{} {:?}", own.input, own.change));
                named.collect::<Vec<_>>().join(", ")
            }
            Command::ShowUpdate(_) => "update shown".into(),
            Command::ReplaceEngine => "replace engine".into(),
            Command::HideProgress => "hide progress".into(),
            Command::ShowReport { is_final: true, .. } => "final report".into(),
            Command::ShowReport { .. } => "interim report".into(),
            Command::ShowUnread(count) => format!("{count} unread"),
            Command::GiveUp(reason) => format!("give up: {reason}"),
        })
    }

    fn drop_files(&mut self, files: &[(&str, u64)]) -> Vec<String> {
        let files = files.iter().map(|&(path, size)| (path.into(), size));
        self.send(Event::FilesDropped(files.collect()))
    }

    fn end_read(&mut self, reader: u32, outcome: ReadOutcome<TestHost>) -> Vec<String> {
        self.send(Event::ReadEnded(ReaderId(reader), outcome))
    }

    fn finish(&mut self, reader: u32) -> Vec<String> {
        self.end_read(reader, ReadOutcome::Part(()))
    }

    fn split(&mut self, reader: u32, count: u8) -> Vec<String> {
        let ranges = (0..count).map(|index| vec![index]).collect();
        self.end_read(reader, ReadOutcome::Split(ranges))
    }

    fn updated(&mut self, stale: &[&str]) -> Vec<String> {
        let stale = stale.iter().map(|&path| path.into()).collect();
        self.send(Event::Updated(stale))
    }

    fn analysed(&mut self) -> Vec<String> {
        self.send(Event::Analysed(None))
    }

    /// One that shows the report of `a` and `b`, and waits for its first look at them.
    fn following() -> Self {
        let mut page = Self::ready();
        assert_eq!(page.send(Event::Following(true)), ["look in 500"]);
        page
    }

    fn look(&mut self, files: &[(&str, u64)], gone: &[&str]) -> Vec<String> {
        let files = files.iter().map(|&(path, size)| (path.into(), size));
        self.send(Event::Looked(Look {
            started: self.now,
            files: files.collect(),
            gone: gone.iter().map(|&path| path.into()).collect(),
        }))
    }
}

#[test]
fn readers_live_while_there_is_work_and_then_the_engine_is_asked() {
    let mut page = Page::new();
    let started = page.drop_files(&[("a", 1), ("b", 1), ("c", 1)]);
    assert_eq!(started, ["bring back a b c", "0 reads a", "1 reads b"]);
    assert_eq!(page.finish(1), ["add b", "1 reads c"]);
    assert_eq!(page.finish(0), ["add a", "stop 0"]);
    assert_eq!(page.finish(1), ["add c", "stop 1", "update"]);
    assert_eq!(page.updated(&[]), ["analyse"]);
    assert_eq!(page.analysed(), ["final report", "hide progress"]);
    assert_eq!(page.scheduler.progress(), None);
}

/// A page that has been given a thousand small files, and the commands that followed.
fn reading_many() -> (Page, Vec<String>) {
    let mut page = Page::new();
    let files = (0..1000).map(|rank| (format!("log.{rank}"), 1)).collect();
    let started = page.send(Event::FilesDropped(files));
    (page, started)
}

#[test]
fn many_files_go_to_the_readers_in_batches() {
    let (mut page, started) = reading_many();
    assert_eq!(started.last().unwrap(), "1 reads log.31");
    for rank in 0..7 {
        assert_eq!(page.finish(0), [format!("add log.{rank}")]);
    }
    let topped_up = page.finish(0);
    assert_eq!(topped_up[..2], ["add log.7", "0 reads log.32"]);
    assert_eq!(topped_up.last().unwrap(), "0 reads log.39");
}

#[test]
fn large_files_are_not_batched() {
    let files = (0..1000).map(|rank| (format!("trace.{rank}"), 1 << 30));
    let started = Page::new().send(Event::FilesDropped(files.collect()));
    assert_eq!(started.last().unwrap(), "1 reads trace.1");
}

#[test]
fn a_lost_reader_fails_only_the_first_file_of_its_batch() {
    let (mut page, _) = reading_many();
    for _ in 0..16 {
        page.end_read(0, ReadOutcome::ReaderLost(CRASHED.into()));
    }
    let added = (0..1000).flat_map(|_| [page.finish(1), page.finish(2)].concat());
    assert_eq!(added.filter(|line| line.starts_with("add")).count(), 999);
    assert_eq!(Vec::from_iter(page.failures.keys()), ["log.0"]);
}

#[test]
fn the_ranges_of_a_large_file_go_ahead_of_other_files() {
    let mut page = Page::new();
    page.drop_files(&[("large", 99), ("b", 1), ("c", 1)]);
    assert_eq!(page.split(0, 2), ["0 reads large[0]"]);
    assert_eq!(page.finish(1), ["add b", "1 reads large[1]"]);
    assert_eq!(page.finish(1), ["add large", "1 reads c"]);
}

#[test]
fn a_range_that_fails_voids_the_others() {
    let mut page = Page::new();
    page.drop_files(&[("large", 99)]);
    assert_eq!(page.split(0, 3), ["0 reads large[0]", "1 reads large[1]"]);
    let failed = page.end_read(0, ReadOutcome::Failed("gone".into()));
    assert_eq!(failed, ["fail large", "stop 0"]);
    assert_eq!(page.finish(1), ["stop 1", "update"]);
}

#[test]
fn progress_never_passes_the_total_and_reaches_it_when_idle() {
    let mut page = Page::new();
    let bytes_read = |page: &Page| page.scheduler.progress().unwrap().bytes_read;
    page.drop_files(&[("a", 100)]);
    page.send(Event::BytesRead(30));
    assert_eq!(bytes_read(&page), 0);
    page.send(Event::BytesFound(100));
    assert_eq!(bytes_read(&page), 30);
    page.finish(0);
    assert_eq!(bytes_read(&page), 100);
}

#[test]
fn a_long_reading_shows_reports_at_growing_pauses() {
    let mut page = Page::new();
    page.drop_files(&[("a", 1), ("b", 1), ("c", 1)]);
    page.now = 1500.0;
    assert_eq!(page.send(Event::BytesRead(1)), NOTHING);
    assert_eq!(page.finish(0), ["add a", "0 reads c", "analyse"]);
    assert_eq!(page.analysed(), ["interim report"]);
    page.now = 3000.0;
    assert_eq!(page.finish(0), ["add c", "stop 0"]);
    page.now = 3600.0;
    assert_eq!(page.send(Event::BytesRead(1)), ["analyse"]);
    assert_eq!(page.finish(1), ["add b", "stop 1"]);
    assert_eq!(page.analysed(), ["interim report", "update"]);
}

#[test]
fn cancelling_keeps_the_files_that_were_read_to_their_end() {
    let mut page = Page::new();
    page.drop_files(&[("a", 1), ("large", 99)]);
    page.finish(0);
    page.split(1, 4);
    page.finish(1);
    let cancelled = page.send(Event::Cancelled);
    let expected = ["stop 1", "stop 2", "1 unread", "forget large", "update"];
    assert_eq!(cancelled, expected);
    assert_eq!(page.finish(2), NOTHING);
    assert_eq!(page.updated(&[]), ["analyse"]);
    assert_eq!(page.analysed(), ["final report", "hide progress"]);
    assert_eq!(page.scheduler.files().collect::<Vec<_>>(), [("a", &1)]);
}

#[test]
fn a_crashed_reader_costs_its_file_and_another_takes_over() {
    let mut page = Page::new();
    page.drop_files(&[("a", 1), ("b", 1), ("c", 1)]);
    let crashed = page.end_read(0, ReadOutcome::ReaderLost(CRASHED.into()));
    assert_eq!(crashed, ["fail a", "stop 0", "2 reads c"]);
}

#[test]
fn an_engine_that_crashes_over_a_part_is_replaced_and_costs_that_file() {
    let mut page = Page::new();
    page.drop_files(&[("a", 1), ("b", 1)]);
    page.finish(0);
    let crashed = page.send(Event::EngineCrashed(EngineWork::Adding("a".into())));
    assert_eq!(crashed, ["stop 1", "replace engine", "fail a", "2 reads b"]);
    assert_eq!(page.failures["a"], CRASHED);
    assert_eq!(page.finish(1), NOTHING);
    assert_eq!(page.finish(2), ["add b", "stop 2", "update"]);
}

#[test]
fn a_crashed_analysis_is_done_again_without_the_largest_file() {
    let mut page = Page::analysing();
    let crashed = page.send(Event::EngineCrashed(EngineWork::Analysing));
    assert_eq!(crashed, ["replace engine", "2 reads a", "fail b"]);
    assert!(page.failures["b"].contains("the largest, was left out"));
    assert_eq!(page.finish(2), ["add a", "stop 2", "update"]);
}

#[test]
fn after_three_engines_no_further_one_is_started() {
    let mut page = Page::analysing();
    for _ in 0..3 {
        let crashed = page.send(Event::EngineCrashed(EngineWork::Other));
        assert!(crashed.contains(&"replace engine".into()));
    }
    assert_eq!(page.send(Event::EngineCrashed(EngineWork::Other)), NOTHING);
    let failed = page.send(Event::EngineFailed("no memory".into()));
    assert_eq!(failed, ["give up: no memory"]);
}

#[test]
fn dropping_a_file_again_voids_the_reading_that_is_under_way() {
    let mut page = Page::new();
    page.drop_files(&[("a", 1)]);
    let again = page.drop_files(&[("a", 1)]);
    assert_eq!(again, ["forget a", "bring back a", "1 reads a"]);
    assert_eq!(page.finish(0), ["stop 0"]);
    assert_eq!(page.finish(1), ["add a", "stop 1", "update"]);
}

#[test]
fn dropping_a_blamed_file_again_gives_it_another_try() {
    let mut page = Page::analysing();
    page.send(Event::EngineCrashed(EngineWork::Analysing));
    let again = page.drop_files(&[("b", 20)]);
    assert_eq!(again, ["forget b", "bring back b", "3 reads b"]);
}

#[test]
fn a_change_that_needs_no_reading_goes_straight_to_the_analysis() {
    let mut page = Page::ready();
    assert_eq!(page.send(Event::SettingsChanged), ["update"]);
    assert_eq!(page.updated(&[]), ["analyse"]);
    assert_eq!(page.analysed(), ["final report"]);
}

#[test]
fn stale_inputs_are_read_in_full_until_none_is_left() {
    let mut page = Page::ready();
    page.send(Event::SettingsChanged);
    assert_eq!(page.updated(&["a", "unknown"]), ["2 reads a in full"]);
    assert_eq!(page.finish(2), ["add a", "stop 2", "update"]);
    assert_eq!(page.updated(&["b"]), ["3 reads b in full"]);
    assert_eq!(page.split(3, 1), ["3 reads b[0] in full"]);
    assert_eq!(page.finish(3), ["add b", "stop 3", "update"]);
    assert_eq!(page.updated(&[]), ["analyse"]);
    assert_eq!(page.analysed(), ["final report", "hide progress"]);
}

#[test]
fn a_change_during_an_analysis_is_not_lost() {
    let mut page = Page::analysing();
    assert_eq!(page.send(Event::SettingsChanged), NOTHING);
    assert_eq!(page.analysed(), ["interim report", "update"]);
}

#[test]
fn a_change_during_a_reading_shows_at_once_and_is_checked_again_at_its_end() {
    let mut page = Page::new();
    page.drop_files(&[("a", 1)]);
    assert_eq!(page.send(Event::SettingsChanged), ["update"]);
    assert_eq!(page.updated(&["a"]), ["analyse"]);
    assert_eq!(page.analysed(), ["interim report"]);
    assert_eq!(page.finish(0), ["add a", "stop 0", "update"]);
    assert_eq!(page.updated(&["a"]), ["1 reads a in full"]);
}

#[test]
fn a_member_belongs_to_the_input_with_the_longest_path() {
    let mut page = Page::new();
    page.drop_files(&[("job", 1), ("job/logs.tar", 1)]);
    let input_of = |path| page.scheduler.input_of(path);
    assert_eq!(input_of("job/logs.tar/a/b.log"), Some("job/logs.tar"));
    assert_eq!(input_of("job"), Some("job"));
    assert_eq!(input_of("jobs/a.log"), None);
}

#[test]
fn undoing_a_removal_reads_its_input_again() {
    let mut page = Page::ready();
    let commands = page.send(Event::RemovalUndone("b/member.log".into()));
    assert_eq!(commands, ["2 reads b", "update"]);

    let mut page = Page::ready();
    let commands = page.send(Event::RemovalUndone("baseline.joblens".into()));
    assert_eq!(commands, ["update"]);
}

#[test]
fn the_engine_reads_what_has_changed_and_no_progress_is_shown() {
    let mut page = Page::following();
    assert_eq!(page.look(&[("a", 10), ("b", 20)], &[]), ["look in 500"]);
    let changes = page.look(&[("a", 11), ("b", 5), ("c", 1)], &[]);
    assert_eq!(changes, ["a Continued, b Rewritten, c Rewritten"]);
    assert_eq!(page.send(Event::ReadMore(vec!["c".into()])), ["2 reads c"]);
    assert_eq!(page.scheduler.progress(), None);
    assert_eq!(page.finish(2), ["add c", "stop 2", "update"]);
    assert_eq!(page.updated(&[]), ["analyse"]);
    page.now += 700.0;
    assert_eq!(page.analysed(), ["update shown", "look in 1400"]);
    assert_eq!(page.look(&[("a", 11)], &["b"]), ["forget b", "update"]);
}

#[test]
fn a_running_job_is_judged_again_though_no_file_changed() {
    let mut page = Page::following();
    page.send(Event::SettingsChanged);
    page.updated(&[]);
    page.send(Event::Analysed(Some(4000.0)));
    assert_eq!(page.look(&[("a", 10)], &[]), ["look in 500"]);
    page.now = 5000.0;
    assert_eq!(page.look(&[("a", 10)], &[]), ["update"]);
    assert_eq!(page.updated(&[]), ["analyse"]);
    assert_eq!(page.observation.now, 5.0);
}

#[test]
fn time_stands_still_in_a_pause() {
    let mut page = Page::following();
    page.now = 1000.0;
    page.look(&[("a", 10)], &[]);
    page.send(Event::Following(false));
    page.now = 3_600_000.0;
    assert_eq!(page.look(&[("a", 11)], &[]), NOTHING);
    page.send(Event::SettingsChanged);
    page.updated(&[]);
    assert_eq!(page.observation.now, 1.0);
    assert_eq!(page.analysed(), ["final report"]);

    page.drop_files(&[("c", 1)]);
    page.finish(2);
    page.updated(&[]);
    assert_eq!(Vec::from_iter(page.observation.inputs.keys()), ["c"]);
}

#[test]
fn a_setting_that_changes_during_an_update_gets_a_report_of_its_own() {
    let mut page = Page::following();
    page.look(&[("a", 11)], &[]);
    assert_eq!(page.send(Event::SettingsChanged), NOTHING);
    assert_eq!(page.send(Event::ReadMore(Vec::new())), ["update"]);
    assert_eq!(page.updated(&[]), ["analyse"]);
    assert_eq!(page.analysed(), ["final report", "look in 500"]);
}

#[test]
fn a_file_that_is_dropped_again_keeps_what_was_seen_of_it() {
    let mut page = Page::following();
    page.look(&[("a", 11)], &[]);
    page.drop_files(&[("a", 11)]);
    let (_, _, followed) = page.scheduler.followed().next().unwrap();
    assert!(followed.writes.were_seen());
}
