use joblens_report::{SettingKey, Settings};
use proptest::prelude::*;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::testing::{add, assert_near, assert_same, job_of, json_of, lines, report, seeded};
use crate::{FileStore, Options};

fn metrics(text: &str) -> Value {
    let mut found = report(&[("p.csv", text)])["ctr"][0].clone();
    for field in ["files", "notes", "breakdowns"] {
        found[field].take();
    }
    found
}

const CLEAN: &str = "label,score\n1,0.75\n0,0.5\n1,0.5\n0,0.25\n0,0.25\n";

#[test]
fn a_column_that_is_chosen_twice_is_no_second_model() {
    for twice in ["label", "score"] {
        let mut settings = Settings::default();
        for (role, column) in [
            ("label", "label"),
            ("score", "score"),
            ("second score", twice),
        ] {
            settings
                .set(
                    SettingKey::Column(
                        *joblens_report::settings::ColumnRole::ALL
                            .iter()
                            .find(|known| known.name() == role.to_string())
                            .unwrap(),
                    ),
                    column,
                )
                .unwrap();
        }
        let models = &json_of(&job_of(&[("p.csv", CLEAN)], &settings), &settings)["ctr"];
        assert_near(&models[0]["auc"], 5.5 / 6.0, 1e-12);
        assert_eq!(models[1], Value::Null);
    }
}

#[test]
fn the_metrics_of_five_rows_worked_out_by_hand() {
    let found = metrics(CLEAN);
    let sigmoid = |score: f64| 1.0 / (1.0 + (-score).exp());
    for (name, expected) in [
        ("count", 5.0),
        ("auc", 5.5 / 6.0),
        ("bucket_auc", 5.5 / 6.0),
        ("mae", 1.75 / 5.0),
        ("rmse", (0.6875f64 / 5.0).sqrt()),
        ("actual_ctr", 0.4),
        ("predicted_ctr", 0.45),
        ("copc", 0.4 / 0.45),
        (
            "mean_q",
            (sigmoid(0.75) + 2.0 * sigmoid(0.5) + 2.0 * sigmoid(0.25)) / 5.0,
        ),
        ("logloss", -(3.0 * 0.75f64.ln() + 2.0 * 0.5f64.ln()) / 5.0),
        (
            "normalised_entropy",
            (3.0 * 0.75f64.ln() + 2.0 * 0.5f64.ln())
                / 5.0
                / (0.4 * 0.4f64.ln() + 0.6 * 0.6f64.ln()),
        ),
        ("calibration_error", (0.25 + 0.0 + 0.5) / 5.0),
        ("average_precision", (1.0 + 2.0 / 3.0) / 2.0),
        // DeLong: the positives' placements are 1 and 5/6, the negatives' 3/4, 1 and 1.
        (
            "auc_low",
            5.5 / 6.0 - 1.959964 * (1.0f64 / 72.0 / 2.0 + 1.0 / 48.0 / 3.0).sqrt(),
        ),
    ] {
        assert_near(&found[name], expected, 1e-7);
    }
}

#[test]
fn the_bucket_error_is_against_the_buckets_lower_edge() {
    // 0.5 falls into bucket 2047 of 4096, and 600 of 1000 rows are clicks.
    let found = metrics(&lines(0..1000, |row| {
        format!("{}\t0.5", u8::from(row < 600))
    }));
    assert_near(&found["bucket_error"], 0.6 / (2047.0 / 4096.0) - 1.0, 1e-12);
}

#[test]
fn tables_as_people_save_them_give_the_clean_result() {
    for text in [
        "1\t0.75\n0\t0.5\n1\t0.5\n0\t0.25\n0\t0.25",
        "Export of model A\n\nLABEL;Score\r\n1;0,75\r\n0;0,5\r\n;\r\n1;0,5\r\n0;0,25\r\n0;0,25\r\n",
        "\"id\",\"pctr\",\"click\"\n\"a,1\",\"0.75\",\"TRUE\"\nb,.5,false\nc,5e-1,true\nd,0.25,False\ne,0.25,false\n",
        "label,score\n(0 or 1),(share)\n1,0.75\n0,0.5\n1,0.5\n0,0.25\n0,0.25\n",
        "y_true y_pred\n1  0.75\n-1 0.5\n1  0.5\n-1 0.25\n-1 0.25\n",
        "label,score\n1,0.75\n0,0.5\nlabel,score\n1,0.5\n0,0.25\n0,0.25\n-1,0.9\n",
        "{\"label\": 1, \"score\": 0.75}\n{\"score\": 0.5, \"label\": false}\n{\"label\": \"1\", \"score\": [0.5, 0.5]}\n{\"label\": 0, \"score\": 0.25}\n{\"label\": 0, \"score\": 0.25}",
        "\t\tconcat_0.tmp_0:2:0.25,0.75\tclick:1:1\n\t\tconcat_0.tmp_0:2:0.5:0.5\tclick:1:0\n\t\tconcat_0.tmp_0:2:0.5,0.5\tclick:1:1\n\
         \t\tconcat_0.tmp_0:2:0.75,0.25\tclick:1:0\n\t\tconcat_0.tmp_0:2:0.75,0.25\tclick:1:0\n\t\tconcat_0.tmp_0:2:0,1\tclick:1:18446744073709551615\n",
    ] {
        assert_same(&metrics(text), &metrics(CLEAN));
    }
}

#[test]
fn bad_rows_are_located_and_never_read_as_zero() {
    let found = report(&[(
        "p.csv",
        format!("{CLEAN}1,\n2,0.5\n1,nan\n{}", &CLEAN[12..]),
    )]);
    let lines: Vec<&Value> = found["files"][0]["problems"]
        .as_array()
        .unwrap()
        .iter()
        .map(|problem| &problem["line"])
        .collect();
    assert_eq!(
        json!([lines, found["ctr"][0]["count"]]),
        json!([[7, 8, 9], 10])
    );
}

#[test]
fn what_is_undefined_is_null() {
    let (one_class, logits) = (
        metrics("label,score\n0,0.1\n0,0.3\n"),
        metrics("label,score\n0,-2.5\n1,1.5\n"),
    );
    assert_eq!(
        json!([
            one_class["auc"],
            one_class["bucket_auc"],
            logits["auc"],
            logits["mae"]
        ]),
        json!([null, 0.5, 1.0, null])
    );
}

#[test]
fn a_weight_counts_as_that_many_rows() {
    let weighted = metrics("label,score,weight\n1,0.75,1\n0,0.5,1\n1,0.5,1\n0,0.25,2\n1,0.1,0\n");
    assert_near(&weighted["auc"], 5.5 / 6.0, 1e-12);
    assert_near(&weighted["predicted_ctr"], 0.45, 1e-12);
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!(
        "{}/../../tests/fixtures/ctr/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

/// pyarrow wrote both from the five rows, with one more whose label is null.
#[test]
fn parquet_gives_the_clean_result_and_survives_damage() {
    for name in ["snappy.parquet", "zstd.parquet"] {
        let found = report(&[("p", fixture(name))]);
        assert_eq!(
            json!([
                found["ctr"][0]["count"],
                found["ctr"][0]["mae"],
                found["files"][0]["problems"][0]["line"]
            ]),
            json!([5, 0.35, 7]),
            "{name}"
        );
        for at in (4..fixture(name).len()).step_by(7) {
            let mut bytes = fixture(name);
            bytes[at] ^= 0x55;
            assert_eq!(report(&[("p", bytes)])["files"][0]["path"], "p");
        }
    }
}

/// NumPy wrote the first from the five rows, in five buckets.
#[test]
fn bucket_arrays_merge_unless_their_lengths_differ() {
    let second = r#"{"stat_pos": [[1, 0, 0, 0, 0]], "stat_neg": [0, 0, 0, 0, 0], "sqrerr": 1, "abserr": 1.25, "prob": 0, "q": 0, "ins_num": 1}"#;
    let mut settings = Settings::default();
    let files = [
        ("worker-0.npz", fixture("worker-0.npz")),
        ("worker-1.npz", second.into()),
        ("worker-2.npz", second.replace("0, 0]", "0]").into()),
    ];
    let found = json_of(&job_of(&files, &settings), &settings)["ctr"].clone();
    assert_eq!(
        json!([
            found[0]["count"],
            found[0]["mae"],
            found[0]["auc"],
            found[1]["buckets"]
        ]),
        json!([6, 0.5, null, 4])
    );
    assert_near(&found[0]["bucket_auc"], 5.5 / 9.0, 1e-12);

    let text = lines(0..200, |bucket| {
        ["0\t0", "2\t6", "3\t2"][usize::from(bucket >= 198) + usize::from(bucket == 199)].into()
    });
    assert_near(
        &report(&[("w.txt", text)])["ctr"][0]["bucket_auc"],
        (3.0 * 6.0 + 6.0 + 3.0) / 40.0,
        1e-12,
    );
    settings.set(SettingKey::Buckets, "2").unwrap();
    assert_eq!(
        json_of(&job_of(&[("p.csv", CLEAN)], &settings), &settings)["ctr"][0]["bucket_auc"],
        0.5
    );
}

#[test]
fn gauc_weighs_the_users_that_have_both_labels() {
    let found = metrics("uid,label,score\na,1,0.9\na,0,0.1\nb,1,0.2\nb,0,0.2\nb,0,0.5\nc,0,0.95\n");
    assert_near(&found["gauc"], (2.0 * 1.0 + 3.0 * 0.25) / 5.0, 1e-12);
}

#[test]
fn the_users_choice_of_columns_wins_and_a_missing_one_is_said() {
    let with = |choices: &[(&str, &str)]| {
        let mut settings = Settings::default();
        choices.iter().for_each(|(role, column)| {
            settings
                .set(
                    SettingKey::Column(
                        *joblens_report::settings::ColumnRole::ALL
                            .iter()
                            .find(|known| known.name() == role.to_string())
                            .unwrap(),
                    ),
                    column,
                )
                .unwrap()
        });
        json_of(
            &job_of(
                &[("p.csv", "a,b,c,weight\n1,0.9,0.1,1\n0,0.2,0.8,3\n")],
                &settings,
            ),
            &settings,
        )
    };
    assert_eq!(with(&[])["files"][0]["kind"], "unknown");
    assert_eq!(
        with(&[("label", "A"), ("score", "3")])["ctr"][0]["auc"],
        0.0
    );
    assert_eq!(
        with(&[("label", "a"), ("score", "b"), ("weight", "none")])["ctr"][0]["actual_ctr"],
        0.5
    );
    assert!(
        with(&[("label", "a"), ("score", "b"), ("user", "uid")])["files"][0]["problems"]
            .to_string()
            .contains("no column “uid”")
    );
}

/// Label, a score that knows it well, and one that knows it less.
fn sample(count: usize) -> Vec<(u8, f64, f64)> {
    let mut random = SmallRng::seed_from_u64(3);
    let row = |_| {
        let chance: f64 = random.random();
        (
            u8::from(random.random_bool(chance)),
            (chance * 50.0).round() / 50.0,
            0.5 * chance + 0.5 * random.random::<f64>(),
        )
    };
    (0..count).map(row).collect()
}

#[test]
fn the_paired_test_is_delongs_definition_by_column_and_by_id() {
    let rows = sample(300);
    let win = |a: f64, b: f64| f64::from(a > b) + f64::from(a == b) / 2.0;
    let gains = |label: u8| -> Vec<f64> {
        let others: Vec<_> = rows.iter().filter(|row| row.0 != label).collect();
        let gain = |own: &(u8, f64, f64), other: &(u8, f64, f64)| {
            (win(own.2, other.2) - win(own.1, other.1)) * if label == 1 { 1.0 } else { -1.0 }
        };
        rows.iter()
            .filter(|row| row.0 == label)
            .map(|own| {
                others.iter().map(|other| gain(own, other)).sum::<f64>() / others.len() as f64
            })
            .collect()
    };
    let error = [0, 1]
        .map(|label| crate::common::stats::variance(&gains(label)) / gains(label).len() as f64)
        .iter()
        .sum::<f64>()
        .sqrt();
    let both = format!(
        "label,score_a,score_b\n{}",
        lines(&rows, |(label, a, b)| format!("{label},{a},{b}"))
    );
    let first = format!(
        "id,label,score\n{}x,1,0.5\n",
        lines(rows.iter().enumerate(), |(id, row)| format!(
            "r{id},{},{}",
            row.0, row.1
        ))
    );
    let second = format!(
        "id,label,score\n{}",
        lines(rows.iter().enumerate().rev(), |(id, row)| format!(
            "r{id},{},{}",
            row.0, row.2
        ))
    );
    for (files, left_out) in [
        (vec![("p.csv", &both)], 0),
        (vec![("pred_1.csv", &first), ("pred_2.csv", &second)], 1),
    ] {
        let found = &report(&files)["model_comparisons"][0];
        assert_near(
            &found["auc_difference"],
            crate::common::stats::mean(&gains(1)),
            1e-9,
        );
        assert_near(
            &found["high"],
            crate::common::stats::mean(&gains(1)) + 1.959_963_985 * error,
            1e-8,
        );
        assert_eq!(
            json!([found["verdict"], found["rows"], found["left_out"]]),
            json!(["worse", 300, left_out])
        );
    }
}

#[test]
fn a_segment_is_named_only_if_it_stands_out() {
    let outlier = |is_broken: bool| {
        let row = |(index, (label, score, _)): (usize, &(u8, f64, f64))| {
            format!(
                "{label},{},{}",
                if is_broken && index % 4 == 2 {
                    0.5
                } else {
                    *score
                },
                ["de", "fr", "it", "pl"][index % 4]
            )
        };
        let text = format!(
            "label,score,country\n{}",
            lines(sample(4000).iter().enumerate(), row)
        );
        report(&[("p.csv", text)])["ctr"][0]["breakdowns"][0]["outlier"].clone()
    };
    assert_eq!((outlier(false), outlier(true)), (Value::Null, json!("it")));
}

#[test]
fn past_the_limit_the_auc_is_within_its_stated_bound_and_the_sums_stay_exact() {
    let text = format!(
        "label,score\n{}",
        lines(sample(3000), |(label, _, score)| format!("{label},{score}"))
    );
    let (settings, mut job) = (Settings::default(), FileStore::default());
    add(
        &mut job,
        "p.csv",
        &text.clone().into_bytes(),
        Options::new(&settings).keeping(100),
    );
    let (folded, exact) = (json_of(&job, &settings)["ctr"][0].clone(), metrics(&text));
    let [auc, bound, truth] =
        [&folded["auc"], &folded["auc_bound"], &exact["auc"]].map(|value| value.as_f64().unwrap());
    assert!(
        auc != truth && (auc - truth).abs() <= bound && bound < 2e-4,
        "{auc} {bound} {truth}"
    );
    for field in ["count", "logloss", "copc", "bucket_auc"] {
        assert_same(&folded[field], &exact[field]);
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn auc_is_the_count_over_all_pairs_however_rows_are_split(rows in prop::collection::vec((any::<bool>(), 1..20u8, 0..3u8), 30..90)) {
        let text = |worker: Option<u8>| {
            let own = rows.iter().filter(|row| worker.is_none_or(|worker| row.2 == worker));
            format!("label,score\n{}", lines(own, |(label, score, _)| format!("{},{}", u8::from(*label), f64::from(*score) / 20.0)))
        };
        let class = |label: bool| rows.iter().filter(move |row| row.0 == label).map(|row| row.1);
        let wins: Vec<f64> = class(true).flat_map(|a| class(false).map(move |b| (a.cmp(&b) as i8 + 1).into())).collect();
        let mut split = report(&[0, 1, 2].map(|worker| (format!("worker-{worker}.csv"), text(Some(worker)))))["ctr"][0].clone();
        assert_near(&split["auc"], wins.iter().sum::<f64>() / 2.0 / wins.len() as f64, 1e-12);
        (split["name"], split["files"], split["breakdowns"], split["notes"]) = ("p.csv".into(), Value::Null, Value::Null, Value::Null);
        let whole = text(None);
        assert_same(&split, &metrics(&whole));
        assert_same(&split, &metrics(&format!("label,score\n{}", lines(whole.lines().skip(1).collect::<Vec<_>>().into_iter().rev(), String::from))));
    }
}
