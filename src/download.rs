//! Saves what the page made as a file.

use gloo::timers::callback::Timeout;
use joblens_report::share::redacted;
use js_sys::{Array, Function, Promise, Reflect};
use leptos::prelude::{document, window};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    Blob, BlobPropertyBag, CanvasRenderingContext2d, HtmlAnchorElement, HtmlCanvasElement,
    HtmlImageElement, Url,
};

pub(crate) fn blob(parts: &[JsValue], media_type: &str) -> Result<Blob, JsValue> {
    let options = BlobPropertyBag::new();
    options.set_type(media_type);
    Blob::new_with_blob_sequence_and_options(&parts.iter().collect::<Array>(), &options)
}

/// `content` is text, a buffer or a blob.
pub(crate) fn save(name: &str, content: JsValue) {
    let started = || {
        let url = Url::create_object_url_with_blob(&blob(&[content], "application/octet-stream")?)?;
        let anchor: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
        anchor.set_href(&url);
        anchor.set_download(name);
        anchor.click();
        Timeout::new(60_000, move || drop(Url::revoke_object_url(&url))).forget();
        Ok::<(), JsValue>(())
    };
    if let Err(error) = started() {
        leptos::logging::error!("{error:?}");
    }
}

pub(crate) fn name(title: &str, ending: &str) -> String {
    format!(
        "{}.{ending}",
        redacted(title)
            .to_lowercase()
            .replace(|c: char| !c.is_alphanumeric(), "-")
    )
}

/// To the clipboard. `then` learns whether the browser allowed it.
pub(crate) fn copy(text: &str, then: impl FnOnce(bool) + 'static) {
    let written = JsFuture::from(window().navigator().clipboard().write_text(text));
    leptos::task::spawn_local(async move { then(written.await.is_ok()) });
}

pub(crate) fn context_of(canvas: &HtmlCanvasElement) -> Option<CanvasRenderingContext2d> {
    canvas
        .get_context("2d")
        .ok()
        .flatten()
        .map(JsCast::unchecked_into)
}

/// On white, at twice the size.
pub(crate) async fn png_of(svg: &str) -> Result<JsValue, JsValue> {
    let (image, url) = (
        HtmlImageElement::new()?,
        Url::create_object_url_with_blob(&blob(&[svg.into()], "image/svg+xml")?)?,
    );
    image.set_src(&url);
    JsFuture::from(image.decode()).await?;
    let canvas: HtmlCanvasElement = document().create_element("canvas")?.unchecked_into();
    canvas.set_width(2 * image.natural_width());
    canvas.set_height(2 * image.natural_height());
    let (context, width, height) = (
        context_of(&canvas).ok_or(JsValue::NULL)?,
        canvas.width().into(),
        canvas.height().into(),
    );
    context.set_fill_style_str("white");
    context.fill_rect(0.0, 0.0, width, height);
    context.draw_image_with_html_image_element_and_dw_and_dh(&image, 0.0, 0.0, width, height)?;
    Url::revoke_object_url(&url)?;
    JsFuture::from(Promise::new(&mut |resolve, _| {
        drop(canvas.to_blob(&resolve))
    }))
    .await
}

pub(crate) async fn gzipped(blob: Blob) -> Result<JsValue, JsValue> {
    // web-sys has compression streams only behind a flag for unstable interfaces.
    let call = |target: &JsValue, name: &str, arguments: &Array| {
        Reflect::apply(
            Reflect::get(target, &name.into())?.unchecked_ref::<Function>(),
            target,
            arguments,
        )
    };
    let make = |name: &str, argument: &JsValue| {
        Reflect::construct(
            Reflect::get(&js_sys::global(), &name.into())?.unchecked_ref::<Function>(),
            &Array::of1(argument),
        )
    };
    let packer = make("CompressionStream", &"gzip".into())?;
    let packed = call(
        &call(&blob, "stream", &Array::new())?,
        "pipeThrough",
        &Array::of1(&packer),
    )?;
    JsFuture::from(
        make("Response", &packed)?
            .unchecked_into::<web_sys::Response>()
            .blob()?,
    )
    .await
}
