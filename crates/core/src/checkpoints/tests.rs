use serde_json::{Value, json};

use crate::testing::{lines, report};

fn models(passes: &[i32]) -> String {
    lines(passes, |pass| format!("20250102\t17\thdfs:/out/20250102/{pass}/\t{pass}\t0"))
}

fn xbox(key: u32, folder: &str) -> String {
    format!("{{\"id\": \"9\", \"key\": \"{key}\", \"input\": \"hdfs://nn:9000/out/20250102/{folder}/000\"}}\n")
}

fn problems(checkpoints: &Value) -> Value {
    checkpoints["problems"]
        .as_array()
        .unwrap()
        .iter()
        .map(|problem| json!([problem["kind"], problem["line"]]))
        .collect()
}

#[test]
fn the_last_model_base_and_patch() {
    let patches = xbox(17, "delta-9") + &xbox(18, "delta-10");
    let files = [
        ("donefile.txt", models(&[-1, 1, 2])),
        ("xbox_base_done.txt", xbox(17, "base")),
        ("xbox_patch_done.txt", patches),
    ];
    let found = &report(&files)["checkpoints"];
    assert_eq!(found["last_model"], json!({"day": 20250102, "pass": 2, "path": "hdfs:/out/20250102/2/", "key": 17}));
    assert_eq!(found["last_base"]["path"], "hdfs://nn:9000/out/20250102/base");
    assert_eq!(found["last_patch"]["pass"], 10);
    assert_eq!(problems(found), json!([["key_matches_no_base", 2]]));
}

#[test]
fn a_stale_or_torn_last_line_is_not_the_newest() {
    let text = models(&[8, 9, 9, 12, 11]) + "20250102\t17\thdfs:/out/20250102/13/\t1";
    let found = &report(&[("donefile.txt", text)])["checkpoints"];
    assert_eq!(found["last_model"]["pass"], 12);
    assert_eq!(
        problems(found),
        json!([["duplicate", 3], ["out_of_order", 5], ["missing_pass", 5], ["truncated_line", 6]])
    );
}

#[test]
fn saving_every_third_pass_is_no_gap() {
    assert_eq!(
        problems(&report(&[("donefile.txt", models(&[3, 6, 9, 15]))])["checkpoints"]),
        json!([["missing_pass", 4]])
    );
}
