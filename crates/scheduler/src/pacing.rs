//! Spaces the reports that are made during a long reading, so that most time goes to reading.

/// The milliseconds before the first such report. Each further pause is twice as long.
const FIRST_PAUSE: f64 = 1000.0;
/// The doubling stops at this many milliseconds.
const MAX_PAUSE: f64 = 10_000.0;
/// A pause is at least this many times as long as the analysis before it.
const MIN_PAUSE_PER_ANALYSIS: f64 = 10.0;

pub(crate) struct Pacing {
    pause: f64,
    next_report: f64,
    /// An input was finished since the last analysis began.
    has_new_input: bool,
    analysis_started: f64,
}

impl Pacing {
    pub(crate) fn new(now: f64) -> Self {
        Self {
            pause: FIRST_PAUSE,
            next_report: now + FIRST_PAUSE,
            has_new_input: false,
            analysis_started: now,
        }
    }

    pub(crate) fn is_report_due(&self, now: f64) -> bool {
        self.has_new_input && now > self.next_report
    }

    pub(crate) fn input_finished(&mut self) {
        self.has_new_input = true;
    }

    pub(crate) fn analysis_started(&mut self, now: f64) {
        self.has_new_input = false;
        self.analysis_started = now;
    }

    pub(crate) fn analysis_ended(&mut self, now: f64) {
        let duration = now - self.analysis_started;
        self.pause = MAX_PAUSE.min(2.0 * self.pause);
        self.next_report = now + self.pause.max(MIN_PAUSE_PER_ANALYSIS * duration);
    }
}
