//! Reading programs and tensors, and writing programs out again.

use joblens_report::Settings;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use super::read;
use super::samples::{bytes_of, file, folder, text_program};
use crate::Input;
use crate::compat::program_files::ProgramFiles;
use crate::output::program_export::Export;
use crate::source::{Problem, ProblemKind, Problems};
use crate::testing::{seeded, store_of};

const BINARY: &str = "inference/model.pdmodel";

fn export(mut bytes: &[u8], export: Export) -> Vec<u8> {
    let program = read::program(&mut bytes, &mut Problems::default()).unwrap();
    export.make(&program, &Settings::default()).unwrap()
}

fn export_text(bytes: &[u8], kind: Export) -> String {
    String::from_utf8(export(bytes, kind)).unwrap()
}

#[track_caller]
fn refusal(mut bytes: &[u8]) -> Problem {
    let outcome = read::program(&mut bytes, &mut Problems::default());
    outcome.err().expect("the program was read")
}

/// What `joblens program --json` prints for one file.
fn contents(bytes: &[u8]) -> Value {
    let bytes = bytes.to_vec();
    let mut files = ProgramFiles::default();
    files.add("file", Input::File(&bytes), true).unwrap();
    serde_json::from_str(&files.check(&Settings::default()).json()).unwrap()
}

#[test]
fn text_and_binary_are_those_of_protobuf() {
    let binary = bytes_of(BINARY);
    let text = String::from_utf8(bytes_of("expected/model.pbtxt")).unwrap();
    assert_eq!(export_text(&binary, Export::Text), text);
    assert_eq!(export(text.as_bytes(), Export::Binary), binary);
    let from_windows = format!("\u{feff}# a comment\n{text}").replace('\n', "\r\n");
    assert_eq!(export(from_windows.as_bytes(), Export::Binary), binary);
}

#[test]
fn unknown_fields_are_named_and_survive_the_text() {
    let mut binary = bytes_of(BINARY);
    binary.extend(b"\x30\x96\x01\x3d\x01\0\0\0\x41\x02\0\0\0\0\0\0\0\x4a\x02\xff\0");
    let text = export_text(&binary, Export::Text);
    assert!(text.ends_with("6: 150\n7: 0x00000001\n8: 0x0000000000000002\n9: \"\\377\\000\"\n"));
    assert_eq!(export(text.as_bytes(), Export::Binary), binary);
    let problem = contents(&binary)["problems"][0].to_string();
    let expected = "4 unknown fields (the first is number 6 in the program)";
    assert!(problem.contains(expected), "{problem}");
}

#[test]
fn the_logs_are_those_of_fleet_util() {
    for log in Export::LOGS {
        let expected = bytes_of(&format!("expected/{}", log.file_name()));
        let expected = String::from_utf8(expected).unwrap();
        assert_eq!(export_text(&bytes_of(BINARY), log), expected);
    }
}

#[test]
fn a_json_program_names_its_operators_and_values() {
    let log = export_text(&bytes_of("json/model.json"), Export::Operators);
    let expected = r#"{'type': 'pd_op.matmul', 'input_arg_names': "['x', 'hidden.w_0']""#;
    assert!(log.contains(expected), "{log}");
}

#[test]
fn a_name_stays_text_in_the_exports() {
    let program = text_program(&[(r#"a\"];\\N&lt;\n\033\'"#, "FP32", 1)]);
    let graph = export_text(&program, Export::Graph);
    assert!(graph.contains(r#"[label="a\"];\\N&amp;lt;��'\nfloat32 (1,)""#));
    let log = export_text(&program, Export::AllVariables);
    assert!(log.contains(r#"{'name': 'a"];\\N&lt;\n\x1b\'', "#));
}

#[test]
fn bad_programs_say_where_and_why() {
    #[track_caller]
    fn check(program: &[u8], kind: ProblemKind, expected: &str) {
        let problem = refusal(program);
        assert!(problem.message.contains(expected), "{problem:?}");
        assert_eq!(problem.kind, kind);
    }
    use ProblemKind::{Damaged, OverLimit, Unsupported};

    let cut = &bytes_of(BINARY)[..100];
    check(cut, Damaged, "at byte 0, blocks is cut short");
    let unknown_name = b"blocks {\n idx: 0\n colour: 1 }";
    check(unknown_name, Damaged, "at line 3, “colour” is no field");
    let too_large = b"blocks {\n idx: 3000000000 }";
    check(too_large, Damaged, "at line 2, “3000000000” is no value");
    let unclosed = b"blocks { idx: 0\n";
    check(unclosed, Damaged, "at line 2, the text is cut short");
    let orphan = b"blocks { idx: 0 parent_idx: 7 }";
    check(orphan, Damaged, "block 0 refers to block 7");
    let unnamed = b"blocks { idx: 0 ops {} }";
    check(unnamed, Damaged, "operator 0 of block 0, a name is missing");
    let long_name = text_program(&[(&"n".repeat(1025), "FP32", 1)]);
    check(&long_name, OverLimit, "a name has over 1024 bytes");
    let listing = b"{ // block_idx:0  parent_idx:-1\n var x : LOD_TENSOR\n}";
    check(listing, Unsupported, "program_type_trans");
    let json =
        br##"{"program":{"regions":[{"blocks":[{"ops":[{"#":"1.relu","I":[{"%":4}]}]}]}]}}"##;
    check(json, Damaged, "“4” is not defined");
}

#[test]
fn the_words_of_a_bad_program_can_be_left_out() {
    let message = refusal(b"blocks { colour: 1 }").message;
    assert_eq!(
        message.without_quotes("…"),
        "it is no valid Paddle program: at line 1, … is no field of a program here"
    );
}

#[test]
fn an_inner_block_sees_its_own_variables_and_then_its_parents() {
    let text = "
        blocks {
          idx: 0 parent_idx: -1
          vars { name: 'a' type { type: STEP_SCOPES } }
          vars { name: 'b' type { type: STEP_SCOPES } }
        }
        blocks {
          idx: 1 parent_idx: 0
          vars { name: 'b' type { type: STEP_SCOPES } }
          ops { type: 'sum' inputs { parameter: 'X' arguments: ['a', 'b', 'absent'] } }
        }";
    let program = &contents(text.as_bytes())["programs"][0];
    let consumers = [0, 1, 2].map(|index| &program["variables"][index]["consumers"]);
    assert_eq!(json!(consumers), json!([[0], [], [0]]));
    let arguments = &program["operators"][0]["inputs"][0]["arguments"];
    assert_eq!(*arguments, json!(["a", "b", "absent"]));
}

#[test]
fn every_element_type_gives_the_numbers_that_were_saved() {
    let files = folder("types");
    assert_eq!(files.len(), 12);
    for (path, bytes) in files {
        let tensor = &contents(&bytes)["saved"][0]["tensors"][0];
        assert_eq!(tensor["dtype"], path["types/".len()..]);
        assert_eq!(tensor["min"], -3.0);
        assert_eq!(tensor["max"], 96.0);
        if path.contains("int") {
            assert_eq!(tensor["sum"], 93.0);
            assert_eq!(tensor["nan"], 0);
        } else {
            assert_eq!(tensor["sum"], 93.0 + 1.0 / 512.0);
            assert_eq!(tensor["nan"], 1);
        }
    }
}

#[test]
fn a_tensor_is_summed_across_blocks_and_after_its_lod() {
    let mut bytes = vec![0; 4];
    bytes.extend([1, 16, 0, 50_000].map(u64::to_le_bytes).concat());
    bytes.extend(b"\0\0\0\0\x06\0\0\0\x08\x05\x10\xd0\x86\x03");
    bytes.extend((1..50_000).flat_map(|number| (number as f32).to_le_bytes()));
    bytes.extend(f32::INFINITY.to_le_bytes());
    let tensor = &contents(&bytes)["saved"][0]["tensors"][0];
    assert_eq!(tensor["lod"], json!([[0, 50_000]]));
    assert_eq!(tensor["shape"], json!([50_000]));
    assert_eq!(tensor["sum"], 49_999.0 * 25_000.0);
    assert_eq!(tensor["inf"], 1);
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn damage_never_panics_and_what_still_reads_converts_both_ways(
        target in any::<Index>(),
        changes in prop::collection::vec((any::<Index>(), any::<u8>()), 1..4),
        cut in prop::option::weighted(0.2, any::<Index>()),
    ) {
        let mut files = [folder("inference"), folder("json")].concat();
        files.push(file("job/pruned_program.pbtxt"));
        let (path, bytes) = target.get_mut(&mut files);
        let path = path.clone();
        for (at, byte) in changes {
            *at.get_mut(bytes) = byte;
        }
        if let Some(at) = cut {
            bytes.truncate(at.index(bytes.len()));
        }
        let settings = Settings::default();
        let store = store_of(&files, &settings);
        store.analyse(&settings);
        let download = |kind: Export| store.download(&settings, &path, kind.file_name());
        prop_assert_eq!(download(Export::Graph).is_ok(), download(Export::Operators).is_ok());
        let loses_payload = store.problems().concat().contains("payload");
        if let Ok(text) = download(Export::Text) && !loses_payload {
            prop_assert_eq!(Ok(export(&text, Export::Binary)), download(Export::Binary));
        }
    }
}
