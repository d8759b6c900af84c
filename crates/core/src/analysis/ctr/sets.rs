//! Which files hold the same model's predictions.

use joblens_report::settings::ColumnRole as Role;
use joblens_report::text::{counted, shortest_names};
use joblens_report::{Settings, number};

use super::breakdown::{Breakdown, Part};
use super::metrics::{Grain, Metrics};
use crate::common::pattern::pattern;
use crate::formats::bucket_arrays::Worker;
use crate::formats::predictions::buckets::Buckets;
use crate::formats::predictions::chunk::{CLICK, MINUS_ONE, Scored, ZERO};
use crate::formats::predictions::rows::Rows;
use crate::formats::predictions::sums::Sums;
use crate::source::lossy;

/// One model's rows, from all of its workers.
pub(crate) struct Set<'a> {
    pub name: String,
    /// The name without the model's column.
    pub group: String,
    pub paths: Vec<&'a str>,
    /// Empty for bucket arrays.
    pub files: Vec<&'a Rows>,
    model: usize,
    /// The label of rows without a click.
    pub negative: u8,
    pub metrics: Metrics,
    pub breakdowns: Vec<Breakdown>,
    /// What was assumed.
    pub remarks: Vec<String>,
}

impl Set<'_> {
    pub(crate) fn scored(&self) -> Vec<Scored<'_>> {
        self.files
            .iter()
            .flat_map(|rows| rows.scored(self.model))
            .collect()
    }
}

fn worker() -> &'static regex::bytes::Regex {
    pattern!(
        r"(?i)((?:^|[^a-z])(?:worker|rank|part|shard|trainer|node|host|gpu|chunk|split|task)[._-]?)\d+(?:[._-]\d+)*"
    )
}

fn is_worker(path: &str) -> bool {
    worker().is_match(path.as_bytes())
}

/// The path with `*` for the numbers that count workers; those of a model, an epoch or a day stay.
fn shared_name(path: &str) -> String {
    let path = [".gz", ".zst"]
        .iter()
        .find_map(|ending| path.strip_suffix(ending))
        .unwrap_or(path);
    if is_worker(path) {
        return lossy(&worker().replace_all(path.as_bytes(), &b"${1}*"[..])).into();
    }
    let last_number = pattern!(
        r"(?i)^(.*?)((?:model|epoch|step|day|pass|ckpt|checkpoint|iter|run|exp|seed|fold|[^a-z]v)[._-]?)?(\d+)([^\d/]*)$"
    );
    match last_number.captures(path.as_bytes()) {
        Some(found) if found.get(2).is_none() && found[3].len() < 6 => {
            format!("{}*{}", lossy(&found[1]), lossy(&found[4]))
        }
        _ => path.into(),
    }
}

fn is_alone(names: &[String], index: usize) -> bool {
    names
        .iter()
        .filter(|name| **name == names[index])
        .nth(1)
        .is_none()
}

pub(crate) fn of_rows<'a>(files: &[(&'a str, &'a Rows)], settings: &Settings) -> Vec<Set<'a>> {
    let files: Vec<_> = files
        .iter()
        .copied()
        .filter(|(_, rows)| rows.plan.is_usable())
        .collect();
    let shared: Vec<String> = files.iter().map(|(path, _)| shared_name(path)).collect();
    // Files with the same ids are models, however they are numbered.
    let has_twin = |index: usize| {
        let twins = (0..files.len()).filter(|other| {
            shared[*other] == shared[index] && files[*other].1.least_id == files[index].1.least_id
        });
        files[index].1.least_id.is_some()
            && files[index].1.len() > 1
            && twins.count() > 1
            && !is_worker(files[index].0)
    };
    let guessed: Vec<&str> = (0..files.len())
        .map(|index| {
            if is_alone(&shared, index) || has_twin(index) {
                files[index].0
            } else {
                &shared[index]
            }
        })
        .collect();
    let mut groups: Vec<(&str, Vec<(&str, &Rows)>)> = Vec::new();
    for (file, guess) in files.iter().zip(shortest_names(&guessed)) {
        let name = settings
            .ctr
            .set_of_file
            .get(file.0)
            .map(String::as_str)
            .unwrap_or(guess);
        match groups.iter_mut().find(|(other, _)| *other == name) {
            Some((_, members)) => members.push(*file),
            None => groups.push((name, vec![*file])),
        }
    }
    let sets = |(name, files): &(&str, Vec<(&'a str, &'a Rows)>)| {
        let models = files
            .iter()
            .map(|(_, rows)| rows.models.len())
            .min()
            .unwrap_or(0);
        let titled = |model: usize| match (models, groups.len()) {
            (1, _) => (*name).into(),
            (_, 1) => files[0].1.models[model].name.clone(),
            _ => format!("{} of {name}", files[0].1.models[model].name),
        };
        (0..models)
            .map(|model| of_model(titled(model), name, files, model))
            .collect::<Vec<_>>()
    };
    groups.iter().flat_map(sets).collect()
}

fn of_model<'a>(name: String, group: &str, files: &[(&'a str, &'a Rows)], model: usize) -> Set<'a> {
    let (paths, files): (Vec<&str>, Vec<&Rows>) = files.iter().copied().unzip();
    let any = |holds: &dyn Fn(&Rows) -> bool| files.iter().any(|rows| holds(rows));
    let negative = if any(&|rows| rows.count(ZERO) > 0) || !any(&|rows| rows.count(MINUS_ONE) > 0) {
        ZERO
    } else {
        MINUS_ONE
    };
    let labels = [CLICK, negative].map(usize::from);
    let sums_of = |rows: &Rows| labels.map(|label| rows.models[model].sums[label]);
    let sums = [0, 1].map(|side| {
        files.iter().fold(Sums::default(), |total, rows| {
            total.with(sums_of(rows)[side])
        })
    });
    let q = files
        .iter()
        .map(|rows| {
            rows.plan
                .column(Role::Q)
                .map(|_| rows.q[labels[0]] + rows.q[labels[1]])
        })
        .sum();
    let mut buckets = Buckets::new(files[0].plan.buckets);
    files
        .iter()
        .for_each(|rows| buckets.merge(&rows.models[model].buckets));
    let grain = if any(&Rows::is_folded) {
        Grain::FineBuckets
    } else {
        Grain::Rows
    };
    let parts: Vec<Scored> = files.iter().flat_map(|rows| rows.scored(model)).collect();
    let metrics = Metrics::of(&parts, negative, grain, sums, q, &buckets);

    let workers = shortest_names(&paths)
        .into_iter()
        .zip(&files)
        .filter(|_| files.len() > 1);
    let workers = workers
        .map(|(name, rows)| Part::of(name, &rows.scored(model), negative, sums_of(rows)))
        .collect();
    let by_segment = files[0].plan.column(Role::Segment).and_then(|column| {
        Breakdown::by_segment(&files[0].plan.names[column], &files, model, negative)
    });
    let folded = format!(
        "Past 100 million rows the scores are in fine buckets, so the AUC is within {} of the exact one, and users, segments and ids are not kept.",
        number::significant(metrics.ranked.tied_share, 2)
    );
    let is_weighted = |rows: &Rows| rows.plan.column(Role::Weight).is_some();
    let remarks = [
        (
            metrics.has_logits(),
            "Some scores lie outside 0 to 1, so they were taken for logits and only ranked.",
        ),
        (
            any(&is_weighted),
            "Rows are weighted; the interval takes them for a weighted sample.",
        ),
        (
            any(&is_weighted) && any(&|rows| !is_weighted(rows)),
            "Rows of files without weights count once.",
        ),
        (negative == MINUS_ONE, "The label -1 was read as no click."),
        (
            negative == ZERO && any(&|rows| rows.count(MINUS_ONE) > 0),
            "Rows with the label -1 were left out as unlabelled.",
        ),
        (
            any(&|rows| {
                rows.plan.preview.iter().any(|row| {
                    rows.plan
                        .column(Role::Label)
                        .is_some_and(|label| row[label].starts_with(char::is_alphabetic))
                })
            }),
            "True and yes were read as a click.",
        ),
        (grain == Grain::FineBuckets, &folded),
    ];
    let remarks = remarks
        .into_iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, text)| text.into())
        .collect();
    let breakdowns = [Breakdown::of("worker", workers), by_segment]
        .into_iter()
        .flatten()
        .collect();
    Set {
        name,
        group: group.into(),
        paths,
        files,
        model,
        negative,
        metrics,
        breakdowns,
        remarks,
    }
}

pub(crate) fn of_workers<'a>(workers: Vec<Worker<'a>>, refusals: &mut Vec<String>) -> Vec<Set<'a>> {
    let shared: Vec<String> = workers
        .iter()
        .map(|worker| shared_name(&worker.name))
        .collect();
    let shared: Vec<String> = (0..shared.len())
        .map(|index| {
            if is_alone(&shared, index) {
                &workers[index].name
            } else {
                &shared[index]
            }
            .clone()
        })
        .collect();
    let mut groups: Vec<(String, Vec<Worker>)> = Vec::new();
    for (worker, name) in workers.into_iter().zip(shortest_names(
        &shared.iter().map(String::as_str).collect::<Vec<_>>(),
    )) {
        let size = worker.positives.len();
        let usual = groups
            .iter()
            .find(|group| group.0 == name)
            .map_or(size, |group| group.1[0].positives.len());
        let name = if usual == size {
            name.into()
        } else {
            format!("{name} ({size} buckets)")
        };
        refusals.extend((usual != size).then(|| {
            format!(
                "{} has {size} buckets and the others {usual}, so it was not added to them.",
                worker.name
            )
        }));
        match groups.iter_mut().find(|group| group.0 == name) {
            Some(group) => group.1.push(worker),
            None => groups.push((name, vec![worker])),
        }
    }
    groups
        .into_iter()
        .map(|(name, workers)| of_arrays(name, &workers))
        .collect()
}

/// Rows are counted from the buckets, which stay exact where Paddle's 32-bit sums drift.
fn sums_of_workers(workers: &[Worker]) -> [Sums; 2] {
    let [clicks, others] = [0, 1].map(|side| {
        workers
            .iter()
            .flat_map(|worker| [&worker.positives, &worker.negatives][side])
            .sum::<f64>()
    });
    let [squared, absolute, predicted, sigmoid] =
        [0, 1, 2, 3].map(|sum| workers.iter().map(|worker| worker.sums[sum]).sum());
    [
        Sums {
            rows: clicks,
            weight: clicks,
            ..Sums::default()
        },
        Sums {
            rows: others,
            weight: others,
            squared,
            absolute,
            predicted,
            sigmoid,
            logloss: f64::NAN,
            outside: 0.0,
        },
    ]
}

fn of_arrays<'a>(name: String, workers: &[Worker<'a>]) -> Set<'a> {
    let mut buckets = Buckets::new(workers[0].positives.len());
    let mut parts = Vec::new();
    for (worker, name) in workers.iter().zip(shortest_names(
        &workers
            .iter()
            .map(|worker| worker.name.as_str())
            .collect::<Vec<_>>(),
    )) {
        let own = Buckets::of_counts(&worker.positives, &worker.negatives);
        parts.push(Part::of(
            name,
            &[own.to_chunk().scored(0)],
            ZERO,
            sums_of_workers(std::slice::from_ref(worker)),
        ));
        buckets.merge(&own);
    }
    let metrics = Metrics::of(
        &[buckets.to_chunk().scored(0)],
        ZERO,
        Grain::Buckets,
        sums_of_workers(workers),
        None,
        &buckets,
    );
    let stated: f64 = workers.iter().map(|worker| worker.sums[5]).sum();
    let remarks = [
        metrics.ranked.auc.map(|_| format!("It is from {} buckets, and within {} of the exact AUC.", number::count(buckets.len() as u64), number::significant(metrics.ranked.tied_share, 2))),
        metrics.ranked.auc.filter(|auc| auc.value < 0.45).map(|_| "So low an AUC suggests that positives and negatives are swapped.".into()),
        (stated.is_finite() && stated != metrics.sums.rows).then(|| {
            format!("ins_num says {}, but the buckets are exact and were used; Paddle’s 32-bit sums drift past 16.7 million.", counted(stated as u64, "row"))
        }),
    ];
    let (paths, breakdowns) = (
        workers
            .iter()
            .flat_map(|worker| worker.paths.clone())
            .collect(),
        Vec::from_iter(Breakdown::of("worker", parts)),
    );
    let remarks = remarks.into_iter().flatten().collect();
    Set {
        group: name.clone(),
        name,
        paths,
        files: Vec::new(),
        model: 0,
        negative: ZERO,
        metrics,
        breakdowns,
        remarks,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn workers_merge_and_models_do_not() {
        for (path, name) in [
            ("day3/worker-12.csv", "day3/worker-*.csv"),
            ("rank1/pred.tsv.gz", "rank*/pred.tsv"),
            ("out/part-003-00001", "out/part-*"),
            ("preds_7.csv", "preds_*.csv"),
            ("model_2.csv", "model_2.csv"),
            ("preds-20250102.csv", "preds-20250102.csv"),
        ] {
            assert_eq!(shared_name(path), name);
        }
    }
}
