//! Serves dist/ on loopback under a sub-path, as GitHub Pages does.

use std::fs;
use std::path::Path;

use anyhow::{Result, anyhow};
use tiny_http::{Header, Response, Server};

const BASE: &str = "/joblens/";

pub(crate) fn serve(port: u16) -> Result<()> {
    let server = Server::http(("127.0.0.1", port))
        .map_err(|error| anyhow!("cannot listen on port {port} ({error}); choose another with --port"))?;
    println!("joblens is at http://{}{BASE}", server.server_addr());
    let header = |name: &str, value: &str| Header::from_bytes(name, value).map_err(|()| anyhow!("bad header {name}"));
    for request in server.incoming_requests() {
        let path = request.url().split('?').next().unwrap_or_default();
        // The site is one flat folder.
        let name = path
            .strip_prefix(BASE)
            .filter(|name| !name.contains(['/', '\\', ':']))
            .map(|name| if name.is_empty() { "index.html" } else { name });
        let response = match name.and_then(|name| Some((name, fs::read(Path::new("dist").join(name)).ok()?))) {
            Some((name, bytes)) => Response::from_data(bytes).with_header(header("Content-Type", media_type(name))?),
            None if BASE.starts_with(path) => {
                Response::from_data([]).with_status_code(302).with_header(header("Location", BASE)?)
            }
            None => Response::from_data("Not found").with_status_code(404),
        };
        // A browser that has gone away is no reason to stop.
        let _ = request.respond(response);
    }
    Ok(())
}

fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        Some("wasm") => "application/wasm",
        _ => "application/octet-stream",
    }
}
