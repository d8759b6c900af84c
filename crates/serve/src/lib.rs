//! Serves the site on loopback, for `joblens serve` and `cargo xtask serve`. Internal to joblens.

use std::io::{self, Write};

use anyhow::{Context, Result, anyhow};
use tiny_http::{Header, Response, Server};

/// Serves under `base`, which begins and ends with a slash, what `file` gives for a name. Port 0 takes a free one.
pub fn serve(port: u16, base: &str, file: impl Fn(&str) -> Option<Vec<u8>>) -> Result<()> {
    let server = Server::http(("127.0.0.1", port)).map_err(|error| {
        anyhow!("cannot listen on port {port} ({error}); choose another with --port")
    })?;
    writeln!(
        io::stdout(),
        "joblens is at http://{}{base}",
        server.server_addr()
    )
    .context("could not print the address")?;
    let header = |name: &str, value: &str| {
        Header::from_bytes(name, value).map_err(|()| anyhow!("bad header {name}"))
    };
    for request in server.incoming_requests() {
        let path = request.url().split('?').next().unwrap_or_default();
        // The site is one flat folder.
        let name = path
            .strip_prefix(base)
            .filter(|name| !name.contains(['/', '\\', ':']) && !name.starts_with('.'))
            .map(|name| if name.is_empty() { "index.html" } else { name });
        let response = match name.and_then(|name| Some((name, file(name)?))) {
            Some((name, bytes)) => {
                Response::from_data(bytes).with_header(header("Content-Type", media_type(name))?)
            }
            None if base.starts_with(path) => Response::from_data([])
                .with_status_code(302)
                .with_header(header("Location", base)?),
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
        Some("png") => "image/png",
        Some("webmanifest") => "application/manifest+json",
        _ => "application/octet-stream",
    }
}
