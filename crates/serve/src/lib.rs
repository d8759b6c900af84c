//! Serves the site on loopback, for `joblens serve` and `cargo xtask serve`. Internal to joblens.

use std::future::ready;
use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use http_body_util::Full;
use hyper::body::Bytes;
use hyper::header::{CONTENT_TYPE, LOCATION};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Response, StatusCode, http};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

/// The wait after a connection could not be accepted, in which others may close.
const RETRY_AFTER: Duration = Duration::from_millis(100);

/// Serves the site under `base`, which begins and ends with a slash. `file` gives the bytes for a
/// file's name. Port 0 takes a free one.
pub fn serve(
    port: u16,
    base: &'static str,
    file: impl Fn(&str) -> Option<Vec<u8>> + Send + Sync + 'static,
) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_io()
        .enable_time()
        .build()?;
    let file = Arc::new(file);
    runtime.block_on(async {
        let listener = listen(port, base).await?;
        loop {
            // This fails if a client has given up, or while too many files are open.
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(RETRY_AFTER).await;
                continue;
            };
            let file = Arc::clone(&file);
            let service =
                service_fn(move |request| ready(respond(request.uri().path(), base, &*file)));
            // A browser that has gone away ends only its own task.
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
        }
    })
}

/// Opens the port, and prints the site's address.
async fn listen(port: u16, base: &str) -> Result<TcpListener> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .await
        .map_err(|error| {
            anyhow!("cannot listen on port {port} ({error}); choose another with --port")
        })?;
    let address = listener.local_addr()?;
    writeln!(io::stdout(), "joblens is at http://{address}{base}")
        .context("could not print the address")?;
    Ok(listener)
}

/// A path that stops short of `base`, such as `/`, is sent on to the site.
fn respond(
    path: &str,
    base: &str,
    file: impl Fn(&str) -> Option<Vec<u8>>,
) -> http::Result<Response<Full<Bytes>>> {
    let response = Response::builder();
    if let Some(name) = file_name(path, base)
        && let Some(bytes) = file(name)
    {
        let found = response.header(CONTENT_TYPE, media_type(name));
        found.body(bytes.into())
    } else if path != base && base.starts_with(path) {
        let redirect = response.status(StatusCode::FOUND).header(LOCATION, base);
        redirect.body(Full::default())
    } else {
        let missing = response.status(StatusCode::NOT_FOUND);
        missing.body("Not found".into())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_without_an_index_does_not_redirect_to_itself() {
        let status = |path| respond(path, "/joblens/", |_| None).unwrap().status();
        assert_eq!(status("/"), StatusCode::FOUND);
        assert_eq!(status("/joblens"), StatusCode::FOUND);
        assert_eq!(status("/joblens/"), StatusCode::NOT_FOUND);
    }
}
