//! `joblens donefile`, and the drift gate.

use std::fs;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

struct Folder(TempDir);

struct Printed {
    out: String,
    error: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        for (name, text) in files {
            fs::write(folder.path().join(name), text).unwrap();
        }
        Self(folder)
    }

    fn start(&self, words: &str) -> Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_joblens"));
        command
            .current_dir(&self.0)
            .env("JOB_ID", "job7")
            .env("INSTANCE_ID", "0.job7-n3--x");
        command
            .args(words.split_whitespace())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    /// Runs joblens, which must exit with this code.
    #[track_caller]
    fn run(&self, words: &str, code: i32) -> Printed {
        let output = self.start(words).wait_with_output().unwrap();
        let [out, error] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(code), "{words}: {out}{error}");
        Printed { out, error }
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

fn append(kind: &str, pass: i32) -> String {
    format!(
        "donefile append {kind} . --day 20250102 --pass {pass} --key 17 --output-path hdfs:/out/"
    )
}

fn model(pass: i32) -> String {
    format!("20250102\t17\thdfs:/out/20250102/{pass}/\t{pass}\t0\n")
}

#[test]
fn append_writes_each_format_and_refuses_duplicates() {
    let folder = Folder::with(&[]);
    for (pass, code) in [(-1, 0), (2, 0), (1, 0), (2, 1)] {
        folder.run(&append("model", pass), code);
    }
    let day_start = "20250102\t17\thdfs:/out/20250102/0/\t-1\t0\n";
    assert_eq!(
        folder.read("donefile.txt"),
        [day_start, &model(2), &model(1)].concat()
    );

    let more = " --fs-name hdfs://nn:9 --data-path a --data-path é😀 --workers 4 --time 1735800000";
    for (pass, code) in [(-1, 0), (-1, 1), (2, 0), (2, 1), (1, 1)] {
        folder.run(&(append("xbox", pass) + more), code);
    }
    let patch = concat!(
        r#"{"id": "1735800000", "key": "17", "input": "hdfs://nn:9/out/20250102/delta-2/000", "#,
        r#""record_count": "111111", "partition_type": "2", "job_name": "default_job_name", "#,
        r#""ins_tag": "feasign", "ins_path": "a,\u00e9\ud83d\ude00", "job_id": "job7-n3", "#,
        r#""monitor_data": "", "monitor_path": "hdfs:/out/monitor/20250102.txt", "#,
        r#""mpi_size": "4"}"#,
        "\n"
    );
    assert_eq!(folder.read("xbox_patch_done.txt"), patch);
    let base = patch.replace("1735800000", "17").replace("delta-2", "base");
    assert_eq!(folder.read("xbox_base_done.txt"), base);

    let cache = "donefile append cache . --day 20250102 --pass 2 --table-id 1";
    folder.run(&format!("{cache} --key-num 99"), 0);
    folder.run(&format!("{cache} --key-num 55"), 1);
    assert_eq!(
        folder.read("20250102/delta-2/001_cache/sparse_cache.meta"),
        "file_prefix:part\npart_num:16\nkey_num:99\n"
    );

    let found = folder.run("donefile check .", 1).out;
    assert!(found.contains("donefile.txt:3: out_of_order"), "{found}");
    assert!(found.ends_with("1 problem in 5 records of 4 files.\n"));
    assert!(!folder.run("report . --json", 0).out.contains(".lock"));
}

#[test]
fn writers_at_once_lose_no_line_and_write_none_twice() {
    let folder = Folder::with(&[]);
    let writers: Vec<Child> = (0..32)
        .map(|writer| folder.start(&append("model", 10 + writer / 2)))
        .collect();
    let codes: Vec<_> = writers
        .into_iter()
        .map(|writer| writer.wait_with_output().unwrap().status.code())
        .collect();
    assert!(
        codes
            .chunks(2)
            .all(|pair| pair.contains(&Some(0)) && pair.contains(&Some(1))),
        "{codes:?}"
    );
    let text = folder.read("donefile.txt");
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    lines.sort();
    assert_eq!(lines, (10..26).map(model).collect::<Vec<_>>());
}

#[test]
fn a_torn_line_is_kept() {
    let torn = model(11) + "20250102\t17\thdfs:/out/20250102/12/\t1";
    let folder = Folder::with(&[("donefile.txt", &torn)]);
    let last = folder.run("donefile last .", 0);
    assert_eq!(
        last.out,
        "20250102\t11\thdfs:/out/20250102/11/\t17\t20250102\t12\n"
    );
    assert!(last.error.contains("donefile.txt:2"));
    let warning = folder.run(&append("model", 12), 0).error;
    assert!(warning.contains("donefile.txt:2: the line is torn"));
    assert_eq!(
        folder.read("donefile.txt"),
        format!("{torn}\n{}", model(12))
    );
}

#[test]
fn crlf_and_a_byte_order_mark_are_kept() {
    let windows = format!("\u{feff}{}", model(1)).replace('\n', "\r\n");
    let folder = Folder::with(&[("donefile.txt", &windows)]);
    folder.run(&append("model", 1), 1);
    folder.run(&append("model", 2), 0);
    let added = model(2).replace('\n', "\r\n");
    assert_eq!(folder.read("donefile.txt"), windows + &added);
    folder.run("donefile check .", 0);
}

#[test]
fn bad_input_changes_nothing_and_is_not_taken_for_no_save() {
    let folder = Folder::with(&[("donefile.txt", "my notes\n"), ("models", &model(1))]);
    for (words, cause) in [
        (append("model", 1), "no donefile record"),
        (append("xbox", 2) + " --name models", "another format"),
        (append("model", 1).replace("0102", "0230"), "YYYYMMDD"),
        (
            append("model", 1).replace(" . ", " absent "),
            "not a folder",
        ),
        ("donefile last .".into(), "no whole donefile record"),
        ("donefile last absent".into(), "absent"),
        ("donefile last models --healthy".into(), "no metrics"),
        (
            "donefile passes --split-interval 0".into(),
            "split interval",
        ),
    ] {
        assert!(folder.run(&words, 2).error.contains(cause), "{words}");
    }
    assert_eq!(folder.read("donefile.txt"), "my notes\n");
    assert_eq!(folder.read("models"), model(1));
    let no_save = Folder::with(&[]).run("donefile last .", 1).out;
    assert!(no_save.starts_with("-1\t-1\t\t"));
}

#[test]
fn passes_lists_the_splits_and_warns_of_those_left_over() {
    let words = "donefile passes --hours {8..12} --split-interval 60 --splits-per-pass 2";
    let printed = Folder::with(&[]).run(words, 0);
    assert_eq!(printed.out, "1\t0800 0900\n2\t1000 1100\n");
    assert!(printed.error.contains("1200"));
}

#[test]
fn a_drop_fails_the_gate_and_moves_the_healthy_model() {
    let well = "20250102/1 global auc = 0.75\n20250102/2 global auc = 0.751\n";
    let ill = format!("{well}20250102/3 global auc = 0.62\n");
    let folder = Folder::with(&[
        ("well.log", well),
        ("ill.log", &ill),
        ("donefile.txt", &(model(2) + &model(3))),
    ]);
    folder.run("report well.log --fail-on drift", 0);
    folder.run("report ill.log", 0);
    let failed = folder.run("report ill.log --json --fail-on drift --fail-on drift", 1);
    assert!(failed.error.contains("AUC drop in 1 pass"));
    let unjudged = folder.run("report donefile.txt --fail-on drift", 1);
    assert!(unjudged.error.contains("nothing to judge"));
    let healthy = folder.run("donefile last . ill.log --healthy", 0);
    assert!(healthy.out.starts_with("20250102\t2\t"));
}
