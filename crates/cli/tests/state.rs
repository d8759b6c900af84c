//! `joblens state` on dumps that real servers saved (see `make.sh` beside them), and on a server
//! of its own.

mod common;

use std::io::Write;
use std::net::TcpListener;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use assert_cmd::Command;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::{FIXTURES, joblens_in, run};

fn state(words: &str) -> Command {
    joblens_in("state", &format!("state {words}"))
}

#[track_caller]
fn stdout_of(command: &mut Command) -> String {
    let (out, _) = run(command, 0);
    out
}

#[track_caller]
fn assert_fails(command: &mut Command, code: i32, expected: &str) {
    let (out, errors) = run(command, code);
    assert_eq!(out, "");
    assert!(errors.contains(expected), "{expected}: {errors}");
}

#[track_caller]
fn json_of(command: &mut Command) -> Value {
    serde_json::from_str(&stdout_of(command.arg("--json"))).unwrap()
}

#[test]
fn a_dump_answers_each_question() {
    for (words, expected) in [
        (
            "--edges",
            "origin edges: 100000\ncurrent edges: -3\nhyperedge count: 1234\n",
        ),
        ("--database 2", "sess1\n"),
        (
            "--database 2 -e",
            "origin edges: not set\ncurrent edges: not set\nhyperedge count: not set\n",
        ),
        ("--database 2 -p id", "\"other\"\n"),
        (
            "-s sess1 --properties",
            "id\nparameters\ngradients\nep_losses\ndone\n",
        ),
        ("-s sess1 -z -p done", "154 (bytes)\nfalse\n"),
        (
            "-s sess1 -m -i id absent",
            "{\n  \"ep_losses\": [1.5, NaN],\n  \"done\": false\n}\n",
        ),
        ("-v note", "not JSON\n"),
        ("-v lapsed --expired", "1\n"),
    ] {
        let answer = stdout_of(&mut state(&format!("redis-8.8.rdb {words}")));
        assert_eq!(answer, expected, "{words}");
    }
}

#[test]
fn the_json_has_all_that_was_asked_for() {
    let found = json_of(&mut state("valkey-9.1.rdb -k -e -z -s sess1 -p ep_losses"));
    assert_eq!(found["value"], json!([1.5, "NaN"]));
    assert_eq!(found["bytes"], 154);
    assert_eq!(found["edges"]["curr_edges"], -3);
    let lease = json!({
        "key": "lease",
        "type": "string",
        "bytes": 1,
        "expires_at_ms": 4_102_444_800_000_u64,
    });
    assert!(found["keys"].as_array().unwrap().contains(&lease));
}

#[test]
fn what_is_not_there_gives_1_and_what_cannot_be_read_gives_2() {
    for (words, code, expected) in [
        (
            "redis-7.0.rdb -s absent",
            1,
            "no key “absent” in database 0",
        ),
        (
            "redis-7.0.rdb -s note --database 2",
            1,
            "database 0 has one",
        ),
        (
            "redis-7.0.rdb -s sess1 -p absent",
            1,
            "no property “absent”",
        ),
        ("redis-7.0.rdb -s note", 1, "not JSON"),
        ("redis-7.0.rdb -s list", 1, "of type list"),
        ("redis-7.0.rdb -v binary", 1, "binary"),
        ("redis-7.0.rdb -s hyperedges --properties", 1, "no object"),
        ("redis-7.0.rdb --minimal", 1, "name a key"),
        ("make.sh", 2, "neither a Redis dump nor a JSON object"),
        ("absent.rdb", 2, "absent.rdb"),
        (".", 2, "folder"),
    ] {
        assert_fails(&mut state(words), code, expected);
    }
}

#[test]
fn an_expired_key_is_left_out_with_a_word() {
    let dump = b"REDIS0004\xfc\x01\0\0\0\0\0\0\0\x00\x03old\x011\x00\x03new\x012\xff";
    let (keys, errors) = run(state("-").write_stdin(*dump), 0);
    assert_eq!(keys, "new\n");
    assert!(errors.contains("1 expired key"), "{errors}");
    assert_fails(state("- -v old").write_stdin(*dump), 1, "--expired");
    let (_, errors) = run(state("- -v new").write_stdin(*dump), 0);
    assert_eq!(errors, "");
    let keys = stdout_of(state("- --expired").write_stdin(*dump));
    assert_eq!(keys, "new\nold\n");
}

#[test]
fn a_pipe_may_be_gzipped_or_cut() {
    let dump = fs::read(format!("{FIXTURES}/state/redis-7.0.rdb")).unwrap();
    let mut packer = GzEncoder::new(Vec::new(), flate2::Compression::default());
    packer.write_all(&dump).unwrap();
    let packed = packer.finish().unwrap();
    let value = stdout_of(state("- -v hyperedges").write_stdin(packed));
    assert_eq!(value, "1234\n");
    let found = json_of(state("- -v hyperedges").write_stdin(&dump[..dump.len() - 15]));
    assert_eq!(found["value"], 1234);
    assert!(found["problems"][0].as_str().unwrap().contains("cut short"));
}

#[test]
fn text_cannot_act_on_the_terminal() {
    let dump = r#"{"a\u001b[2J": "b\u001b[2J", "c": "\"\u009b\""}"#;
    let keys_and_value = stdout_of(state("- -k -v").arg("a\x1b[2J").write_stdin(dump));
    assert_eq!(keys_and_value, "a�[2J\nc\nb�[2J\n");
    assert_eq!(stdout_of(state("- -s c").write_stdin(dump)), "\"�\"\n");
}

const NEEDS_REDIS: &str =
    "this test needs redis-server on PATH: `apt-get install redis-server` or `brew install redis`";

fn free_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().port()
}

/// A Redis server that runs until it is dropped.
struct Server {
    process: Child,
    port: u16,
    folder: TempDir,
}

impl Server {
    fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let port = free_port();
        let process = std::process::Command::new("redis-server")
            .args(["--bind", "127.0.0.1", "--port", &port.to_string()])
            .args(["--unixsocket", "socket", "--save", ""])
            .current_dir(&folder)
            .stdout(Stdio::null())
            .spawn()
            .expect(NEEDS_REDIS);
        Self {
            process,
            port,
            folder,
        }
    }

    /// Connects through a socket in the server's own folder, which cannot belong to anyone else.
    fn connect(&self) -> redis::Connection {
        let socket = format!("unix://{}/socket", self.folder.path().display());
        let client = redis::Client::open(socket).unwrap();
        let deadline = Instant::now() + Duration::from_secs(20);
        loop {
            match client.get_connection() {
                Ok(connection) => return connection,
                Err(error) => assert!(
                    Instant::now() < deadline,
                    "redis-server did not start: {error}"
                ),
            }
            thread::sleep(Duration::from_millis(20));
        }
    }

    fn state(&self, words: &str) -> Command {
        state(&format!("--host 127.0.0.1 --port {} {words}", self.port))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.process.kill());
        drop(self.process.wait());
    }
}

fn send(connection: &mut redis::Connection, words: &str) {
    redis::Cmd::new()
        .arg(words.split(' ').collect::<Vec<_>>())
        .exec(connection)
        .unwrap();
}

#[test]
fn a_live_server_is_only_read_and_agrees_with_its_own_dump() {
    let server = Server::start();
    let mut setup = server.connect();
    for number in 0..2500 {
        send(&mut setup, &format!("SET filler{number} {number}"));
    }
    for words in [
        r#"SET sess9 {"parameters":[1],"accuracy":0.75}"#,
        "SET hyperedges 12",
        "HSET table a 1",
        "SELECT 3",
        "SET lease 1 EX 1000",
        "SAVE",
        // From here on the server refuses whatever is not a read.
        "ACL SETUSER default -@all +@read +select +ping +acl",
    ] {
        send(&mut setup, words);
    }
    let words = "--keys --edges --sess sess9 --minimal --size";
    let live = json_of(&mut server.state(words));
    assert_eq!(live["keys"].as_array().unwrap().len(), 2503);
    assert_eq!(live["value"], json!({"accuracy": 0.75}));
    assert_eq!(live["bytes"], 34);
    assert_eq!(live["edges"]["hyperedges"], 12);
    let dumped = json_of(state(&format!("dump.rdb {words}")).current_dir(&server.folder));
    assert_eq!(live, dumped);
    let leases = json_of(&mut server.state("--database 3"));
    assert!(leases["keys"][0]["expires_at_ms"].is_i64());
    assert_fails(&mut server.state("-s table"), 1, "of type hash");
    assert_fails(&mut server.state("-s absent"), 1, "no key");
    assert_fails(&mut server.state("--database 99"), 2, "out of range");

    send(&mut setup, "ACL SETUSER default >sesame");
    assert_fails(&mut server.state("-e"), 2, "REDISCLI_AUTH");
    let value = stdout_of(server.state("-v hyperedges").env("REDISCLI_AUTH", "sesame"));
    assert_eq!(value, "12\n");
}
