//! The worker's code, fetched and compiled once, when first needed.
//!
//! The page's content security policy binds only workers that start from a blob, and those cannot fetch
//! relative URLs. So the page posts them the compiled module.

use std::cell::RefCell;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use js_sys::WebAssembly;
use leptos::prelude::{document, window};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Response, Url, Worker};

/// Starts the module from the first message; its `main` then takes over the messages.
const BOOTSTRAP: &str = "\nonmessage = (event) => wasm_bindgen.initSync({ module: event.data });";

#[derive(Clone)]
struct Program {
    script_url: String,
    module: JsValue,
}

type Loading = Shared<LocalBoxFuture<'static, Result<Program, JsValue>>>;

thread_local! {
    static PROGRAM: RefCell<Option<Loading>> = const { RefCell::new(None) };
}

/// The build writes the hashed names of files into `<meta>` tags.
pub(crate) fn meta(name: &str) -> String {
    let tag = document()
        .query_selector(&format!("meta[name={name}]"))
        .ok()
        .flatten();
    tag.and_then(|tag| tag.get_attribute("content"))
        .unwrap_or_default()
}

pub(crate) async fn fetch(url: &str) -> Result<JsValue, JsValue> {
    let response: Response = JsFuture::from(window().fetch_with_str(url))
        .await?
        .unchecked_into();
    if response.ok() {
        JsFuture::from(response.array_buffer()?).await
    } else {
        Err(response.status().into())
    }
}

async fn load() -> Result<Program, JsValue> {
    let script_url = meta("worker-script");
    let module_url = meta("worker-module");
    let (script, code) = futures::future::try_join(fetch(&script_url), fetch(&module_url)).await?;
    let script = crate::download::blob(&[script, BOOTSTRAP.into()], "text/javascript")?;
    Ok(Program {
        script_url: Url::create_object_url_with_blob(&script)?,
        module: JsFuture::from(WebAssembly::compile(&code)).await?,
    })
}

/// For when files are about to come.
pub(crate) fn preload() {
    leptos::task::spawn_local(async { drop(program().await) });
}

async fn program() -> Result<Program, JsValue> {
    let loading = PROGRAM.with_borrow_mut(|program| {
        program
            .get_or_insert_with(|| load().boxed_local().shared())
            .clone()
    });
    // After a failure the next drop tries again.
    loading.await.inspect_err(|_| PROGRAM.set(None))
}

pub(super) async fn start_worker() -> Result<Worker, JsValue> {
    let program = program().await?;
    let worker = Worker::new(&program.script_url)?;
    worker.post_message(&program.module)?;
    Ok(worker)
}
