//! Compares times with the present, and remembers the first time at which an answer will change.

use std::cell::Cell;

pub(super) struct Timer {
    pub now: f64,
    next_deadline: Cell<Option<f64>>,
}

impl Timer {
    pub(super) fn new(now: f64) -> Self {
        Self {
            now,
            next_deadline: Cell::new(None),
        }
    }

    pub(super) fn has_passed(&self, deadline: f64) -> bool {
        let has_passed = self.now >= deadline;
        if !has_passed {
            self.wake_at(deadline);
        }
        has_passed
    }

    pub(super) fn wake_at(&self, time: f64) {
        let known = self.next_deadline.get().unwrap_or(time);
        self.next_deadline.set(Some(known.min(time)));
    }

    pub(super) fn next_deadline(&self) -> Option<f64> {
        self.next_deadline.get()
    }
}
