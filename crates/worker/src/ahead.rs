//! Fetches a stretch of a file before it is parsed, into one buffer that is used again and again.
//!
//! `FileReaderSync` makes a new buffer for each block, and faulting its pages in costs as much as the read.

use std::cell::Cell;

use js_sys::{ArrayBuffer, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, ReadableStreamByobReader, ReadableStreamReadResult};

thread_local! {
    static SPARE: Cell<Option<ArrayBuffer>> = const { Cell::new(None) };
}

/// The bytes last until the next call. Fails in a browser without byte streams, and for a file that cannot be read.
pub(crate) async fn streamed(stretch: &Blob) -> Result<Uint8Array, JsValue> {
    let reader = ReadableStreamByobReader::new(&stretch.stream())?;
    // A read needs room even to say that the stream has ended.
    let room = (stretch.size() as u32 + 1).next_multiple_of(1 << 20);
    let spare = SPARE.take().filter(|spare| spare.byte_length() >= room);
    let (mut buffer, mut filled) = (spare.unwrap_or_else(|| ArrayBuffer::new(room)), 0);
    loop {
        let read =
            reader.read_with_array_buffer_view(&Uint8Array::new_with_byte_offset(&buffer, filled));
        let result: ReadableStreamReadResult = JsFuture::from(read).await?.unchecked_into();
        // Each read takes the buffer away, and gives it back under another name.
        let view: Uint8Array = result.get_value().dyn_into()?;
        (buffer, filled) = (view.buffer(), filled + view.length());
        if result.get_done() == Some(true) {
            SPARE.set(Some(buffer.clone()));
            return Ok(Uint8Array::new_with_byte_offset_and_length(
                &buffer, 0, filled,
            ));
        }
    }
}
