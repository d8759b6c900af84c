//! Exact places in a log whose values are pooled, and where a job's time went.

use super::{assert_end, logged, loss_at};
use crate::testing::{assert_near, lines, log, report};

fn step_with_loss(step: u32, loss: &str) -> String {
    format!("step {step} loss {loss} 50 samples/s")
}

#[test]
fn pooling_keeps_a_restart_a_spike_and_a_save() {
    let line = |step: u32| match step {
        47_123 => step_with_loss(step, "90.5"),
        51_007 => step_with_loss(step, "1.5") + "\nSaved checkpoint to out/last.pt",
        _ => step_with_loss(step, ["1.5", "1.6"][step as usize % 2]),
    };
    let text = lines((1..=30_011).chain(29_501..=60_003), line);
    let found = report(&[("train.log", text)]);
    assert_end(&found["logs"][0], "incomplete", Some(60_003));
    let run = &found["runs"][0];
    assert_eq!(run["loss_spikes"][0]["step"], 47_123.0);
    assert_eq!(run["last_save"]["step"], 51_007.0);
    let restart = &run["throughput"]["restarts"][0];
    assert_eq!(restart["from"], 30_011.0);
    assert_eq!(restart["to"], 29_501.0);
}

#[test]
fn pooling_keeps_the_first_nan() {
    let line = |step| step_with_loss(step, if step < 41_237 { "1.5" } else { "nan" });
    let found = log(&lines(1..=50_000, line));
    assert_eq!(found["failure"]["line"], 41_237);
}

#[test]
fn start_up_and_saves_are_parts_of_the_time() {
    const START_UP: u32 = 300;
    const SAVE: u32 = 30;
    let step = |step: u32| {
        let seconds = START_UP + step + (step - 1) / 100 * SAVE;
        let line = logged(seconds, &format!("step {step} loss {}", loss_at(step)));
        let save = logged(
            seconds + SAVE,
            &format!("Saved checkpoint to out/step_{step}.pt"),
        );
        if step.is_multiple_of(100) {
            format!("{line}\n{save}")
        } else {
            line
        }
    };
    let found = log(&format!(
        "{}\n{}",
        logged(0, "Reading the data"),
        lines(1..=500, step)
    ));
    let throughput = &found["throughput"];
    assert_eq!(throughput["stalls"]["during"], "save");
    assert_near(&throughput["goodput"]["start_up_s"], START_UP.into(), 0.01);
    // The fifth save follows the last step, so it holds nothing up.
    assert_near(&throughput["goodput"]["saves_s"], (4 * SAVE).into(), 0.01);
    assert_near(&throughput["goodput"]["undisturbed_s"], 500.0, 0.01);
}

#[test]
fn a_hang_after_one_save_is_not_blamed_on_the_saves() {
    let step = |step: u32| {
        let seconds = step * 2 + (step - 1) / 50 * 5 + u32::from(step > 150) * 3600;
        let line = logged(seconds, &format!("step {step} loss {}", loss_at(step)));
        let save = if step.is_multiple_of(50) {
            "\nSaved checkpoint to out/last.pt"
        } else {
            ""
        };
        line + save
    };
    let throughput = log(&lines(1..=300, step))["throughput"].take();
    assert!(throughput["stalls"]["during"].is_null());
    assert_near(&throughput["goodput"]["stalls_s"], 3625.0, 0.01);
    assert!(throughput["goodput"]["saves_s"].as_f64().unwrap() <= 25.0);
}
