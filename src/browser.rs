//! Small wrappers of the browser's interfaces, and tests for those that not every browser has.

use std::ops::Range;

use js_sys::{Array, Reflect, Uint8Array};
use leptos::prelude::{document, window};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, BlobPropertyBag, CanvasRenderingContext2d, HtmlCanvasElement, Storage};

pub(crate) fn has(owner: &JsValue, name: &str) -> bool {
    Reflect::get(owner, &name.into()).is_ok_and(|member| !member.is_undefined())
}

/// There is no clipboard on plain HTTP from another host.
pub(crate) fn can_copy() -> bool {
    has(&window().navigator(), "clipboard")
}

pub(crate) fn can_gzip() -> bool {
    has(&window(), "CompressionStream")
}

pub(crate) fn has_folder_input() -> bool {
    document()
        .create_element("input")
        .is_ok_and(|input| has(&input, "webkitdirectory"))
}

pub(crate) fn can_notify() -> bool {
    has(&window(), "Notification")
}

pub(crate) fn can_work_offline() -> bool {
    has(&window().navigator(), "serviceWorker")
}

/// The local storage, unless it is blocked. It lasts, and every page of this origin can read it.
pub(crate) fn storage() -> Option<Storage> {
    window().local_storage().ok().flatten()
}

/// The storage that ends with this tab, unless it is blocked.
pub(crate) fn tab_storage() -> Option<Storage> {
    window().session_storage().ok().flatten()
}

/// Each part is a text, a buffer or a blob.
pub(crate) fn blob(parts: &[JsValue], media_type: &str) -> Result<Blob, JsValue> {
    let options = BlobPropertyBag::new();
    options.set_type(media_type);
    Blob::new_with_blob_sequence_and_options(&parts.iter().collect::<Array>(), &options)
}

/// The content of a blob, unless the browser cannot read it.
pub(crate) async fn read_text(blob: &Blob) -> Option<String> {
    JsFuture::from(blob.text()).await.ok()?.as_string()
}

pub(crate) async fn read_bytes(blob: &Blob, stretch: Range<f64>) -> Option<Vec<u8>> {
    let slice = blob.slice_with_f64_and_f64(stretch.start, stretch.end);
    let buffer = JsFuture::from(slice.ok()?.array_buffer()).await.ok()?;
    Some(Uint8Array::new(&buffer).to_vec())
}

pub(crate) fn new_canvas(width: u32, height: u32) -> Result<HtmlCanvasElement, JsValue> {
    let canvas: HtmlCanvasElement = document().create_element("canvas")?.unchecked_into();
    canvas.set_width(width);
    canvas.set_height(height);
    Ok(canvas)
}

pub(crate) fn context_of(canvas: &HtmlCanvasElement) -> Result<CanvasRenderingContext2d, JsValue> {
    let context = canvas.get_context("2d")?.ok_or(JsValue::NULL)?;
    Ok(context.unchecked_into())
}
