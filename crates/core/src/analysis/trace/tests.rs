use joblens_report::protocol::Selection;
use joblens_report::{Lane, SettingKey, Settings, Viewport};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::formats::counter::Counter;
use crate::output::trace_export::{arguments_at, export_part};
use crate::source::json::nanoseconds;
use crate::testing::{job_of, json_of, lines, report};

fn slice(category: &str, name: &str, start: f64, duration: f64) -> Value {
    let (pid, tid, arguments) = if category == "kernel" {
        (0, 7, json!({"stream": 7, "grid": [1, 2]}))
    } else {
        (9, 9, json!({}))
    };
    json!({"ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid, "ts": start, "dur": duration, "args": arguments})
}

fn trace(rank: usize, events: Vec<Value>) -> (String, String) {
    let text = json!({"distributedInfo": {"rank": rank, "world_size": 4}, "traceEvents": events, "baseTimeNanoseconds": 1_735_787_040_000_000_000u64});
    (format!("job/trace-{rank}.json"), text.to_string())
}

/// Eight steps of 1,000 µs. Each rank computes until it is ready, and all leave the all-reduce at 900.
fn job(ready: impl Fn(usize, usize) -> f64, clock: impl Fn(usize) -> f64) -> Vec<(String, String)> {
    let events = |rank| {
        let step = |step| {
            let (start, ready) = (clock(rank) + 1000.0 * step as f64, ready(rank, step));
            [
                slice("kernel", "gemm", start, ready),
                slice(
                    "kernel",
                    "ncclDevKernel_AllReduce_Sum_f32",
                    start + ready,
                    900.0 - ready,
                ),
            ]
        };
        (0..8).flat_map(step).collect()
    };
    (0..4).map(|rank| trace(rank, events(rank))).collect()
}

fn in_turn(rank: usize, step: usize) -> f64 {
    if step % 4 == rank { 600.0 } else { 500.0 }
}

fn of_ranks(timeline: &Value, field: &str) -> Value {
    timeline["ranks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|rank| rank[field].clone())
        .collect()
}

fn exported(files: &[(String, String)], selection: &Selection) -> String {
    let plan = job_of(files, &Settings::default())
        .export_plan(&Settings::default(), selection)
        .unwrap();
    let mut text = plan.head.into_bytes();
    for part in &plan.parts {
        let file = files
            .iter()
            .find(|(path, _)| *path == part.input)
            .unwrap()
            .1
            .as_bytes()
            .to_vec();
        export_part(&file, part, &mut text).unwrap();
    }
    String::from_utf8(text).unwrap() + &plan.tail
}

fn phases(text: &str, wanted: &str) -> Vec<Value> {
    let events = serde_json::from_str::<Value>(text).unwrap()["traceEvents"]
        .as_array()
        .unwrap()
        .clone();
    events
        .into_iter()
        .filter(|event| wanted.contains(event["ph"].as_str().unwrap()))
        .collect()
}

#[test]
fn times_keep_their_nanoseconds() {
    for (text, time) in [
        ("1712195495406752.797", Some(1_712_195_495_406_752_797)),
        ("1712195495406752.7970001", Some(1_712_195_495_406_752_797)),
        ("743.66299999999999", Some(743_663)),
        ("\"12\"", Some(12_000)),
        ("30669.0", Some(30_669_000)),
        ("9.9999999999999995e-04", Some(1)),
        ("-2.5", Some(-2500)),
        ("99999999999999999999", None),
        ("NaN", None),
        ("", None),
    ] {
        assert_eq!(nanoseconds(text.as_bytes()), time, "{text}");
    }
}

#[test]
fn whole_events_are_kept_however_the_file_is_written_or_cut() {
    let event = |name: &str| {
        format!(
            r#"{{"ph":"X","name":"{name}","pid":"p","ts":1,"dur":2,"args":{{"a":"}}","b":NaN}}}}"#
        )
    };
    let three = |middle: &str| [event("a"), middle.into(), event("c")].join(",\n");
    let plain = three(&event("b"));
    for (text, events, problems) in [
        (
            format!("\u{feff}{{\r\n\"traceEvents\": [{plain}, {{}}], \"x\": 1}}"),
            3,
            0,
        ),
        (format!("[{plain},\n"), 3, 0),
        (plain.replace(",\n", "\n"), 3, 0),
        (
            format!("[{}]", three(&event("C:\\w \u{1} say \"hi\" there"))),
            3,
            0,
        ),
        (format!("{{\"traceEvents\": [{plain}]"), 3, 1),
        (
            format!("{{\"traceEvents\": [{}", &plain[..plain.len() - 9]),
            2,
            1,
        ),
        (format!("[{}]", three("{\"ph\": \"X\", oops")), 2, 1),
        (
            format!("[{}]", three("{\"ph\": \"X\", \"ts\": \"soon\"}")),
            3,
            1,
        ),
        (format!("[{plain}][{plain}]"), 3, 1),
    ] {
        let found = report(&[("t.json", &text)]);
        assert_eq!(
            (
                &found["timeline"]["events"],
                found["files"][0]["problems"].as_array().unwrap().len()
            ),
            (&json!(events), problems),
            "{text}"
        );
        let export = exported(&[("t.json".into(), text)], &Selection::default());
        assert_eq!(phases(&export, "X").len(), events);
    }
}

#[test]
fn an_event_that_lasts_for_over_a_century_is_skipped() {
    let events = vec![
        slice("cpu_op", "early", -3.9e15, 5.0),
        slice("cpu_op", "endless", 3.9e15, 3.9e15),
    ];
    let found = report(&[trace(0, events)]);
    assert_eq!(found["timeline"]["ranks"][0]["compute_us"], 5.0);
    assert!(
        found["files"][0]["problems"]
            .to_string()
            .contains("its dur is no duration")
    );
}

#[test]
fn a_trace_larger_than_the_buffers_is_read_whole() {
    let events = (0..4000)
        .map(|index| slice("kernel", &"k".repeat(index % 97), 10.0 * index as f64, 4.0))
        .collect();
    let timeline = &report(&[trace(0, events)])["timeline"];
    assert_eq!(
        json!([timeline["events"], timeline["ranks"][0]["compute_us"]]),
        json!([4000, 16000.0])
    );
}

#[test]
fn the_breakdown_follows_the_definitions() {
    let events = vec![
        slice("kernel", "gemm", 0.0, 100.0),
        slice("kernel", "gelu", 59.5, 101.2),
        slice("kernel", "ncclKernel_AllReduce", 140.0, 80.0),
        slice("kernel", "Memcpy DtoH", 250.0, 50.0),
        slice("gpu_user_annotation", "nccl:all_reduce", 0.0, 900.0),
        slice("cpu_op", "aten::mm", -50.0, 900.0),
    ];
    let rank = &report(&[trace(0, events)])["timeline"]["ranks"][0];
    assert_eq!(
        json!([
            rank["compute_us"],
            rank["idle_us"],
            rank["non_compute_us"],
            rank["overlap_pct"]
        ]),
        json!([160.0, 30.0, 110.0, 25.0])
    );
}

#[test]
fn self_time_leaves_out_what_runs_inside() {
    let pair = |phase: &str, name: &str, time: u32| json!({"ph": phase, "name": name, "pid": 1, "tid": u64::MAX, "ts": time});
    let events = vec![
        pair("B", "outer", 0),
        pair("B", "inner[30 us]", 10),
        pair("E", "", 40),
        pair("E", "", 100),
    ];
    let report = job_of(&[trace(0, events)], &Settings::default()).analyse(&Settings::default());
    let rows = &report
        .tables()
        .find(|table| table.title == "Top operators")
        .unwrap()
        .rows;
    let times = rows
        .iter()
        .map(|row| (row[0].text.as_str(), row[1].value, row[2].value));
    assert!(times.eq([
        ("outer", Some(100.0), Some(70.0)),
        ("inner", Some(30.0), Some(30.0))
    ]));
}

#[test]
fn planted_offsets_and_the_straggler_are_found() {
    let clock = |rank| [5.0, 61e6, -300.0, 5.0][rank];
    let timeline =
        &report(&job(|rank, _| if rank == 2 { 800.0 } else { 500.0 }, clock))["timeline"];
    assert_eq!(
        json!([of_ranks(timeline, "offset_us"), timeline["stragglers"]]),
        json!([[0.0, 60_999_995.0, -305.0, 0.0], [2]])
    );
    assert_eq!(
        of_ranks(timeline, "wait_us"),
        json!([2400.0, 2400.0, 0.0, 2400.0])
    );
    assert_eq!(
        report(&job(in_turn, clock))["timeline"]["stragglers"],
        json!([])
    );
    // Always last, by next to nothing.
    assert_eq!(
        report(&job(|rank, _| 500.0 + f64::from(rank == 2), clock))["timeline"]["stragglers"],
        json!([])
    );
}

#[test]
fn collectives_that_do_not_pair_give_no_offset() {
    let talks = |starts: [f64; 5]| {
        starts
            .map(|start| slice("kernel", "ncclKernel_SendRecv", start, 300.0))
            .to_vec()
    };
    let files = [
        trace(0, talks([0.0, 1e3, 2e3, 5e3, 7e3])),
        trace(1, talks([1e3, 3e3, 5e3, 6e3, 9e3])),
    ];
    assert_eq!(
        of_ranks(&report(&files)["timeline"], "offset_us"),
        json!([null, null])
    );
}

#[test]
fn ranks_without_a_common_group_are_chained() {
    let talks = |group: &str, first: f64| {
        let talk = |index| {
            let mut event = slice(
                "kernel",
                "ncclKernel_AllReduce",
                first + 1e3 * f64::from(index),
                100.0,
            );
            event["args"]["Process Group Name"] = group.into();
            event
        };
        (0..3).map(talk).collect::<Vec<_>>()
    };
    let files = [
        trace(0, talks("a", 0.0)),
        trace(1, [talks("a", 70.0), talks("b", 570.0)].concat()),
        trace(2, talks("b", 9500.0)),
    ];
    assert_eq!(
        of_ranks(&report(&files)["timeline"], "offset_us"),
        json!([0.0, 70.0, 9000.0])
    );
}

#[test]
fn an_export_reads_back_to_the_same_events_on_one_clock() {
    let mut files = job(in_turn, |rank| 7e6 * rank as f64);
    let flow = json!({"ph": "s", "id": 1, "pid": 9, "tid": 9, "ts": 0, "cat": "ac2g", "name": "f"});
    files.iter_mut().for_each(|(_, text)| {
        *text = text.replace("\"traceEvents\":[", &format!("\"traceEvents\":[{flow},"))
    });
    let text = exported(&files, &Selection::default());
    let (before, after) = (
        &report(&files)["timeline"],
        &report(&[("merged.json", &text)])["timeline"],
    );
    for field in ["rank", "compute_us", "idle_us", "non_compute_us", "wait_us"] {
        assert_eq!(of_ranks(before, field), of_ranks(after, field));
    }
    assert_eq!(of_ranks(after, "offset_us"), json!([0.0, 0.0, 0.0, 0.0]));
    let distinct = |phase, field: &str| {
        phases(&text, phase)
            .iter()
            .map(|event| event[field].to_string())
            .collect::<std::collections::BTreeSet<_>>()
            .len()
    };
    assert_eq!(
        (
            phases(&text, "X").len(),
            distinct("X", "pid"),
            distinct("s", "id")
        ),
        (64, 4, 4)
    );
    assert!(
        phases(&text, "X")
            .iter()
            .all(|event| event["args"] == json!({"stream": 7, "grid": [1, 2]}))
    );
    assert_eq!(
        phases(
            &exported(
                &[("merged.json".into(), text.clone())],
                &Selection::default()
            ),
            "Xs"
        ),
        phases(&text, "Xs")
    );

    let part = exported(
        &files,
        &Selection {
            id: None,
            span: Some([1.1e-3, 1.2e-3]),
            ranks: vec![1, 3],
        },
    );
    assert_eq!(
        phases(&part, "X")
            .iter()
            .map(|event| json!([event["ts"], event["dur"]]))
            .collect::<Value>(),
        json!([[1000, 600.0], [1000, 500.0]])
    );
}

#[test]
fn clocks_can_be_overridden_or_left_as_recorded() {
    let files = job(in_turn, |rank| 7e6 * rank as f64);
    let length = |key: SettingKey, value: &str| {
        let mut settings = Settings::default();
        settings.set(key, value).unwrap();
        crate::analysis::legacy::leak(crate::Analysis::new(&job_of(&files, &settings), &settings))
            .traces()
            .scenes[0]
            .frame(&Viewport::default())
            .home[1]
    };
    assert_eq!(length(SettingKey::AlignClocks, "true"), 0.0079);
    assert_eq!(length(SettingKey::AlignClocks, "false"), 21.0079);
    assert_eq!(
        length(
            SettingKey::ClockOffset {
                path: "job/trace-3.json".into(),
                rank: 3
            },
            "20000000"
        ),
        1.0079
    );
}

#[test]
fn a_frame_shows_what_is_there_and_the_pointer_finds_it() {
    let files = job(|_, _| 500.0, |_| 0.0);
    let scene = &&crate::analysis::legacy::leak(crate::Analysis::new(
        &job_of(&files, &Settings::default()),
        &Settings::default(),
    ))
    .traces()
    .scenes[0];
    let view = Viewport {
        span: [0.0, 1e-3],
        columns: 10,
        rows: 9,
        open: vec!["r1".into()],
        ..Viewport::default()
    };
    let rows = scene.frame(&view).rows;
    assert_eq!(
        rows.iter().map(|row| row.name.as_str()).collect::<Vec<_>>(),
        ["rank 0", "rank 1", "GPU 0 stream 7", "rank 2", "rank 3"]
    );
    let [compute, communication, busy] =
        ["8888800000", "0000088880", "8888888880"].map(String::from);
    assert_eq!(
        rows[0].lane,
        Lane::Activity {
            compute,
            communication,
            busy
        }
    );
    assert_eq!(
        rows[2].lane,
        Lane::Slices {
            colors: "0000 111  ".into(),
            names: Vec::new()
        }
    );

    let (path, offset) = scene.pick(&view, 2, 2e-4).unwrap().event.unwrap();
    let arguments = arguments_at(&files[1].1.as_bytes().to_vec(), &path, &path, offset).unwrap();
    assert_eq!(
        arguments,
        [
            ("stream".into(), "7".into()),
            ("grid".into(), "[1,2]".into())
        ]
    );
    let found = scene
        .find(
            &Viewport {
                search: "ALLREDUCE".into(),
                ..view
            },
            6,
        )
        .unwrap();
    assert_eq!(
        (found.count, found.key.as_str(), found.row, found.span),
        (32, "r2", 4, [1.5e-3, 1.9e-3])
    );
    assert_eq!(
        scene.summary([4e-4, 1e-3])[1].rows[0][1].value,
        Some(1600.0)
    );
}

#[test]
fn two_sets_are_compared() {
    let moved = |folder: &'static str, ready: f64| {
        job(move |_, _| ready, |_| 0.0)
            .into_iter()
            .map(move |(path, text)| (path.replace("job", folder), text))
    };
    let sets = &report(
        &moved("a", 500.0)
            .chain(moved("b", 700.0))
            .collect::<Vec<_>>(),
    )["timeline"]["sets"];
    assert_eq!(
        json!([sets[0]["name"], sets[1]["changes"][0]]),
        json!(["a", {"name": "gemm", "base_us": 4000.0, "other_us": 5600.0}])
    );
}

/// The traces' base time is 2025-01-02 03:04:00 UTC.
#[test]
fn logs_and_counters_of_the_same_time_share_the_axis() {
    let mut files = job(in_turn, |_| 0.0);
    files.push((
        "train.log".into(),
        lines(1..=6, |step| {
            format!(
                "2025-01-02 11:{} step {step} loss 1",
                ["03:58", "03:59", "04:00", "04:01", "04:02", "04:03"][step - 1]
            )
        }) + "KeyError: 'a'\n",
    ));
    files.push((
        "dcgm.0".into(),
        "#Entity GPUTL SMACT TIMESTAMP\nID\n GPU 0 97 N/A 1735787039.5\n GPU 0 93 0.5 1735787041\n"
            .into(),
    ));
    let job = job_of(&files, &Settings::default());
    let frame = &crate::analysis::legacy::leak(crate::Analysis::new(&job, &Settings::default()))
        .traces()
        .scenes[0]
        .frame(&Viewport {
            span: [0.0, 1.0],
            columns: 1,
            rows: 20,
            open: vec!["p0".into()],
            ..Viewport::default()
        });
    let names: Vec<&str> = frame.rows.iter().map(|row| row.name.as_str()).collect();
    assert_eq!(
        [&names[..2], &names[6..]].concat(),
        [
            "steps of train.log",
            "failure of train.log",
            "dcgm.0",
            "GPU 0 GPUTL",
            "GPU 0 SMACT"
        ]
    );
    assert!(
        frame.bounds == [-2.0, 3.0] && frame.note.contains("UTC+8"),
        "{frame:?}"
    );
    assert_eq!(
        frame.read_out(7, 0.5, false).unwrap(),
        "GPU 0 GPUTL: 97.00 "
    );
    assert_eq!(
        json_of(&job, &Settings::default())["files"][0]["kind"],
        "dcgm"
    );
}

#[test]
fn the_slow_trainer_is_named_though_its_mean_is_the_same_and_a_silence_is_found() {
    let net = |trainer: u64| {
        let (ticks, rate) = if trainer == 1 { (4, 250) } else { (1, 1000) };
        let active =
            (0..100).filter(|tick| tick % 5 < ticks && !(trainer == 2 && (30..70).contains(tick)));
        let record = |tick: u64| {
            format!(
                r#"{{"name": "tx", "args": {{"0": "{rate}"}}, "ts": {}, "ph": "C"}}"#,
                1_700_000_000_000 + tick * 100
            )
        };
        (
            format!("net.{trainer}"),
            lines(active.flat_map(|tick| [2 * tick, 2 * tick + 1]), record),
        )
    };
    let files: Vec<_> = (0..4).map(net).collect();
    let trainers = report(&files)["timeline"]["trainers"].clone();
    assert_eq!(
        trainers
            .as_array()
            .unwrap()
            .iter()
            .map(|trainer| trainer["slow"].clone())
            .collect::<Value>(),
        json!([false, true, false, false])
    );
    let findings = job_of(&files, &Settings::default())
        .analyse(&Settings::default())
        .findings;
    assert!(
        findings[1]
            .text
            .starts_with("The network of trainer 2 is silent for 8.80 s"),
        "{findings:?}"
    );
}

proptest! {
    #![proptest_config(crate::testing::seeded(200))]

    #[test]
    fn a_counters_index_finds_the_highest_value(values in prop::collection::vec(0..1000i32, 1..600), from in 0..600usize, length in 1..600usize) {
        let mut counter = Counter::default();
        counter.points = (0..).zip(values.iter().map(|value| f64::from(*value))).collect();
        counter.settle();
        let expected = values.iter().skip(from).take(length).max().map(|value| f64::from(*value));
        prop_assert_eq!(counter.highest(from as i64, (from + length) as i64), expected);
    }

    #[test]
    fn no_damage_to_a_trace_causes_a_panic(damage in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&b"{}[]\",:\\9e-. "[..])), 1..30)) {
        let mut files = job(in_turn, |_| 0.0);
        let mut bytes = std::mem::take(&mut files[1].1).into_bytes();
        for (place, byte) in damage {
            let at = place.index(bytes.len());
            bytes[at] = byte;
        }
        files[1].1 = String::from_utf8(bytes).unwrap();
        prop_assert!(!job_of(&files, &Settings::default()).analyse(&Settings::default()).findings.is_empty());
        prop_assert!(serde_json::from_str::<serde::de::IgnoredAny>(&exported(&files, &Selection::default())).is_ok());
    }
}
