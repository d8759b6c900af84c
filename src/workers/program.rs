//! The worker's code, which is fetched and compiled once.
//!
//! The page's content security policy binds only workers that start from a blob, and those cannot
//! fetch relative URLs. So the page posts them the compiled module.

use std::cell::RefCell;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared, try_join};
use js_sys::WebAssembly;
use leptos::task::spawn_local;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Url, Worker};

use crate::{assets, browser};

/// Starts the module from the first message. Its `main` then takes over the messages.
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

/// Begins to load the code before a worker is needed.
pub(crate) fn preload() {
    spawn_local(async {
        // A failure is reported when a worker is started, which tries again.
        let _ = program().await;
    });
}

pub(super) async fn start_worker() -> Result<Worker, JsValue> {
    let program = program().await?;
    let worker = Worker::new(&program.script_url)?;
    worker.post_message(&program.module)?;
    Ok(worker)
}

async fn program() -> Result<Program, JsValue> {
    let loading = PROGRAM.with_borrow_mut(|program| {
        program
            .get_or_insert_with(|| load().boxed_local().shared())
            .clone()
    });
    let loaded = loading.await;
    if loaded.is_err() {
        PROGRAM.set(None);
    }
    loaded
}

async fn load() -> Result<Program, JsValue> {
    let script = assets::fetch("worker-script");
    let code = assets::fetch("worker-module");
    let (script, code) = try_join(script, code).await?;
    let script = browser::blob(&[script, BOOTSTRAP.into()], "text/javascript")?;
    Ok(Program {
        script_url: Url::create_object_url_with_blob(&script)?,
        module: JsFuture::from(WebAssembly::compile(&code)).await?,
    })
}
