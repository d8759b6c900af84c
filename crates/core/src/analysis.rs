//! One analysis of a job, which gives its report, its JSON and the answers of its gates.

use joblens_report::{Finding, Report, Settings, Tone};

use crate::analyse::{Subjects, with_subjects};
use crate::health::Status;
use crate::read::{Digest, Kind};
use crate::{Job, passes};

const MOST_FILES_WITH_JSON: usize = 100;

/// What makes a script fail.
#[derive(Clone, Copy)]
pub enum Gate {
    /// A run failed.
    Failed,
    /// A pass is flagged.
    Drift,
    /// There are no workers, or they and the parameter servers did not all complete.
    Incomplete,
    /// The candidate is slower by more than `allowed` percent.
    Slower { allowed: Option<f64>, is_strict: bool },
}

pub struct Analysis<'a, 'files> {
    subjects: &'a Subjects<'files>,
    of_scans: &'a [Finding],
    files: &'a [&'a Digest],
}

impl Job {
    pub fn with_analysis<T>(&self, settings: &Settings, work: &dyn Fn(&Analysis) -> T) -> T {
        let (files, of_scans) = (self.files(settings), self.scan_findings(settings));
        with_subjects(&files, settings, &|subjects| work(&Analysis { subjects, of_scans: &of_scans, files: &files }))
    }
}

impl Analysis<'_, '_> {
    pub fn understood_any(&self) -> bool {
        self.files.iter().any(|file| file.kind() != Kind::Unknown)
    }

    /// With its curves at full resolution, and without the JSON.
    pub fn report(&self) -> Report {
        let mut report = self.subjects.to_report();
        // First, since they put all else in doubt.
        report.findings.splice(..0, self.of_scans.iter().cloned());
        report
    }

    /// That of many files lacks the JSON all the same, which is slow to make.
    pub fn report_with_json(&self) -> Report {
        Report { json: (self.files.len() <= MOST_FILES_WITH_JSON).then(|| self.json()), ..self.report() }
    }

    pub fn json(&self) -> String {
        self.subjects.to_json(self.of_scans)
    }

    /// Why the gate fails, if it does. None passes while digests of a scan are missing, torn or doubled.
    pub fn breach(&self, gate: Gate) -> Option<String> {
        let scan_fault = self.of_scans.iter().find(|finding| finding.tone == Tone::Bad);
        let reason = scan_fault.map(|finding| finding.text.to_string()).or_else(|| self.own_breach(gate))?;
        Some(match gate {
            Gate::Failed | Gate::Incomplete => reason,
            Gate::Drift => format!("the drift gate fails: {reason}"),
            Gate::Slower { .. } => format!("the gate failed: {reason}"),
        })
    }

    fn own_breach(&self, gate: Gate) -> Option<String> {
        let subjects = self.subjects;
        match gate {
            Gate::Failed => {
                let failed = subjects.runs.iter().filter(|run| run.verdict.status == Status::Failed);
                let names: Vec<&str> = failed.map(|run| run.name.as_str()).collect();
                (!names.is_empty()).then(|| format!("failed: {}", names.join(", ")))
            }
            Gate::Drift => passes::breach(&subjects.ledger().streams),
            Gate::Incomplete => (!subjects.completion.is_all_complete()).then(|| "the job is not complete".into()),
            Gate::Slower { allowed, is_strict } => match subjects.comparisons.first() {
                Some(comparison) => comparison.breach(allowed, is_strict),
                None => Some("one side has no log".into()),
            },
        }
    }
}
