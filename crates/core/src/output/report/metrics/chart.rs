//! The chart of one family of series.

use std::cell::OnceCell;

use joblens_report::Chart;
use joblens_report::chart::{Axis, Curve, Mark};
use joblens_report::settings::MetricAxis;
use joblens_report::text::counted;

use crate::Analysis;
use crate::analysis::compare::Configuration;
use crate::analysis::learning::Split;
use crate::analysis::metrics::band::Band;
use crate::analysis::metrics::{Along, Family, Member, RunTracks, Track};
use crate::runs::{Run, group_in_order};

/// The saves and restarts of more runs than this would cover each other.
const MAX_MARKED_RUNS: usize = 8;
/// The dots of more curves than this would cover the lines.
const MAX_DOTTED_CURVES: usize = 12;

/// Makes the charts of one analysis.
pub(super) struct Charts<'a> {
    analysis: &'a Analysis,
    /// For each run, once a chart has needed it.
    tracks: Vec<OnceCell<RunTracks<'a>>>,
    /// For each run, the configuration that it repeats with others.
    repeats: Vec<Option<&'a Configuration>>,
}

type Placed<'a> = (&'a Member<'a>, Track);

impl<'a> Charts<'a> {
    pub(super) fn new(analysis: &'a Analysis) -> Self {
        let runs = &analysis.runs.all;
        let mut repeats = vec![None; runs.len()];
        let configurations = analysis.comparisons.configurations.iter();
        for configuration in configurations.filter(|own| own.runs.len() > 1) {
            for run in &configuration.runs {
                repeats[run.0] = Some(&**configuration);
            }
        }
        Self {
            analysis,
            tracks: runs.iter().map(|_| OnceCell::new()).collect(),
            repeats,
        }
    }

    pub(super) fn has_repeats(&self) -> bool {
        self.repeats.iter().any(Option::is_some)
    }

    fn tracks_of(&self, run: &Run) -> &RunTracks<'a> {
        let run = &self.analysis.runs[run.id];
        self.tracks[run.id.0].get_or_init(|| RunTracks::new(run, self.analysis))
    }

    pub(super) fn of(&self, family: &Family) -> Chart {
        let settings = &self.analysis.settings.metrics;
        let (along, placed) = self.place(family);
        let (mut placed, unplaced): (Vec<Placed>, Vec<Placed>) = placed
            .into_iter()
            .partition(|(_, track)| !track.points.is_empty());
        let title = match family.unit {
            unit if unit.is_empty() || family.title.contains(unit) => family.title.clone(),
            unit => format!("{} ({unit})", family.title),
        };
        let mut chart = Chart {
            title,
            note: note(settings.axis, along, &unplaced),
            x: Axis::titled(axis_title(along)),
            is_in_grid: true,
            ..Chart::default()
        };
        chart.y.log = settings.has_log_scale;
        if let Along::Axis(axis) = along {
            self.mark_events(&mut chart, &placed, axis);
        }
        // A validation is already a mean over much data, and its best value must stay as it is.
        for (_, track) in placed
            .iter_mut()
            .filter(|(own, _)| own.split == Split::Training)
        {
            track.smooth(settings.smoothing);
        }
        self.add_curves(&mut chart, placed);
        chart
    }

    /// Places the series on the chosen axis, or else on the first that any of them has.
    fn place<'f>(&self, family: &'f Family) -> (Along, Vec<Placed<'f>>) {
        let place = |along: Along| {
            let members = family.members.iter();
            let placed =
                members.map(|member| (member, self.tracks_of(member.run).track(member, along)));
            (along, Vec::from_iter(placed))
        };
        let has_curve = |(_, placed): &(Along, Vec<Placed>)| {
            placed.iter().any(|(_, track)| track.points.len() > 1)
        };
        let axes = [
            self.analysis.settings.metrics.axis,
            MetricAxis::Step,
            MetricAxis::Epoch,
        ];
        let mut tried = axes.into_iter().map(Along::Axis).map(place);
        tried
            .find(has_curve)
            .unwrap_or_else(|| place(Along::Entries))
    }

    fn mark_events(&self, chart: &mut Chart, placed: &[Placed], axis: MetricAxis) {
        let mut runs: Vec<&Run> = placed.iter().map(|(member, _)| member.run).collect();
        runs.dedup_by_key(|run| run.id);
        if runs.len() > MAX_MARKED_RUNS {
            return;
        }
        for run in runs {
            let color = run.color;
            let saves = self.tracks_of(run).saves(axis);
            let restarts = self.tracks_of(run).restarts(axis);
            if !saves.is_empty() {
                chart.marks.push(Mark::Saves { color, x: saves });
            }
            if !restarts.is_empty() {
                chart.marks.push(Mark::Restarts { color, x: restarts });
            }
        }
    }

    fn add_curves(&self, chart: &mut Chart, placed: Vec<Placed>) {
        let has_splits = placed
            .iter()
            .any(|(member, _)| member.split != placed[0].0.split);
        let has_bands = !self.analysis.settings.metrics.has_single_repeats;
        let repeats_of = |run: &Run| self.repeats[run.id.0].filter(|_| has_bands);
        let by_curve = placed.into_iter().map(|(member, track)| {
            let first_run = repeats_of(member.run).map_or(member.run.id, |own| own.runs[0]);
            ((first_run, member.split), (member, track))
        });
        for ((_, split), mut tracks) in group_in_order(by_curve) {
            let run = tracks[0].0.run;
            let mut curve = match repeats_of(run).filter(|_| tracks.len() > 1) {
                Some(configuration) => add_band(chart, configuration, &tracks),
                None => {
                    let (_, track) = tracks.remove(0);
                    Curve {
                        sources: track.sources,
                        ..Curve::new(&run.name, run.color, track.points)
                    }
                }
            };
            if has_splits {
                curve.name += &format!(", {}", split_name(split));
                curve.is_faint = split == Split::Training;
            }
            chart.curves.push(curve);
        }
        let has_room_for_dots = chart.curves.len() <= MAX_DOTTED_CURVES;
        for curve in &mut chart.curves {
            let is_lone_point = curve.points.len() == 1;
            curve.dots &= is_lone_point || (has_room_for_dots && !curve.is_faint);
        }
    }
}

/// Adds the range of some repeats, and gives the curve of their mean.
fn add_band(chart: &mut Chart, configuration: &Configuration, repeats: &[Placed]) -> Curve {
    let curves: Vec<_> = repeats.iter().map(|(_, track)| &track.points[..]).collect();
    let Band { mean, range } = Band::of(&curves);
    let color = repeats[0].0.run.color;
    chart.marks.push(Mark::Area {
        color,
        points: range,
    });
    let name = format!("{} (mean of {})", configuration.name, repeats.len());
    Curve::new(name, color, mean)
}

fn split_name(split: Split) -> &'static str {
    match split {
        Split::Validation => "validation",
        Split::Test => "test",
        Split::Training | Split::Unstated => "training",
    }
}

fn axis_title(along: Along) -> &'static str {
    match along {
        Along::Axis(MetricAxis::Time) => "minutes since the start",
        Along::Axis(axis) => axis.name(),
        Along::Entries => "entry",
    }
}

/// Says why a chart is not on the chosen axis, and what it leaves out.
fn note(chosen: MetricAxis, along: Along, unplaced: &[Placed]) -> String {
    let mut sentences = Vec::new();
    if along != Along::Axis(chosen) && chosen != MetricAxis::default() {
        sentences.push(format!(
            "The logs give no {} for these values.",
            chosen.name()
        ));
    }
    let mut runs: Vec<&Run> = unplaced.iter().map(|(member, _)| member.run).collect();
    runs.dedup_by_key(|run| run.id);
    let which = match runs[..] {
        [] => return sentences.join(" "),
        [only] => only.name.clone(),
        _ => counted(runs.len(), "run"),
    };
    sentences.push(format!(
        "Values of {which} have no place on this axis, and are left out."
    ));
    sentences.join(" ")
}

/// Explains the kinds of lines and marks that the charts have.
pub(super) fn explanation(charts: &[Chart]) -> String {
    let marks = || charts.iter().flat_map(|chart| &chart.marks);
    let mut curves = charts.iter().flat_map(|chart| &chart.curves);
    let sentences = [
        (
            curves.any(|curve| curve.is_faint),
            "Thin lines are training, and bold lines validation.",
        ),
        (
            marks().any(|mark| matches!(mark, Mark::Area { .. })),
            "A band is the range of repeats around their mean, in the colour of the first.",
        ),
        (
            marks().any(|mark| matches!(mark, Mark::Saves { .. })),
            "▲ marks a save.",
        ),
        (
            marks().any(|mark| matches!(mark, Mark::Restarts { .. })),
            "▼ marks a restart.",
        ),
    ];
    let applying = sentences.iter().filter(|(applies, _)| *applies);
    Vec::from_iter(applying.map(|(_, sentence)| *sentence)).join(" ")
}
