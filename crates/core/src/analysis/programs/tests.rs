//! On files that Paddle wrote (see `make.py` beside them), and on texts small enough to check by eye.

use joblens_report::{Block, Control, Report, SettingKey, Settings, Tab, Table, Tone};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::Input;
use crate::compat::program_files::ProgramFiles;
use crate::testing::{assert_near, job_of, json_of, report, seeded};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/programs");

fn file(path: &str) -> (String, Vec<u8>) {
    (
        path.into(),
        std::fs::read(format!("{FIXTURES}/{path}")).unwrap(),
    )
}

fn folder(path: &str) -> Vec<(String, Vec<u8>)> {
    let names = std::fs::read_dir(format!("{FIXTURES}/{path}"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    names
        .map(|name| file(&format!("{path}/{}", name.display())))
        .collect()
}

fn job_files() -> Vec<(String, Vec<u8>)> {
    [
        vec![file("job/main_program"), file("job/pruned_program.pbtxt")],
        folder("job/persistables"),
    ]
    .concat()
}

fn export(program: &[u8], name: &str) -> Result<Vec<u8>, String> {
    let job = job_of(&[("__model__", program)], &Settings::default());
    job.download(&Settings::default(), "__model__", name)
        .map_err(|_| job.problems().join("\n"))
}

fn export_text(program: &[u8], name: &str) -> String {
    String::from_utf8(export(program, name).unwrap()).unwrap()
}

fn contents(bytes: &[u8]) -> Value {
    let mut shelf = ProgramFiles::default();
    shelf
        .add("file", Input::File(&bytes.to_vec()), true)
        .unwrap();
    serde_json::from_str(&shelf.json(&Settings::default())).unwrap()
}

fn texts(mismatches: &Value) -> Vec<&str> {
    mismatches
        .as_array()
        .unwrap()
        .iter()
        .map(|mismatch| mismatch["text"].as_str().unwrap())
        .collect()
}

fn table<'a>(report: &'a Report, title: &str) -> &'a Table {
    report
        .tables()
        .find(|table| table.title == title)
        .unwrap_or_else(|| panic!("no table {title}"))
}

fn first_column(table: &Table) -> Vec<&str> {
    table.rows.iter().map(|row| row[0].text.as_str()).collect()
}

/// Persistable tensors, each as a name, a type and dims.
fn program_of(variables: &[(&str, &str, &str)]) -> Vec<u8> {
    let variable = |(name, element, dims): &(&str, &str, &str)| {
        let tensor = format!("lod_tensor {{ tensor {{ data_type: {element} dims: [{dims}] }} }}");
        format!(
            "vars {{ name: '{name}' persistable: true type {{ type: LOD_TENSOR {tensor} }} }}\n"
        )
    };
    format!(
        "blocks {{ idx: 0 parent_idx: -1\n{} }}",
        variables.iter().map(variable).collect::<String>()
    )
    .into()
}

/// A saved vector of zeros in float32.
fn zeros(length: u8) -> Vec<u8> {
    [
        &[0; 16][..],
        &[4, 0, 0, 0, 8, 5, 16, length],
        &vec![0; 4 * usize::from(length)],
    ]
    .concat()
}

#[test]
fn text_and_binary_are_those_of_protobuf() {
    let (binary, text) = (
        file("inference/model.pdmodel").1,
        file("expected/model.pbtxt").1,
    );
    assert_eq!(
        export_text(&binary, "program.pbtxt"),
        str::from_utf8(&text).unwrap()
    );
    assert_eq!(export(&text, "program.pdmodel").unwrap(), binary);
    let from_windows =
        format!("\u{feff}# a comment\n{}", str::from_utf8(&text).unwrap()).replace('\n', "\r\n");
    assert_eq!(
        export(from_windows.as_bytes(), "program.pdmodel").unwrap(),
        binary
    );
}

#[test]
fn unknown_fields_are_named_and_survive_the_text() {
    let unknown = b"\x30\x96\x01\x3d\x01\0\0\0\x41\x02\0\0\0\0\0\0\0\x4a\x02\xff\0";
    let binary = [&file("inference/model.pdmodel").1[..], unknown].concat();
    let text = export_text(&binary, "program.pbtxt");
    assert!(text.ends_with("6: 150\n7: 0x00000001\n8: 0x0000000000000002\n9: \"\\377\\000\"\n"));
    assert_eq!(export(text.as_bytes(), "program.pdmodel").unwrap(), binary);
    let problem = contents(&binary)["problems"][0].to_string();
    assert!(
        problem.contains("4 unknown fields (the first is number 6 in the program)"),
        "{problem}"
    );
}

#[test]
fn the_logs_are_those_of_fleet_util() {
    for name in ProgramFiles::LOGS {
        let expected = String::from_utf8(file(&format!("expected/{name}")).1).unwrap();
        assert_eq!(
            export_text(&file("inference/model.pdmodel").1, name),
            expected
        );
    }
}

#[test]
fn a_name_stays_text_in_the_exports() {
    let program = program_of(&[(r#"a\"];\\N&lt;\n\033\'"#, "FP32", "1")]);
    assert!(
        export_text(&program, "program.dot")
            .contains(r#"[label="a\"];\\N&amp;lt;��'\nfloat32 (1,)""#)
    );
    assert!(export_text(&program, "vars_all.log").contains(r#"{'name': 'a"];\\N&lt;\n\x1b\'', "#));
}

#[test]
fn bad_programs_say_where_and_why() {
    let binary = file("inference/model.pdmodel").1;
    let long_name = program_of(&[(&"n".repeat(1025), "FP32", "1")]);
    for (program, expected) in [
        (&binary[..100], "at byte 0, blocks is cut short"),
        (
            b"blocks {\n idx: 0\n colour: 1 }",
            "at line 3, “colour” is no field",
        ),
        (
            b"blocks {\n idx: 3000000000 }",
            "at line 2, “3000000000” is no value",
        ),
        (b"blocks { idx: 0\n", "at line 2, the text is cut short"),
        (
            b"blocks { idx: 0 parent_idx: 7 }",
            "block 0 refers to block 7",
        ),
        (
            b"blocks { idx: 0 ops {} }",
            "in operator 0 of block 0, a name is missing",
        ),
        (&long_name, "a name has over 1024 bytes"),
        (
            b"{ // block_idx:0  parent_idx:-1\n var x : LOD_TENSOR\n}",
            "program_type_trans",
        ),
        (
            br##"{"program":{"regions":[{"blocks":[{"ops":[{"#":"1.relu","I":[{"%":4}]}]}]}]}}"##,
            "“4” is not defined",
        ),
    ] {
        let problem = export(program, "ops.log").unwrap_err();
        assert!(problem.contains(expected), "{problem}");
    }
}

#[test]
fn an_inner_block_sees_its_own_variables_and_then_its_parents() {
    let variable = |name| format!("vars {{ name: '{name}' type {{ type: STEP_SCOPES }} }}");
    let (a, b) = (variable("a"), variable("b"));
    let operator = "ops { type: 'sum' inputs { parameter: 'X' arguments: ['a', 'b', 'absent'] } }";
    let text = format!(
        "blocks {{ idx: 0 parent_idx: -1 {a} {b} }} blocks {{ idx: 1 parent_idx: 0 {b} {operator} }}"
    );
    let program = &contents(text.as_bytes())["programs"][0];
    let consumers = [0, 1, 2].map(|index| program["variables"][index]["consumers"].clone());
    assert_eq!(consumers, [json!([0]), json!([]), json!([0])]);
    assert_eq!(
        program["operators"][0]["inputs"][0]["arguments"],
        json!(["a", "b", "absent"])
    );
}

#[test]
fn a_dropped_job_is_sorted_out_and_can_be_corrected() {
    let mut settings = Settings::default();
    let job = job_of(&job_files(), &settings);
    let failures = |settings: &Settings| -> Vec<String> {
        let findings = job.analyse(settings).findings.into_iter();
        findings
            .filter(|finding| finding.tone == Tone::Bad)
            .map(|finding| finding.text.to_string())
            .collect()
    };
    assert_eq!(
        failures(&settings),
        [
            "pruned_program.pbtxt does not match its training program main_program: hidden.w_0 is (5, 3) in the pruned \
             program but (4, 3) in the training program.",
            "The variables saved in persistables/ fail the check against main_program: hidden.b_0 has 1 NaN value."
        ]
    );
    settings
        .set(
            SettingKey::TrainingProgram("job/pruned_program.pbtxt".to_string()),
            "(none)",
        )
        .unwrap();
    settings
        .set(
            SettingKey::SavedProgram("job/persistables/".to_string()),
            "job/pruned_program.pbtxt",
        )
        .unwrap();
    assert_eq!(failures(&settings).len(), 1);
    assert_eq!(
        texts(&json_of(&job, &settings)["programs"]["saved"][0]["mismatches"]),
        [
            "hidden.w_0 is (4, 3) as saved but (5, 3) in the program",
            "hidden.b_0 has 1 NaN value"
        ]
    );
}

#[test]
fn a_pruned_program_may_lack_a_variable_or_change_its_type() {
    let training = program_of(&[("a", "FP32", "2"), ("b", "FP32", "2")]);
    let pruned = program_of(&[("a", "FP64", "2"), ("b", "FP32", "2"), ("c", "FP32", "2")]);
    assert_eq!(
        texts(
            &report(&[("pruned", pruned), ("train", training)])["programs"]["programs"][0]["mismatches"]
        ),
        [
            "a is float64 in the pruned program but float32 in the training program",
            "c is not in the training program"
        ]
    );
}

#[test]
fn a_combined_file_gets_names_only_where_they_are_certain() {
    let program = program_of(&[
        ("a", "FP32", "1"),
        ("b", "FP32", "2"),
        ("c", "FP32", "2"),
        ("d", "FP32", "3"),
    ]);
    let of = |lengths: &[u8]| {
        lengths
            .iter()
            .flat_map(|length| zeros(*length))
            .collect::<Vec<u8>>()
    };
    let doubt = "the file holds 3 tensors where the program has 4 persistable variables, so their names cannot be told";
    let damage =
        "m.pdiparams is damaged: the tensor at byte 128 cannot be read: its version is not 0";
    for (saved, expected) in [
        (of(&[1, 2, 2, 3]), &[][..]),
        (
            of(&[1, 2, 5, 3]),
            &["c is (5,) as saved but (2,) in the program"],
        ),
        (of(&[2, 2, 3]), &["a is missing"]),
        (of(&[1, 2, 3]), &[doubt]),
        (
            of(&[1, 2, 2])[..89].to_vec(),
            &["d is missing", "c is 3 bytes short"],
        ),
        ([of(&[1, 2, 2, 3]), b"more".to_vec()].concat(), &[damage]),
    ] {
        let json = report(&[("m.pdmodel", &program), ("m.pdiparams", &saved)]);
        assert_eq!(texts(&json["programs"]["saved"][0]["mismatches"]), expected);
    }
}

#[test]
fn every_element_type_gives_the_numbers_that_were_saved() {
    let files = folder("types");
    assert_eq!(files.len(), 12);
    for (path, bytes) in files {
        let tensor = &contents(&bytes)["saved"][0]["tensors"][0];
        let (sum, nans) = if path.contains("int") {
            (93.0, 0)
        } else {
            (93.0 + 1.0 / 512.0, 1)
        };
        let found = ["dtype", "min", "max", "sum", "nan"].map(|key| tensor[key].clone());
        assert_eq!(
            json!(found),
            json!([path["types/".len()..], -3.0, 96.0, sum, nans])
        );
    }
}

#[test]
fn a_tensor_is_summed_across_blocks_and_after_its_lod() {
    let lod = [1, 16, 0, 50_000].map(u64::to_le_bytes).concat();
    let values = (1..50_000)
        .map(|number| number as f32)
        .chain([f32::INFINITY])
        .flat_map(f32::to_le_bytes)
        .collect();
    let bytes = [
        vec![0; 4],
        lod,
        b"\0\0\0\0\x06\0\0\0\x08\x05\x10\xd0\x86\x03".to_vec(),
        values,
    ]
    .concat();
    let tensor = &contents(&bytes)["saved"][0]["tensors"][0];
    let found = ["lod", "shape", "sum", "inf"].map(|key| tensor[key].clone());
    assert_eq!(
        json!(found),
        json!([[[0, 50_000]], [50_000], 49_999.0 * 25_000.0, 1])
    );
}

#[test]
fn saved_counters_give_the_metrics_of_the_rows() {
    let expected: Value = serde_json::from_slice(&file("expected/metrics.json").1).unwrap();
    let metrics = &report(&job_files())["programs"]["saved"][0]["metrics"];
    assert_eq!(metrics.as_array().unwrap().len(), 1);
    for (key, value) in expected.as_object().unwrap() {
        assert_near(&metrics[0][key], value.as_f64().unwrap(), 1e-5);
    }
}

#[test]
fn a_json_program_has_blocks_and_owns_its_parameters() {
    let json = &report(&[folder("json"), folder("inference")].concat())["programs"];
    assert_eq!(
        [&json["ok"], &json["saved"][1]["program"]],
        [&json!(true), &json!("json/model.json")]
    );
    assert_eq!(
        [
            &json["programs"][1]["block_count"],
            &json["programs"][1]["persistable_count"]
        ],
        [3, 4]
    );
    let log = export_text(&file("json/model.json").1, "ops.log");
    assert!(
        log.contains(r#"{'type': 'pd_op.matmul', 'input_arg_names': "['x', 'hidden.w_0']""#),
        "{log}"
    );
}

#[test]
fn the_controls_search_select_and_export() {
    let mut settings = Settings::default();
    let job = job_of(&[file("inference/model.pdmodel")], &settings);
    let mut turn = |control: &Control| {
        let joblens_report::Input::Button { key, value } = &control.input else {
            panic!("{control:?} is no button")
        };
        settings.set(key.clone(), value).unwrap();
        job.analyse(&settings)
    };
    let report = turn(&Control::button("", SettingKey::ProgramSearch, "HIDDEN.W"));
    assert_eq!(
        first_column(table(&report, "All variables")),
        ["hidden.w_0"]
    );
    let report = turn(
        table(&report, "All variables").rows[0][0]
            .control
            .as_ref()
            .unwrap(),
    );
    let consumers = table(&report, "Consumers of hidden.w_0");
    assert_eq!(first_column(consumers), ["mul #1"]);
    let report = turn(consumers.rows[0][0].control.as_ref().unwrap());
    assert_eq!(
        table(&report, "Outputs of mul #1").rows[0][1].text,
        "hidden.tmp_0"
    );

    let blocks = report.section(Tab::Programs).unwrap().blocks.iter();
    let controls = blocks.flat_map(|block| {
        if let Block::Controls(controls) = block {
            &controls[..]
        } else {
            &[]
        }
    });
    let downloads = controls.filter_map(|control| {
        if let joblens_report::Input::Download { path, name } = &control.input {
            Some((path, name))
        } else {
            None
        }
    });
    assert_eq!(
        downloads
            .filter(|(path, name)| job.download(&settings, path, name).is_ok())
            .count(),
        6
    );
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn damage_never_panics_and_what_still_reads_converts_both_ways(
        target in 0..5usize,
        changes in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4),
        cut in prop::option::weighted(0.2, any::<prop::sample::Index>()),
    ) {
        let mut files = [folder("inference"), folder("json"), vec![file("job/pruned_program.pbtxt")]].concat();
        files.sort_by(|a, b| a.0.cmp(&b.0));
        let bytes = &mut files[target].1;
        changes.iter().for_each(|(at, byte)| *at.get_mut(bytes) = *byte);
        bytes.truncate(cut.map_or(usize::MAX, |at| at.index(bytes.len())));
        let job = job_of(&files, &Settings::default());
        job.analyse(&Settings::default());
        let download = |name| job.download(&Settings::default(), &files[target].0, name);
        prop_assert_eq!(download("program.dot").is_ok(), download("ops.log").is_ok());
        if let Ok(text) = download("program.pbtxt") && !job.problems().concat().contains("payload") {
            prop_assert_eq!(export(&text, "program.pdmodel"), download("program.pdmodel"));
        }
    }
}
