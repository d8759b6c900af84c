//! The findings and the table on models that were tested against each other.

use joblens_report::text::counted;
use joblens_report::{Cell, Code, Finding, SettingKey, Tab, Table, TableId, Tone, number};

use super::MAX_SHOWN;
use crate::analysis::ctr::{Conflict, Ctr, Matching, Pair, PairVerdict, Set};
use crate::common::stats::Estimate;
use crate::output::report::tab::TabContent;

const COMPARED: Code = Code::new("ctr-models-compared");
const NOT_COMPARED: Code = Code::new("ctr-models-not-compared");
const TABLE: TableId = TableId::new("model-pairs");

/// A difference has decimals enough for this many digits of its interval's width.
const WIDTH_DIGITS: f64 = 3.0;
/// Its decimals stay within these bounds.
const MIN_DECIMALS: f64 = 3.0;
const MAX_DECIMALS: f64 = 7.0;
/// A difference without an interval has this many.
const DEFAULT_DECIMALS: i32 = 4;

pub(super) fn findings(ctr: &Ctr) -> Vec<Finding> {
    if let Some([base, other]) = ctr.unpaired_sets() {
        let text = format!("{} is not tested against {}.", other.name, base.name);
        let finding = Finding::new(NOT_COMPARED, Tone::Neutral, Tab::Ctr, text).detail(
            "That needs the same row ids in both, the same irregular sequence of labels, or \
                 both scores in one file.",
        );
        return vec![finding];
    }
    // The table has all pairs, and the verdict those with the largest gains.
    let mut pairs: Vec<&Pair> = ctr.pairs.iter().collect();
    // Where models are ranked, it is no news that they beat whichever sorts first.
    let is_ranked = |set| ctr.contests.iter().any(|own| own.sets.contains(set));
    pairs.retain(|pair| ctr.has_stated_base || !is_ranked(&pair.other));
    pairs.sort_by(|a, b| b.difference.value.total_cmp(&a.difference.value));
    let tested = pairs.into_iter().take(MAX_SHOWN);
    let conflict = ctr.conflicts.first();
    tested
        .map(|pair| finding(pair, &ctr.sets))
        .chain(conflict.map(|conflict| conflict_finding(conflict, &ctr.sets)))
        .collect()
}

fn conflict_finding(conflict: &Conflict, sets: &[Set]) -> Finding {
    let text = format!(
        "{} is not tested against {}: the labels differ for {} of the {} that they share.",
        sets[conflict.other].name,
        sets[conflict.base].name,
        number::count(conflict.disagreements),
        counted(conflict.shared, "id")
    );
    let (tone, detail) = if conflict.has_running_ids {
        let detail = "The ids only number each file’s rows, so these are probably other rows.";
        (Tone::Neutral, detail)
    } else {
        let detail = "Either the ids are not those of rows, or the labels have changed.";
        (Tone::Warning, detail)
    };
    Finding::new(NOT_COMPARED, tone, Tab::Ctr, text).detail(detail)
}

fn finding(pair: &Pair, sets: &[Set]) -> Finding {
    let base = &sets[pair.base].name;
    let other = &sets[pair.other].name;
    if pair.ranks_alike() {
        let text = format!("{other} ranks the rows as {base} does, so their AUC is the same.");
        return Finding::new(COMPARED, Tone::Neutral, Tab::Ctr, text).table(TABLE);
    }
    let claim = match pair.verdict() {
        PairVerdict::Better => format!("{other} is better than {base}"),
        PairVerdict::Worse => format!("{other} is worse than {base}"),
        PairVerdict::Unclear => format!("It is unclear whether {other} is better than {base}"),
    };
    let FormattedDifference { value, interval } = FormattedDifference::new(pair.difference);
    let text = format!("{claim}: AUC {value} (95% CI {interval}).");
    let mut detail = format!(
        "By DeLong’s paired test on the same {}.",
        counted(pair.rows, "row")
    );
    if pair.matching == Matching::Order {
        detail += " They were matched by their order, as their labels come in the same sequence.";
    }
    if pair.left_out > 0 {
        detail += &format!(
            " Left out, for an id that is unmatched or repeated: {}.",
            counted(pair.left_out, "row")
        );
    }
    Finding::new(COMPARED, tone(pair), Tab::Ctr, text)
        .detail(detail)
        .table(TABLE)
        .with_interval(true)
}

/// Adds the table of the pairs and the choice of their base, if there are any.
pub(super) fn add_table(content: &mut TabContent, ctr: &Ctr) {
    let Some(first) = ctr.pairs.first() else {
        return;
    };
    let columns = [
        "Model",
        "Against",
        "AUC difference",
        "95% interval",
        "Verdict",
        "p",
        "Rows",
    ];
    let rows = ctr.pairs.iter().map(|pair| row(pair, &ctr.sets));
    let note = "Better or worse: the whole interval of the difference lies on one side of 0. p is \
        the chance of so large a difference between equally good models.";
    content.add_table(
        Table::new("Models on the same rows", &columns, rows)
            .id(TABLE)
            .note(note),
    );
    let names = ctr.sets.iter().map(|set| set.name.clone()).collect();
    content.add_picker(
        "Base model",
        SettingKey::BaseModel,
        names,
        &ctr.sets[first.base].name,
    );
}

fn row(pair: &Pair, sets: &[Set]) -> Vec<Cell> {
    let FormattedDifference { value, interval } = FormattedDifference::new(pair.difference);
    let verdict: &str = pair.verdict().into();
    let p = pair.p.unwrap_or(f64::NAN);
    vec![
        Cell::from(&sets[pair.other].name),
        Cell::from(&sets[pair.base].name),
        Cell::number(pair.difference.value, value),
        Cell::from(interval),
        Cell::from(verdict).tone(tone(pair)),
        Cell::number(p, number::significant(p, 2)),
        Cell::count(pair.rows),
    ]
}

fn tone(pair: &Pair) -> Tone {
    match pair.verdict() {
        PairVerdict::Better => Tone::Good,
        PairVerdict::Worse => Tone::Bad,
        PairVerdict::Unclear => Tone::Warning,
    }
}

/// A difference and its interval, with signs and the same decimals.
pub(super) struct FormattedDifference {
    pub value: String,
    pub interval: String,
}

impl FormattedDifference {
    pub(super) fn new(difference: Estimate) -> Self {
        let Some([low, high]) = difference.interval else {
            return Self {
                value: format_signed(difference.value, DEFAULT_DECIMALS),
                interval: "unknown".into(),
            };
        };
        let magnitude = (high - low).log10().floor();
        let decimals = (WIDTH_DIGITS - 1.0 - magnitude).clamp(MIN_DECIMALS, MAX_DECIMALS);
        let format = |value| format_signed(value, decimals as i32);
        Self {
            value: format(difference.value),
            interval: format!("{} to {}", format(low), format(high)),
        }
    }
}

fn format_signed(value: f64, decimals: i32) -> String {
    let plus = if value >= 0.0 { "+" } else { "" };
    format!("{plus}{}", number::fixed(value, decimals))
}
