use joblens_report::{Finding, Report, Settings};
use serde_json::{Value, json};

use crate::analysis::passes::tests::WELL;
use crate::testing::{lines, report, store_of};

fn models(passes: &[i32]) -> String {
    lines(passes, |pass| {
        format!("20250102\t17\thdfs:/out/20250102/{pass}/\t{pass}\t0")
    })
}

fn xbox(key: u32, folder: &str) -> String {
    let input = format!("hdfs://nn:9000/out/20250102/{folder}/000");
    format!(
        "{}\n",
        json!({"id": "9", "key": key.to_string(), "input": input})
    )
}

/// The kind and the line of each problem.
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
    assert_eq!(
        found["last_model"],
        json!({"day": 20250102, "pass": 2, "path": "hdfs:/out/20250102/2/", "key": 17})
    );
    assert_eq!(
        found["last_base"]["path"],
        "hdfs://nn:9000/out/20250102/base"
    );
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
        json!([
            ["duplicate", 3],
            ["out_of_order", 5],
            ["missing_pass", 5],
            ["truncated_line", 6]
        ])
    );
}

#[test]
fn saving_every_third_pass_is_no_gap() {
    assert_eq!(
        problems(&report(&[("donefile.txt", models(&[3, 6, 9, 15]))])["checkpoints"]),
        json!([["missing_pass", 4]])
    );
}

fn analysed(files: &[(&str, String)], settings: &Settings) -> Report {
    store_of(files, settings).analyse(settings)
}

/// The first finding, whose table must exist.
fn advice(donefile: String, settings: &Settings) -> Finding {
    let report = analysed(&[("donefile.txt", donefile)], settings);
    let finding = report.findings[0].clone();
    let id = finding.table.as_ref().unwrap();
    assert!(report.tables().any(|table| table.is(id)));
    finding
}

fn calendar(report: &Report) -> Vec<Vec<&str>> {
    let table = report
        .tables()
        .find(|table| table.title == "By day and pass")
        .unwrap();
    table
        .rows
        .iter()
        .map(|row| row.iter().map(|cell| cell.text.as_str()).collect())
        .collect()
}

#[test]
fn the_next_pass_follows_the_earlier_days() {
    let yesterday = models(&[1, 2, 3]).replace("0102", "0101");
    for (donefile, next) in [
        (
            yesterday.clone() + &models(&[1, 2]),
            "day 20250102, pass 3.",
        ),
        (yesterday + &models(&[1, 2, 3]), "day 20250103, pass 1."),
        (models(&[-1]), "day 20250102, pass 1."),
    ] {
        let text = advice(donefile, &Settings::default()).text;
        assert!(text.ends_with(next), "{text:?}");
    }
}

#[test]
fn only_the_schedule_tells_whether_the_first_day_has_ended() {
    let mut settings = Settings::default();
    let detail = advice(models(&[1, 2]), &settings).detail;
    assert!(detail.contains("If that was the day's last pass"));
    settings.schedule.split_minutes = Some(720);
    let text = advice(models(&[1, 2]), &settings).text;
    assert!(text.ends_with("day 20250103, pass 1."), "{text:?}");
}

#[test]
fn a_flagged_pass_brings_the_last_healthy_model() {
    let log = lines(1..=6, |pass| {
        let reading = if pass > 4 { WELL.auc(0.6) } else { WELL };
        format!("day=20250102 pass={pass} {}", reading.line())
    });
    let files = [
        ("donefile.txt", models(&[-1, 1, 2, 4, 5, 6])),
        ("train.log", log.clone()),
    ];
    let found = &report(&files)["checkpoints"];
    assert_eq!(found["resume"]["pass"], 6);
    assert_eq!(found["resume"]["flag"], "auc_drop");
    assert_eq!(found["resume_healthy"]["pass"], 4);
    assert_eq!(found["resume_healthy"]["next_pass"], 5);
    let shown = analysed(&files, &Settings::default());
    let expected = [
        "20250102",
        "M",
        "M",
        "M",
        "gap",
        "M",
        "M flagged",
        "M flagged",
    ];
    assert_eq!(calendar(&shown), [expected]);

    let overnight = models(&[4, 5, 6]) + &models(&[-1]).replace("0102", "0103");
    let found = report(&[("donefile.txt", overnight), ("train.log", log)]);
    assert_eq!(found["checkpoints"]["resume_healthy"]["pass"], 4);
}

#[test]
fn a_late_patch_is_blamed_alone_and_monitor_data_is_judged() {
    let patch = |index: u64| {
        let day = index / 8;
        let pass = index % 8 + 1;
        let delay = if day == 1 && pass >= 5 { 5000 } else { 0 };
        let time = 1_735_800_000 + day * 86_400 + pass * 3600 + delay;
        let reading = if index == 9 { WELL.copc(0.7) } else { WELL };
        let record = json!({
            "id": time.to_string(),
            "key": "17",
            "input": format!("/o/{}/delta-{pass}/000", 20250102 + day),
            "monitor_data": reading.line(),
        });
        record.to_string()
    };
    let files = [("patch_donefile.txt", lines(0..24, patch))];
    let found = report(&files);
    assert_eq!(
        problems(&found["checkpoints"]),
        json!([["late_publication", 13]])
    );
    assert_eq!(found["passes"][9]["flags"], json!(["calibration_shift"]));
    let shown = analysed(&files, &Settings::default());
    let chart = shown.chart("checkpoints-passes-auc").unwrap();
    assert_eq!(chart.curves[0].points.len(), 24);
}

#[test]
fn a_cache_file_takes_its_place_from_its_folder() {
    let path = "o/20250102/delta-3/002_cache/sparse_cache.meta";
    let files = [
        (path, "file_prefix:part\r\npart_num:4\r\nkey_num:99\r\n"),
        ("sparse_cache.meta", "file_prefix:part\npart_num:4\n"),
    ];
    let found = &report(&files)["checkpoints"];
    let expected = json!({
        "path": path,
        "day": 20250102,
        "pass": 3,
        "table": 2,
        "file_prefix": "part",
        "part_num": 4,
        "key_num": 99,
    });
    assert_eq!(found["caches"][0], expected);
    assert_eq!(problems(found), json!([["truncated_line", 2]]));
}

#[test]
fn the_calendar_is_bounded_whatever_the_numbers() {
    let days = lines(0..400, |index| {
        let pass = [i32::MAX, i32::MIN, 0, 1][index % 4];
        format!("{}\t1\t/o/\t{pass}\t0", 99_999_999 - index)
    });
    let donefile = days + &models(&[0, i32::MAX]);
    let shown = analysed(&[("donefile.txt", donefile)], &Settings::default());
    let rows = calendar(&shown);
    assert_eq!(rows.len(), 31);
    assert_eq!(rows[0][0], "99999999");
    assert!(rows[0].len() <= 50);
}

#[test]
fn blank_lines_change_no_record_and_one_at_the_end_is_noted() {
    let donefile = models(&[1, 2]).replace('\n', "\r\n\r\n");
    let found = &report(&[("donefile.txt", donefile)])["checkpoints"];
    assert_eq!(found["last_model"]["pass"], 2);
    assert_eq!(problems(found), json!([["blank_line", 4]]));
}
