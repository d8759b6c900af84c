//! Every text reader, on files as people save them.

use joblens_report::{Settings, file, rules};
use serde_json::{Value, json};

use crate::compat::program_files::ProgramFiles;
use crate::compat::session::{self, Query as StateQuery};
use crate::testing::{lines, report, store_of};
use crate::{Input, read_text};

/// Each form allows the variants of those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Form {
    /// JSON and its like, in which letter case counts.
    Strict,
    /// Lines of which the first may be a title.
    Lines,
    /// Cells with tabs between.
    Table,
}

/// In a text and in its expected value, `WORD` stands for a word that is not ASCII.
struct Sample {
    name: &'static str,
    form: Form,
    text: String,
    read: fn(&str, Vec<u8>) -> Value,
    expected: Value,
}

/// The values at some places of the report's JSON, for a file that has no problems.
fn at(name: &str, bytes: Vec<u8>, places: &[&str]) -> Value {
    let found = report(&[(name, bytes)]);
    match &found["files"][0]["problems"] {
        problems if *problems != json!([]) => problems.clone(),
        _ => places
            .iter()
            .map(|place| found.pointer(place).cloned())
            .collect(),
    }
}

fn series(name: &str, bytes: Vec<u8>) -> Value {
    let [first, second] = [0, 1]
        .map(|index| ["label", "count", "mean"].map(|key| format!("/logs/0/series/{index}/{key}")));
    let places = first.iter().chain(&second).map(String::as_str);
    at(
        name,
        bytes,
        &places.chain(["/logs/0/last_step"]).collect::<Vec<_>>(),
    )
}

fn buckets(name: &str, bytes: Vec<u8>) -> Value {
    at(name, bytes, &["/ctr/0/count", "/ctr/0/bucket_auc"])
}

/// The values of the exported counters that are not 0, and the file's problems.
fn counters(name: &str, bytes: Vec<u8>) -> Value {
    let store = store_of(&[(name, bytes)], &Settings::default());
    let Ok(plan) = store.export_plan(&Settings::default(), &Default::default()) else {
        return json!(store.problems());
    };
    let trace: Value = serde_json::from_str(&(plan.head + &plan.tail)).unwrap();
    let events = trace["traceEvents"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|event| event["ph"] == "C");
    let values = events
        .flat_map(|event| event["args"].as_object().unwrap().values())
        .filter(|value| **value != 0);
    json!([values.collect::<Vec<_>>(), store.problems()])
}

fn trace(name: &str, bytes: Vec<u8>) -> Value {
    let store = store_of(&[(name, bytes)], &Settings::default());
    let report = store.analyse(&Settings::default());
    let mut cells = report
        .tables()
        .flat_map(|table| table.rows.iter().flatten());
    let kernel = cells
        .find(|cell| cell.text.starts_with("kernel "))
        .map(|cell| &cell.text);
    let found: Value = serde_json::from_str(&store.json(&Settings::default())).unwrap();
    json!([
        kernel,
        found["timeline"]["ranks"][0]["compute_us"],
        store.problems()
    ])
}

fn program(name: &str, bytes: Vec<u8>) -> Value {
    let mut files = ProgramFiles::default();
    if let Err(reason) = files.add(name, Input::File(&bytes), true) {
        return reason.into();
    }
    let found: Value = serde_json::from_str(&files.check(&Settings::default()).json()).unwrap();
    let metric = &found["programs"][0]["variables"][0];
    json!([metric["name"], metric["shape"], files.problems])
}

fn state(name: &str, bytes: Vec<u8>) -> Value {
    let kind = at(name, bytes.clone(), &["/files/0/kind"]);
    let query = StateQuery {
        session: Some("sess1".into()),
        property: Some("party".into()),
        ..StateQuery::default()
    };
    let answer = session::load(name, Input::File(&bytes), &query)
        .and_then(|loaded| Ok(query.answer(&loaded.keyspace)?.text()));
    json!([kind[0], answer.unwrap_or_else(|reason| reason)])
}

fn text_of(bytes: Vec<u8>) -> String {
    read_text(Input::File(&bytes), usize::MAX).unwrap()
}

fn samples() -> Vec<Sample> {
    let sample = |name, form, text: &str, read, expected| Sample {
        name,
        form,
        text: text.into(),
        read,
        expected,
    };
    // 3,000 clicks beat 1,000 other rows and tie with 1,000.
    let counts = |bucket| match bucket {
        127 => [3000, 1000],
        126 => [0, 1000],
        _ => [0, 0],
    };
    let array = |side: usize| {
        (0..128)
            .map(|bucket| counts(bucket)[side])
            .collect::<Vec<_>>()
    };
    vec![
        sample(
            "train.log",
            Form::Lines,
            &lines(1..=4, |step| {
                format!("step {step}000 | WORD: 0.{step} | ips: {step}000.5 images/s")
            }),
            series,
            json!(["WORD", 4, 0.25, "ips", 4, 2500.5, 4000.0]),
        ),
        sample(
            "failed.log",
            Form::Lines,
            "step 1 | loss 0.5\nFileNotFoundError: /home/WORD/data\n",
            |name, bytes| at(name, bytes, &["/logs/0/failure/text"]),
            json!(["FileNotFoundError: /home/WORD/data"]),
        ),
        sample(
            "metrics.csv",
            Form::Table,
            &format!(
                "step\tWORD\tips\n{}",
                lines(1..=4, |step| format!("{step}000\t0.{step}\t{step}000.5"))
            ),
            series,
            json!(["WORD", 4, 0.25, "ips", 4, 2500.5, 4000.0]),
        ),
        sample(
            "predictions.csv",
            Form::Table,
            // Of the weights' 4,000 by 4,000 pairs, 1,000 by 1,000 are in the wrong order.
            "label\tscore\tweight\tsegment\n1\t0.875\t3000\tWORD\n0\t0.625\t1000\tWORD\n\
             1\t0.5\t1000\tWORD\n0\t0.125\t3000\tWORD 2\n",
            |name, bytes| {
                at(
                    name,
                    bytes,
                    &["/ctr/0/auc", "/ctr/0/breakdowns/0/parts/0/name"],
                )
            },
            json!([0.9375, "WORD"]),
        ),
        sample(
            "predictions.jsonl",
            Form::Strict,
            &lines(
                [(1, 0.9), (0, 0.6), (1, 0.5), (0, 0.1)],
                |(label, score)| format!(r#"{{"label": {label}, "score WORD": {score}}}"#),
            ),
            |name, bytes| at(name, bytes, &["/ctr/0/count", "/ctr/0/auc"]),
            json!([4, 0.75]),
        ),
        sample(
            "buckets.txt",
            Form::Table,
            &format!(
                "stat_pos\tstat_neg\n{}",
                lines((0..128).map(counts), |[pos, neg]| format!("{pos}\t{neg}"))
            ),
            buckets,
            json!([5000, 0.75]),
        ),
        sample(
            "buckets.json",
            Form::Strict,
            &format!(
                "{{\n\"host\": \"WORD\",\n\"stat_pos\": {:?},\n\"stat_neg\": {:?}\n}}\n",
                array(0),
                array(1)
            ),
            buckets,
            json!([5000, 0.75]),
        ),
        sample(
            "donefile.txt",
            Form::Table,
            &lines(1..=3, |pass| {
                format!("20250102\t1735776001\t/WORD/20250102/{pass}/\t{pass}\t0")
            }),
            |name, bytes| {
                at(
                    name,
                    bytes,
                    &["/checkpoints/last_model", "/checkpoints/problems"],
                )
            },
            json!([
                {"day": 20250102, "pass": 3, "path": "/WORD/20250102/3/", "key": 1735776001},
                []
            ]),
        ),
        sample(
            "xbox_base_done.txt",
            Form::Strict,
            &lines(1..=3, |day| {
                format!(r#"{{"id": "17", "key": "17", "input": "/WORD/2025010{day}/base/000"}}"#)
            }),
            |name, bytes| at(name, bytes, &["/checkpoints/last_base"]),
            json!([{"day": 20250103, "pass": -1, "path": "/WORD/20250103/base", "key": 17}]),
        ),
        sample(
            "dcgm.0",
            Form::Table,
            "#Entity SMACT PCITX TIMESTAMP\nID\n\
             GPU 0\t0.25\t1500\t1735787039.5\nGPU 0\t0.5\t2500\t1735787040.5\n",
            counters,
            json!([[0.25, 0.5, 1500, 2500], []]),
        ),
        sample(
            "net.0",
            Form::Strict,
            &lines(1..=2, |second| {
                let time = format!("170000000{second}000");
                let rates = format!(r#"{{"0": "{second},000.5"}}"#);
                format!(r#"{{"name": "tx", "cat": "WORD", "ts": {time}, "args": {rates}}}"#)
            }),
            counters,
            json!([[1000.5, 2000.5], []]),
        ),
        sample(
            "trace.json",
            Form::Strict,
            &format!(
                "{{\"traceEvents\": [\n{0}\"ts\": 0}},\n{0}\"ts\": 2000}}\n]}}\n",
                r#"{"ph":"X","cat":"kernel","name":"kernel WORD","pid":0,"tid":7,"dur":1250,"#
            ),
            trace,
            json!(["kernel WORD", 2500.0, []]),
        ),
        sample(
            "program.pbtxt",
            Form::Strict,
            "blocks {\nidx: 0\nparent_idx: -1\nvars {\nname: \"WORD\"\ntype { type: LOD_TENSOR\n\
             lod_tensor { tensor { data_type: FP32 dims: 1024 } } }\n}\n}\n",
            program,
            json!(["WORD", [1024], []]),
        ),
        sample(
            "dump.json",
            Form::Strict,
            "{\n\"curr_edges\": 3,\n\"sess1\": {\"party\": \"WORD\"}\n}\n",
            state,
            json!(["state", "\"WORD\"\n"]),
        ),
        sample(
            "rules.json",
            Form::Strict,
            "{\n\"version\": 1,\n\"rules\": [{\"label\": \"a\", \"keyword\": \"WORD\"}]\n}\n",
            |_, bytes| {
                json!(rules::from_text(&text_of(bytes)).map(|rules| rules[0].keyword.clone()))
            },
            json!({"Ok": "WORD"}),
        ),
        sample(
            "run.joblens",
            Form::Strict,
            "joblens report 1\ncover {\"title\": \"WORD\"}\nend\n",
            |_, bytes| json!(file::read(&text_of(bytes)).map(|report| report.cover.title)),
            json!({"Ok": "WORD"}),
        ),
    ]
}

/// Changes each cell of a table that is a number.
fn respelled(text: &str, separator: &str, spell: fn(&str) -> String) -> Vec<u8> {
    let cell = |cell: &str| {
        if cell.parse::<f64>().is_ok() {
            spell(cell)
        } else {
            cell.into()
        }
    };
    // No spreadsheet saves dcgmi's columns.
    let is_dcgm = text.starts_with("#Entity");
    let row = |row: &str| {
        row.split('\t')
            .map(cell)
            .collect::<Vec<_>>()
            .join(if is_dcgm { " " } else { separator })
    };
    let table = lines(text.lines(), row);
    if is_dcgm {
        table.replace(['"', '\u{a0}'], "")
    } else {
        table
    }
    .into()
}

fn grouped(number: &str, thousands: &str, mark: &str) -> String {
    let (whole, fraction) = number.split_at(number.find('.').unwrap_or(number.len()));
    let groups: Vec<&str> = whole
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(|group| str::from_utf8(group).unwrap())
        .collect();
    groups.join(thousands) + &fraction.replace('.', mark)
}

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

fn full_width(number: &str) -> String {
    number
        .chars()
        .filter_map(|c| char::from_u32(u32::from(c) + 0xfee0))
        .collect()
}

type Variant = (&'static str, Form, fn(&str) -> Vec<u8>);

const VARIANTS: &[Variant] = &[
    ("as it is", Form::Strict, |text| text.into()),
    ("CRLF", Form::Strict, |text| {
        text.replace('\n', "\r\n").into()
    }),
    ("CR", Form::Strict, |text| text.replace('\n', "\r").into()),
    ("BOM", Form::Strict, |text| format!("\u{feff}{text}").into()),
    ("UTF-16LE", Form::Strict, |text| {
        utf16(
            &format!("\u{feff}{}", text.replace('\n', "\r\n")),
            u16::to_le_bytes,
        )
    }),
    ("UTF-16BE", Form::Strict, |text| {
        utf16(&format!("\u{feff}{text}"), u16::to_be_bytes)
    }),
    ("no final newline", Form::Strict, |text| {
        text.trim_end().into()
    }),
    ("blank rows", Form::Strict, |text| {
        (text.trim_end().replace('\n', "\n\n  \n") + "\n").into()
    }),
    ("NULs at the end", Form::Strict, |text| {
        [text.as_bytes(), &[0; 5000]].concat()
    }),
    ("NULs between lines", Form::Lines, |text| {
        text.replacen('\n', &format!("\n{}", "\0".repeat(5000)), 1)
            .into()
    }),
    ("title rows", Form::Lines, |text| {
        format!("Results of Tuesday\n\nExported by hand\n{text}").into()
    }),
    ("upper case", Form::Lines, |text| {
        text.to_ascii_uppercase()
            .replace("FILENOTFOUNDERROR", "FileNotFoundError")
            .into()
    }),
    ("commas", Form::Table, |text| {
        respelled(text, ",", str::to_owned)
    }),
    ("whole numbers with decimals", Form::Table, |text| {
        respelled(text, ",", |number| {
            if number.contains('.') {
                number.into()
            } else {
                format!("{number}.00")
            }
        })
    }),
    ("exponents", Form::Table, |text| {
        respelled(text, ",", |number| {
            format!("{:.12E}", number.parse::<f64>().unwrap())
        })
    }),
    ("decimal commas", Form::Table, |text| {
        respelled(text, ";", |number| number.replace('.', ","))
    }),
    ("thousands commas", Form::Table, |text| {
        respelled(text, ",", |number| {
            format!("\"{}\"", grouped(number, ",", "."))
        })
    }),
    ("thousands points", Form::Table, |text| {
        respelled(text, ";", |number| grouped(number, ".", ","))
    }),
    ("thousands spaces", Form::Table, |text| {
        respelled(text, ";", |number| grouped(number, "\u{a0}", ","))
    }),
    ("full-width digits", Form::Table, |text| {
        respelled(text, ",", full_width)
    }),
];

#[test]
fn every_reader_gives_the_clean_result_for_every_variant() {
    let mut misread = Vec::new();
    for Sample {
        name,
        form,
        text,
        read,
        expected,
    } in samples()
    {
        for (variant, _, save) in VARIANTS.iter().filter(|(_, needed, _)| form >= *needed) {
            // Paddle cannot read such a donefile, so there the title is a problem.
            if (name, *variant) == ("donefile.txt", "title rows") {
                continue;
            }
            let word = "学习率";
            let found = read(name, save(&text.replace("WORD", word))).to_string();
            let expected = expected.to_string().replace("WORD", word);
            let is_right = match *variant {
                "upper case" => found.eq_ignore_ascii_case(&expected),
                _ => found == expected,
            };
            if !is_right {
                misread.push(format!("{name}, {variant}: {found}"));
            }
        }
    }
    assert!(misread.is_empty(), "{}", misread.join("\n"));
}

#[test]
fn a_number_that_may_be_two_is_named_and_not_guessed() {
    for (name, text, line, reason) in [
        (
            "metrics.csv",
            "step;tokens\n1;987\n2;1,234\n3;990\n",
            3,
            "decimals or thousands",
        ),
        (
            "metrics.csv",
            "step,loss\n1,0.5\n2,about 0.4\n3,n/a\n4,0.3\n",
            3,
            "not a number",
        ),
        (
            "scores.csv",
            "label;score\n1;2\n0;1,234\n0;1\n",
            3,
            "decimals or thousands",
        ),
        (
            "donefile.txt",
            "20250102;17;/out/1/;1;0\n20250102;1,73578E+09;/out/2/;2;0\n",
            2,
            "not a whole record",
        ),
    ] {
        let problems = report(&[(name, text)])["files"][0]["problems"].take();
        let is_named = |problem: &Value| {
            problem["line"] == line && problem["message"].as_str().unwrap().contains(reason)
        };
        assert!(
            matches!(&problems.as_array().unwrap()[..], [only] if is_named(only)),
            "{text}: {problems}"
        );
    }
}

#[test]
fn a_tables_dates_are_read_as_spreadsheets_write_them() {
    for dates in [
        ["2025-02-01 09:04:05", "2025-02-03 09:04:05"],
        ["2/1/2025 9:04:05", "2/3/2025 9:04:05"],
        ["31/01/2025 09:04:05", "03/02/2025 09:04:05"],
        ["01.02.2025 09:04:05", "03.02.2025 09:04:05"],
        ["2025/2/1 9:04:05", "2025/2/3 9:04:05"],
        ["45689.37783565", "45691.37783565"],
    ] {
        let text = format!("step,loss,date\n1,0.5,{}\n2,0.4,{}\n", dates[0], dates[1]);
        assert_eq!(
            at("metrics.csv", text.into(), &["/logs/0/last_time"]),
            json!(["2025-02-03 09:04:05"]),
            "{dates:?}"
        );
    }
}

#[test]
fn a_bad_first_row_of_buckets_is_not_taken_for_a_title() {
    let text = format!("stat_pos,stat_neg\nn/a,7\n{}", "2,3\n".repeat(127));
    assert!(
        at("buckets.csv", text.into(), &[])[0]["message"]
            .as_str()
            .unwrap()
            .starts_with("line 2 is no row")
    );
}
