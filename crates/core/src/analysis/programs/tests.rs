//! Which files are taken to belong together, and what is found wrong with them.

use joblens_report::{SettingKey, Settings, Tone};
use serde_json::Value;

use crate::FileStore;
use crate::formats::program::samples::{Sample, bytes_of, file, folder, text_program};
use crate::testing::{assert_near, json_of, report, store_of};

fn job_files() -> Vec<Sample> {
    let mut files = vec![file("job/main_program"), file("job/pruned_program.pbtxt")];
    files.extend(folder("job/persistables"));
    files
}

/// The texts of the mismatches of a program or a set in the JSON.
fn mismatches(checked: &Value) -> Vec<&str> {
    let list = checked["mismatches"].as_array().unwrap();
    list.iter()
        .map(|mismatch| mismatch["text"].as_str().unwrap())
        .collect()
}

fn failures(store: &FileStore, settings: &Settings) -> Vec<String> {
    let findings = store.analyse(settings).findings.into_iter();
    findings
        .filter(|finding| finding.tone == Tone::Bad)
        .map(|finding| finding.text.as_str().into())
        .collect()
}

/// A combined file of vectors in float32, all zero.
fn zeros(lengths: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for &length in lengths {
        bytes.extend([0; 16]);
        bytes.extend([4, 0, 0, 0, 8, 5, 16, length]);
        bytes.extend(vec![0; 4 * usize::from(length)]);
    }
    bytes
}

#[test]
fn a_dropped_job_is_sorted_out_and_can_be_corrected() {
    let mut settings = Settings::default();
    let store = store_of(&job_files(), &settings);
    assert_eq!(
        failures(&store, &settings),
        [
            "pruned_program.pbtxt does not match its training program main_program: hidden.w_0 is \
             (5, 3) in the pruned program but (4, 3) in the training program.",
            "The variables saved in persistables/ fail the check against main_program: hidden.b_0 \
             has 1 NaN value."
        ]
    );
    let pruned = "job/pruned_program.pbtxt";
    let training_program = SettingKey::TrainingProgram(pruned.into());
    settings.set(training_program, "(none)").unwrap();
    let saved_program = SettingKey::SavedProgram("job/persistables/".into());
    settings.set(saved_program, pruned).unwrap();
    assert_eq!(failures(&store, &settings).len(), 1);
    assert_eq!(
        mismatches(&json_of(&store, &settings)["programs"]["saved"][0]),
        [
            "hidden.w_0 is (4, 3) as saved but (5, 3) in the program",
            "hidden.b_0 has 1 NaN value"
        ]
    );
}

#[test]
fn a_pruned_program_may_lack_a_variable_or_change_its_type() {
    let training = text_program(&[("a", "FP32", 2), ("b", "FP32", 2)]);
    let pruned = text_program(&[("a", "FP64", 2), ("b", "FP32", 2), ("c", "FP32", 2)]);
    let json = report(&[("pruned", pruned), ("train", training)]);
    assert_eq!(
        mismatches(&json["programs"]["programs"][0]),
        [
            "a is float64 in the pruned program but float32 in the training program",
            "c is not in the training program"
        ]
    );
}

#[test]
fn a_combined_file_gets_names_only_where_they_are_certain() {
    #[track_caller]
    fn check(saved: &[u8], expected: &[&str]) {
        let variables = [("a", 1), ("b", 2), ("c", 2), ("d", 3)];
        let program = text_program(&variables.map(|(name, length)| (name, "FP32", length)));
        let json = report(&[("m.pdmodel", &program[..]), ("m.pdiparams", saved)]);
        assert_eq!(mismatches(&json["programs"]["saved"][0]), expected);
    }

    check(&zeros(&[1, 2, 2, 3]), &[]);
    let wrong_shape = "c is (5,) as saved but (2,) in the program";
    check(&zeros(&[1, 2, 5, 3]), &[wrong_shape]);
    check(&zeros(&[2, 2, 3]), &["a is missing"]);
    let doubt = "the file holds 3 tensors where the program has 4 persistable variables, so their \
        names cannot be told";
    check(&zeros(&[1, 2, 3]), &[doubt]);
    let cut = &zeros(&[1, 2, 2])[..89];
    check(cut, &["d is missing", "c is 3 bytes short"]);
    let damage =
        "m.pdiparams is damaged: the tensor at byte 128 cannot be read: its version is not 0";
    check(&[&zeros(&[1, 2, 2, 3])[..], b"more"].concat(), &[damage]);
}

#[test]
fn saved_counters_give_the_metrics_of_the_rows() {
    let expected: Value = serde_json::from_slice(&bytes_of("expected/metrics.json")).unwrap();
    let metrics = &report(&job_files())["programs"]["saved"][0]["metrics"];
    assert_eq!(metrics.as_array().unwrap().len(), 1);
    for (key, value) in expected.as_object().unwrap() {
        assert_near(&metrics[0][key], value.as_f64().unwrap(), 1e-5);
    }
}

#[test]
fn a_json_program_has_blocks_and_owns_its_parameters() {
    let json = &report(&[folder("json"), folder("inference")].concat())["programs"];
    assert_eq!(json["ok"], true);
    assert_eq!(json["saved"][1]["program"], "json/model.json");
    assert_eq!(json["programs"][1]["block_count"], 3);
    assert_eq!(json["programs"][1]["persistable_count"], 4);
}
