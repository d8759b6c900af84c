//! Core behind the messages of a Web Worker.
//!
//! The requests of `joblens_report::protocol` come in, and their replies go out. Every worker runs
//! this same module. The page uses one of them as the engine, which holds all that was read, and
//! the others as readers, which get a file with each request.

mod ahead;
mod blob;
mod engine;
mod post;
mod reader;

use futures::StreamExt;
use futures::channel::mpsc::{self, UnboundedReceiver};
use joblens_report::protocol::Message;
use js_sys::Array;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::MessageEvent;

use crate::blob::BlobFile;
use crate::engine::Engine;
use crate::reader::Reader;

/// A message that waits for its turn.
struct Received {
    message: serde_json::Result<Message>,
    attachment: JsValue,
    /// The attached file, if it was opened when the message came.
    opened: Option<BlobFile>,
}

/// Takes over the worker's messages.
pub fn run() {
    let (sender, messages) = mpsc::unbounded();
    let on_message = Closure::<dyn FnMut(MessageEvent)>::new(move |event: MessageEvent| {
        let parts: Array = event.data().unchecked_into();
        let json = parts.get(0).as_string().unwrap_or_default();
        let attachment = parts.get(1);
        let message = serde_json::from_str(&json);
        let opened = match &message {
            Ok(Message::Reader(request)) => reader::open_early(request, &attachment),
            _ => None,
        };
        // The receiver lives as long as the worker.
        let _ = sender.unbounded_send(Received {
            message,
            attachment,
            opened,
        });
    });
    post::scope().set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
    spawn_local(answer_in_order(messages));
}

async fn answer_in_order(mut messages: UnboundedReceiver<Received>) {
    let mut engine = Engine::default();
    let mut reader = Reader::default();
    while let Some(Received {
        message,
        attachment,
        opened,
    }) = messages.next().await
    {
        match message {
            Ok(Message::Engine(request)) => engine.answer(*request, &attachment).await,
            Ok(Message::Reader(request)) => reader.answer(*request, &attachment, opened).await,
            Err(error) => post::failure(&error.to_string()),
        }
    }
}
