//! The verdict on learning: which run is best, which overfit, and what to keep.

mod findings;
mod tables;

use joblens_report::settings::{AUTOMATIC, LearningSettings};
use joblens_report::{Block, Control, SettingKey, Tab, number};

use super::tab::TabContent;
use crate::Analysis;
use crate::analysis::learning::Place;

/// A value has this many significant digits, unless more are needed to tell it from another.
const DIGITS: i32 = 4;
const MAX_DIGITS: i32 = 8;

pub(crate) fn present(analysis: &Analysis) -> TabContent {
    let mut content = TabContent::new(Tab::Metrics);
    content.findings = findings::all(analysis);
    if !analysis.learning.labels.is_empty() {
        content.blocks.push(Block::Controls(controls(analysis)));
    }
    for table in tables::all(analysis) {
        content.add_table(table);
    }
    content
}

fn controls(analysis: &Analysis) -> Vec<Control> {
    let Analysis {
        learning, settings, ..
    } = analysis;
    let menu = |label: &str, key, choices: &[String], chosen: Option<&str>| {
        let choices = [&[AUTOMATIC.to_owned()], choices].concat();
        Control::choice(label, key, choices, chosen.unwrap_or(AUTOMATIC))
    };
    let LearningSettings {
        metric,
        goal,
        is_one_task,
    } = &settings.learning;
    let goals = ["min".into(), "max".into()];
    let mut controls = vec![
        menu(
            "Judge by",
            SettingKey::Metric,
            &learning.labels,
            metric.as_deref(),
        ),
        menu("Best is", SettingKey::Goal, &goals, goal.map(Into::into)),
    ];
    let together = learning
        .rankings
        .first()
        .map_or(1, |own| own.runs().count());
    if *is_one_task || together < learning.judged().count() {
        let label = "All runs share one task";
        controls.push(Control::switch(label, SettingKey::OneTask, *is_one_task));
    }
    controls
}

/// "step 125" or "epoch 3". It is absent if the log counts neither.
pub(crate) fn place_name(place: Place) -> Option<String> {
    match (place.step, place.epoch) {
        (Some(step), _) => Some(format!("step {}", number::plain(step))),
        (None, Some(epoch)) => Some(format!("epoch {}", number::plain(epoch))),
        (None, None) => None,
    }
}

/// " at step 125", or nothing.
fn at_place(place: Place) -> String {
    let word = if place.is_rough { "near" } else { "at" };
    place_name(place).map_or_else(String::new, |name| format!(" {word} {name}"))
}

/// The fewest digits that tell two values apart.
fn digits_between(own: f64, other: f64) -> i32 {
    let tells_apart = |digits: &i32| format_value(own, *digits) != format_value(other, *digits);
    (DIGITS..=MAX_DIGITS).find(tells_apart).unwrap_or(DIGITS)
}

/// A value without the zeros at its end, which its log may not have had.
fn format_value(value: f64, digits: i32) -> String {
    let text = number::significant(value, digits);
    if text.contains('.') && !text.contains('e') {
        text.trim_end_matches('0').trim_end_matches('.').into()
    } else {
        text
    }
}
