//! Reads a stretch of a file as a stream, into one buffer that is used again and again.
//!
//! This is the faster of the two ways to read. `FileReaderSync` makes a new buffer for each block,
//! and faulting its pages in costs as much as the read. But a stream is asynchronous, so it serves
//! only where the stretch is known before the parser starts: for the ranges of a large file.

use std::cell::Cell;

use js_sys::{ArrayBuffer, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, ReadableStreamByobReader, ReadableStreamReadResult};

/// The buffer's size is a multiple of this, so that stretches of nearly one size can share it.
const BUFFER_STEP: u32 = 1 << 20;

thread_local! {
    static SPARE_BUFFER: Cell<Option<ArrayBuffer>> = const { Cell::new(None) };
}

/// Gives all bytes of `stretch`, which stay valid until the next call. It fails in a browser
/// without byte streams, and for a file that cannot be read.
pub(crate) async fn read_stream(stretch: &Blob) -> Result<Uint8Array, JsValue> {
    let reader = ReadableStreamByobReader::new(&stretch.stream())?;
    // A read needs room even to say that the stream has ended.
    let capacity = (stretch.size() as u32 + 1).next_multiple_of(BUFFER_STEP);
    let mut buffer = SPARE_BUFFER
        .take()
        .filter(|spare| spare.byte_length() >= capacity)
        .unwrap_or_else(|| ArrayBuffer::new(capacity));
    let mut filled = 0;
    loop {
        let unfilled = Uint8Array::new_with_byte_offset(&buffer, filled);
        let read = reader.read_with_array_buffer_view(&unfilled);
        let result: ReadableStreamReadResult = JsFuture::from(read).await?.unchecked_into();
        // Each read detaches the buffer, and gives its memory back as a new object.
        let view: Uint8Array = result.get_value().dyn_into()?;
        buffer = view.buffer();
        filled += view.length();
        if result.get_done() == Some(true) {
            let bytes = Uint8Array::new_with_byte_offset_and_length(&buffer, 0, filled);
            SPARE_BUFFER.set(Some(buffer));
            return Ok(bytes);
        }
    }
}
