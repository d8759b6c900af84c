use proptest::prelude::*;
use serde_json::{Value, json};

use crate::testing::{assert_near, lines, report, seeded};

fn metrics(text: &str) -> Value {
    let mut found = report(&[("p.csv", text)])["ctr"][0].clone();
    found["files"].take();
    found
}

const CLEAN: &str = "label,score\n1,0.75\n0,0.5\n1,0.5\n0,0.25\n0,0.25\n";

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
        ("mean_q", (sigmoid(0.75) + 2.0 * sigmoid(0.5) + 2.0 * sigmoid(0.25)) / 5.0),
        ("logloss", -(3.0 * 0.75f64.ln() + 2.0 * 0.5f64.ln()) / 5.0),
        ("average_precision", (1.0 + 2.0 / 3.0) / 2.0),
        // DeLong: the positives' placements are 1 and 5/6, the negatives' 3/4, 1 and 1.
        ("auc_low", 5.5 / 6.0 - 1.959964 * (1.0f64 / 72.0 / 2.0 + 1.0 / 48.0 / 3.0).sqrt()),
    ] {
        assert_near(&found[name], expected, 1e-7);
    }
}

#[test]
fn the_bucket_error_is_against_the_buckets_lower_edge() {
    // 0.5 falls into bucket 2047 of 4096, and 600 of 1000 rows are clicks.
    let found = metrics(&lines(0..1000, |row| format!("{}\t0.5", u8::from(row < 600))));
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
    ] {
        assert_eq!(metrics(text), metrics(CLEAN), "{text}");
    }
}

#[test]
fn bad_rows_are_located_and_never_read_as_zero() {
    let found = report(&[("p.csv", format!("{CLEAN}1,\n2,0.5\n1,nan\n{}", &CLEAN[12..]))]);
    let lines: Vec<&Value> =
        found["files"][0]["problems"].as_array().unwrap().iter().map(|problem| &problem["line"]).collect();
    assert_eq!(json!([lines, found["ctr"][0]["count"]]), json!([[7, 8, 9], 10]));
}

#[test]
fn what_is_undefined_is_null() {
    let (one_class, logits) = (metrics("label,score\n0,0.1\n0,0.3\n"), metrics("label,score\n0,-2.5\n1,1.5\n"));
    assert_eq!(
        json!([one_class["auc"], one_class["bucket_auc"], logits["auc"], logits["mae"]]),
        json!([null, 0.5, 1.0, null])
    );
}

#[test]
fn a_weight_counts_as_that_many_rows() {
    let weighted = metrics("label,score,weight\n1,0.75,1\n0,0.5,1\n1,0.5,1\n0,0.25,2\n1,0.1,0\n");
    assert_near(&weighted["auc"], 5.5 / 6.0, 1e-12);
    assert_near(&weighted["predicted_ctr"], 0.45, 1e-12);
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
        (split["name"], split["files"]) = ("p.csv".into(), Value::Null);
        prop_assert_eq!(split, metrics(&text(None)));
    }
}
