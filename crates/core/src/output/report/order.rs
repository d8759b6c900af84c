//! Puts the findings in the order in which they matter.

use joblens_report::{Finding, Report, Tab};

use super::timeline;

/// The worst come first. `answers` are the findings that answer a question of their own, such as
/// which run is best, and no number of failures pushes those out of the first few.
pub(super) fn sort(findings: &mut Vec<Finding>, answers: &[Finding]) {
    // A skipped line matters less than any answer, so what is said of the files comes last.
    findings.sort_by_key(|finding| (finding.tab == Tab::Files, finding.tone));
    timeline::lead_with_step_time(findings);

    let mut room = Report::LEADING_FINDINGS.saturating_sub(answers.len());
    let (mut leading, further): (Vec<_>, Vec<_>) = findings.drain(..).partition(|finding| {
        let is_answer = answers.contains(finding);
        let takes_room = !is_answer && room > 0;
        room -= usize::from(takes_room);
        is_answer || takes_room
    });
    leading.extend(further);
    *findings = leading;
}
