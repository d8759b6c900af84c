//! The findings on scan files that are missing, torn or doubled.

use joblens_report::text::{counted, natural_order};
use joblens_report::{Code, Finding, Tab, Tone};

use crate::store::scan::{IncompleteScan, ScanFaults};

/// A finding names this many files or tasks, and counts the rest.
const MAX_NAMED: usize = 8;

const SCAN_AGAIN: &str =
    "The report lacks their files. Run the same scan again: it does only what is missing.";
const GIVE_ONCE: &str = "Only the first was used. Give each once.";

/// One thing that is wrong, and the files or tasks that it is true of.
struct Fault {
    code: Code,
    /// `Tone::Bad` says that the report may lack files because of it.
    tone: Tone,
    what: String,
    names: Vec<String>,
    advice: &'static str,
}

pub(crate) fn findings(faults: &ScanFaults) -> Vec<Finding> {
    let torn = faults
        .torn
        .iter()
        .map(|(path, problem)| format!("{path} ({})", problem.message.as_str()));
    let doubled = faults
        .doubled_scan_files
        .iter()
        .map(|(path, first)| format!("{path} (as {first})"));
    let of_files = [
        Fault {
            code: Code::new("scan-file-torn"),
            tone: Tone::Bad,
            what: "Digests that cannot be read".into(),
            names: torn.collect(),
            advice: SCAN_AGAIN,
        },
        Fault {
            code: Code::new("scanned-file-unread"),
            tone: Tone::Bad,
            what: "Files whose digests are faulty or need a later joblens".into(),
            names: faults.unread.clone(),
            advice: "The report lacks them.",
        },
        Fault {
            code: Code::new("scan-file-doubled"),
            tone: Tone::Bad,
            what: "Digests that are doubled".into(),
            names: doubled.collect(),
            advice: GIVE_ONCE,
        },
        Fault {
            code: Code::new("scanned-file-doubled"),
            tone: Tone::Bad,
            what: "Files that are doubled by a digest".into(),
            names: faults.doubled_files.iter().cloned().collect(),
            advice: GIVE_ONCE,
        },
        Fault {
            code: Code::new("scan-without-settings"),
            tone: Tone::Warning,
            what: "Digests made without the rules, columns, markers or encoding that are set now"
                .into(),
            names: faults.made_without_settings.clone(),
            advice: "These apply when a file is read. Give them to joblens scan.",
        },
    ];
    let all = faults.scans.iter().flat_map(of_scan).chain(of_files);
    all.filter(|fault| !fault.names.is_empty())
        .map(finding)
        .collect()
}

fn of_scan(scan: &IncompleteScan) -> [Fault; 2] {
    let roots = scan.roots.join(" ");
    let lacking: u32 = scan
        .missing_tasks
        .iter()
        .map(|gap| gap.end() - gap.start() + 1)
        .sum();
    let gaps = scan
        .missing_tasks
        .iter()
        .map(|gap| match gap.start() == gap.end() {
            true => format!("task {}", gap.start()),
            false => format!("tasks {}-{}", gap.start(), gap.end()),
        });
    [
        Fault {
            code: Code::new("scan-incomplete"),
            tone: Tone::Bad,
            what: format!(
                "The scan of {roots} lacks {lacking} of {}",
                counted(scan.task_count, "digest")
            ),
            names: gaps.collect(),
            advice: SCAN_AGAIN,
        },
        Fault {
            code: Code::new("scan-tasks-differ"),
            tone: Tone::Bad,
            what: format!(
                "The tasks that scanned {roots} did not all have the same files and options"
            ),
            names: scan.differing.clone(),
            advice: "The report may lack files. Run the scan again, \
                with --local if each node has its own.",
        },
    ]
}

fn finding(fault: Fault) -> Finding {
    let mut names = fault.names;
    names.sort_by(|a, b| natural_order(a, b));
    if names.len() > MAX_NAMED {
        let more = names.split_off(MAX_NAMED).len();
        names.push(format!("and {more} more"));
    }
    let text = format!("{}: {}.", fault.what, names.join(", "));
    Finding::new(fault.code, fault.tone, Tab::Files, text).detail(fault.advice)
}
