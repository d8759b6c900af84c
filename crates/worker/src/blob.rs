//! A dropped file, read synchronously, as only a worker may.

use std::io;

use joblens_core::ReadAt;
use js_sys::Uint8Array;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, FileReaderSync};

const GONE: &str = "the browser could not read it: it changed or vanished after the drop, or is not yours to read; \
                    if it is still being written, drop a copy";

pub(crate) struct BlobFile {
    blob: Blob,
    size: u64,
    reader: FileReaderSync,
    on_read: fn(u64),
}

impl BlobFile {
    pub(crate) fn new(blob: JsValue, on_read: fn(u64)) -> Result<Self, String> {
        let blob: Blob = blob.dyn_into().map_err(|_| "no file came with the request")?;
        let reader = FileReaderSync::new().map_err(|_| "this browser cannot read files in a worker")?;
        // A file that is gone has no size, and must not pass for an empty one.
        if blob.size() == 0.0 && reader.read_as_array_buffer(&blob).is_err() {
            return Err(GONE.into());
        }
        Ok(Self { size: blob.size() as u64, blob, reader, on_read })
    }
}

impl ReadAt for BlobFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let slice = self.blob.slice_with_f64_and_f64(offset as f64, offset as f64 + buffer.len() as f64);
        let bytes =
            slice.and_then(|slice| self.reader.read_as_array_buffer(&slice)).map_err(|_| io::Error::other(GONE))?;
        let bytes = Uint8Array::new(&bytes);
        let count = bytes.length() as usize;
        bytes.copy_to(&mut buffer[..count]);
        (self.on_read)(count as u64);
        Ok(count)
    }
}
