//! Answers the timeline's pointer and its search.

use joblens_report::chart::Span;
use joblens_report::protocol::{Picked, SearchHit};
use joblens_report::{Table, Viewport, number};
use rustc_hash::FxHashMap;

use super::frame::{Source, first_where, member_key};
use crate::analysis::trace::scene::Scene;
use crate::analysis::trace::sets::Member;
use crate::formats::trace::{Label, Slice};
use crate::output::report::timeline::tables;
use crate::output::report::timeline::tables::Usage;
use crate::source::for_report;

fn shifted(slice: &Slice, member: &Member) -> [i64; 2] {
    [slice.start, slice.end()].map(|time| time.saturating_add(member.shift()))
}

impl Scene {
    /// The slice or mark at a time in a row, give or take two columns.
    pub fn pick(&self, view: &Viewport, row: usize, seconds: f64) -> Option<Picked> {
        let (time, reach) = (
            self.time(seconds),
            (2e9 * (view.span[1] - view.span[0]) / view.columns.max(1) as f64) as u64,
        );
        let nearest = |count: usize, span: &dyn Fn(usize) -> [i64; 2]| {
            let after = first_where(0, count, &|at| span(at)[0] > time);
            let distance = |at: &usize| time.abs_diff(time.clamp(span(*at)[0], span(*at)[1]));
            (after.saturating_sub(1)..count.min(after + 1))
                .min_by_key(distance)
                .filter(|at| distance(at) <= reach)
        };
        let lasting = |span: [i64; 2]| number::duration((span[1] - span[0]) as f64 / 1e9);
        match self.entries(&view.open).get(row)?.source {
            Source::Slices(member, slices) => {
                let slice = &slices[nearest(slices.len(), &|at| shifted(&slices[at], member))?];
                let (Label { name, category, .. }, span) = (
                    &member.trace.labels[slice.label as usize],
                    shifted(slice, member),
                );
                let facts = [
                    lasting(span),
                    member.name(),
                    for_report(category.as_bytes(), 60),
                ];
                let (name, facts) = (
                    for_report(name.as_bytes(), 1000),
                    facts.join(", ").trim_end_matches(", ").into(),
                );
                Some(Picked {
                    name,
                    facts,
                    span: self.span(span),
                    event: Some((member.path.clone(), slice.offset)),
                    evidence: None,
                })
            }
            Source::Marks(row) => {
                let mark = &row.marks[nearest(row.marks.len(), &|at| row.marks[at].span)?];
                let facts = if mark.span[0] < mark.span[1] {
                    lasting(mark.span)
                } else {
                    String::new()
                };
                Some(Picked {
                    name: mark.text.clone(),
                    facts,
                    span: self.span(mark.span),
                    event: None,
                    evidence: Some(mark.evidence.clone()),
                })
            }
            _ => None,
        }
    }

    /// The next slice in order of time whose name has the viewport's search text; `index` counts from 0 and wraps.
    pub fn find(&self, view: &Viewport, index: usize) -> Option<SearchHit> {
        let search = view.search.to_lowercase();
        let mut found: Vec<(i64, usize, &Slice, &[Slice])> = Vec::new();
        for (position, member) in self.members.iter().enumerate() {
            let wanted: Vec<bool> = member
                .trace
                .labels
                .iter()
                .map(|label| label.name.to_lowercase().contains(&search))
                .collect();
            for row in member.trace.threads.iter().flat_map(|thread| &thread.rows) {
                let slices = row.iter().filter(|slice| wanted[slice.label as usize]);
                found.extend(
                    slices
                        .map(|slice| (shifted(slice, member)[0], position, slice, row.as_slice())),
                );
            }
        }
        let (count, index) = (found.len(), index.checked_rem(found.len())?);
        let (_, &mut (_, position, slice, slices), _) =
            found.select_nth_unstable_by_key(index, |found| (found.0, found.1, found.2.offset));
        let key = member_key(position);
        let entries = self.entries(&[&view.open[..], std::slice::from_ref(&key)].concat());
        let row = entries.iter().position(
            |entry| matches!(entry.source, Source::Slices(_, own) if std::ptr::eq(own, slices)),
        )?;
        Some(SearchHit {
            index,
            count,
            key,
            row,
            span: self.span(shifted(slice, &self.members[position])),
        })
    }

    /// Each rank's breakdown within a stretch, and what took the most of it.
    pub fn summary(&self, span: Span) -> Vec<Table> {
        let [from, to] = span.map(|seconds| self.time(seconds));
        let local = |member: &Member| [from, to].map(|time| time.saturating_sub(member.shift()));
        let mut usages: FxHashMap<&str, Usage> = FxHashMap::default();
        for member in &self.members {
            let ([from, to], trace) = (local(member), &member.trace);
            let mut totals = vec![(0, 0.0); trace.labels.len()];
            for row in trace.threads.iter().flat_map(|thread| &thread.rows) {
                let inside = row[row.partition_point(|slice| slice.end() < from)..]
                    .iter()
                    .take_while(|slice| slice.start < to);
                for slice in inside.filter(|slice| slice.is_on_gpu == trace.activity.is_of_gpu) {
                    let total = &mut totals[slice.label as usize];
                    *total = (
                        total.0 + 1,
                        total.1
                            + slice
                                .end()
                                .min(to)
                                .saturating_sub(slice.start.max(from))
                                .max(0) as f64,
                    );
                }
            }
            for (label, (count, nanoseconds)) in trace
                .labels
                .iter()
                .zip(totals)
                .filter(|(_, total)| total.0 > 0)
            {
                usages.entry(&label.name).or_default().add(
                    label,
                    trace.activity.is_of_gpu,
                    count,
                    nanoseconds,
                    f64::NAN,
                );
            }
        }
        let breakdowns = self
            .members
            .iter()
            .map(|member| (member, member.trace.activity.within(local(member))));
        let counters = self.panels.iter().flat_map(|panel| {
            panel
                .counters
                .iter()
                .map(move |counter| (&**panel, counter))
        });
        let tables = [
            tables::breakdown("Ranks in this range", breakdowns.collect()),
            tables::top("What ran in this range", usages, 10),
            tables::highest(counters.collect(), [from, to]),
        ];
        tables
            .into_iter()
            .filter(|table| !table.rows.is_empty())
            .collect()
    }
}
