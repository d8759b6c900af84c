//! Posts events and replies to the page, each reply in the type that its request names.

use joblens_report::protocol::{Attached, Event, Request};
use js_sys::{Array, Uint8Array};
use serde::Serialize;
use wasm_bindgen::prelude::*;
use web_sys::DedicatedWorkerGlobalScope;

enum Kind {
    Reply,
    Event,
}

pub(crate) fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

/// Replies with what `answer` makes of the request.
pub(crate) fn reply<R: Request>(request: R, answer: impl FnOnce(R) -> Result<R::Reply, String>) {
    match answer(request) {
        Ok(reply) => success::<R>(&reply, &[]),
        Err(reason) => failure(&reason),
    }
}

/// Replies with the bytes that `answer` makes of the request.
pub(crate) fn reply_with_bytes<R: Request<Reply = Attached>>(
    request: R,
    answer: impl FnOnce(R) -> Result<Vec<u8>, String>,
) {
    match answer(request) {
        Ok(bytes) => success::<R>(&Attached, &bytes),
        Err(reason) => failure(&reason),
    }
}

pub(crate) fn success<R: Request>(reply: &R::Reply, attachment: &[u8]) {
    send(&Ok::<_, ()>(reply), attachment, Kind::Reply);
}

pub(crate) fn failure(reason: &str) {
    send(&Err::<(), _>(reason), &[], Kind::Reply);
}

pub(crate) fn event(event: &Event, attachment: &[u8]) {
    send(event, attachment, Kind::Event);
}

/// Throws if the message cannot be sent. The page sees that as a crash, and replaces this worker.
fn send(content: &impl Serialize, attachment: &[u8], kind: Kind) {
    let is_event = matches!(kind, Kind::Event);
    let json = serde_json::to_string(content).unwrap_throw();
    let buffer = Uint8Array::from(attachment).buffer();
    let message = Array::of3(&json.into(), &buffer, &is_event.into());
    scope()
        .post_message_with_transfer(&message, &Array::of1(&buffer))
        .unwrap_throw();
}
