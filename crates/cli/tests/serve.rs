//! `joblens serve`, asked over its socket.

mod common;

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

use crate::common::{JOBLENS, joblens_in, run};

/// An answer that takes this long never comes.
const GIVE_UP: Duration = Duration::from_secs(30);

/// Serves a folder whose files hold their own paths, until it is dropped.
struct Server {
    process: Child,
    port: u16,
    root: TempDir,
}

impl Server {
    fn start() -> Self {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("site")).unwrap();
        for name in ["site/index.html", "site/manifest.webmanifest", "beside.txt"] {
            fs::write(root.path().join(name), name).unwrap();
        }
        let mut process = Command::new(JOBLENS)
            .args(["serve", "--port", "0", "--site", "site"])
            .current_dir(root.path())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut greeting = String::new();
        let mut stdout = BufReader::new(process.stdout.take().unwrap());
        stdout.read_line(&mut greeting).unwrap();
        let port = greeting.strip_prefix("joblens is at http://127.0.0.1:");
        let port = port.and_then(|rest| rest.strip_suffix("/\n")).unwrap();
        Self {
            process,
            port: port.parse().unwrap(),
            root,
        }
    }

    fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.set_read_timeout(Some(GIVE_UP)).unwrap();
        stream
    }

    fn get(&self, path: &str) -> String {
        let mut stream = self.connect();
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        answer
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
fn the_site_is_served_on_loopback_and_nothing_beside_it() {
    let server = Server::start();
    let index = server.get("/?x");
    assert!(index.contains("text/html"), "{index}");
    assert!(index.ends_with("site/index.html"), "{index}");
    let manifest = server.get("/manifest.webmanifest");
    assert!(manifest.contains("application/manifest+json"), "{manifest}");
    let beside = server.get("/../beside.txt");
    assert!(beside.contains(" 404 "), "{beside}");

    let (_, error) = run(&mut joblens_in(server.root.path(), "serve --site ."), 2);
    assert!(error.contains("no index.html"), "{error}");
}

#[test]
#[cfg(not(feature = "site"))]
fn a_build_without_the_site_asks_for_its_folder() {
    let (_, error) = run(&mut joblens_in(".", "serve"), 2);
    assert!(error.contains("--site DIR"), "{error}");
}

/// A browser opens several connections at once and keeps them open. If one waits for another to
/// close, the page never loads.
#[test]
fn connections_that_open_together_are_all_answered() {
    let server = Server::start();
    for count in 6..36 {
        let streams: Vec<TcpStream> = (0..count).map(|_| server.connect()).collect();
        for mut stream in &streams {
            let request = b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n";
            stream.write_all(request).unwrap();
        }
        for stream in &streams {
            let mut status = String::new();
            BufReader::new(stream).read_line(&mut status).unwrap();
            assert_eq!(status, "HTTP/1.1 200 OK\r\n");
        }
    }
}
