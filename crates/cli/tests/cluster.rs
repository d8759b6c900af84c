//! Scans by four tasks, under Open MPI where there is one, and the server.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures");
const JOBLENS: &str = env!("CARGO_BIN_EXE_joblens");
const ORIGINALS: [&str; 5] = ["job", "sweep", "ctr", "programs/job", "state/redis-7.0.rdb"];

/// Without the variables of whatever launched the tests.
fn joblens(words: &str) -> Command {
    let mut command = Command::new(JOBLENS);
    command
        .current_dir(FIXTURES)
        .env_clear()
        .args(words.split(' '));
    command
}

fn task(number: u32, words: &str) -> Command {
    let mut command = joblens(words);
    command
        .env("PMI_RANK", number.to_string())
        .env("PMI_SIZE", "4")
        .env("MPI_LOCALRANKID", number.to_string());
    command
}

#[track_caller]
fn text(
    Output {
        status,
        stdout,
        stderr,
    }: Output,
) -> String {
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

#[track_caller]
fn refusal(command: &mut Command, code: i32) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(code));
    String::from_utf8(output.stderr).unwrap()
}

/// What the four tasks printed.
fn scan(arguments: &[&str], folder: &Path) -> String {
    if Command::new("mpirun")
        .arg("--version")
        .output()
        .is_ok_and(|output| text(output).contains("Open MPI"))
    {
        let mut mpirun = Command::new("mpirun");
        mpirun.current_dir(FIXTURES).args([
            "--allow-run-as-root",
            "--oversubscribe",
            "-n",
            "4",
            JOBLENS,
            "scan",
        ]);
        return text(
            mpirun
                .args(arguments)
                .arg("-o")
                .arg(folder)
                .output()
                .unwrap(),
        );
    }
    let start = |number| {
        task(number, "scan -o")
            .arg(folder)
            .args(arguments)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    [0, 1, 2, 3]
        .map(start)
        .map(|child| text(child.wait_with_output().unwrap()))
        .concat()
}

fn report(paths: &[impl AsRef<Path>]) -> (String, Value) {
    let print = |words| {
        text(
            joblens(words)
                .args(paths.iter().map(AsRef::as_ref))
                .output()
                .unwrap(),
        )
    };
    (
        print("report"),
        serde_json::from_str(&print("report --json")).unwrap(),
    )
}

fn names_in(folder: &Path) -> Vec<String> {
    fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect()
}

#[test]
fn four_tasks_give_the_report_of_one_process() {
    let expected = report(&ORIGINALS);
    for options in [&[][..], &["--local"]] {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(
            scan(&[&ORIGINALS, options].concat(), folder.path())
                .matches("written")
                .count(),
            4
        );
        assert_eq!(report(&[folder.path()]), expected);
    }
}

#[test]
fn a_killed_task_is_named_and_only_its_share_is_done_again() {
    let root = tempfile::tempdir().unwrap();
    let (logs, digests) = (root.path().join("logs"), root.path().join("digests"));
    fs::create_dir(&logs).unwrap();
    let write = |rank: u32, steps: u32| {
        let lines: String = (1..=steps)
            .map(|step| format!("step {step} | 100 samples/s\n"))
            .collect();
        fs::write(logs.join(format!("workerlog.{rank}")), lines).unwrap();
    };
    (0..4).for_each(|rank| write(rank, 20));
    scan(&[logs.to_str().unwrap()], &digests);

    // Long enough to be killed in the middle of.
    write(2, 200_000);
    let mut victim = task(2, "scan -o").args([&digests, &logs]).spawn().unwrap();
    let started = Instant::now();
    while !names_in(&digests).iter().any(|name| name.contains("draft")) {
        assert!(
            started.elapsed() < Duration::from_secs(60),
            "the task wrote no draft"
        );
    }
    victim.kill().and_then(|()| victim.wait()).unwrap();
    let (verdict, found) = report(&[&digests]);
    assert!(
        verdict
            .lines()
            .next()
            .unwrap()
            .ends_with("lacks 1 of 4 digests: task 2."),
        "{verdict}"
    );
    assert_eq!(found["logs"].as_array().unwrap().len(), 3);
    assert!(refusal(joblens("report --fail-on drift").arg(&digests), 1).contains("task 2"));

    let again = scan(&[logs.to_str().unwrap()], &digests);
    assert!(
        again.matches("already done").count() == 3
            && again.contains("2-of-4.digest: 1 file, written"),
        "{again}"
    );
    assert_eq!(names_in(&digests).len(), 4);
    assert_eq!(report(&[&digests]), report(&[&logs]));
}

#[test]
fn digests_among_the_inputs_are_not_scanned_and_a_torn_one_is_written_again() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("train.log"), "step 1 | 5 samples/s\n").unwrap();
    let digest = folder.path().join("out/task-0-of-1.digest");
    let run = || {
        text(
            joblens("scan . -o out")
                .current_dir(&folder)
                .output()
                .unwrap(),
        )
    };
    assert!(run().ends_with("1 file, written\n") && run().ends_with("1 file, already done\n"));
    let whole = fs::read(&digest).unwrap();
    fs::write(&digest, &whole[..whole.len() - 1]).unwrap();
    assert!(refusal(joblens("report").arg(&digest), 2).contains("cut short or damaged"));
    assert!(run().ends_with("written\n"));
    assert_eq!(report(&[&digest]).1["scan_problems"], json!([]));

    assert!(
        refusal(task(0, "scan . -o out").current_dir(&folder), 2)
            .contains("it has a scan by 1 task")
    );
    assert!(
        refusal(joblens("scan nowhere -o out").current_dir(&folder), 2)
            .contains("nothing could be read: nowhere")
    );
    assert!(refusal(joblens("scan - -o out").current_dir(&folder), 2).contains("is a pipe"));
}

#[test]
fn the_site_is_served_on_loopback_and_nothing_beside_it() {
    let root = tempfile::tempdir().unwrap();
    let site = root.path().join("site");
    fs::create_dir(&site).unwrap();
    for name in ["site/index.html", "site/manifest.webmanifest", "beside.txt"] {
        fs::write(root.path().join(name), name).unwrap();
    }
    let mut server = joblens("serve --port 0 --site")
        .arg(&site)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut line = String::new();
    BufReader::new(server.stdout.take().unwrap())
        .read_line(&mut line)
        .unwrap();
    let get = |path| {
        let port: u16 = line
            .strip_prefix("joblens is at http://127.0.0.1:")?
            .strip_suffix("/\n")?
            .parse()
            .ok()?;
        let (mut stream, mut answer) =
            (TcpStream::connect(("127.0.0.1", port)).ok()?, String::new());
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n")
            .and_then(|()| stream.read_to_string(&mut answer))
            .ok()?;
        Some(answer)
    };
    let answers = ["/?x", "/manifest.webmanifest", "/../beside.txt"].map(get);
    server.kill().and_then(|()| server.wait()).unwrap();
    let [index, manifest, beside] = answers.map(Option::unwrap);
    assert!(
        index.contains("text/html") && index.ends_with("site/index.html"),
        "{index}"
    );
    assert!(manifest.contains("application/manifest+json") && beside.contains(" 404 "));

    assert!(refusal(joblens("serve --site").arg(root.path()), 2).contains("no index.html"));
    #[cfg(not(feature = "site"))]
    assert!(refusal(&mut joblens("serve"), 2).contains("--site DIR"));
}

#[test]
fn completions_know_the_commands() {
    assert!(text(joblens("completions fish").output().unwrap()).contains("paddle-analysis"));
}
