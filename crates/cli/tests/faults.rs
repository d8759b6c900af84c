//! Files that change or cannot be read, and outputs that cannot be written.
#![cfg(target_os = "linux")]

mod common;

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::SystemTime;

use serde_json::Value;
use tempfile::TempDir;

use crate::common::{FIXTURES, JOBLENS, joblens_in, run};

const TRACE: &str = r#"[{"ph": "X", "name": "a", "pid": 1, "tid": 1, "ts": 0, "dur": 5}]"#;

fn steps(count: u32) -> String {
    (1..=count)
        .map(|step| format!("step {step} ips: 100 images/s\n"))
        .collect()
}

fn folder_with(name: &str, text: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join(name), text).unwrap();
    folder
}

/// For what `assert_cmd` cannot set up.
fn raw(folder: impl AsRef<Path>, words: &str) -> Command {
    let mut command = Command::new(JOBLENS);
    command
        .current_dir(folder)
        .args(words.split(' '))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

/// The exit code, standard output and standard error.
fn texts(
    Output {
        status,
        stdout,
        stderr,
    }: Output,
) -> (Option<i32>, String, String) {
    (
        status.code(),
        String::from_utf8(stdout).unwrap(),
        String::from_utf8(stderr).unwrap(),
    )
}

/// Runs a command whose first input is the pipe `gate`, and makes the change while it waits there.
fn changing(folder: &TempDir, words: &str, change: impl FnOnce()) -> (Option<i32>, String, String) {
    let gate = folder.path().join("gate");
    assert!(
        Command::new("mkfifo")
            .arg(&gate)
            .status()
            .unwrap()
            .success()
    );
    let child = raw(folder, words)
        .env("RAYON_NUM_THREADS", "1")
        .spawn()
        .unwrap();
    let mut pipe = File::options().write(true).open(&gate).unwrap();
    change();
    pipe.write_all(steps(3).as_bytes()).unwrap();
    drop(pipe);
    texts(child.wait_with_output().unwrap())
}

fn append(path: &Path) {
    File::options()
        .append(true)
        .open(path)
        .unwrap()
        .write_all(b"step 99 ips: 100 images/s\n")
        .unwrap();
}

fn replace(path: &Path) {
    fs::write(path.with_extension("new"), steps(20)).unwrap();
    fs::rename(path.with_extension("new"), path).unwrap();
}

#[test]
fn a_file_that_changes_has_that_among_its_problems() {
    let touch = |path: &Path| {
        File::open(path)
            .unwrap()
            .set_modified(SystemTime::UNIX_EPOCH)
            .unwrap()
    };
    for (change, said, last_step) in [
        (append as fn(&Path), "it grew while it was read", Some(10.0)),
        (
            |path| fs::write(path, steps(5)).unwrap(),
            "it became shorter while it was read",
            Some(5.0),
        ),
        (replace, "it was replaced by another file", Some(20.0)),
        (touch, "it was changed while it was read", Some(10.0)),
        (
            |path| fs::remove_file(path).unwrap(),
            "it was removed",
            None,
        ),
    ] {
        let folder = folder_with("z.log", &steps(10));
        let (code, json, _) = changing(&folder, "report gate z.log --json", || {
            change(&folder.path().join("z.log"))
        });
        let found: Value = serde_json::from_str(&json).unwrap();
        assert_eq!(
            (code, found["logs"][1]["last_step"].as_f64()),
            (Some(0), last_step),
            "{said}"
        );
        assert!(
            found["files"][1]["problems"][0]["message"]
                .as_str()
                .unwrap()
                .starts_with(said),
            "{}",
            found["files"]
        );
    }
}

#[test]
fn grep_says_that_a_file_changed() {
    let folder = folder_with("z.log", &steps(10));
    let (_, _, error) = changing(&folder, "grep ips gate z.log", || {
        append(&folder.path().join("z.log"))
    });
    assert!(error.contains("z.log: it grew"), "{error}");
}

#[test]
fn a_trace_that_changes_between_its_two_readings_is_not_exported() {
    let folder = folder_with("z.json", TRACE);
    let (code, _, error) = changing(&folder, "trace gate z.json -o out.json", || {
        append(&folder.path().join("z.json"))
    });
    assert!(
        code == Some(2) && error.contains("could not write out.json: z.json: it grew"),
        "{error}"
    );
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn what_may_not_be_read_or_written_is_named() {
    let folder = folder_with("a.log", &steps(10));
    let inside = |name: &str| folder.path().join(name);
    fs::write(inside("secret.log"), steps(10)).unwrap();
    fs::create_dir(inside("closed")).unwrap();
    // Root may read anything, so another user runs a copy, which that user can reach.
    let program = TempDir::new().unwrap();
    let copy = program.path().join("joblens");
    assert!(
        Command::new("cp")
            .arg(JOBLENS)
            .arg(&copy)
            .status()
            .unwrap()
            .success()
    );
    for (path, mode) in [
        (inside("secret.log"), 0),
        (inside("closed"), 0),
        (inside(""), 0o755),
        (program.path().into(), 0o755),
    ] {
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    }
    for (words, expected, said) in [
        ("report .", 0, "secret.log: Permission denied"),
        ("report a.log closed", 0, "closed: Permission denied"),
        (
            "report secret.log",
            2,
            "nothing could be read: secret.log: Permission denied",
        ),
        (
            "report a.log --rules secret.log",
            2,
            "secret.log: Permission denied",
        ),
        (
            "report a.log -o closed/a.joblens",
            2,
            "could not write closed/a.joblens: Permission denied",
        ),
        ("check .", 1, "Permission denied"),
        ("grep ips .", 0, "secret.log: Permission denied"),
        ("state secret.log", 2, "secret.log: Permission denied"),
        ("program secret.log", 2, "secret.log: Permission denied"),
        (
            "donefile last secret.log",
            2,
            "secret.log: Permission denied",
        ),
        (
            "paddle-analysis --filename secret.log --keyword ips:",
            0,
            "secret.log: Permission denied",
        ),
    ] {
        let mut command = Command::new(&copy);
        if inside("a.log").metadata().unwrap().uid() == 0 {
            command.uid(65_534).gid(65_534);
        }
        let (code, out, error) = texts(
            command
                .current_dir(&folder)
                .args(words.split(' '))
                .output()
                .unwrap(),
        );
        let all = (out + &error)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        assert!(
            code == Some(expected) && all.replace(" – ", ": ").contains(said),
            "{words}: {code:?} {all}"
        );
    }
    fs::set_permissions(inside("closed"), Permissions::from_mode(0o700)).unwrap();
}

#[test]
fn links_that_loop_are_named_and_each_folder_is_walked_once() {
    let folder = folder_with("a.log", &steps(10));
    let inside = |name: &str| folder.path().join(name);
    symlink("loop", inside("loop")).unwrap();
    symlink(".", inside("up")).unwrap();
    // Over a billion paths lead to the last of these.
    for level in 0..30 {
        fs::create_dir(inside(&format!("d{level}"))).unwrap();
        for link in ["a", "b"].iter().filter(|_| level > 0) {
            symlink(
                format!("../d{level}"),
                inside(&format!("d{}/{link}", level - 1)),
            )
            .unwrap();
        }
    }
    let found: Value =
        serde_json::from_str(&run(&mut joblens_in(&folder, "report . --json"), 0).0).unwrap();
    let said = |file: &Value| format!("{} {}", file["path"], file["problems"][0]["message"]);
    let files: Vec<String> = found["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(said)
        .collect();
    assert!(
        matches!(&files[..], [_, looping, up] if looping.contains("levels of symbolic links") && up.contains("above itself")),
        "{files:?}"
    );
    let (_, error) = run(&mut joblens_in(&folder, "report a.log -o loop"), 2);
    assert!(
        error.contains("could not write loop: Too many levels") && inside("loop").is_symlink(),
        "{error}"
    );
}

#[test]
fn names_in_gbk_are_read_and_stay_apart() {
    use std::os::unix::ffi::OsStrExt;
    let folder = TempDir::new().unwrap();
    for name in [b"\xd1\xb5\xc1\xb7.log", b"\xb2\xe2\xca\xd4.log"] {
        fs::write(
            folder.path().join(std::ffi::OsStr::from_bytes(name)),
            steps(3),
        )
        .unwrap();
    }
    let found: Value =
        serde_json::from_str(&run(&mut joblens_in(&folder, "report . --json"), 0).0).unwrap();
    assert_eq!(
        [&found["logs"][0]["path"], &found["logs"][1]["path"]],
        ["./测试.log", "./训练.log"]
    );
}

/// Every command that prints, with its exit code.
const PRINTING: [(&str, i32); 16] = [
    ("report job --fail-on failed", 1),
    ("report job -o -", 0),
    (
        "compare job/logs/fast.log job/logs/slow.log --fail-if-slower 1%",
        1,
    ),
    ("sweep sweep", 0),
    ("check job/logs", 1),
    ("clean job/logs", 0),
    ("grep ips job/logs", 0),
    ("trace job/net -o -", 0),
    ("trace job/net -o - --paddle", 0),
    ("program programs/job", 1),
    (
        "program programs/inference/model.pdmodel programs/job/persistables/head.w_0 --to dot -o -",
        1,
    ),
    ("state state/redis-7.0.rdb", 0),
    ("donefile last job/output", 0),
    ("donefile passes --split-interval 30", 0),
    (
        "paddle-analysis --filename job/logs/slow.log --keyword ips:",
        0,
    ),
    ("completions bash", 0),
];

#[test]
fn a_closed_pipe_is_said_and_the_exit_code_stands() {
    for (words, expected) in PRINTING {
        let closed = || std::io::pipe().unwrap().1;
        // Another test may hold the pipe open for the moment in which it starts a program.
        let mut tries =
            (0..5).map(|_| texts(raw(FIXTURES, words).stdout(closed()).output().unwrap()));
        let said = tries.find(|(_, _, error)| error.contains("standard output was closed"));
        assert_eq!(said.map(|(code, ..)| code), Some(Some(expected)), "{words}");
        assert_eq!(
            raw(FIXTURES, words)
                .stdout(closed())
                .stderr(closed())
                .status()
                .unwrap()
                .code(),
            Some(expected),
            "{words}"
        );
    }
}

#[test]
fn a_full_standard_output_is_an_error() {
    for (words, _) in PRINTING {
        let full = File::options().write(true).open("/dev/full").unwrap();
        let (code, _, error) = texts(raw(FIXTURES, words).stdout(full).output().unwrap());
        assert!(
            code == Some(2) && error.contains("standard output: No space left"),
            "{words}: {error}"
        );
    }
}

/// A limit on the size of files fails a write as a full disk does, and needs no mount.
#[test]
fn a_full_disk_leaves_the_old_file_and_no_draft() {
    let old = "20250102\t17\t/out/20250102/1/\t1\t0\n";
    for (words, name) in [
        ("report $JOB/logs --html old", "old"),
        ("report $JOB/logs -o old", "old"),
        ("trace $JOB/net -o old", "old"),
        ("trace $JOB/net -o old.gz", "old.gz"),
        ("trace $JOB/net -o old --paddle", "old"),
        ("trace - -o old < $JOB/net/net.0", "old"),
        (
            "program $JOB/../programs/job/main_program --to text -o old",
            "old",
        ),
        (
            "program $JOB/../programs/job/main_program --logs .",
            "vars_all.log",
        ),
        (
            "donefile append model . --day 20250102 --pass 2 --key 17",
            "donefile.txt",
        ),
        ("scan $JOB/logs -o .", "unrelated"),
    ] {
        let folder = folder_with(name, old);
        let mut shell = Command::new("sh");
        shell
            .current_dir(&folder)
            .env("JOB", format!("{FIXTURES}/job"))
            .env("TMPDIR", folder.path());
        let script = format!("trap '' XFSZ; ulimit -f 0; exec \"$0\" {words}");
        let (code, _, error) = texts(shell.args(["-c", &script, JOBLENS]).output().unwrap());
        assert!(
            code == Some(2) && error.contains("could not") && error.contains("File too large"),
            "{words}: {error}"
        );
        let names = fs::read_dir(&folder)
            .unwrap()
            .map(|entry| entry.unwrap().file_name());
        assert_eq!(
            names
                .filter(|name| name != ".joblens.lock")
                .collect::<Vec<_>>(),
            [name],
            "{words}"
        );
        assert_eq!(
            fs::read_to_string(folder.path().join(name)).unwrap(),
            old,
            "{words}"
        );
    }
}
