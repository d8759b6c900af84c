//! What the head of a log and the settings say about how to read it.

use serde::{Deserialize, Serialize};

use super::date_order::has_local_date;
use super::landmarks::OPENING_LINES;
use super::markers::Markers;
use super::metrics_table::MetricsTable;
use super::series::MetricKey;
use super::templates::template_of;
use super::tracker::TrackerLayout;
use super::trie::Trie;
use super::user_rules::UserRule;
use super::{folds, prefix, tokens};
use crate::common::clock::DATE_WORDS;
use crate::common::pattern::pattern;
use crate::formats::Head;
use crate::source::Envelope;

/// Fewer leading numbers than this may grow by chance.
const MIN_GROWING_NUMBERS: usize = 3;

/// Fewer lines with a decimal comma than this may be lists, such as `gpus 0,1`.
const MIN_DECIMAL_COMMAS: usize = 5;

/// How many values of a series are kept before they are pooled.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Detail {
    /// This holds for rates, times and losses.
    major: u64,
    /// This holds for all other series.
    minor: u64,
}

impl Detail {
    /// The detail of those logs of a large run that are not among its longest.
    pub(super) const COARSE: Self = Self {
        major: 1 << 6,
        minor: 1 << 3,
    };

    pub(super) fn capacity_for(self, key: &MetricKey) -> u64 {
        if key.is_minor() {
            self.minor
        } else {
            self.major
        }
    }
}

/// How to read one log. All of its ranges get the same plan.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Plan {
    /// The file's name or the user says that this is a log, whatever is found in it.
    pub(super) is_certain: bool,
    /// A leading `2: ` names a task of `srun -l`, and not a step.
    pub(super) has_task_prefixes: bool,
    pub(super) envelope: Option<Envelope>,
    /// The columns of the terminal that folded its lines, if one did.
    pub(super) fold_width: Option<usize>,
    /// Its numbers have a comma before their decimals.
    pub(super) has_decimal_commas: bool,
    /// Its dates are written so that day and month could be swapped.
    pub(super) has_local_dates: bool,
    /// The templates of its first lines. A later launch prints them again.
    pub(super) openings: Vec<String>,
    pub(super) table: Option<MetricsTable>,
    pub(super) tracker: Option<TrackerLayout>,
    pub(super) rules: Vec<UserRule>,
    pub(super) markers: Markers,
    pub(super) detail: Detail,
}

impl Plan {
    /// The plan for a file that is surely a log.
    pub(super) fn new(head: &Head, table: Option<MetricsTable>) -> Self {
        let envelope = Envelope::detect(head.bytes).filter(|_| table.is_none());
        let texts = without_envelope(head.lines, envelope);
        let lines: Vec<&[u8]> = texts.iter().map(Vec::as_slice).collect();
        let has_task_prefixes = !leading_numbers_count_steps(&lines);
        Self {
            is_certain: true,
            has_task_prefixes,
            envelope,
            fold_width: folds::width_of(head.lines).filter(|_| table.is_none()),
            has_decimal_commas: table.is_none() && has_decimal_commas(&lines),
            has_local_dates: lines.iter().any(|line| has_local_date(line)),
            openings: openings(&lines, has_task_prefixes),
            table,
            tracker: TrackerLayout::detect(head),
            rules: head.settings.rules.iter().map(UserRule::from).collect(),
            markers: Markers::from_settings(head.settings),
            detail: Detail {
                major: head.limits.major_values,
                minor: head.limits.minor_values,
            },
        }
    }

    /// The same plan at the coarse level of detail.
    pub(crate) fn coarse(&self) -> Self {
        Self {
            detail: Detail::COARSE,
            ..self.clone()
        }
    }
}

fn without_envelope(lines: &[&[u8]], envelope: Option<Envelope>) -> Vec<Vec<u8>> {
    let mut buffer = Vec::new();
    let unwrap = |line: &&[u8]| {
        let found = envelope.and_then(|envelope| envelope.open(line, &mut buffer));
        found.map_or(*line, |found| found.text).to_vec()
    };
    lines.iter().map(unwrap).collect()
}

/// The numbers of tasks repeat, so a leading number that only ever grows counts steps. Hundreds of
/// tasks may also print in order, but those begin at 0, are padded, and print a loss only with a
/// step of its own.
fn leading_numbers_count_steps(lines: &[&[u8]]) -> bool {
    let found: Vec<(u32, &[u8])> = lines.iter().filter_map(|line| prefix::task(line)).collect();
    let grows = found.len() >= MIN_GROWING_NUMBERS && found.is_sorted_by(|a, b| a.0 < b.0);
    let begins_as_tasks = lines.iter().any(|line| pattern!(r"^ +0:").is_match(line));
    let has_loss = |(_, rest): &(u32, &[u8])| pattern!(r"(?i)loss|cost").is_match(rest);
    let names_step = |(_, body): &(u32, &[u8])| pattern!(r"(?i)step|iter|epoch").is_match(body);
    let has_bare_loss = found.iter().any(|line| has_loss(line) && !names_step(line));
    grows && (!begins_as_tasks || has_bare_loss)
}

/// Whether numbers such as `817,3` and `0,912` are common, and no number has a point.
fn has_decimal_commas(lines: &[&[u8]]) -> bool {
    let with_comma = pattern!(r"[A-Za-z][ :=]+(?:\d+,(?:\d\d?|\d{4,})|0,\d+)(?: |$)");
    let with_point = pattern!(r"[ :=]\d+\.\d+(?:[ ,]|$)");
    let commas = lines.iter().filter(|line| with_comma.is_match(line));
    !lines.iter().any(|line| with_point.is_match(line)) && commas.count() >= MIN_DECIMAL_COMMAS
}

/// The templates of the first different lines that have several words.
fn openings(lines: &[&[u8]], has_task_prefixes: bool) -> Vec<String> {
    let has_words = pattern!(r"[A-Za-z]{2}[^A-Za-z]+[A-Za-z]{2}");
    let mut templates = Vec::new();
    let mut shapes = Trie::default();
    let mut values = Vec::new();
    for (position, line) in lines.iter().enumerate() {
        let mut joined = Vec::new();
        let body = prefix::split(line, has_task_prefixes).dated_body(&mut joined);
        // A log of nothing but steps has hundreds of lines that could add no template.
        if shapes.find(body, &mut values).is_some() {
            continue;
        }
        let mut skeleton = Vec::new();
        tokens::cut(body, &mut skeleton, &mut values);
        shapes.insert(&skeleton, position);
        let template = opening_template(&skeleton);
        if has_words.is_match(template.as_bytes()) && !templates.contains(&template) {
            templates.push(template);
        }
        if templates.len() == OPENING_LINES {
            break;
        }
    }
    templates
}

/// A line's template without the names of days and months, which differ between launches.
pub(super) fn opening_template(skeleton: &[u8]) -> String {
    let name = pattern!(&format!(r"\b(?:{DATE_WORDS})\b"));
    template_of(&name.replace_all(skeleton, b""))
}
