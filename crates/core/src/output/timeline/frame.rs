//! Draws up a scene's rows for one viewport. Each column costs a binary search, however many events it covers.

use joblens_report::text::shortened;
use joblens_report::{Lane, Row, Timeline, Viewport};

use crate::analysis::trace::scene::{MarkRow, Scene};
use crate::analysis::trace::sets::Member;
use crate::common::clock;
use crate::formats::counter::Counter;
use crate::formats::trace::activity::Cover;
use crate::formats::trace::{Class, Label, Slice};
use crate::source::for_report;

/// Columns that a slice needs for its name.
const NARROWEST_NAMED: usize = 40;
const MAX_ROWS: usize = 256;

#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Heading,
    Activity(&'a Member),
    Slices(&'a Member, &'a [Slice]),
    /// With what to add to its times, and whether it is a network's.
    Counter(&'a Counter, i64, bool),
    Marks(&'a MarkRow),
}

pub(crate) struct Entry<'a> {
    pub name: String,
    pub depth: u8,
    pub key: Option<String>,
    pub source: Source<'a>,
}

pub(crate) fn member_key(position: usize) -> String {
    format!("r{position}")
}

impl Scene {
    /// Every row that is not folded away.
    pub(crate) fn entries(&self, open: &[String]) -> Vec<Entry<'_>> {
        let mut entries = Vec::new();
        let mut add = |name: &str, depth, key: Option<String>, source| {
            let is_open = key.as_ref().is_some_and(|key| open.contains(key));
            entries.push(Entry {
                name: name.into(),
                depth,
                key,
                source,
            });
            is_open
        };
        for row in &self.mark_rows {
            add(&row.name, 0, None, Source::Marks(row));
        }
        for (position, member) in self.members.iter().enumerate() {
            if !add(
                &member.name(),
                0,
                Some(member_key(position)),
                Source::Activity(member),
            ) {
                continue;
            }
            for counter in &member.trace.counters {
                add(
                    &format!("{} {}", counter.owner, counter.name),
                    1,
                    None,
                    Source::Counter(counter, member.shift(), false),
                );
            }
            for thread in &member.trace.threads {
                for (depth, row) in thread.rows.iter().enumerate() {
                    add(
                        if depth == 0 { &thread.name } else { "" },
                        1,
                        None,
                        Source::Slices(member, row),
                    );
                }
            }
        }
        for (position, panel) in self.panels.iter().enumerate() {
            if panel.is_traffic
                || add(
                    &panel.name,
                    0,
                    Some(format!("p{position}")),
                    Source::Heading,
                )
            {
                for counter in &panel.counters {
                    let name = format!("{} {}", counter.owner, counter.name);
                    add(
                        &name,
                        u8::from(!panel.is_traffic),
                        None,
                        Source::Counter(counter, 0, panel.is_traffic),
                    );
                }
            }
        }
        entries
    }

    pub(crate) fn traffic_peak(&self) -> f64 {
        self.panels
            .iter()
            .filter(|panel| panel.is_traffic)
            .flat_map(|panel| &panel.counters)
            .map(Counter::peak)
            .fold(0.0, f64::max)
    }

    pub fn frame(&self, view: &Viewport) -> Timeline {
        let entries = self.entries(&view.open);
        let (columns, rows) = (
            view.columns.clamp(1, Timeline::MAX_COLUMNS),
            view.rows.min(MAX_ROWS),
        );
        let [from, to] = view.span;
        let edges: Vec<i64> = (0..=columns)
            .map(|column| self.time(from + (to - from) * column as f64 / columns as f64))
            .collect();
        let first_row = view.first_row.min(entries.len().saturating_sub(rows));
        let (search, traffic_peak) = (view.search.to_lowercase(), self.traffic_peak());
        let row = |entry: &Entry| Row {
            name: for_report(entry.name.as_bytes(), 60),
            depth: entry.depth,
            fold: entry
                .key
                .clone()
                .map(|key| (key.clone(), view.open.contains(&key))),
            lane: match entry.source {
                Source::Heading => Lane::Empty,
                Source::Activity(member) => activity(member, &edges),
                Source::Slices(member, slices) => {
                    let span = |at: usize| {
                        [slices[at].start, slices[at].end()]
                            .map(|time| time.saturating_add(member.shift()))
                    };
                    let looks = |at: usize| {
                        let label = &member.trace.labels[slices[at].label as usize];
                        (color(label, slices[at].is_on_gpu), label.name.as_str())
                    };
                    self.slices(slices.len(), &span, &looks, &edges, &search)
                }
                Source::Marks(row) => {
                    let looks = |at: usize| (row.color, row.marks[at].text.as_str());
                    self.slices(
                        row.marks.len(),
                        &|at| row.marks[at].span,
                        &looks,
                        &edges,
                        &search,
                    )
                }
                Source::Counter(counter, shift, is_traffic) => {
                    let (unit, factor) = if is_traffic {
                        rate_unit(traffic_peak)
                    } else {
                        ("", 1.0)
                    };
                    let value = |edges: &[i64]| {
                        counter.highest(
                            edges[0].saturating_sub(shift),
                            edges[1].saturating_sub(shift),
                        )
                    };
                    let values = edges
                        .windows(2)
                        .map(|edges| value(edges).map(|value| (value / factor) as f32))
                        .collect();
                    let (color, peak) = if is_traffic {
                        (2 + usize::from(counter.name == "rx"), traffic_peak)
                    } else {
                        (7, counter.peak())
                    };
                    Lane::Counter {
                        color,
                        unit: unit.into(),
                        peak: peak / factor,
                        values,
                    }
                }
            },
        };
        let since = self.has_wall_clock().then(|| {
            format!(
                "Time since {} UTC.",
                clock::format_time(self.home[0] as f64 / 1e9)
            )
        });
        Timeline {
            id: view.id,
            title: self.name.clone(),
            note: since
                .into_iter()
                .chain(self.notes.iter().cloned())
                .collect::<Vec<_>>()
                .join(" "),
            home: self.span(self.home),
            bounds: self.span(self.bounds),
            span: view.span,
            first_row,
            row_count: entries.len(),
            rows: entries.iter().skip(first_row).take(rows).map(row).collect(),
        }
    }

    fn slices<'a>(
        &self,
        count: usize,
        span: &dyn Fn(usize) -> [i64; 2],
        looks: &dyn Fn(usize) -> (usize, &'a str),
        edges: &[i64],
        search: &str,
    ) -> Lane {
        let columns = edges.len() - 1;
        let (mut colors, mut names) = (vec![b' '; columns], Vec::new());
        let (mut column, mut next) = (0, 0);
        while column < columns {
            next = first_where(next, count, &|at| {
                span(at)[1] > edges[column] || span(at)[0] >= edges[column]
            });
            if next == count || span(next)[0] >= edges[columns] {
                break;
            }
            let ([start, end], (color, name)) = (span(next), looks(next));
            let first = edges
                .partition_point(|edge| *edge <= start)
                .saturating_sub(1)
                .max(column);
            let past = edges
                .partition_point(|edge| *edge <= end)
                .saturating_sub(1)
                .clamp(first + 1, columns);
            let is_dimmed = !search.is_empty() && !name.to_lowercase().contains(search);
            // A blank column keeps neighbours of one colour apart.
            let painted = past - usize::from(past - first > 3 && end < edges[columns]);
            colors[first..painted].fill(if is_dimmed {
                Lane::DIMMED
            } else {
                b'0' + color as u8
            });
            if past - first >= NARROWEST_NAMED {
                names.push((
                    self.span([start, end]),
                    shortened(&for_report(name.as_bytes(), 4000), 200),
                ));
            }
            (column, next) = (past, next + 1);
        }
        Lane::Slices {
            colors: String::from_utf8(colors).unwrap_or_default(),
            names,
        }
    }
}

/// The first index from `from` on at which a condition holds that then stays true.
pub(crate) fn first_where(mut from: usize, mut to: usize, holds: &dyn Fn(usize) -> bool) -> usize {
    while from < to {
        let middle = from.midpoint(to);
        (from, to) = if holds(middle) {
            (from, middle)
        } else {
            (middle + 1, to)
        };
    }
    from
}

/// The unit for rates up to `peak` Mbit/s, and its size.
pub(crate) fn rate_unit(peak: f64) -> (&'static str, f64) {
    if peak >= 1e4 {
        ("Gbit/s", 1e3)
    } else {
        ("Mbit/s", 1.0)
    }
}

fn color(label: &Label, is_on_gpu: bool) -> usize {
    match label.class(is_on_gpu) {
        Class::Communication => Lane::COMMUNICATION_COLOR,
        Class::Compute if is_on_gpu => Lane::COMPUTE_COLOR,
        _ => [2, 3, 5, 6, 7][label.name.bytes().map(usize::from).sum::<usize>() % 5],
    }
}

fn activity(member: &Member, edges: &[i64]) -> Lane {
    let shares = |cover: &Cover| {
        let before: Vec<i64> = edges
            .iter()
            .map(|edge| cover.length_before(edge.saturating_sub(member.shift())))
            .collect();
        let share = |(lengths, edges): (&[i64], &[i64])| {
            (lengths[1] - lengths[0]) as f64 / edges[1].saturating_sub(edges[0]).max(1) as f64
        };
        // Rounded up, so that a little is never drawn as nothing.
        before
            .windows(2)
            .zip(edges.windows(2))
            .map(|pair| (b'0' + (share(pair) * f64::from(Lane::FULL)).ceil() as u8) as char)
            .collect()
    };
    let activity = &member.trace.activity;
    Lane::Activity {
        compute: shares(&activity.compute),
        communication: shares(&activity.communication),
        busy: shares(&activity.busy),
    }
}
