//! The finding and the table on the best of several models.

use joblens_report::{Cell, Code, Finding, Tab, Table, TableId, Tone, number};

use super::pairs::FormattedDifference;
use crate::analysis::ctr::{Contest, Ctr, PairVerdict};
use crate::output::report::tab::TabContent;

pub(crate) const BEST_MODEL: Code = Code::new("ctr-best-model");
const TABLE: TableId = TableId::new("model-ranking");

const AUC_DECIMALS: i32 = 5;

pub(super) fn add(content: &mut TabContent, ctr: &Ctr) {
    for (position, contest) in ctr.contests.iter().enumerate() {
        let id = TABLE.numbered(position);
        content
            .findings
            .push(finding(contest, ctr).table(id.clone()));
        content.add_table(table(contest, ctr).id(id));
    }
}

fn auc(ctr: &Ctr, set: usize) -> f64 {
    ctr.sets[set].metrics.auc.map_or(f64::NAN, |auc| auc.value)
}

fn format_auc(ctr: &Ctr, set: usize) -> String {
    number::fixed(auc(ctr, set), AUC_DECIMALS)
}

fn finding(contest: &Contest, ctr: &Ctr) -> Finding {
    let [first, second] = [contest.sets[0], contest.sets[1]];
    let [name, next] = [first, second].map(|set| &ctr.sets[set].name);
    let [value, next_value] = [first, second].map(|set| format_auc(ctr, set));
    let models = format!("{} models", contest.sets.len());
    let (tone, claim) = match contest.lead.as_ref().map(|lead| lead.verdict()) {
        _ if value == next_value => (Tone::Neutral, format!("ties for the best of {models}")),
        Some(PairVerdict::Better) => (Tone::Good, format!("is the best of {models}")),
        Some(_) => (
            Tone::Neutral,
            format!("leads {models}, but within the noise"),
        ),
        None => (Tone::Neutral, format!("has the highest AUC of {models}")),
    };
    let test = match &contest.lead {
        Some(lead) => {
            let FormattedDifference { value, interval } = FormattedDifference::new(lead.difference);
            format!("The lead is {value} (95% CI {interval}), by DeLong’s paired test.")
        }
        None => {
            "All have as many rows and clicks, but the rows cannot be matched for a test.".into()
        }
    };
    Finding::new(
        BEST_MODEL,
        tone,
        Tab::Ctr,
        format!("{name} {claim}: AUC {value}."),
    )
    .detail(format!("Next is {next} with {next_value}. {test}"))
    .with_interval(contest.lead.is_some())
}

fn table(contest: &Contest, ctr: &Ctr) -> Table {
    let row = |(rank, &set): (u64, &usize)| {
        let metrics = &ctr.sets[set].metrics;
        vec![
            Cell::count(rank),
            Cell::from(&ctr.sets[set].name),
            Cell::number(auc(ctr, set), format_auc(ctr, set)),
            Cell::measure(metrics.logloss),
            Cell::measure(metrics.copc),
        ]
    };
    let columns = ["Rank", "Model", "AUC", "Log loss", "COPC"];
    Table::new("Models by AUC", &columns, (1..).zip(&contest.sets).map(row)).without_empty_columns()
}
