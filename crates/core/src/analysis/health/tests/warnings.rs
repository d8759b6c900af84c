//! Slow ranks, and spikes and NaNs of the loss.

use serde_json::{Value, json};

use super::{only_run, rank_logs, report_of, sentences};
use crate::testing::lines;

#[test]
fn a_slow_rank_is_named_only_from_a_time_of_its_own() {
    let logs_with = |field: &dyn Fn(u32) -> String| {
        rank_logs(0..4, |rank| {
            lines(1..=30, |step| {
                format!(
                    "step {step}/30 | step_time 0.{} s{}",
                    100 + rank,
                    field(rank)
                )
            })
        })
    };
    assert_eq!(
        only_run(&logs_with(&|_| String::new()))["slow_rank"],
        Value::Null
    );
    let data = |slow: &'static str| {
        move |rank| format!(" | data_time {} s", if rank == 2 { slow } else { "0.0002" })
    };
    assert_eq!(only_run(&logs_with(&data("0.04")))["slow_rank"], 2);
    assert_eq!(
        only_run(&logs_with(&data("0.0009")))["slow_rank"],
        Value::Null
    );
}

#[test]
fn a_loss_spike_and_a_nan_are_given_with_their_steps() {
    let logs_with = |loss: &dyn Fn(u32) -> f64| {
        [(
            "a.log".to_owned(),
            lines(1..=100, |step| format!("step {step} loss {}", loss(step))),
        )]
    };
    let usual = |step: u32| 2.0 + 5.0 / f64::from(step) + 0.02 * f64::from(step % 5);
    assert_eq!(only_run(&logs_with(&usual))["loss_spikes"], json!([]));
    let spiked = only_run(&logs_with(&|step| {
        if step == 60 { 7.5 } else { usual(step) }
    }));
    assert_eq!(
        spiked["loss_spikes"],
        json!([{"step": 60.0, "value": 7.5, "line": 60}])
    );
    let lasting = logs_with(&|step| if step >= 70 { f64::NAN } else { usual(step) });
    assert!(sentences(&report_of(&lasting)).contains("failed at step 70"));
    let passing = logs_with(&|step| if step == 70 { f64::NAN } else { usual(step) });
    assert!(sentences(&report_of(&passing)).contains("not finite at step 70"));
}
