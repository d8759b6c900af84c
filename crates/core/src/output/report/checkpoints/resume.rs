//! The findings that say where to resume.

use joblens_report::{Code, Evidence, Finding, Tab, Tone};

use super::calendar;
use crate::analysis::checkpoints::{Basis, Checkpoints, LastSaves, Save};
use crate::formats::donefile::Product;
use crate::formats::pass_metrics::{Slot, day_after};
use crate::output::report::passes::{flag_title, format_slot};

const LAST_SAVED: Code = Code::new("checkpoint-last-saved");
const LAST_HEALTHY: Code = Code::new("checkpoint-last-healthy");
const TWO_DONEFILES: Code = Code::new("checkpoint-two-donefiles");

/// What differs between the finding on the newest save and that on the newest healthy one.
struct Wording {
    code: Code,
    adjective: &'static str,
    advice: &'static str,
}

const NEWEST: Wording = Wording {
    code: LAST_SAVED,
    adjective: "saved",
    advice: "Resume",
};
const HEALTHY: Wording = Wording {
    code: LAST_HEALTHY,
    adjective: "healthy",
    advice: "To be safe, resume",
};

pub(super) fn findings(checkpoints: &Checkpoints, saves: &LastSaves) -> Vec<Finding> {
    let newest = &saves.newest;
    let mut findings = Vec::new();
    if let Some(flag) = newest.trouble {
        let mut doubted = finding(newest, NEWEST, Tone::Warning);
        let flag = flag_title(flag);
        doubted
            .text
            .push(format!(" But the pass that it saved is flagged: {flag}."));
        if saves.healthy.is_none() {
            doubted.text.push(" So are all before it.");
        }
        findings.push(doubted);
        if let Some(healthy) = &saves.healthy {
            findings.push(finding(healthy, HEALTHY, Tone::Warning));
        }
    } else {
        findings.push(finding(newest, NEWEST, Tone::Good));
    }
    if let Some(other) = checkpoints.listed_elsewhere(newest) {
        let text = format!(
            "Both {} and {} list saves. They are taken for one job's; open two jobs apart.",
            newest.donefile, other.donefile
        );
        let finding = Finding::new(TWO_DONEFILES, Tone::Warning, Tab::Checkpoints, text);
        findings.push(finding.evidence(Evidence::new(other.donefile, other.record.line)));
    }
    findings
}

fn finding(save: &Save, wording: Wording, tone: Tone) -> Finding {
    let record = &save.record;
    let last_save = format!(
        "The last {} {} is from {}",
        wording.adjective,
        record.product.name(),
        format_slot(record.slot())
    );
    let finding = |text: String| {
        Finding::new(wording.code, tone, Tab::Checkpoints, text)
            .evidence(Evidence::new(&save.donefile, record.line))
    };
    if record.product != Product::Model {
        return finding(format!("{last_save}: {}", record.path))
            .detail("Training resumes from a model, which donefile.txt lists.");
    }
    let mut detail = format!("{last_save}, with the key {}.", record.key);
    match save.next.basis {
        Basis::Certain => {}
        Basis::EarlierDays => {
            detail += " The day is taken to have as many passes as the earlier ones.";
        }
        Basis::Unknown => {
            let tomorrow = format_slot(Slot::new(day_after(record.day), 1));
            detail += &format!(" If that was the day's last pass, the next is {tomorrow}.");
        }
    }
    let next = format_slot(save.next.slot);
    let text = format!(
        "{} from {} and go on with {next}.",
        wording.advice, record.path
    );
    finding(text).detail(detail).table(calendar::TABLE)
}
