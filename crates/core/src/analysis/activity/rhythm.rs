//! How long a job usually takes to write again, and how long it may take.

use super::gaps::{Gap, first_of_launch, gaps, lines_among, start_up};
use super::signs::SeenLog;
use crate::common::clock::HOUR;
use crate::common::stats::median_of;
use crate::log_facts::{AnalysedLog, Progress};

/// No job is silent before this many seconds.
const MIN_SILENCE: f64 = 20.0;
/// A job may be silent for this many times its usual wait for a line.
const TIMES_USUAL: f64 = 5.0;
/// It may also be silent for this many times its longest pause.
const TIMES_LONGEST: f64 = 3.0;
/// The first evaluation or save is like no earlier pause. It may take this many times as long as
/// the job has run, up to [`MAX_FIRST_PAUSE`].
const TIMES_AGE: f64 = 3.0;
const MAX_FIRST_PAUSE: f64 = 600.0;
/// A final evaluation may take this share of that time, up to the same limit.
const FINAL_SHARE_OF_AGE: f64 = 0.1;
/// A job shows its rhythm once it has logged this many steps.
const MIN_LINES: u64 = 10;
/// Until then it may be loading or compiling, and may be silent for this many seconds.
const START_UP_SILENCE: f64 = 1800.0;
/// A longer pause among far quicker steps was a stall or a wait in the queue, and excuses no other.
const MAX_PAUSE: f64 = 2.0 * HOUR;

/// Python holds back this many bytes of its standard output when that goes to a file.
const BUFFER_BYTES: u64 = 8192;
/// TensorBoard writes what it holds after this many seconds.
const TRACKER_FLUSH: f64 = 120.0;

/// The next line is due within this many times the usual wait.
const TIMES_USUAL_TO_NEXT: f64 = 4.0;
/// The least seconds to wait for it. They are less than 1, so that one look a second is enough.
const MIN_TIME_TO_NEXT: f64 = 0.8;
/// The seconds to wait for it where nothing shows the usual wait.
const UNKNOWN_TIME_TO_NEXT: f64 = 5.0;

#[derive(Default)]
pub(super) struct Rhythm {
    /// The seconds of one unit of the log's progress, with its share of the pauses.
    pub pace: Option<f64>,
    /// The seconds between two logged steps, as they reach the file.
    usual: Option<f64>,
    longest_pause: f64,
    /// The seconds for which a buffer may hold lines back.
    buffering: f64,
    /// The seconds for which the job is known to have run.
    age: f64,
    /// How many steps it has logged.
    lines: u64,
}

impl Rhythm {
    pub(super) fn new(lead: SeenLog) -> Self {
        let mut rhythm = Self::default();
        if let Some(progress) = &lead.log.progress {
            rhythm.take_steps(lead, progress);
        }
        rhythm.take_pauses(lead.file.longest_pause.into_iter());
        rhythm
    }

    fn take_steps(&mut self, lead: SeenLog, progress: &Progress) {
        let first = first_of_launch(lead.log, progress);
        self.lines = lines_among(progress, first..progress.points().len());
        self.take_gaps(&gaps(lead.log, progress, first));
        self.age += start_up(lead.log, progress).unwrap_or(0.0);
        if self.take_writes(lead, progress).is_none() {
            self.buffering = self.time_in_buffer(lead.log, progress);
        }
    }

    /// Takes what the log's own clock shows.
    fn take_gaps(&mut self, gaps: &[Gap]) {
        self.age = gaps.iter().map(|gap| gap.seconds).sum();
        if self.age <= 0.0 {
            return;
        }
        let median = median_of(gaps.iter().map(|gap| gap.seconds / gap.lines));
        let mean = self.age / gaps.iter().map(|gap| gap.lines).sum::<f64>();
        // A clock of whole seconds shows no time between most lines of a quick job.
        let usual = if median > 0.0 { median } else { mean };
        self.usual = Some(usual);
        self.take_pauses(
            gaps.iter()
                .map(|gap| gap.seconds - (gap.lines - 1.0) * usual),
        );

        // The later half is past the warm-up.
        let recent = gaps[gaps.len() / 2..].iter();
        let recent = recent.filter(|gap| self.is_plausible(gap.seconds / gap.lines));
        let steps: f64 = recent.clone().map(|gap| gap.steps).sum();
        let pace = recent.map(|gap| gap.seconds).sum::<f64>() / steps;
        self.pace = (pace.is_finite() && pace > 0.0).then_some(pace);
    }

    /// Takes what the host saw, if it saw steps come. That shows any buffering too.
    fn take_writes(&mut self, lead: SeenLog, progress: &Progress) -> Option<()> {
        let writes = &lead.file.writes;
        let (bytes, seconds) = writes.timed_stretch()?;
        let points = progress.points();
        let first = points.partition_point(|point| point.offset < bytes.start);
        let lines = lines_among(progress, first..points.len());
        if lines == 0 || seconds <= 0.0 {
            return None;
        }
        let per_line = seconds / lines as f64;
        // A few writes may be a burst, or have a pause among them.
        let by_lines = match self.usual {
            Some(usual) if lines < MIN_LINES => usual,
            Some(usual) => usual.min(per_line),
            None => per_line,
        };
        self.usual = Some(by_lines.max(median_of(writes.pauses())));
        self.age = self.age.max(seconds);
        let axis = &progress.step_axis.steps;
        let steps = axis[points.len() - 1] - axis[first.saturating_sub(1)];
        if lines >= MIN_LINES && steps > 0.0 {
            self.pace = self.pace.or(Some(seconds / steps));
        }
        Some(())
    }

    fn take_pauses(&mut self, pauses: impl Iterator<Item = f64>) {
        let plausible = pauses.filter(|pause| self.is_plausible(*pause));
        self.longest_pause = plausible.fold(self.longest_pause, f64::max);
    }

    fn is_plausible(&self, pause: f64) -> bool {
        pause <= MAX_PAUSE.max(TIMES_USUAL * self.usual.unwrap_or(0.0))
    }

    /// Loggers, which print timestamps, and bars write each line at once. `print` does not.
    fn time_in_buffer(&self, log: &AnalysedLog, progress: &Progress) -> f64 {
        let points = progress.points();
        let (Some(first), Some(last)) = (points.first(), points.last()) else {
            return 0.0;
        };
        let is_table = log.log.is_metrics_table();
        let is_written_at_once = last.time.is_finite() && !is_table;
        let bytes_per_line =
            last.offset.saturating_sub(first.offset) / progress.series.samples.len().max(1);
        let lines_in_buffer = BUFFER_BYTES / bytes_per_line.max(1);
        // A buffer would not have let a smaller file's lines out yet.
        let may_be_held = !is_written_at_once && last.offset >= BUFFER_BYTES / 2;
        let seconds = match self.usual {
            Some(usual) if may_be_held => usual * lines_in_buffer as f64,
            _ => 0.0,
        };
        seconds.max(if is_table { TRACKER_FLUSH } else { 0.0 })
    }

    /// The seconds without a write after which the job is silent.
    pub(super) fn allowed_silence(&self) -> f64 {
        let is_known = self.usual.is_some() && self.lines >= MIN_LINES;
        let least = if is_known {
            (TIMES_AGE * self.age).clamp(MIN_SILENCE, MAX_FIRST_PAUSE)
        } else {
            START_UP_SILENCE
        };
        let by_usual = TIMES_USUAL * self.usual.unwrap_or(0.0);
        least.max(by_usual).max(self.explained_pause())
    }

    /// The seconds for which a job may be quiet after its last step, and still have more to do.
    pub(super) fn final_pause(&self) -> f64 {
        let by_age = (FINAL_SHARE_OF_AGE * self.age).min(MAX_FIRST_PAUSE);
        by_age.max(self.explained_pause())
    }

    /// The seconds of a pause like the earlier ones.
    fn explained_pause(&self) -> f64 {
        TIMES_LONGEST * self.longest_pause.max(self.buffering)
    }

    /// The seconds within which a job that is training writes again.
    pub(super) fn time_to_next_write(&self) -> f64 {
        self.usual.map_or(UNKNOWN_TIME_TO_NEXT, |usual| {
            (TIMES_USUAL_TO_NEXT * usual).max(MIN_TIME_TO_NEXT)
        })
    }
}
