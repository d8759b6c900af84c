//! The finding and the chart of a configuration that ran night after night.

use joblens_report::chart::{Axis, Curve, GREY, Mark};
use joblens_report::text::counted;
use joblens_report::{Block, Chart, Code, Finding, Tab, Tone, number};

use super::wording::format_unit;
use crate::analysis::compare::{Configuration, History};
use crate::common::stats::Estimate;
use crate::output::report::estimates::format_change;
use crate::output::report::tab::TabContent;

const SLOWER: Code = Code::new("history-slower");
const SLOWING_DOWN: Code = Code::new("history-slowing-down");
const STEADY: Code = Code::new("history-steady");

pub(super) fn add(configuration: &Configuration, content: &mut TabContent) {
    if let Some(history) = &configuration.history {
        content.findings.push(finding(&configuration.name, history));
        content
            .blocks
            .push(Block::Chart(chart(configuration, history)));
    }
}

fn finding(name: &str, history: &History) -> Finding {
    let finding = if let Some(first_bad) = history.first_bad_night() {
        let last = history.last_night();
        let slowdown = number::percent(1.0 - last.rate / history.reference);
        let text = format!(
            "{name} has been slower since {}: by {slowdown} on {}.",
            first_bad.date, last.date
        );
        Finding::new(SLOWER, Tone::Bad, Tab::Compare, text)
    } else if history.is_slowing_down() {
        let text = format!("{name} is creeping slower.");
        Finding::new(SLOWING_DOWN, Tone::Warning, Tab::Compare, text)
    } else {
        let nights = counted(history.nights.len(), "night");
        let text = format!("{name} has kept its speed over {nights}.");
        Finding::new(STEADY, Tone::Good, Tab::Compare, text)
    };
    let trend = if history.has_trend() {
        format!("Each night it gets {}.", format_change(history.trend))
    } else {
        "There is no clear trend.".into()
    };
    let noise_floor = number::percent(history.noise_floor);
    finding.detail(format!(
        "{trend} The noise floor from its history is {noise_floor}."
    ))
}

fn chart(configuration: &Configuration, history: &History) -> Chart {
    let name = &configuration.name;
    let nights = &history.nights;
    // The axis counts the nights from 1.
    let x_of = |position: usize| position as f64 + 1.0;
    let usual = Estimate::within_log_margin(history.reference, Some(history.noise_floor));
    let mut marks = vec![Mark::Band {
        color: GREY,
        x: [x_of(0), x_of(nights.len() - 1)],
        value: usual.value,
        interval: usual.interval,
    }];
    if let Some(position) = history.first_bad {
        marks.push(Mark::Moment {
            label: nights[position].date.clone(),
            x: x_of(position),
        });
    }
    let points = nights
        .iter()
        .enumerate()
        .map(|(position, night)| [x_of(position), night.rate]);
    let first_date = &nights[0].date;
    let last_date = &history.last_night().date;
    Chart {
        id: format!("history {name}"),
        title: format!("History of {name}"),
        note: "The band is the level of the first three nights, with the noise floor.".into(),
        x: Axis::titled(format!("night, from {first_date} to {last_date}")),
        y: Axis::titled(format_unit(configuration.unit.as_ref())),
        curves: vec![Curve::new(name, 0, points)],
        marks,
        ..Chart::default()
    }
}
