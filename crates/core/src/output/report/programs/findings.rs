//! One finding for each program, and one for each set of saved variables.

use joblens_report::text::{counted, printable};
use joblens_report::{Code, Finding, Tab, Tone, number};

use super::format_mismatch;
use crate::analysis::programs::{CheckedProgram, CheckedSet, Mismatch, Programs};

const PROGRAM_READ: Code = Code::new("program-read");
const PROGRAM_MATCHES: Code = Code::new("program-matches");
const PROGRAM_MISMATCH: Code = Code::new("program-mismatch");
const SAVED_SOUND: Code = Code::new("saved-variables-sound");
const SAVED_UNSOUND: Code = Code::new("saved-variables-unsound");
const SAVED_MATCH: Code = Code::new("saved-variables-match");
const SAVED_MISMATCH: Code = Code::new("saved-variables-mismatch");

/// A finding names this many mismatches, and counts the rest.
const MAX_NAMED: usize = 3;

/// All findings, the worst first.
pub(crate) fn findings(all: &Programs) -> Vec<Finding> {
    let mut findings = Vec::new();
    for checked in &all.programs {
        findings.push(match checked.training {
            Some(training) => pruned_program(checked, all.get(training)),
            None => lone_program(checked),
        });
    }
    for set in &all.sets {
        let subject = format!("The variables saved in {}", printable(&set.name));
        findings.push(match set.program {
            Some(owner) => set_with_program(&subject, set, all.get(owner)),
            None => lone_set(&subject, set),
        });
    }
    findings.sort_by_key(|finding| finding.tone);
    findings
}

fn lone_program(checked: &CheckedProgram) -> Finding {
    let program = &checked.program;
    let noun = if program.has_gradients() {
        "training program"
    } else {
        "program"
    };
    let text = format!(
        "{} is a {noun} of {} and {} ({} persistable).",
        printable(&checked.name),
        counted(program.operators.len(), "operator"),
        counted(program.variables.len(), "variable"),
        number::count(checked.persistable_count as u64)
    );
    Finding::new(PROGRAM_READ, Tone::Neutral, Tab::Programs, text)
}

fn pruned_program(pruned: &CheckedProgram, training: &CheckedProgram) -> Finding {
    let name = printable(&pruned.name);
    let training = printable(&training.name);
    if !pruned.mismatches.is_empty() {
        let claim = format!("{name} does not match its training program {training}");
        return failure(PROGRAM_MISMATCH, &claim, &pruned.mismatches);
    }
    let variables = counted(pruned.persistable_count, "persistable variable");
    let text = format!("{name} matches its training program {training} in {variables}.");
    Finding::new(PROGRAM_MATCHES, Tone::Good, Tab::Programs, text)
}

fn lone_set(subject: &str, set: &CheckedSet) -> Finding {
    if !set.mismatches.is_empty() {
        let claim = format!("{subject} are not sound");
        return failure(SAVED_UNSOUND, &claim, &set.mismatches);
    }
    let tensors = counted(set.tensors.len(), "tensor");
    let text = format!("{subject} have no NaN or infinity ({tensors}).");
    Finding::new(SAVED_SOUND, Tone::Neutral, Tab::Programs, text)
        .detail("No program goes with them to check their shapes.")
}

fn set_with_program(subject: &str, set: &CheckedSet, owner: &CheckedProgram) -> Finding {
    let program = printable(&owner.name);
    if !set.mismatches.is_empty() {
        let claim = format!("{subject} fail the check against {program}");
        return failure(SAVED_MISMATCH, &claim, &set.mismatches);
    }
    let mut remarks = Vec::new();
    if set.tensors.len() > owner.tensor_count {
        let unused = counted(set.tensors.len() - owner.tensor_count, "saved tensor");
        remarks.push(format!("Not used by the program: {unused}."));
    }
    if owner.persistable_count > owner.tensor_count {
        let count = owner.persistable_count - owner.tensor_count;
        let others = counted(count, "persistable variable");
        remarks.push(format!("Not checked, as sparse or not a tensor: {others}."));
    }
    let tensors = counted(owner.tensor_count, "tensor");
    let text = format!("{subject} match {program}: {tensors}, no NaN or infinity.");
    Finding::new(SAVED_MATCH, Tone::Good, Tab::Programs, text).detail(remarks.join(" "))
}

/// A single mismatch stands in the finding's text, and several in its detail.
fn failure(code: Code, claim: &str, mismatches: &[Mismatch]) -> Finding {
    if let [only] = mismatches {
        let text = format!("{claim}: {}.", format_mismatch(only));
        return Finding::new(code, Tone::Bad, Tab::Programs, text);
    }
    let named = mismatches.iter().take(MAX_NAMED);
    let mut details: Vec<String> = named.map(format_mismatch).collect();
    if mismatches.len() > MAX_NAMED {
        let more = number::count((mismatches.len() - MAX_NAMED) as u64);
        details.push(format!("and {more} more"));
    }
    let text = format!("{claim}: {}.", counted(mismatches.len(), "problem"));
    Finding::new(code, Tone::Bad, Tab::Programs, text).detail(details.join("; ") + ".")
}
