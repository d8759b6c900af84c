//! Fetches the files of the site that the empty page does without: the worker and the examples.

use leptos::prelude::{document, window};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::Response;

/// Gives the bytes of the file that a `<meta>` tag of `index.html` names. The build puts a hash in
/// each such name.
pub(crate) async fn fetch(meta_name: &str) -> Result<JsValue, JsValue> {
    let tag = document().query_selector(&format!("meta[name={meta_name}]"))?;
    let url = tag.and_then(|tag| tag.get_attribute("content"));
    let request = window().fetch_with_str(&url.ok_or(JsValue::NULL)?);
    let response: Response = JsFuture::from(request).await?.unchecked_into();
    if !response.ok() {
        return Err(response.status().into());
    }
    JsFuture::from(response.array_buffer()?).await
}
