//! One model's predictions, from all of its workers.

use std::slice;
use std::sync::{Arc, OnceLock};

use joblens_report::settings::ColumnRole as Role;
use joblens_report::text::shortest_names;

use super::breakdown::{Breakdown, Dimension, Part};
use super::fingerprint::Fingerprint;
use super::metrics::{ClassSums, Metrics, Predictions, Resolution};
use super::remarks::{Remark, has_label, remarks_on_files, remarks_on_rows, remarks_on_workers};
use super::repeats::Repeats;
use super::workers::{Worker, total_of_workers};
use crate::formats::File;
use crate::formats::bucket_arrays::Variable;
use crate::formats::predictions::{Buckets, CLICK, MINUS_ONE, Plan, Rows, Scored, Sums, ZERO};

/// The AUC of scores that know nothing of the labels.
const CHANCE_AUC: f64 = 0.5;

pub(crate) struct Set {
    pub name: String,
    /// The name of its group of files, which may hold a second model.
    pub group: String,
    pub paths: Vec<Arc<str>>,
    pub metrics: Metrics,
    pub breakdowns: Vec<Breakdown>,
    pub remarks: Vec<Remark>,
    /// The files' rows. A set of bucket arrays has none.
    files: Vec<Arc<Rows>>,
    /// The position of its scores among the files' models.
    model: usize,
    /// The label of rows without a click.
    pub(super) negative: u8,
    /// It takes a pass over the rows, and is needed only beside another set.
    fingerprint: OnceLock<Fingerprint>,
}

impl Set {
    /// `files` is not empty, and each of them has the model.
    pub(super) fn from_rows(
        name: String,
        group: &str,
        files: &[File<Rows>],
        model: usize,
        repeats: Repeats,
    ) -> Self {
        let paths: Vec<Arc<str>> = files.iter().map(|file| Arc::clone(&file.path)).collect();
        let files: Vec<Arc<Rows>> = files.iter().map(|file| Arc::clone(&file.content)).collect();
        let negative = if has_label(&files, MINUS_ONE) && !has_label(&files, ZERO) {
            MINUS_ONE
        } else {
            ZERO
        };
        let metrics = metrics_of_rows(&files, model, negative);
        let breakdowns = [
            breakdown_by_file(&paths, &files, model, negative),
            Breakdown::by_segment(&files, model, negative),
        ];
        let mut remarks = remarks_on_files(&paths, &files, model, repeats);
        remarks.extend(remarks_on_rows(&files, &metrics, negative));
        Self {
            name,
            group: group.into(),
            paths,
            breakdowns: breakdowns.into_iter().flatten().collect(),
            remarks,
            metrics,
            files,
            model,
            negative,
            fingerprint: OnceLock::new(),
        }
    }

    /// `workers` is not empty, and all have the same number of buckets.
    pub(super) fn from_workers(name: String, workers: &[Worker]) -> Self {
        let names: Vec<&str> = workers.iter().map(|worker| worker.name.as_str()).collect();
        let mut buckets = Buckets::new(workers[0].positives().len());
        let mut parts = Vec::new();
        for (worker, name) in workers.iter().zip(shortest_names(&names)) {
            let own = Buckets::from_counts(worker.positives(), worker.negatives());
            let chunk = own.to_chunk();
            let predictions = Predictions {
                parts: &[chunk.scored(0)],
                negative: ZERO,
                sums: sums_of_workers(slice::from_ref(worker)),
            };
            parts.push(Part::new(name, &predictions));
            buckets.merge(&own);
        }
        let chunk = buckets.to_chunk();
        let predictions = Predictions {
            parts: &[chunk.scored(0)],
            negative: ZERO,
            sums: sums_of_workers(workers),
        };
        let metrics = Metrics::new(&predictions, Resolution::PaddleBuckets, None, &buckets);
        Self {
            group: name.clone(),
            name,
            paths: workers.iter().flat_map(Worker::paths).collect(),
            breakdowns: Breakdown::new(Dimension::Worker, parts)
                .into_iter()
                .collect(),
            remarks: remarks_on_workers(workers, &metrics),
            metrics,
            files: Vec::new(),
            model: 0,
            negative: ZERO,
            fingerprint: OnceLock::new(),
        }
    }

    pub(super) fn scored(&self) -> Vec<Scored<'_>> {
        self.files
            .iter()
            .flat_map(|rows| rows.scored(self.model))
            .collect()
    }

    pub(super) fn fingerprint(&self) -> &Fingerprint {
        self.fingerprint.get_or_init(|| {
            let files: Vec<&Rows> = self.files.iter().map(|rows| &**rows).collect();
            Fingerprint::new(&files)
        })
    }

    /// How its first file was read. A set of bucket arrays has no columns.
    pub(crate) fn plan(&self) -> Option<&Plan> {
        Some(&self.files.first()?.plan)
    }

    pub(crate) fn score_name(&self) -> Option<&str> {
        Some(&self.files.first()?.models[self.model].name)
    }

    /// Whether its rows are ranked worse than by chance, beyond doubt.
    pub(crate) fn ranks_backwards(&self) -> bool {
        let interval = self.metrics.exact_auc().and_then(|auc| auc.interval);
        interval.is_some_and(|[_, high]| high < CHANCE_AUC)
    }

    pub(super) fn has_running_ids(&self) -> bool {
        self.files.iter().any(|rows| rows.plan.has_running_ids())
    }

    pub(super) fn lacks_ids(&self) -> bool {
        self.files.iter().any(|rows| !rows.has_ids())
    }
}

fn sums_of_rows(files: &[Arc<Rows>], model: usize, negative: u8) -> ClassSums {
    let total = |label: u8| {
        let each = files
            .iter()
            .map(|rows| rows.models[model].sums[usize::from(label)]);
        each.fold(Sums::default(), |total, sums| total + sums)
    };
    ClassSums {
        clicks: total(CLICK),
        others: total(negative),
    }
}

fn metrics_of_rows(files: &[Arc<Rows>], model: usize, negative: u8) -> Metrics {
    let q_of_file = |rows: &Arc<Rows>| {
        rows.plan.column(Role::Q)?;
        Some(rows.q[usize::from(CLICK)] + rows.q[usize::from(negative)])
    };
    let q = files.iter().map(q_of_file).sum();
    let mut buckets = Buckets::new(files[0].plan.buckets);
    for rows in files {
        rows.count_into(&mut buckets, model);
    }
    let resolution = if files.iter().any(|rows| rows.is_folded()) {
        Resolution::FineBuckets
    } else {
        Resolution::Exact
    };
    let parts: Vec<Scored> = files.iter().flat_map(|rows| rows.scored(model)).collect();
    let predictions = Predictions {
        parts: &parts,
        negative,
        sums: sums_of_rows(files, model, negative),
    };
    Metrics::new(&predictions, resolution, q, &buckets)
}

fn breakdown_by_file(
    paths: &[Arc<str>],
    files: &[Arc<Rows>],
    model: usize,
    negative: u8,
) -> Option<Breakdown> {
    // A single file would be ranked again for nothing.
    if files.len() < 2 {
        return None;
    }
    let paths: Vec<&str> = paths.iter().map(|path| &**path).collect();
    let part = |(name, rows): (&str, &Arc<Rows>)| {
        let predictions = Predictions {
            parts: &rows.scored(model),
            negative,
            sums: sums_of_rows(slice::from_ref(rows), model, negative),
        };
        Part::new(name, &predictions)
    };
    let parts = shortest_names(&paths).into_iter().zip(files).map(part);
    Breakdown::new(Dimension::Worker, parts.collect())
}

/// Rows are counted from the buckets, which stay exact where Paddle's 32-bit sums drift.
fn sums_of_workers(workers: &[Worker]) -> ClassSums {
    let clicks = workers.iter().flat_map(Worker::positives).sum();
    let others = workers.iter().flat_map(Worker::negatives).sum();
    // A sum that is not known makes each metric that comes from it undefined.
    let total = |variable| total_of_workers(workers, variable).unwrap_or(f64::NAN);
    ClassSums {
        clicks: Sums {
            rows: clicks,
            weight: clicks,
            ..Sums::default()
        },
        // Paddle does not keep its sums by label, so they all stand here.
        others: Sums {
            rows: others,
            rows_outside: 0.0,
            weight: others,
            score: total(Variable::Prob),
            absolute_error: total(Variable::Abserr),
            squared_error: total(Variable::Sqrerr),
            logloss: f64::NAN,
            sigmoid: total(Variable::Q),
        },
    }
}
