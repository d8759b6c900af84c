use joblens_report::Settings;
use joblens_report::settings::ColumnRole as Role;
use proptest::prelude::*;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::common::stats::{mean, variance};
use crate::source::read_text;
use crate::testing::{
    add, assert_near, assert_same, fixture, json_of, lines, report, seeded, store_of,
};
use crate::{FileStore, Input, Options};

/// The JSON of a file's first model, without what depends on how the rows were written down.
fn metrics(text: &str) -> Value {
    only_metrics(&report(&[("p.csv", text)])["ctr"][0])
}

fn only_metrics(model: &Value) -> Value {
    let mut model = model.clone();
    for field in ["name", "files", "columns", "notes", "breakdowns"] {
        model[field] = Value::Null;
    }
    model
}

pub(super) fn report_with(text: &str, settings: &Settings) -> Value {
    json_of(&store_of(&[("p.csv", text)], settings), settings)
}

pub(super) fn choosing(columns: &[(Role, &str)]) -> Settings {
    let mut settings = Settings::default();
    for (role, column) in columns {
        settings.ctr.columns.insert(*role, column.to_string());
    }
    settings
}

const CLEAN: &str = "label,score\n1,0.75\n0,0.5\n1,0.5\n0,0.25\n0,0.25\n";

#[test]
fn a_column_that_is_chosen_twice_is_no_second_model() {
    for twice in ["label", "score"] {
        let settings = choosing(&[
            (Role::Label, "label"),
            (Role::Score, "score"),
            (Role::SecondScore, twice),
        ]);
        let models = &report_with(CLEAN, &settings)["ctr"];
        assert_near(&models[0]["auc"], 5.5 / 6.0, 1e-12);
        assert_eq!(models[1], Value::Null);
    }
}

#[test]
fn the_metrics_of_five_rows_worked_out_by_hand() {
    let found = metrics(CLEAN);
    let sigmoid = |score: f64| 1.0 / (1.0 + (-score).exp());
    let mean_q = (sigmoid(0.75) + 2.0 * sigmoid(0.5) + 2.0 * sigmoid(0.25)) / 5.0;
    let logloss = -(3.0 * 0.75f64.ln() + 2.0 * 0.5f64.ln()) / 5.0;
    let entropy = -(0.4 * 0.4f64.ln() + 0.6 * 0.6f64.ln());
    // DeLong's placements are 1 and 5/6 for the positives, and 3/4, 1 and 1 for the negatives.
    let auc_error = (1.0f64 / 72.0 / 2.0 + 1.0 / 48.0 / 3.0).sqrt();
    for (name, expected) in [
        ("count", 5.0),
        ("auc", 5.5 / 6.0),
        ("auc_low", 5.5 / 6.0 - 1.959964 * auc_error),
        ("bucket_auc", 5.5 / 6.0),
        ("mae", 1.75 / 5.0),
        ("rmse", (0.6875f64 / 5.0).sqrt()),
        ("actual_ctr", 0.4),
        ("predicted_ctr", 0.45),
        ("copc", 0.4 / 0.45),
        ("mean_q", mean_q),
        ("logloss", logloss),
        ("normalised_entropy", logloss / entropy),
        ("calibration_error", (0.25 + 0.0 + 0.5) / 5.0),
        ("average_precision", (1.0 + 2.0 / 3.0) / 2.0),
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
    let quoted = r#""id","pctr","click"
"a,1","0.75","TRUE"
b,.5,false
c,5e-1,true
d,0.25,False
e,0.25,false
"#;
    let json_lines = r#"{"label": 1, "score": 0.75}
{"score": 0.5, "label": false}
{"label": "1", "score": [0.5, 0.5]}
{"label": 0, "score": 0.25}
{"label": 0, "score": 0.25}"#;
    let dump = "\t\tconcat_0.tmp_0:2:0.25,0.75\tclick:1:1\n\
        \t\tconcat_0.tmp_0:2:0.5:0.5\tclick:1:0\n\
        \t\tconcat_0.tmp_0:2:0.5,0.5\tclick:1:1\n\
        \t\tconcat_0.tmp_0:2:0.75,0.25\tclick:1:0\n\
        \t\tconcat_0.tmp_0:2:0.75,0.25\tclick:1:0\n\
        \t\tconcat_0.tmp_0:2:0,1\tclick:1:18446744073709551615\n";
    for text in [
        "1\t0.75\n0\t0.5\n1\t0.5\n0\t0.25\n0\t0.25",
        "Export of A\n\nLABEL;Score\r\n1;0,75\r\n0;0,5\r\n;\r\n1;0,5\r\n0;0,25\r\n0;0,25\r\n",
        "label,score\n(0 or 1),(share)\n1,0.75\n0,0.5\n1,0.5\n0,0.25\n0,0.25\n",
        "y_true y_pred\n1  0.75\n-1 0.5\n1  0.5\n-1 0.25\n-1 0.25\n",
        "label,score\n1,0.75\n0,0.5\nlabel,score\n1,0.5\n0,0.25\n0,0.25\n-1,0.9\n",
        quoted,
        json_lines,
        dump,
    ] {
        assert_same(&metrics(text), &metrics(CLEAN));
    }
}

#[test]
fn bad_rows_are_located_and_never_read_as_zero() {
    let rows = CLEAN.strip_prefix("label,score\n").unwrap();
    let found = report(&[("p.csv", format!("{CLEAN}1,\n2,0.5\n1,nan\n{rows}"))]);
    let problems = found["files"][0]["problems"].as_array().unwrap();
    let lines: Vec<&Value> = problems.iter().map(|problem| &problem["line"]).collect();
    assert_eq!(lines, [7, 8, 9]);
    assert_eq!(problems[0]["kind"], "bad-record");
    assert_eq!(found["ctr"][0]["count"], 10);
}

#[test]
fn what_is_undefined_is_null() {
    let one_class = metrics("label,score\n0,0.1\n0,0.3\n");
    assert_eq!(one_class["auc"], Value::Null);
    assert_eq!(one_class["bucket_auc"], 0.5);
    let logits = metrics("label,score\n0,-2.5\n1,1.5\n");
    assert_eq!(logits["auc"], 1.0);
    assert_eq!(logits["mae"], Value::Null);
}

#[test]
fn a_weight_counts_as_that_many_rows() {
    let weighted = metrics("label,score,weight\n1,0.75,1\n0,0.5,1\n1,0.5,1\n0,0.25,2\n1,0.1,0\n");
    assert_near(&weighted["auc"], 5.5 / 6.0, 1e-12);
    assert_near(&weighted["predicted_ctr"], 0.45, 1e-12);
}

/// pyarrow wrote both from the five rows, with one more whose label is null.
#[test]
fn parquet_gives_the_clean_result_and_survives_damage() {
    for name in ["snappy.parquet", "zstd.parquet"] {
        let whole = fixture(&format!("ctr/{name}"));
        let found = report(&[("p", &whole)]);
        assert_eq!(found["ctr"][0]["count"], 5, "{name}");
        assert_eq!(found["ctr"][0]["mae"], 0.35, "{name}");
        assert_eq!(found["files"][0]["problems"][0]["line"], 7, "{name}");
        for offset in (4..whole.len()).step_by(7) {
            let mut damaged = whole.clone();
            damaged[offset] ^= 0x55;
            assert_eq!(report(&[("p", damaged)])["files"][0]["path"], "p");
        }
    }
}

/// pyarrow wrote the five rows in two groups, with their scores in each of these types.
#[test]
fn parquet_lists_vectors_and_logical_types_are_read() {
    let bytes = fixture("parquet/types.parquet");
    for column in ["list", "vector", "small_decimal", "long_decimal", "half"] {
        let settings = choosing(&[(Role::Score, column)]);
        let found = json_of(&store_of(&[("p", &bytes)], &settings), &settings);
        assert_eq!(found["files"][0]["problems"], json!([]), "{column}");
        assert_near(&found["ctr"][0]["auc"], 5.5 / 6.0, 1e-12);
        assert_near(&found["ctr"][0]["predicted_ctr"], 0.45, 1e-12);
    }
    let text = read_text(Input::File(&bytes), usize::MAX).unwrap();
    let lines: Vec<&str> = text.lines().collect();
    let notes = "\t-0.05\t4294967295\t2025-01-02\t2025-01-02T03:04:05.000000Z\ta list of 9";
    assert!(
        lines[1].ends_with(&format!("{notes}\tsparse [1.0]")),
        "{text}"
    );
    assert!(lines[2].ends_with("\t\t\t\t\t[null,2]\t"), "{text}");
}

/// pyarrow wrote both, with every click above every other row. One has lists of 32,768 equal items,
/// and the other has pages without entries.
#[test]
fn parquet_with_unusual_pages_is_read_whole() {
    for (name, rows) in [("long-lists", 200), ("empty-pages", 20)] {
        let found = report(&[("p.parquet", fixture(&format!("parquet/{name}.parquet")))]);
        assert_eq!(found["files"][0]["problems"], json!([]), "{name}");
        assert_eq!(found["ctr"][0]["count"], rows, "{name}");
        assert_near(&found["ctr"][0]["auc"], 1.0, 1e-12);
    }
}

#[test]
fn a_codec_that_is_not_read_is_named() {
    let found = report(&[("p.parquet", fixture("parquet/brotli.parquet"))]);
    let problem = &found["files"][0]["problems"][0];
    assert_eq!(problem["kind"], "unsupported");
    assert!(problem["message"].to_string().contains("Brotli"));
}

#[test]
fn a_score_that_is_rounded_past_1_makes_no_logits() {
    let found = metrics("label,score\n1,1.0000001\n0,0.5\n0,-0.0000001\n");
    assert_near(&found["predicted_ctr"], 0.5, 1e-12);
}

/// scikit-learn's `calibration_curve` puts the scores 1 to 21 into bins of 3, 2, 2, ... rows.
#[test]
fn tenths_are_quantile_bins_wherever_the_clicks_lie() {
    let text = lines(1..=21, |row| {
        format!("{},{}", u8::from(row == 3), f64::from(row) / 100.0)
    });
    // The lowest bin has the one click and expects 0.06, and the others expect 2.25 in all.
    let error = (0.94 + 2.25) / 21.0;
    assert_near(&metrics(&text)["calibration_error"], error, 1e-12);
}

/// NumPy wrote the first from the five rows, in five buckets.
#[test]
fn bucket_arrays_merge_unless_their_lengths_differ() {
    let second = r#"{"stat_pos": [[1, 0, 0, 0, 0]], "stat_neg": [0, 0, 0, 0, 0],
        "sqrerr": 1, "abserr": 1.25, "prob": 0, "q": 0, "ins_num": 1}"#;
    let files = [
        ("worker-0.npz", fixture("ctr/worker-0.npz")),
        ("worker-1.npz", second.into()),
        ("worker-2.npz", second.replace("0, 0]", "0]").into()),
    ];
    let models = &report(&files)["ctr"];
    assert_eq!(models[0]["count"], 6);
    assert_eq!(models[0]["mae"], 0.5);
    assert_eq!(models[0]["auc"], Value::Null);
    assert_near(&models[0]["bucket_auc"], 5.5 / 9.0, 1e-12);
    assert_eq!(models[1]["buckets"], 4);
}

#[test]
fn two_columns_of_mostly_zeros_are_buckets() {
    let text = "0\t0\n".repeat(198) + "2\t6\n3\t2\n";
    let model = &report(&[("w.txt", text)])["ctr"][0];
    assert_near(&model["bucket_auc"], (3.0 * 6.0 + 6.0 + 3.0) / 40.0, 1e-12);
}

#[test]
fn the_user_sets_the_number_of_buckets() {
    let mut settings = Settings::default();
    settings.ctr.buckets = Some(2);
    assert_eq!(report_with(CLEAN, &settings)["ctr"][0]["bucket_auc"], 0.5);
}

#[test]
fn gauc_weighs_the_users_that_have_both_labels() {
    let found = metrics("uid,label,score\na,1,0.9\na,0,0.1\nb,1,0.2\nb,0,0.2\nb,0,0.5\nc,0,0.95\n");
    assert_near(&found["gauc"], (2.0 * 1.0 + 3.0 * 0.25) / 5.0, 1e-12);
}

#[test]
fn the_users_choice_of_columns_wins_and_a_missing_one_is_said() {
    let text = "a,b,c,weight\n1,0.9,0.1,1\n0,0.2,0.8,3\n";
    let with = |columns: &[(Role, &str)]| report_with(text, &choosing(columns));
    assert_eq!(with(&[])["files"][0]["kind"], "unknown");

    let by_number = with(&[(Role::Label, "A"), (Role::Score, "3")]);
    assert_eq!(by_number["ctr"][0]["auc"], 0.0);

    let unweighted = with(&[
        (Role::Label, "a"),
        (Role::Score, "b"),
        (Role::Weight, "none"),
    ]);
    assert_eq!(unweighted["ctr"][0]["actual_ctr"], 0.5);

    let missing = with(&[(Role::Label, "a"), (Role::Score, "b"), (Role::User, "uid")]);
    let problems = missing["files"][0]["problems"].to_string();
    assert!(problems.contains("no column “uid”"), "{problems}");
}

pub(super) struct Row {
    pub label: u8,
    /// A score that knows the label well.
    pub good: f64,
    /// One that knows it less.
    pub poor: f64,
}

pub(super) fn sample(count: usize) -> Vec<Row> {
    let mut random = SmallRng::seed_from_u64(3);
    let row = |_| {
        let chance: f64 = random.random();
        Row {
            label: u8::from(random.random_bool(chance)),
            good: (chance * 50.0).round() / 50.0,
            poor: 0.5 * chance + 0.5 * random.random::<f64>(),
        }
    };
    (0..count).map(row).collect()
}

/// What a click with one score wins against another row. A tie counts half.
fn win(click: f64, other: f64) -> f64 {
    f64::from(click > other) + f64::from(click == other) / 2.0
}

/// The AUC by its definition, over all pairs of a click and another row.
pub(super) fn auc_of(rows: &[Row], score: impl Fn(&Row) -> f64) -> f64 {
    let mut wins = Vec::new();
    for click in rows.iter().filter(|row| row.label == 1) {
        let others = rows.iter().filter(|row| row.label == 0);
        wins.extend(others.map(|other| win(score(click), score(other))));
    }
    mean(&wins)
}

/// For each row of a label, its placement under the poor score less that under the good one.
fn placement_gains(rows: &[Row], label: u8) -> Vec<f64> {
    let gain = |own: &Row, other: &Row| {
        let [click, other] = if label == 1 {
            [own, other]
        } else {
            [other, own]
        };
        win(click.poor, other.poor) - win(click.good, other.good)
    };
    let mean_gain = |own: &Row| {
        let others = rows.iter().filter(|row| row.label != label);
        mean(&others.map(|other| gain(own, other)).collect::<Vec<_>>())
    };
    rows.iter()
        .filter(|row| row.label == label)
        .map(mean_gain)
        .collect()
}

#[test]
fn the_paired_test_is_delongs_definition_by_column_and_by_id() {
    let rows = sample(300);
    let of_clicks = placement_gains(&rows, 1);
    let of_others = placement_gains(&rows, 0);
    let difference = mean(&of_clicks);
    let variance_of_mean = |gains: &[f64]| variance(gains) / gains.len() as f64;
    let error = (variance_of_mean(&of_clicks) + variance_of_mean(&of_others)).sqrt();

    let both = lines(&rows, |row| {
        format!("{},{},{}", row.label, row.good, row.poor)
    });
    let numbered = || rows.iter().enumerate();
    let good = lines(numbered(), |(id, row)| {
        format!("r{id},{},{}", row.label, row.good)
    });
    let poor = lines(numbered().rev(), |(id, row)| {
        format!("r{id},{},{}", row.label, row.poor)
    });
    let by_column = vec![("p.csv", format!("label,score_a,score_b\n{both}"))];
    let by_id = vec![
        ("pred_1.csv", format!("id,label,score\n{good}x,1,0.5\n")),
        ("pred_2.csv", format!("id,label,score\n{poor}")),
    ];
    for (files, left_out) in [(by_column, 0), (by_id, 1)] {
        let found = &report(&files)["model_comparisons"][0];
        assert_near(&found["auc_difference"], difference, 1e-9);
        assert_near(&found["high"], difference + 1.959_963_985 * error, 1e-8);
        assert_eq!(found["verdict"], "worse");
        assert_eq!(found["rows"], 300);
        assert_eq!(found["left_out"], left_out);
    }
}

#[test]
fn a_segment_is_named_only_if_it_stands_out() {
    let outlier = |broken: Option<&str>| {
        let countries = ["de", "fr", "it", "pl"].into_iter().cycle();
        let rows = lines(sample(4000).into_iter().zip(countries), |(row, country)| {
            let score = if broken == Some(country) {
                0.5
            } else {
                row.good
            };
            format!("{},{score},{country}", row.label)
        });
        let found = report(&[("p.csv", format!("label,score,country\n{rows}"))]);
        found["ctr"][0]["breakdowns"][0]["outlier"].clone()
    };
    assert_eq!(outlier(None), Value::Null);
    assert_eq!(outlier(Some("it")), "it");
}

#[test]
fn past_the_limit_the_auc_is_within_its_stated_bound_and_the_sums_stay_exact() {
    let rows = lines(sample(3000), |row| format!("{},{}", row.label, row.poor));
    let text = format!("label,score\n{rows}");
    let exact = metrics(&text);
    let settings = Settings::default();
    let mut store = FileStore::default();
    let options = Options::new(&settings).keeping(100);
    add(&mut store, "p.csv", &text.into_bytes(), options);
    let folded = &json_of(&store, &settings)["ctr"][0];

    let error = (folded["auc"].as_f64().unwrap() - exact["auc"].as_f64().unwrap()).abs();
    let bound = folded["auc_bound"].as_f64().unwrap();
    assert!(0.0 < error && error <= bound, "{error} {bound}");
    assert!(bound < 2e-4, "{bound}");
    for field in ["count", "logloss", "copc", "bucket_auc"] {
        assert_same(&folded[field], &exact[field]);
    }
}

#[derive(Debug)]
struct WorkerRow {
    is_click: bool,
    score: f64,
    worker: u8,
}

fn worker_rows() -> impl Strategy<Value = Vec<WorkerRow>> {
    let row = (any::<bool>(), 1..20u8, 0..3u8).prop_map(|(is_click, twentieths, worker)| {
        let score = f64::from(twentieths) / 20.0;
        WorkerRow {
            is_click,
            score,
            worker,
        }
    });
    prop::collection::vec(row, 30..90)
}

fn table<'a>(rows: impl Iterator<Item = &'a WorkerRow>) -> String {
    let rows = lines(rows, |row| {
        format!("{},{}", u8::from(row.is_click), row.score)
    });
    format!("label,score\n{rows}")
}

fn auc_over_all_pairs(rows: &[WorkerRow]) -> f64 {
    let mut wins = Vec::new();
    for click in rows.iter().filter(|row| row.is_click) {
        for other in rows.iter().filter(|row| !row.is_click) {
            wins.push(win(click.score, other.score));
        }
    }
    mean(&wins)
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn auc_is_the_count_over_all_pairs_however_rows_are_split(rows in worker_rows()) {
        let files = [0, 1, 2].map(|worker| {
            let own = rows.iter().filter(|row| row.worker == worker);
            (format!("worker-{worker}.csv"), table(own))
        });
        let split = only_metrics(&report(&files)["ctr"][0]);
        assert_near(&split["auc"], auc_over_all_pairs(&rows), 1e-12);
        assert_same(&split, &metrics(&table(rows.iter())));
        assert_same(&split, &metrics(&table(rows.iter().rev())));
    }
}
