//! A dropped file as core reads it: synchronously, which only a worker may do.
//!
//! A read comes from the stretches that are in memory, and else from `FileReaderSync`.
//!
//! A `File` is a snapshot, and cannot be read once the file has changed. Only its handle gives a
//! new one, and that takes an `await`. So a read that fails is noted, its stretch is loaded through
//! the handle, and the work is done again.

use std::cell::Cell;
use std::io;
use std::ops::Range;

use joblens_core::ReadAt;
use joblens_report::protocol::reader::SMALL_FILE_BYTES;
use js_sys::{Array, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, FileReaderSync, FileSystemFileHandle};

use crate::ahead;

const UNREADABLE: &str = "the browser could not read it: it changed or vanished after the drop, \
                          or is not yours to read; if it is still being written, drop a copy";

/// This much is loaded after the first read that failed, and [`LOAD_GROWTH`] times as much after
/// each further one.
const FIRST_LOAD_BYTES: u64 = 1 << 20;
const LOAD_GROWTH: u64 = 4;
/// No more than this is loaded at once.
const MAX_LOAD_BYTES: u64 = 256 << 20;
/// A stretch is loaded in blocks, which get shorter while the file keeps changing under them.
const MAX_BLOCK_BYTES: u64 = 4 << 20;
const MIN_BLOCK_BYTES: u64 = 64 << 10;
const MAX_TRIES_PER_BLOCK: u32 = 500;

pub(crate) struct BlobFile {
    blob: Blob,
    /// Present if the file is followed.
    handle: Option<FileSystemFileHandle>,
    /// The size when the page saw the file, even if it has grown since.
    size: u64,
    reader: FileReaderSync,
    /// Takes the number of bytes of each read from the browser.
    on_read: fn(u64),
    in_memory: Vec<Stretch>,
    /// The whole file, while the browser fetches it.
    fetching: Option<JsFuture>,
    /// Where the first read failed.
    failed_at: Cell<Option<u64>>,
}

/// A stretch of the file that is in memory already.
struct Stretch {
    start: u64,
    bytes: Uint8Array,
}

impl BlobFile {
    pub(crate) fn new(attachment: &JsValue, on_read: fn(u64)) -> Result<Self, String> {
        let pair: &Array = attachment
            .dyn_ref()
            .ok_or("no file came with the request")?;
        let blob: Blob = pair.get(0).unchecked_into();
        let handle = Some(pair.get(1)).filter(|handle| !handle.is_undefined());
        let reader =
            FileReaderSync::new().map_err(|_| "this browser cannot read files in a worker")?;
        // A file that is gone has no size, and must not pass for an empty one.
        if handle.is_none() && blob.size() == 0.0 && reader.read_as_array_buffer(&blob).is_err() {
            return Err(UNREADABLE.into());
        }
        Ok(Self {
            size: blob.size() as u64,
            blob,
            handle: handle.map(JsCast::unchecked_into),
            reader,
            on_read,
            in_memory: Vec::new(),
            fetching: None,
            failed_at: Cell::default(),
        })
    }

    /// Begins to fetch a file that core would read at once in any case.
    pub(crate) fn fetch_if_small(&mut self) {
        if self.size <= SMALL_FILE_BYTES {
            self.fetching = self.fetch(&(0..self.size));
        }
    }

    /// Waits for what [`Self::fetch_if_small`] began. If that failed, later reads report it.
    pub(crate) async fn finish_fetching(&mut self) {
        let fetching = self.fetching.take();
        if self.keep(0, fetching).await.is_some() {
            (self.on_read)(self.size);
        }
    }

    /// Makes reads within the stretch cheap, however small they are. If the file cannot be read,
    /// those reads report it.
    pub(crate) async fn read_ahead(&mut self, stretch: Range<u64>) {
        let Ok(slice) = self.slice(&stretch) else {
            return;
        };
        let streamed = ahead::read_stream(&slice).await;
        let start = stretch.start;
        match streamed.or_else(|_| self.read_sync(&slice)) {
            Ok(bytes) => self.in_memory.push(Stretch { start, bytes }),
            Err(_) => _ = self.load(stretch.clone()).await,
        }
        (self.on_read)(stretch.end.min(self.size) - start);
    }

    /// Does work that reads the file, as often as it takes. Only the last result counts.
    pub(crate) async fn with_retries<T>(&mut self, mut work: impl FnMut(&Self) -> T) -> T {
        let mut length = FIRST_LOAD_BYTES;
        loop {
            let result = work(self);
            let Some(start) = self.failed_at.take().filter(|_| length <= MAX_LOAD_BYTES) else {
                return result;
            };
            if self.load(start..start + length).await.is_none() {
                return result;
            }
            length *= LOAD_GROWTH;
        }
    }

    /// Loads a stretch of a followed file, unless the file has gone or become shorter.
    pub(crate) async fn load(&mut self, stretch: Range<u64>) -> Option<()> {
        let end = stretch.end.min(self.size);
        let mut start = stretch.start;
        let mut length = MAX_BLOCK_BYTES;
        let mut tries = 0;
        while start < end && tries < MAX_TRIES_PER_BLOCK {
            let block = start..end.min(start + length);
            if self.keep(start, self.fetch(&block)).await.is_some() {
                start = block.end;
                length = MAX_BLOCK_BYTES.min(2 * length);
                tries = 0;
            } else {
                length = MIN_BLOCK_BYTES.max(length / 2);
                tries += 1;
                let snapshot = JsFuture::from(self.handle.as_ref()?.get_file()).await;
                self.blob = snapshot.ok()?.unchecked_into();
                if (self.blob.size() as u64) < end {
                    return None;
                }
            }
        }
        (start >= end).then_some(())
    }

    fn slice(&self, stretch: &Range<u64>) -> Result<Blob, JsValue> {
        // Making a slice is a request to another process, which a whole file can do without.
        if stretch.start == 0 && stretch.end >= self.blob.size() as u64 {
            return Ok(self.blob.clone());
        }
        self.blob
            .slice_with_f64_and_f64(stretch.start as f64, stretch.end as f64)
    }

    /// Many files are read twice as fast as with `read_sync`, since their requests overlap.
    fn fetch(&self, stretch: &Range<u64>) -> Option<JsFuture> {
        Some(self.slice(stretch).ok()?.array_buffer().into())
    }

    /// Keeps the fetched stretch that begins at `start`, unless the browser could not read it.
    async fn keep(&mut self, start: u64, fetching: Option<JsFuture>) -> Option<()> {
        let bytes = Uint8Array::new(&fetching?.await.ok()?);
        self.in_memory.push(Stretch { start, bytes });
        Some(())
    }

    fn read_sync(&self, slice: &Blob) -> Result<Uint8Array, JsValue> {
        let buffer = self.reader.read_as_array_buffer(slice)?;
        Ok(Uint8Array::new(&buffer))
    }

    fn bytes_in_memory(&self, offset: u64, length: usize) -> Option<Uint8Array> {
        self.in_memory.iter().find_map(|Stretch { start, bytes }| {
            let from = u32::try_from(offset.checked_sub(*start)?).ok()?;
            (from < bytes.length()).then(|| bytes.subarray(from, from + length as u32))
        })
    }

    fn bytes_from_browser(&self, offset: u64, length: usize) -> io::Result<Uint8Array> {
        let bytes = self
            .slice(&(offset..offset + length as u64))
            .and_then(|slice| self.read_sync(&slice))
            .map_err(|_| {
                self.failed_at.update(|earlier| earlier.or(Some(offset)));
                io::Error::other(UNREADABLE)
            })?;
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
