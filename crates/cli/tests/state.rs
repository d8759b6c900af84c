//! `joblens state` on dumps that real servers saved (see `make.sh` beside them), and on a server of its own.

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
fn json_of(command: &mut Command) -> Value {
    serde_json::from_str(&run(command.arg("--json"), 0).0).unwrap()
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
        assert_eq!(
            run(&mut state(&format!("redis-8.8.rdb {words}")), 0).0,
            expected,
            "{words}"
        );
    }
    let found = json_of(&mut state("valkey-9.1.rdb -k -e -z -s sess1 -p ep_losses"));
    assert_eq!(
        json!([found["value"], found["bytes"], found["edges"]["curr_edges"]]),
        json!([[1.5, "NaN"], 154, -3])
    );
    let lease = json!({"key": "lease", "type": "string", "bytes": 1, "expires_at_ms": 4_102_444_800_000_u64});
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
        let (out, errors) = run(&mut state(words), code);
        assert!(
            out.is_empty() && errors.contains(expected),
            "{words}: {errors}"
        );
    }
}

#[test]
fn an_expired_key_is_left_out_with_a_word() {
    let dump = b"REDIS0004\xfc\x01\0\0\0\0\0\0\0\x00\x03old\x011\x00\x03new\x012\xff";
    let (keys, errors) = run(state("-").write_stdin(*dump), 0);
    assert_eq!(keys, "new\n");
    assert!(errors.contains("1 expired key"), "{errors}");
    assert!(
        run(state("- -v old").write_stdin(*dump), 1)
            .1
            .contains("--expired")
    );
    assert_eq!(run(state("- -v new").write_stdin(*dump), 0).1, "");
    assert_eq!(
        run(state("- --expired").write_stdin(*dump), 0).0,
        "new\nold\n"
    );
}

#[test]
fn a_pipe_may_be_gzipped_or_cut() {
    let dump = fs::read(format!("{FIXTURES}/state/redis-7.0.rdb")).unwrap();
    let mut packer = GzEncoder::new(Vec::new(), flate2::Compression::default());
    packer.write_all(&dump).unwrap();
    assert_eq!(
        run(
            state("- -v hyperedges").write_stdin(packer.finish().unwrap()),
            0
        )
        .0,
        "1234\n"
    );
    let found = json_of(state("- -v hyperedges").write_stdin(&dump[..dump.len() - 15]));
    assert_eq!(found["value"], 1234);
    assert!(found["problems"][0].as_str().unwrap().contains("cut short"));
}

#[test]
fn text_cannot_act_on_the_terminal() {
    let dump = r#"{"a\u001b[2J": "b\u001b[2J", "c": "\"\u009b\""}"#;
    assert_eq!(
        run(state("- -k -v").arg("a\x1b[2J").write_stdin(dump), 0).0,
        "a�[2J\nc\nb�[2J\n"
    );
    assert_eq!(run(state("- -s c").write_stdin(dump), 0).0, "\"�\"\n");
}

struct Server {
    process: Child,
    port: u16,
    folder: TempDir,
}

impl Server {
    /// Tests set it up through a socket in its own folder, which cannot belong to anyone else.
    fn start() -> (Self, redis::Connection) {
        let folder = TempDir::new().unwrap();
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let process = std::process::Command::new("redis-server")
            .args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--unixsocket", "socket", "--save", ""])
            .current_dir(&folder)
            .stdout(Stdio::null())
            .spawn()
            .expect("this test needs redis-server on PATH: `apt-get install redis-server` or `brew install redis`");
        let server = Self {
            process,
            port,
            folder,
        };
        let client =
            redis::Client::open(format!("unix://{}/socket", server.folder.path().display()))
                .unwrap();
        let deadline = Instant::now() + Duration::from_secs(20);
        loop {
            match client.get_connection() {
                Ok(connection) => return (server, connection),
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
    let (server, mut setup) = Server::start();
    (0..2500).for_each(|number| send(&mut setup, &format!("SET filler{number} {number}")));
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
    assert_eq!(
        json!([live["value"], live["bytes"], live["edges"]["hyperedges"]]),
        json!([{"accuracy": 0.75}, 34, 12])
    );
    assert_eq!(
        live,
        json_of(state(&format!("dump.rdb {words}")).current_dir(&server.folder))
    );
    assert!(json_of(&mut server.state("--database 3"))["keys"][0]["expires_at_ms"].is_i64());
    assert!(
        run(&mut server.state("-s table"), 1)
            .1
            .contains("of type hash")
    );
    assert!(run(&mut server.state("-s absent"), 1).1.contains("no key"));
    assert!(
        run(&mut server.state("--database 99"), 2)
            .1
            .contains("out of range")
    );

    send(&mut setup, "ACL SETUSER default >sesame");
    assert!(run(&mut server.state("-e"), 2).1.contains("REDISCLI_AUTH"));
    assert_eq!(
        run(
            server.state("-v hyperedges").env("REDISCLI_AUTH", "sesame"),
            0
        )
        .0,
        "12\n"
    );
}
