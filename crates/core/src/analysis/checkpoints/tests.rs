use joblens_report::{Report, SettingKey, Settings};
use serde_json::{Value, json};

use super::schedule::Schedule;
use crate::analysis::passes::tests::{WELL, metrics};
use crate::testing::{job_of, lines, report};

fn models(passes: &[i32]) -> String {
    lines(passes, |pass| {
        format!("20250102\t17\thdfs:/out/20250102/{pass}/\t{pass}\t0")
    })
}

fn xbox(key: u32, folder: &str) -> String {
    format!(
        "{{\"id\": \"9\", \"key\": \"{key}\", \"input\": \"hdfs://nn:9000/out/20250102/{folder}/000\"}}\n"
    )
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

fn schedule(hours: &str, interval: &str, per_pass: &str, hourly: &str) -> Settings {
    let mut settings = Settings::default();
    settings.set(SettingKey::Hours, hours).unwrap();
    settings.set(SettingKey::SplitInterval, interval).unwrap();
    settings.set(SettingKey::SplitsPerPass, per_pass).unwrap();
    settings.schedule.is_hourly = hourly == "yes";
    settings
}

fn analysed(files: &[(&str, String)], settings: &Settings) -> Report {
    job_of(files, settings).analyse(settings)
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
fn splits_start_at_the_first_hour() {
    let splits = |settings| Schedule::of(&settings).map(|schedule| schedule.unwrap().to_json());
    let expected =
        json!({"passes": [["0900", "0940"], ["1020", "1100"]], "splits_in_no_pass": ["1140"]});
    for hours in ["{09..11}", "9-11", "9 10 11"] {
        assert_eq!(splits(schedule(hours, "40", "2", "")), Ok(expected.clone()));
    }
    assert_eq!(
        splits(schedule("7", "20", "3", "yes")).unwrap()["passes"],
        json!([["07", "07", "07"]])
    );
    for (hours, interval, cause) in [
        ("9..3", "5", "hours"),
        ("24", "5", "hours"),
        ("1", "0", "interval"),
        ("1", "61", "hold 60"),
    ] {
        assert!(
            splits(schedule(hours, interval, "", ""))
                .unwrap_err()
                .contains(cause)
        );
    }
}

#[test]
fn the_next_pass_follows_the_schedule_or_the_earlier_days() {
    let advice = |text: String, settings| {
        analysed(&[("donefile.txt", text)], &settings)
            .findings
            .remove(0)
    };
    let two_days = |today| models(&[1, 2, 3]).replace("0102", "0101") + &models(today);
    assert!(
        advice(two_days(&[1, 2]), Settings::default())
            .text
            .ends_with("day 20250102, pass 3.")
    );
    assert!(
        advice(two_days(&[1, 2, 3]), Settings::default())
            .text
            .ends_with("day 20250103, pass 1.")
    );
    assert!(
        advice(models(&[-1]), Settings::default())
            .text
            .ends_with("day 20250102, pass 1.")
    );
    assert!(
        advice(models(&[1, 2]), Settings::default())
            .detail
            .contains("If that was the day's last pass")
    );
    assert!(
        advice(models(&[1, 2]), schedule("", "720", "", ""))
            .text
            .ends_with("day 20250103, pass 1.")
    );
}

#[test]
fn a_flagged_pass_brings_the_last_healthy_model() {
    let reading = |pass| if pass > 4 { (0.6, 1.0, 400_000) } else { WELL };
    let log = lines(1..=6, |pass| {
        format!("day=20250102 pass={pass} {}", metrics(reading(pass)))
    });
    let files = [
        ("donefile.txt", models(&[-1, 1, 2, 4, 5, 6])),
        ("train.log", log.clone()),
    ];
    let found = &report(&files)["checkpoints"];
    assert_eq!(
        json!([found["resume"]["pass"], found["resume"]["flag"]]),
        json!([6, "auc_drop"])
    );
    assert_eq!(
        json!([
            found["resume_healthy"]["pass"],
            found["resume_healthy"]["next_pass"]
        ]),
        json!([4, 5])
    );
    let shown = analysed(&files, &Settings::default());
    assert_eq!(
        calendar(&shown),
        [[
            "20250102",
            "M",
            "M",
            "M",
            "gap",
            "M",
            "M flagged",
            "M flagged"
        ]]
    );
    let overnight = models(&[4, 5, 6]) + &models(&[-1]).replace("0102", "0103");
    assert_eq!(
        report(&[("donefile.txt", overnight), ("train.log", log)])["checkpoints"]["resume_healthy"]
            ["pass"],
        4
    );
}

#[test]
fn a_late_patch_is_blamed_alone_and_monitor_data_is_judged() {
    let patch = |index: u64| {
        let (day, pass) = (index / 8, index % 8 + 1);
        let time = 1_735_800_000
            + day * 86_400
            + pass * 3600
            + if day == 1 && pass >= 5 { 5000 } else { 0 };
        let monitored = metrics(if index == 9 {
            (0.75, 0.7, 400_000)
        } else {
            WELL
        });
        json!({"id": time.to_string(), "key": "17", "input": format!("/o/{}/delta-{pass}/000", 20250102 + day), "monitor_data": monitored}).to_string()
    };
    let files = [("patch_donefile.txt", lines(0..24, patch))];
    let found = report(&files);
    assert_eq!(
        problems(&found["checkpoints"]),
        json!([["late_publication", 13]])
    );
    assert_eq!(found["passes"][9]["flags"], json!(["calibration_shift"]));
    assert_eq!(
        analysed(&files, &Settings::default())
            .chart("checkpoints-passes-auc")
            .unwrap()
            .curves[0]
            .points
            .len(),
        24
    );
}

#[test]
fn a_cache_file_takes_its_place_from_its_folder() {
    let files = [
        (
            "o/20250102/delta-3/002_cache/sparse_cache.meta",
            "file_prefix:part\r\npart_num:4\r\nkey_num:99\r\n",
        ),
        ("sparse_cache.meta", "file_prefix:part\npart_num:4\n"),
    ];
    let found = &report(&files)["checkpoints"];
    let expected = json!({"path": files[0].0, "day": 20250102, "pass": 3, "table": 2, "file_prefix": "part", "part_num": 4, "key_num": 99});
    assert_eq!(
        (&found["caches"][0], problems(found)),
        (&expected, json!([["truncated_line", 2]]))
    );
}

#[test]
fn the_calendar_is_bounded_whatever_the_numbers() {
    let days = lines(0..400, |day| {
        format!(
            "{}\t1\t/o/\t{}\t0",
            99_999_999 - day,
            [i32::MAX, i32::MIN, 0, 1][day % 4]
        )
    });
    let shown = analysed(
        &[("donefile.txt", days + &models(&[0, i32::MAX]))],
        &Settings::default(),
    );
    let rows = calendar(&shown);
    assert_eq!((rows.len(), rows[0][0]), (31, "99999999"));
    assert!(rows[0].len() <= 50);
}

#[test]
fn blank_lines_change_no_record_and_one_at_the_end_is_noted() {
    let found =
        &report(&[("donefile.txt", models(&[1, 2]).replace('\n', "\r\n\r\n"))])["checkpoints"];
    assert_eq!(
        (&found["last_model"]["pass"], problems(found)),
        (&json!(2), json!([["blank_line", 4]]))
    );
}
