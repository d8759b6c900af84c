//! Says when the followed files are looked at, so that following leaves the machine mostly idle.

/// The least milliseconds between the end of one update and the next look.
const MIN_PAUSE: f64 = 500.0;
/// The longest such pause. An update only seems to call for more if the computer slept in it.
const MAX_PAUSE: f64 = 60_000.0;
/// A pause is at least this many times as long as the look and the update before it.
const MIN_PAUSE_PER_UPDATE: f64 = 2.0;

#[derive(Default)]
pub(crate) struct Following {
    pub is_on: bool,
    /// A `Look` is not answered yet.
    awaits_look: bool,
    /// When the look began that the present update follows from.
    look_started: Option<f64>,
}

impl Following {
    /// The milliseconds until the next look, unless none is to be asked for.
    pub(crate) fn next_look(&mut self, now: f64) -> Option<f64> {
        if !self.is_on || self.awaits_look {
            return None;
        }
        self.awaits_look = true;
        let duration = self
            .look_started
            .take()
            .map_or(0.0, |started| now - started);
        Some((MIN_PAUSE_PER_UPDATE * duration).clamp(MIN_PAUSE, MAX_PAUSE))
    }

    pub(crate) fn look_ended(&mut self, started: f64) {
        self.awaits_look = false;
        self.look_started = self.is_on.then_some(started);
    }
}
