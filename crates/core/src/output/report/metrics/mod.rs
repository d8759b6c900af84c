//! The grid of the Metrics tab: a chart for each thing that the runs measure.

mod chart;
#[cfg(test)]
mod tests;

use joblens_report::settings::MetricSettings;
use joblens_report::{Block, Control, SettingKey, Tab};

use self::chart::Charts;
use super::tab::TabContent;
use crate::Analysis;
use crate::analysis::metrics::{self, Family};

/// The grid shows charts with this many curves in all, and has a menu for the further ones.
const MAX_CURVES: usize = 2400;
const MAX_CHARTS: usize = 120;

pub(crate) fn present(analysis: &Analysis) -> TabContent {
    let settings = &analysis.settings.metrics;
    let mut content = TabContent::new(Tab::Metrics);
    let mut families = metrics::families(&analysis.runs);
    if families.is_empty() {
        return content;
    }
    let filter = settings.filter.as_deref().unwrap_or_default();
    families.retain(|family| family.matches(filter));
    let pages = pages(&families);
    let is_chosen = |page: &&Page| Some(&page.name) == settings.page.as_ref();
    let page = pages.iter().find(is_chosen).or(pages.first());

    let charts = Charts::new(analysis);
    let mut controls = controls(settings, charts.has_repeats());
    if let Some(page) = page.filter(|_| pages.len() > 1) {
        let names = pages.iter().map(|page| page.name.clone()).collect();
        controls.push(Control::choice(
            "Charts",
            SettingKey::MetricPage,
            names,
            &page.name,
        ));
    }
    content.blocks.push(Block::Controls(controls));
    let Some(page) = page else {
        content
            .blocks
            .push(Block::Note("No metric has that in its name.".into()));
        return content;
    };
    let mut shown: Vec<_> = page
        .families
        .iter()
        .map(|family| charts.of(family))
        .collect();
    for (position, chart) in shown.iter_mut().enumerate() {
        chart.id = format!("metric {position}");
    }
    let mut note = chart::explanation(&shown);
    if pages.len() > 1 {
        note = format!("These are charts {}. {note}", page.name);
    }
    if !note.is_empty() {
        content.blocks.push(Block::Note(note.into()));
    }
    content.blocks.extend(shown.into_iter().map(Block::Chart));
    content
}

fn controls(settings: &MetricSettings, has_repeats: bool) -> Vec<Control> {
    let filter = settings.filter.clone().unwrap_or_default();

    let mut controls = vec![
        Control::text("Filter metrics", SettingKey::MetricFilter, filter),
        Control::variant("Axis", SettingKey::MetricAxis, settings.axis),
        Control::variant("Smoothing", SettingKey::Smoothing, settings.smoothing),
        Control::switch("Log scale", SettingKey::LogScale, settings.has_log_scale),
    ];
    if has_repeats {
        let is_on = !settings.has_single_repeats;
        controls.push(Control::switch(
            "Repeats as a band",
            SettingKey::RepeatsAsBand,
            is_on,
        ));
    }
    controls
}

/// The charts that are shown together.
struct Page<'a> {
    /// Such as "13 to 24 of 100".
    name: String,
    families: &'a [Family<'a>],
}

fn pages<'a>(families: &'a [Family<'a>]) -> Vec<Page<'a>> {
    let mut pages = Vec::new();
    let mut start = 0;
    while start < families.len() {
        let mut curves = 0;
        let fits = |family: &&Family| {
            curves += family.members.len();
            curves <= MAX_CURVES
        };
        let count = families[start..]
            .iter()
            .take(MAX_CHARTS)
            .take_while(fits)
            .count();
        let end = start + count.max(1);
        pages.push(Page {
            name: format!("{} to {end} of {}", start + 1, families.len()),
            families: &families[start..end],
        });
        start = end;
    }
    pages
}
