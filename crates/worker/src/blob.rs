//! A dropped file as core reads it: synchronously, which only a worker may do.
//!
//! A read comes from the stretch that was read ahead, if there is one, and else from
//! `FileReaderSync`.

use std::io;
use std::ops::Range;

use joblens_core::ReadAt;
use js_sys::Uint8Array;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, FileReaderSync};

use crate::ahead;

const UNREADABLE: &str = "the browser could not read it: it changed or vanished after the drop, \
                          or is not yours to read; if it is still being written, drop a copy";

pub(crate) struct BlobFile {
    blob: Blob,
    size: u64,
    reader: FileReaderSync,
    /// Takes the number of bytes of each read from the browser.
    on_read: fn(u64),
    ahead: Option<ReadAhead>,
}

/// A stretch of the file that is in memory already.
struct ReadAhead {
    start: u64,
    bytes: Uint8Array,
}

impl BlobFile {
    pub(crate) fn new(attachment: &JsValue, on_read: fn(u64)) -> Result<Self, String> {
        let blob: &Blob = attachment
            .dyn_ref()
            .ok_or("no file came with the request")?;
        let reader =
            FileReaderSync::new().map_err(|_| "this browser cannot read files in a worker")?;
        // A file that is gone has no size, and must not pass for an empty one.
        if blob.size() == 0.0 && reader.read_as_array_buffer(blob).is_err() {
            return Err(UNREADABLE.into());
        }
        Ok(Self {
            size: blob.size() as u64,
            blob: blob.clone(),
            reader,
            on_read,
            ahead: None,
        })
    }

    /// Makes reads within the stretch cheap, however small they are. If the file cannot be read,
    /// those reads report it.
    pub(crate) async fn read_ahead(&mut self, stretch: Range<u64>) {
        let Ok(slice) = self.slice(&stretch) else {
            return;
        };
        let streamed = ahead::read_stream(&slice).await;
        if let Ok(bytes) = streamed.or_else(|_| self.read_sync(&slice)) {
            let start = stretch.start;
            self.ahead = Some(ReadAhead { start, bytes });
        }
        (self.on_read)(stretch.end.min(self.size) - stretch.start);
    }

    fn slice(&self, stretch: &Range<u64>) -> Result<Blob, JsValue> {
        // Making a slice is a request to another process, which a whole file can do without.
        if stretch.start == 0 && stretch.end >= self.size {
            return Ok(self.blob.clone());
        }
        self.blob
            .slice_with_f64_and_f64(stretch.start as f64, stretch.end as f64)
    }

    fn read_sync(&self, slice: &Blob) -> Result<Uint8Array, JsValue> {
        let buffer = self.reader.read_as_array_buffer(slice)?;
        Ok(Uint8Array::new(&buffer))
    }

    fn bytes_in_memory(&self, offset: u64, length: usize) -> Option<Uint8Array> {
        let ReadAhead { start, bytes } = self.ahead.as_ref()?;
        let from = u32::try_from(offset.checked_sub(*start)?).ok()?;
        (from < bytes.length()).then(|| bytes.subarray(from, from + length as u32))
    }

    fn bytes_from_browser(&self, offset: u64, length: usize) -> io::Result<Uint8Array> {
        let bytes = self
            .slice(&(offset..offset + length as u64))
            .and_then(|slice| self.read_sync(&slice))
            .map_err(|_| io::Error::other(UNREADABLE))?;
        (self.on_read)(bytes.length().into());
        Ok(bytes)
    }
}

impl ReadAt for BlobFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = match self.bytes_in_memory(offset, buffer.len()) {
            Some(bytes) => bytes,
            None => self.bytes_from_browser(offset, buffer.len())?,
        };
        let count = bytes.length() as usize;
        bytes.copy_to(&mut buffer[..count]);
        Ok(count)
    }
}
