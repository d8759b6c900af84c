//! Serves the site on loopback, for `joblens serve` and `cargo xtask serve`. Internal to joblens.

use std::io::{self, Cursor, Write};

use anyhow::{Context, Result, anyhow};
use tiny_http::{Header, Response, Server};

/// Serves the site under `base`, which begins and ends with a slash. `file` gives the bytes for a
/// file's name. Port 0 takes a free one.
pub fn serve(port: u16, base: &str, file: impl Fn(&str) -> Option<Vec<u8>>) -> Result<()> {
    let server = Server::http(("127.0.0.1", port)).map_err(|error| {
        anyhow!("cannot listen on port {port} ({error}); choose another with --port")
    })?;
    let address = server.server_addr();
    writeln!(io::stdout(), "joblens is at http://{address}{base}")
        .context("could not print the address")?;
    for request in server.incoming_requests() {
        let response = respond(request.url(), base, &file)?;
        // A browser that has gone away is no reason to stop.
        let _ = request.respond(response);
    }
    Ok(())
}

fn respond(
    url: &str,
    base: &str,
    file: impl Fn(&str) -> Option<Vec<u8>>,
) -> Result<Response<Cursor<Vec<u8>>>> {
    let path = url.split('?').next().unwrap_or_default();
    if let Some(name) = file_name(path, base)
        && let Some(bytes) = file(name)
    {
        let content_type = header("Content-Type", media_type(name))?;
        Ok(Response::from_data(bytes).with_header(content_type))
    } else if base.starts_with(path) {
        let redirect = Response::from_data([]).with_status_code(302);
        Ok(redirect.with_header(header("Location", base)?))
    } else {
        Ok(Response::from_data("Not found").with_status_code(404))
    }
}

/// The file that a URL's path names. The site is one flat folder, so no other can be reached.
fn file_name<'a>(path: &'a str, base: &str) -> Option<&'a str> {
    match path.strip_prefix(base)? {
        "" => Some("index.html"),
        name if name.starts_with('.') || name.contains(['/', '\\', ':']) => None,
        name => Some(name),
    }
}

fn header(name: &str, value: &str) -> Result<Header> {
    Header::from_bytes(name, value).map_err(|()| anyhow!("bad header {name}"))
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
