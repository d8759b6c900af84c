//! Gives what the page made to the user, as a file or on the clipboard.

use gloo::timers::callback::Timeout;
use joblens_report::share::redacted;
use js_sys::{Array, Function, Promise, Reflect};
use leptos::prelude::{document, window};
use leptos::task::spawn_local;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, HtmlAnchorElement, HtmlImageElement, Response, Url};

use crate::browser;

/// The milliseconds that the browser gets to begin a download, after which its URL is revoked.
const URL_LIFETIME: u32 = 60_000;
/// A PNG has this many pixels for each of its chart's, so that it stays sharp on dense screens.
const PNG_SCALE: u32 = 2;

/// Saves a text, a buffer or a blob.
pub(crate) fn save(name: &str, content: JsValue) {
    if let Err(error) = start_download(name, content) {
        leptos::logging::error!("{error:?}");
    }
}

fn start_download(name: &str, content: JsValue) -> Result<(), JsValue> {
    let blob = browser::blob(&[content], "application/octet-stream")?;
    let url = Url::create_object_url_with_blob(&blob)?;
    let anchor: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    anchor.set_href(&url);
    anchor.set_download(name);
    anchor.click();
    let revoke = move || {
        let _ = Url::revoke_object_url(&url);
    };
    Timeout::new(URL_LIFETIME, revoke).forget();
    Ok(())
}

/// A file name for the table or chart of this title.
pub(crate) fn file_name(title: &str, extension: &str) -> String {
    let stem = redacted(title)
        .to_lowercase()
        .replace(|character: char| !character.is_alphanumeric(), "-");
    format!("{stem}.{extension}")
}

/// Copies to the clipboard, and tells `on_end` whether the browser allowed it.
pub(crate) fn copy(text: &str, on_end: impl FnOnce(bool) + 'static) {
    let written = JsFuture::from(window().navigator().clipboard().write_text(text));
    spawn_local(async move { on_end(written.await.is_ok()) });
}

/// Draws an SVG on white, and gives the PNG as a blob.
pub(crate) async fn to_png(svg: &str) -> Result<JsValue, JsValue> {
    let url = Url::create_object_url_with_blob(&browser::blob(&[svg.into()], "image/svg+xml")?)?;
    let image = HtmlImageElement::new()?;
    image.set_src(&url);
    JsFuture::from(image.decode()).await?;

    let canvas = browser::new_canvas(
        PNG_SCALE * image.natural_width(),
        PNG_SCALE * image.natural_height(),
    )?;
    let width = canvas.width().into();
    let height = canvas.height().into();
    let context = browser::context_of(&canvas)?;
    context.set_fill_style_str("white");
    context.fill_rect(0.0, 0.0, width, height);
    context.draw_image_with_html_image_element_and_dw_and_dh(&image, 0.0, 0.0, width, height)?;
    Url::revoke_object_url(&url)?;

    let encoded = Promise::new(&mut |resolve, reject| {
        if let Err(error) = canvas.to_blob(&resolve) {
            let _ = reject.call1(&JsValue::NULL, &error);
        }
    });
    JsFuture::from(encoded).await
}

/// Compresses a blob. It calls by name, since web-sys counts compression streams as unstable.
pub(crate) async fn gzip(blob: Blob) -> Result<JsValue, JsValue> {
    let compressor = construct("CompressionStream", &"gzip".into())?;
    let plain = call(&blob, "stream", &Array::new())?;
    let compressed = call(&plain, "pipeThrough", &Array::of1(&compressor))?;
    let response: Response = construct("Response", &compressed)?.unchecked_into();
    JsFuture::from(response.blob()?).await
}

fn call(target: &JsValue, method: &str, arguments: &Array) -> Result<JsValue, JsValue> {
    let method: Function = Reflect::get(target, &method.into())?.unchecked_into();
    Reflect::apply(&method, target, arguments)
}

fn construct(class: &str, argument: &JsValue) -> Result<JsValue, JsValue> {
    let class: Function = Reflect::get(&js_sys::global(), &class.into())?.unchecked_into();
    Reflect::construct(&class, &Array::of1(argument))
}
