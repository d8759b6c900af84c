//! A dropped file, read synchronously, as only a worker may.

use std::io;
use std::ops::Range;

use joblens_core::ReadAt;
use js_sys::Uint8Array;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, FileReaderSync};

use crate::ahead;

const GONE: &str = "the browser could not read it: it changed or vanished after the drop, or is not yours to read; \
                    if it is still being written, drop a copy";

pub(crate) struct BlobFile {
    blob: Blob,
    size: u64,
    reader: FileReaderSync,
    on_read: fn(u64),
    /// A stretch that is here already, and where it starts.
    ahead: Option<(u64, Uint8Array)>,
}

impl BlobFile {
    pub(crate) fn new(blob: JsValue, on_read: fn(u64)) -> Result<Self, String> {
        let blob: Blob = blob
            .dyn_into()
            .map_err(|_| "no file came with the request")?;
        let reader =
            FileReaderSync::new().map_err(|_| "this browser cannot read files in a worker")?;
        // A file that is gone has no size, and must not pass for an empty one.
        if blob.size() == 0.0 && reader.read_as_array_buffer(&blob).is_err() {
            return Err(GONE.into());
        }
        Ok(Self {
            size: blob.size() as u64,
            blob,
            reader,
            on_read,
            ahead: None,
        })
    }

    /// Makes reads within the stretch cheap, however small they are. If that fails, they say why.
    pub(crate) async fn fetch(&mut self, stretch: Range<u64>) {
        let Ok(slice) = self.slice(&stretch) else {
            return;
        };
        let bytes = ahead::streamed(&slice).await.or_else(|_| self.read(&slice));
        self.ahead = bytes.ok().map(|bytes| (stretch.start, bytes));
        (self.on_read)(stretch.end.min(self.size) - stretch.start);
    }

    fn slice(&self, stretch: &Range<u64>) -> Result<Blob, JsValue> {
        // A slice is a request to another process.
        if stretch.start == 0 && stretch.end >= self.size {
            return Ok(self.blob.clone());
        }
        self.blob
            .slice_with_f64_and_f64(stretch.start as f64, stretch.end as f64)
    }

    fn read(&self, slice: &Blob) -> Result<Uint8Array, JsValue> {
        self.reader
            .read_as_array_buffer(slice)
            .map(|bytes| Uint8Array::new(&bytes))
    }

    fn fetched(&self, offset: u64, length: usize) -> Option<Uint8Array> {
        let (start, bytes) = self.ahead.as_ref()?;
        let from = offset
            .checked_sub(*start)
            .filter(|from| *from < bytes.length().into())? as u32;
        Some(bytes.subarray(from, from + length as u32))
    }
}

impl ReadAt for BlobFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = match self.fetched(offset, buffer.len()) {
            Some(bytes) => bytes,
            None => {
                let read = self
                    .slice(&(offset..offset + buffer.len() as u64))
                    .and_then(|slice| self.read(&slice));
                read.inspect(|bytes| (self.on_read)(bytes.length().into()))
                    .map_err(|_| io::Error::other(GONE))?
            }
        };
        let count = bytes.length() as usize;
        bytes.copy_to(&mut buffer[..count]);
        Ok(count)
    }
}
