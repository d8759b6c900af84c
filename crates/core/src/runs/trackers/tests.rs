//! Whole folders of each tracker. `tests/fixtures/trackers/make.py` writes the binary files.

use joblens_report::Settings;
use serde_json::{Value, json};

use crate::testing::{fixture, json_of, lines, report, scan_of, store_of, tar};

type File = (String, Vec<u8>);

const MLFLOW_RUN: &str = "mlruns/1/0123456789abcdef0123456789abcdef";

fn text(path: &str, content: &str) -> File {
    (path.into(), content.into())
}

fn recorded(path: &str, name: &str) -> File {
    (path.into(), fixture(&format!("trackers/{name}")))
}

fn cut((path, mut bytes): File) -> File {
    bytes.truncate(bytes.len() - 9);
    (path, bytes)
}

fn runs(files: &[File]) -> Vec<Value> {
    serde_json::from_value(report(files)["runs"].take()).unwrap()
}

fn only_run(files: &[File]) -> Value {
    let mut all = runs(files);
    assert_eq!(all.len(), 1, "{all:#?}");
    all.remove(0)
}

fn saved(run: &Value) -> Value {
    let all = run["saved"].as_array().unwrap().iter();
    all.map(|own| json!([own["step"], own["state"]])).collect()
}

/// An event file, written field by field as TensorBoard's event.proto has it.
fn events(path: &str, start: f64, values: &[(u8, &str, f32)]) -> File {
    let field = |tag: u8, bytes: &[u8]| [&[tag << 3 | 2, bytes.len() as u8], bytes].concat();
    let checksum = |bytes: &[u8]| {
        let crc = crc::Crc::<u32>::new(&crc::CRC_32_ISCSI).checksum(bytes);
        crc.rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes()
    };
    let record = |step: u8, rest: Vec<u8>| {
        let time = 1.7e9 + start + f64::from(step);
        let data = [&[0x09], &time.to_le_bytes()[..], &[0x10, step], &rest].concat();
        let length = (data.len() as u64).to_le_bytes();
        [&length[..], &checksum(&length), &data, &checksum(&data)].concat()
    };
    let mut bytes = record(0, field(3, b"brain.Event:2"));
    for (step, tag, value) in values {
        let value = [
            field(1, tag.as_bytes()),
            vec![0x15],
            value.to_le_bytes().into(),
        ]
        .concat();
        bytes.extend(record(*step, field(5, &field(1, &value))));
    }
    (path.into(), bytes)
}

fn loss_at(step: u8) -> f32 {
    30.0 / f32::from(step)
}

fn falling(tag: &str, steps: std::ops::RangeInclusive<u8>) -> Vec<(u8, &str, f32)> {
    steps
        .step_by(10)
        .map(|step| (step, tag, loss_at(step)))
        .collect()
}

/// A state that plans 100 steps and selects on the error, whose best is 0.2 at step 20.
fn state(path: &str, last_step: u8, more_rows: &str) -> File {
    let rows = lines((10..=last_step).step_by(10), |step| {
        let error = if step == 20 { 0.2 } else { 0.3 };
        format!(
            r#"{{"loss": {}, "learning_rate": 5e-05, "step": {step}}},
            {{"eval_accuracy": 0.{step}1, "eval_error": {error}, "step": {step}}},"#,
            loss_at(step)
        )
    });
    let state = format!(
        r#"{{"best_metric": 0.2, "global_step": {last_step}, "log_history": [{rows}{more_rows}{{}}],
        "max_steps": 100}}"#
    );
    text(path, &state)
}

fn checkpoint(step: u8) -> Vec<File> {
    let path = |name| format!("out/a/checkpoint-{step}/{name}");
    vec![
        recorded(&path("model.safetensors"), "model.safetensors"),
        recorded(&path("training_args.bin"), "training_args.bin"),
        recorded(&path("optimizer.pt"), "training_args.bin"),
        state(&path("trainer_state.json"), step, ""),
    ]
}

/// What the Trainer prints, which has no steps.
fn console(path: &str, steps: std::ops::RangeInclusive<u8>, end: &str) -> File {
    let rows = lines(steps.step_by(10), |step| {
        format!(
            "{{'loss': {:.4}, 'epoch': {}}}",
            loss_at(step),
            f32::from(step) / 100.0
        )
    });
    text(path, &(rows + end))
}

#[test]
fn a_trainers_folder_is_one_run_with_its_arguments_and_its_own_metric() {
    let run = only_run(&[checkpoint(50), checkpoint(100)].concat());
    assert_eq!(run["name"], "a");
    assert_eq!(run["status"], "complete");
    assert_eq!(run["settings"]["learning_rate"], "3e-05");
    assert_eq!(run["settings"]["lr_scheduler_type"], "linear");
    assert_eq!(run["settings"]["output_dir"], Value::Null);
    assert_eq!(run["best"]["label"], "eval_error");
    assert_eq!(run["best"]["step"], 20.0);
    assert_eq!(saved(&run), json!([[50.0, "whole"], [100.0, "whole"]]));
}

#[test]
fn a_state_alone_gives_a_constant_rate_and_shows_no_end() {
    let run = only_run(&[state("trainer_state.json", 50, "")]);
    assert_eq!(run["status"], "incomplete");
    assert_eq!(run["settings"]["learning_rate"], "5e-05");
}

#[test]
fn the_restored_best_model_is_no_point_of_the_curve() {
    let late = r#"{"train_runtime": 9.5, "step": 50}, {"eval_error": 0.2, "step": 50},"#;
    let run = only_run(&[state("a/trainer_state.json", 50, late)]);
    assert_eq!(run["status"], "complete");
    assert_eq!(run["best"]["last"], 0.3);

    let results = [(10, "eval/loss", 0.5), (20, "eval/loss", 0.75)];
    let curves = [&falling("train/loss", 10..=20)[..], &results].concat();
    let run = only_run(&[
        events("a/events.out.tfevents.1", 0.0, &curves),
        events("a/events.out.tfevents.2", 9.0, &[(20, "eval/loss", 0.5)]),
    ]);
    assert_eq!(run["best"]["last"], 0.75);
}

#[test]
fn a_checkpoint_is_torn_by_any_cut_or_missing_part() {
    let faults: [fn(&mut Vec<File>); 5] = [
        |files| files[0] = cut(files[0].clone()),
        |files| files[2] = cut(files[2].clone()),
        |files| files[3] = cut(files[3].clone()),
        |files| files.truncate(3),
        |files| *files = vec![text("out/a/checkpoint-60/.tmpA1b2C3", "")],
    ];
    for fault in faults {
        let mut last = checkpoint(60);
        fault(&mut last);
        let files = [checkpoint(50), last].concat();
        let packed = [("job.tar".into(), tar(&files))];
        let scanned = [("job.digest".into(), scan_of(&files))];
        for files in [&files[..], &packed, &scanned] {
            let run = only_run(files);
            assert_eq!(saved(&run), json!([[50.0, "whole"], [60.0, "torn"]]));
            assert_eq!(run["last_save"]["step"], 50.0);
        }
    }
}

#[test]
fn a_folder_that_was_copied_without_weights_is_no_checkpoint() {
    assert_eq!(saved(&only_run(&checkpoint(50)[1..])), json!([]));
}

#[test]
fn the_disk_corrects_a_log_and_strangers_weights_do_not_count() {
    let log = lines(1..=30, |step| match step % 10 {
        0 => format!("step {step} loss 0.5\nSaved checkpoint to ckpt/step_{step}.pt"),
        _ => format!("step {step} loss 0.5"),
    });
    let weights = |path| recorded(path, "training_args.bin");
    let run = only_run(&[
        text("job/train.log", &log),
        weights("job/ckpt/step_20.pt"),
        cut(weights("job/ckpt/step_30.pt")),
        weights("job/resnet50-e5c1.pth"),
        weights("job/teacher/step_25.pt"),
    ]);
    assert_eq!(saved(&run), json!([[20.0, "whole"], [30.0, "torn"]]));
    assert_eq!(run["last_save"]["step"], 20.0);
}

#[test]
fn consoles_join_the_folder_that_has_their_losses_attempt_by_attempt() {
    let all = runs(&[
        console(
            "logs/slurm-71.out",
            10..=50,
            "RuntimeError: CUDA out of memory.\n",
        ),
        console("logs/slurm-72.out", 50..=100, ""),
        console("logs/slurm-99.out", 11..=101, ""),
        state("out/a/trainer_state.json", 100, ""),
    ]);
    let found = all
        .iter()
        .map(|run| json!([run["name"], run["attempts"], run["status"]]));
    let expected = [
        json!(["out/a", 2, "complete"]),
        json!(["logs/slurm-99.out", 1, "incomplete"]),
    ];
    let found = Vec::from_iter(found);
    assert!(
        found.len() == 2 && expected.iter().all(|own| found.contains(own)),
        "{found:?}"
    );
}

#[test]
fn a_console_that_fits_two_folders_joins_neither() {
    let files = [
        console("train.log", 10..=100, ""),
        state("a/trainer_state.json", 100, ""),
        state("b/trainer_state.json", 100, ""),
    ];
    assert_eq!(runs(&files).len(), 3);
}

#[test]
fn a_wandb_file_has_its_name_settings_steps_and_console() {
    let folder = "wandb/offline-run-20250102_030405-abcd1234";
    let debug_log = "Traceback (most recent call last):\nKeyError: 1\n";
    let files = [
        recorded(&format!("{folder}/run-abcd1234.wandb"), "run.wandb"),
        recorded("wandb/latest-run/run-abcd1234.wandb", "run.wandb"),
        text(&format!("{folder}/logs/debug.log"), debug_log),
        text(
            "slurm-5.out",
            &format!("wandb: Run data is saved locally in /srv/{folder}\n"),
        ),
    ];
    let run = only_run(&files);
    assert_eq!(run["name"], "calm-owl-7");
    assert_eq!(run["attempts"], 1);
    assert_eq!(run["cause"]["kind"], "gpu-oom");
    assert_eq!(
        run["settings"],
        json!({"amp": "True", "api_key": "[redacted]", "lr": "3e-05"})
    );
    assert_eq!(run["best"]["label"], "val/loss");
    assert_eq!(run["best"]["step"], 20.0);
    assert_eq!(only_run(&files[1..2])["name"], "calm-owl-7");
}

#[test]
fn a_cut_wandb_file_is_no_problem_and_a_damaged_one_is() {
    let (path, mut bytes) = recorded("run.wandb", "run.wandb");
    let found = report(&[(&path, &bytes[..bytes.len() / 2])]);
    assert_eq!(found["runs"][0]["status"], "incomplete");
    assert_eq!(found["files"][0]["problems"], json!([]));

    let middle = bytes.len() / 2;
    bytes[middle..][..2].copy_from_slice(b"??");
    bytes.resize(32 << 10, 0);
    let found = report(&[(path, bytes)]);
    assert_eq!(found["files"][0]["problems"][0]["kind"], "damaged");
}

#[test]
fn a_database_has_a_run_for_each_that_is_not_deleted() {
    let database = recorded("runs.db", "mlflow.db");
    for file in [
        database.clone(),
        ("job.tar".into(), tar(std::slice::from_ref(&database))),
    ] {
        let all = runs(&[file]);
        let named = |name| all.iter().find(|run| run["name"] == name).unwrap();
        assert_eq!(all.len(), 2);
        assert_eq!(named("broken")["status"], "failed");
        assert_eq!(named("kept")["status"], "complete");
        assert_eq!(named("kept")["settings"]["lr"], "3e-05");
        assert_eq!(named("kept")["best"]["value"], 0.6);
    }
    let found = report(&[("mlflow.db", &database.1[..2048])]);
    assert_eq!(found["files"][0]["problems"][0]["kind"], "damaged");
}

fn file_store(stage: &str, metric: &str, values: &str) -> Vec<File> {
    let meta = format!("artifact_uri: a\nlifecycle_stage: {stage}\nrun_uuid: b\n\n\nstatus: 4\n");
    let file = |name: &str, content: &str| text(&format!("{MLFLOW_RUN}/{name}"), content);
    vec![
        file("meta.yaml", &meta),
        file("tags/mlflow.runName", "old-elk"),
        file("params/model/depth", "12"),
        file(&format!("metrics/{metric}"), values),
        file("metrics/system/cpu", "1700000000000 3.5 900\n"),
    ]
}

#[test]
fn a_file_store_has_a_run_in_each_folder() {
    let values = "1700000000000 0.5 10\n1700000001000 0.75 20\n1700000002000 0.625 30\n";
    let run = only_run(&file_store("active", "val/auc", values));
    assert_eq!(run["name"], "old-elk");
    assert_eq!(run["cause"]["line"], 6);
    assert_eq!(run["last_step"], 30.0);
    assert_eq!(run["settings"], json!({"model/depth": "12"}));
    assert_eq!(run["best"]["step"], 20.0);
    assert!(runs(&file_store("deleted", "val/auc", values)).is_empty());

    let fitted = only_run(&file_store("active", "accuracy", "1700000000000 0.5 0\n"));
    assert_eq!(fitted["best"]["value"], 0.5);

    // Beside a result of validation, a score that names no data is one of training.
    let mut files = file_store("active", "accuracy", "1700000000000 0.5 0\n");
    files.push(text(
        &format!("{MLFLOW_RUN}/metrics/val_loss"),
        "1700000000000 0.75 0\n",
    ));
    assert_eq!(only_run(&files)["best"]["label"], "val_loss");
}

#[test]
fn lightning_joins_its_loggers_and_the_last_state_of_its_bar() {
    let rows = lines((10..=50).step_by(10), |step| {
        format!(
            "{step},{},{},0.{step}5",
            loss_at(step),
            0.111 + loss_at(step)
        )
    });
    let bar = "Epoch 4/4 ━━━━ 10/10 0:00:01 • 0:00:00 9.5it/s v_num: 3\n  \
               val_loss: 0.711\n  val_acc: 0.505\n";
    let run = only_run(&[
        text(
            "csv/version_3/metrics.csv",
            &format!("step,train_loss,val_loss,val_acc\n{rows}"),
        ),
        events(
            "tb/version_3/events.out.tfevents.1",
            0.0,
            &falling("train_loss", 10..=50),
        ),
        text("tb/version_3/hparams.yaml", "optimiser:\n  lr: 1.0e-05\n"),
        recorded("tb/version_3/checkpoints/last.ckpt", "last.ckpt"),
        text("train.log", bar),
    ]);
    assert_eq!(run["settings"]["optimiser.lr"], "1e-05");
    assert_eq!(run["best"]["label"], "val_loss");
    assert_eq!(saved(&run), json!([[300.0, "whole"]]));
}

#[test]
fn the_subfolders_of_tensorboard_are_parts_of_their_run() {
    let results = [(10, "loss", 0.5), (20, "loss", 0.25), (30, "loss", 0.75)];
    for [train, validation] in [["train", "validation"], ["loss_train", "loss_val"]] {
        let run = only_run(&[
            events("a/events.out.tfevents.0", 0.0, &[]),
            events(
                &format!("a/{train}/events.out.tfevents.1"),
                0.0,
                &falling("loss", 10..=30),
            ),
            events(
                &format!("a/{validation}/events.out.tfevents.2"),
                0.0,
                &results,
            ),
            recorded("a/1700000000.5/events.out.tfevents.3", "hparams.tfevents"),
        ]);
        assert_eq!(run["name"], "a");
        assert_eq!(run["settings"]["lr"], "3e-05");
        assert_eq!(run["best"]["value"], 0.25);
    }
}

#[test]
fn a_resumed_trainer_is_one_run_and_a_fresh_start_is_another() {
    let start = |date: &str, time, steps| {
        let path = format!("out/runs/{date}_node/events.out.tfevents.1");
        events(&path, time, &falling("train/loss", steps))
    };
    let all = runs(&[
        recorded("out/training_args.bin", "training_args.bin"),
        start("Jan31", 0.0, 10..=60),
        start("Feb01", 1e5, 50..=100),
        start("Feb02", 2e5, 10..=40),
    ]);
    let mut attempts = Vec::from_iter(all.iter().map(|run| run["attempts"].as_u64()));
    attempts.sort();
    assert_eq!(attempts, [Some(1), Some(2)]);
}

#[test]
fn a_configuration_counts_only_for_the_one_run_that_it_can_be_of() {
    let log = format!(
        "Namespace(lr=0.5)\n{}",
        lines(1..=5, |step| format!("step {step} loss 0.5"))
    );
    let files = [
        text("a.log", &log),
        text("config.yaml", "lr: 0.1\ndepth: 4\n"),
        text("b.log", &log),
        text("b_config.json", r#"{"width": [1, 2]}"#),
    ];
    assert_eq!(
        only_run(&files[..2])["settings"],
        json!({"depth": "4", "lr": "0.5"})
    );
    let all = runs(&files);
    assert_eq!(all[0]["settings"], json!({"lr": "0.5"}));
    assert_eq!(all[1]["settings"], json!({"lr": "0.5", "width": "[1, 2]"}));
}

#[test]
fn a_database_whose_pages_lead_in_a_circle_is_damaged() {
    let (path, mut bytes) = recorded("mlflow.db", "mlflow.db");
    // The first page becomes an inner page without cells, whose only child is itself.
    bytes[100..112].copy_from_slice(&[5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1]);
    let found = report(&[(path, bytes)]);
    assert_eq!(found["files"][0]["problems"][0]["kind"], "damaged");
}

#[test]
fn no_cut_or_changed_byte_of_a_trackers_file_panics() {
    for name in [
        "run.wandb",
        "mlflow.db",
        "training_args.bin",
        "last.ckpt",
        "model.safetensors",
    ] {
        let (path, bytes) = recorded(name, name);
        for at in (0..bytes.len()).step_by(bytes.len() / 40) {
            let mut changed = bytes.clone();
            changed[at] ^= 0xff;
            report(&[(&path, &bytes[..at])]);
            report(&[(&path, changed)]);
        }
    }
}

#[test]
fn too_many_runs_to_match_are_told() {
    let is_told = |count: usize| {
        let records = (0..count).flat_map(|run| {
            [
                text(
                    &format!("a{run}/version_0/metrics.csv"),
                    "step,loss\n1,0.5\n2,0.4\n",
                ),
                text(&format!("b{run}x/train.log"), "step 1 | loss 0.9\n"),
            ]
        });
        let settings = Settings::default();
        let store = store_of(&Vec::from_iter(records), &settings);
        let mut findings = store.analyse(&settings).findings.into_iter();
        [
            findings.any(|finding| finding.text.as_str().contains("listed twice")),
            json_of(&store, &settings)["too_many_runs_to_match"] == true,
        ]
    };
    assert_eq!(is_told(2), [false; 2]);
    assert_eq!(is_told(2001), [true; 2]);
}
