//! Joins what several trackers and the console say of one run, wherever their files lie.
//!
//! Two jobs are joined only if each is the other's one best match. The exception is a tracker's
//! run that was resumed, and so has a record for each of its attempts.

use std::collections::BTreeSet;

use joblens_report::text::{file_name, is_within};

use super::losses::Losses;
use super::paths::{self, telling_folder};
use super::{Homes, Layout, Timing, absorb, tracker_id};
use crate::formats::log::EventKind;
use crate::log_facts::Status;
use crate::log_facts::identity::Span;
use crate::runs::attempts::{has_log_with, span_of};
use crate::runs::chain::{ChainPositions, ChainedJob};
use crate::runs::{MAX_ZONE_GAP, group_in_order, only};

/// Past this many pairs of two kinds, none is looked at.
pub(crate) const MAX_PAIRS: usize = 4_000_000;
/// A shorter id may stand in a path or a line by chance.
const MIN_ID_LENGTH: usize = 8;

/// Whose record a job holds. `None` stands for the console.
const KINDS: [Option<Layout>; 6] = [
    Some(Layout::Trainer),
    Some(Layout::Events),
    Some(Layout::Table),
    Some(Layout::Mlflow),
    Some(Layout::Wandb),
    None,
];

/// Why two jobs seem to be one, from the weakest reason to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    /// A console without losses lies in the tracker's folder, or names it.
    Folder,
    LastValues,
    Losses,
    LossesAtOneTime,
    Id,
}

/// What a job is compared by.
struct Traits {
    kinds: Vec<Option<Layout>>,
    losses: Losses,
    span: Option<Span>,
    /// The ids that its trackers gave it.
    ids: BTreeSet<String>,
    /// Its paths, and its lines that name a tracker's run.
    mentions: String,
    /// The homes of its Trainer and its event files.
    homes: BTreeSet<String>,
    folder: String,
    /// The names of the folders that its logs say it wrote to.
    outputs: BTreeSet<String>,
    has_failed: bool,
    is_complete: bool,
}

/// Whether all jobs that could be twins were compared.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Matching {
    Complete,
    TooManyPairs,
}

pub(super) fn join(
    jobs: &mut [ChainedJob],
    homes: &Homes,
    positions: &mut ChainPositions,
) -> Matching {
    let mut matching = Matching::Complete;
    let mut all: Vec<Traits> = jobs.iter().map(|job| Traits::of(job, homes)).collect();
    for (index, target_kind) in KINDS.iter().enumerate() {
        for source_kind in &KINDS[index + 1..] {
            let with = |kind| {
                (0..jobs.len())
                    .filter(|job| all[*job].kinds.contains(kind))
                    .collect::<Vec<_>>()
            };
            let (targets, sources) = (with(target_kind), with(source_kind));
            if targets.len().saturating_mul(sources.len()) > MAX_PAIRS {
                matching = Matching::TooManyPairs;
                continue;
            }
            for (target, sources) in best_matches(&targets, &sources, jobs, &all) {
                for &later in &sources[1..] {
                    absorb(jobs, [sources[0], later], Timing::Afterwards, positions);
                }
                if source_kind.is_none() {
                    jobs[target].name = jobs[sources[0]].name.clone();
                }
                absorb(jobs, [target, sources[0]], Timing::Alongside, positions);
                for job in sources.into_iter().chain([target]) {
                    all[job] = Traits::of(&jobs[job], homes);
                }
            }
        }
    }
    matching
}

/// Each target that has a match, with the jobs that join it in the order in which they ran.
fn best_matches(
    targets: &[usize],
    sources: &[usize],
    jobs: &[ChainedJob],
    all: &[Traits],
) -> Vec<(usize, Vec<usize>)> {
    let offers = sources.iter().filter_map(|&source| {
        let targets = targets
            .iter()
            .filter(|target| jobs[**target].side == jobs[source].side);
        let alike =
            targets.filter_map(|&target| Some((all[target].likeness_to(&all[source])?, target)));
        let (likeness, target) = only_strongest(alike.collect())?;
        Some((target, (likeness, source)))
    });
    let chosen = group_in_order(offers)
        .into_iter()
        .filter_map(|(target, offers)| {
            let sure = offers
                .iter()
                .filter(|(likeness, _)| *likeness >= Likeness::Losses);
            let sure: Vec<usize> = sure.map(|(_, source)| *source).collect();
            if let Some(attempts) = in_turn(sure, all) {
                return Some((target, attempts));
            }
            let (_, source) = only_strongest(offers)?;
            Some((target, vec![source]))
        });
    chosen.collect()
}

/// The offer with the strongest likeness, unless another is as strong.
fn only_strongest(offers: Vec<(Likeness, usize)>) -> Option<(Likeness, usize)> {
    let best = offers.iter().map(|(likeness, _)| *likeness).max()?;
    only(offers.into_iter().filter(|(likeness, _)| *likeness == best))
}

/// The jobs in order, if there are several and each has a stretch of the training to itself.
/// Without times, they are in the order of their paths, which have the scheduler's numbers.
fn in_turn(mut jobs: Vec<usize>, all: &[Traits]) -> Option<Vec<usize>> {
    if jobs.iter().all(|job| all[*job].span.is_some()) {
        jobs.sort_by_key(|job| all[*job].span.map(|span| span.start as i64));
    }
    let follows = |pair: &[usize]| {
        let [earlier, later] = [&all[pair[0]], &all[pair[1]]];
        let spans = earlier.span.zip(later.span);
        earlier.losses.begin_apart_from(&later.losses)
            && !earlier.is_complete
            && spans.is_none_or(|(earlier, later)| earlier.distance(later) > 0.0)
    };
    (jobs.len() > 1 && jobs.windows(2).all(follows)).then_some(jobs)
}

impl Traits {
    fn of(job: &ChainedJob, homes: &Homes) -> Self {
        let mut traits = Self {
            kinds: Vec::new(),
            losses: Losses::of(job),
            span: span_of(&job.logs),
            ids: BTreeSet::new(),
            mentions: String::new(),
            homes: BTreeSet::new(),
            folder: job.logs.first().map_or("", |log| &log.naming.folder).into(),
            outputs: BTreeSet::new(),
            has_failed: has_log_with(&job.logs, Status::Failed),
            is_complete: has_log_with(&job.logs, Status::Complete),
        };
        for log in &job.logs {
            let home = homes.of(log);
            let kind = home.map(|home| home.layout);
            if !traits.kinds.contains(&kind) {
                traits.kinds.push(kind);
                traits.mentions += &log.path;
            }
            let id = tracker_id(log).or(home.and_then(|home| paths::wandb_id(&home.folder)));
            let id = id.filter(|id| id.len() >= MIN_ID_LENGTH);
            traits.ids.extend(id.map(String::from));
            let is_output = matches!(kind, Some(Layout::Trainer | Layout::Events | Layout::Table));
            let output = home.filter(|_| is_output);
            traits.homes.extend(output.map(|home| home.folder.clone()));
            for event in log.log.events.meaning(&[EventKind::TrackerRun]) {
                traits.mentions += &event.text;
            }
            let arguments = log.log.arguments.by_name();
            let places = log.saves.iter().filter_map(|save| save.location.as_deref());
            let places = places.chain(arguments.get("output_dir").map(|(value, _)| *value));
            let outputs = places.filter_map(telling_folder);
            traits.outputs.extend(outputs.map(String::from));
        }
        traits
    }

    fn likeness_to(&self, other: &Self) -> Option<Likeness> {
        if self.kinds.iter().any(|kind| other.kinds.contains(kind)) {
            return None;
        }
        if self.is_named_by(other) || other.is_named_by(self) {
            return Some(Likeness::Id);
        }
        let distance = self.span.zip(other.span).map(|(a, b)| a.distance(b));
        if distance.is_some_and(|seconds| seconds > MAX_ZONE_GAP) {
            return None;
        }
        if self.losses.agree_with(&other.losses) {
            return Some(match distance {
                Some(0.0) => Likeness::LossesAtOneTime,
                _ => Likeness::Losses,
            });
        }
        if other.kinds == [None] && self.losses.end_like(&other.losses) {
            return Some(Likeness::LastValues);
        }
        // A job that failed at once may have been given the folder of one that completed.
        let may_be_console = other.kinds == [None]
            && (other.losses.is_empty() || self.losses.is_empty())
            && !(other.has_failed && self.is_complete);
        let is_its_folder = |home: &String| {
            is_within(&other.folder, home) || other.outputs.contains(file_name(home))
        };
        (may_be_console && self.homes.iter().any(is_its_folder)).then_some(Likeness::Folder)
    }

    fn is_named_by(&self, other: &Self) -> bool {
        self.ids.iter().any(|id| other.mentions.contains(id))
    }
}
