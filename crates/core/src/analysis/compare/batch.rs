//! The samples in a step, by which rates of steps become rates of the same work.

use joblens_report::Batch;

use crate::runs::{Run, RunSettings};

/// The names of the batch of all devices together.
const GLOBAL: [&str; 4] = [
    "global_batch_size",
    "total_batch_size",
    "total_train_batch_size",
    "effective_batch_size",
];
const PER_DEVICE: [&str; 5] = [
    "per_device_train_batch_size",
    "per_gpu_train_batch_size",
    "train_micro_batch_size_per_gpu",
    "batch_size_per_gpu",
    "per_device_batch_size",
];
/// Scripts use these for the batch of one device, or for that of all.
const EITHER: [&str; 2] = ["batch_size", "train_batch_size"];
const ACCUMULATION: [&str; 4] = [
    "gradient_accumulation_steps",
    "accumulate_grad_batches",
    "grad_accum_steps",
    "accum_iter",
];
const SEQUENCE_LENGTH: [&str; 5] = [
    "seq_length",
    "seq_len",
    "sequence_length",
    "block_size",
    "context_length",
];

/// The settings that change the work in a step, and that its [`Batch`] does not count.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct StepShape {
    /// Beside a bare `batch_size`, a script's step may be one batch or all that are accumulated.
    accumulation: Option<u64>,
    pub sequence_length: Option<u64>,
}

impl StepShape {
    pub(super) fn of(run: &Run) -> Self {
        let settings = run.settings();
        let is_counted = count(&settings, &GLOBAL)
            .or(count(&settings, &PER_DEVICE))
            .is_some();
        Self {
            accumulation: count(&settings, &ACCUMULATION).filter(|_| !is_counted),
            sequence_length: count(&settings, &SEQUENCE_LENGTH),
        }
    }

    /// Whether both state a setting, and differ in it.
    pub(super) fn conflicts_with(self, other: Self) -> bool {
        let differ = |a: Option<u64>, b: Option<u64>| a.zip(b).is_some_and(|(a, b)| a != b);
        differ(self.accumulation, other.accumulation)
            || differ(self.sequence_length, other.sequence_length)
    }
}

/// The value of the first setting with one of these names, if it is a number above 0.
fn count(settings: &RunSettings, names: &[&str]) -> Option<u64> {
    let is_wanted = |name: &str| names.contains(&&*name.to_lowercase().replace([' ', '-'], "_"));
    let (_, printed) = settings.iter().find(|(name, _)| is_wanted(name))?;
    printed.value.parse().ok().filter(|count| *count > 0)
}

/// `named` is the batch size in the run's name.
pub(super) fn batch_of(run: &Run, gpus: Option<u64>, named: Option<u64>) -> Option<Batch> {
    let arguments = run.settings();
    let number = |names: &[&str]| count(&arguments, names);
    if let Some(samples) = number(&GLOBAL) {
        return Some(Batch {
            samples,
            is_global: true,
        });
    }
    let Some(of_device) = number(&PER_DEVICE) else {
        return Some(Batch {
            samples: number(&EITHER).or(named)?,
            is_global: gpus == Some(1),
        });
    };
    let of_device = of_device.checked_mul(number(&ACCUMULATION).unwrap_or(1))?;
    Some(Batch {
        samples: of_device.checked_mul(gpus.unwrap_or(1))?,
        is_global: gpus.is_some(),
    })
}
