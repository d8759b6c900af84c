//! Composes logs from known parts, and holds step, rate and status against those parts.

use proptest::prelude::*;

use super::envelopes::ENVELOPES;
use super::{TRACEBACK, assert_end, assert_rate, bar, bars, logged, loss_at};
use crate::testing::{lines, log, seeded};

/// A step is logged this often.
const SPACING: u32 = 10;
/// Evaluation and saves come this often.
const PERIOD: u32 = 100;

/// How training shows its pace.
#[derive(Clone, Copy, Debug)]
enum Style {
    Bar,
    StepTime,
    Timestamps,
    TimeSoFar,
}

const STYLES: [Style; 4] = [
    Style::Bar,
    Style::StepTime,
    Style::Timestamps,
    Style::TimeSoFar,
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    Cut,
    Error,
    PlanReached,
}

#[derive(Debug)]
struct Job {
    style: Style,
    seconds_per_step: u32,
    last_step: u32,
    ending: Ending,
    /// The length of a bar that prepares the data.
    preparation: Option<u32>,
    /// The length of the evaluation's bar.
    evaluation: Option<u32>,
    saves: bool,
    /// An earlier launch ran at half the speed, and failed at this step.
    failed_before: Option<u32>,
    envelope: usize,
}

impl Job {
    fn planned(&self) -> u32 {
        if self.ending == Ending::PlanReached {
            self.last_step
        } else {
            2000
        }
    }

    fn training_line(&self, step: u32, start: u32, pace: u32) -> String {
        let (planned, loss) = (self.planned(), loss_at(step));
        let counted = format!("step {step}/{planned} loss {loss}");
        match self.style {
            Style::Bar => format!(
                "{}\n{{'loss': {loss}}}",
                bar("", step, planned, pace.into())
            ),
            Style::StepTime => format!("{counted} step_time {} ms", pace * 1000),
            Style::Timestamps => logged(start + step * pace, &counted),
            Style::TimeSoFar => format!("{counted} elapsed {}s", step * pace),
        }
    }

    fn launch(&self, last_step: u32, start: u32, pace: u32) -> String {
        let mut text = "Using device cuda\nReading the data\n".to_owned();
        if let Some(length) = self.preparation {
            text += &bars("Tokenizing: ", length, length, 0.001);
        }
        for step in (SPACING..=last_step).step_by(SPACING as usize) {
            text += &(self.training_line(step, start, pace) + "\n");
            if let Some(length) = self.evaluation.filter(|_| step % PERIOD == 0) {
                text += &bars("", length, length, 0.05);
                text += &format!("val_loss {}\n", loss_at(step));
            }
            if self.saves && step % PERIOD == 0 {
                text += &format!("Saved checkpoint to out/step_{step}.pt\n");
            }
        }
        text
    }

    fn text(&self) -> String {
        let failed = |step| self.launch(step, 0, self.seconds_per_step * 2) + TRACEBACK;
        let mut text = self.failed_before.map(failed).unwrap_or_default();
        text += &self.launch(self.last_step, 20_000, self.seconds_per_step);
        if self.ending == Ending::Error {
            text += TRACEBACK;
        }
        lines(text.lines(), ENVELOPES[self.envelope])
    }
}

prop_compose! {
    fn any_job()(
        style in prop::sample::select(&STYLES[..]),
        ending in prop::sample::select(&[Ending::Cut, Ending::Error, Ending::PlanReached][..]),
        seconds_per_step in 1..5_u32,
        logged_steps in 12..60_u32,
        preparation in prop::option::of(100..90_000_u32),
        evaluation in prop::option::of(prop_oneof![20..90_u32, 2500..5000_u32]),
        saves: bool,
        failed_before in prop::option::of(3..12_u32),
        envelope in 0..ENVELOPES.len(),
    ) -> Job {
        Job {
            style,
            seconds_per_step,
            last_step: logged_steps * SPACING,
            ending,
            preparation,
            evaluation,
            saves,
            failed_before: failed_before.map(|logged| logged * SPACING),
            envelope,
        }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_verdict_is_that_of_the_parts(job in any_job()) {
        let status = match job.ending {
            Ending::Cut => "incomplete",
            Ending::Error => "failed",
            Ending::PlanReached => "complete",
        };
        let found = log(&job.text());
        assert_end(&found, status, Some(job.last_step));
        assert_rate(&found, f64::from(job.seconds_per_step).recip(), "steps/s");
    }
}
