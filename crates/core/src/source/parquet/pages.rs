//! The pages of one column of a Parquet file, unpacked.

use std::io::Read;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use parquet::basic::Compression;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};
use parquet::schema::types::ColumnDescPtr;

use super::checks::check;
use super::encodings::take_signed;
use super::{damaged, over_limit};

/// The bytes that one page may unpack to.
const MAX_PAGE_BYTES: u64 = 1 << 30;
const LARGE_PAGE: &str = "a page of a Parquet file may unpack to 1 GiB at most";
/// Gzip packs 1,032 bytes into one at best, and Snappy and LZ4 fewer.
const MAX_EXPANSION: u64 = 1100;

/// One column's stretch of the file.
pub(super) struct Window {
    pub start: u64,
    pub bytes: Bytes,
    pub is_zstd: bool,
}

impl Length for Window {
    fn len(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }
}

impl ChunkReader for Window {
    type T = bytes::buf::Reader<Bytes>;

    /// The library asks this for a page's header, and then reserves the size that is stated there.
    fn get_read(&self, start: u64) -> Result<Self::T> {
        let header = self.get_bytes(start, self.len().saturating_sub(start) as usize)?;
        let size = stated_size(&header).unwrap_or(0);
        if size > MAX_PAGE_BYTES {
            return Err(over_limit(LARGE_PAGE));
        }
        if !self.is_zstd && size > header.len() as u64 * MAX_EXPANSION {
            return Err(damaged("a page states a size that it cannot unpack to"));
        }
        Ok(header.reader())
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        self.bytes.get_bytes(
            start
                .checked_sub(self.start)
                .ok_or(damaged("a page lies outside its column"))?,
            length,
        )
    }
}

/// The unpacked size in a page's header, whose first two fields are the type and that size.
fn stated_size(header: &[u8]) -> Option<u64> {
    let [_, _, _, size @ ..] = header else {
        return None;
    };
    let is_next_field = |at: usize| header[at] >> 4 == 1;
    let size = take_signed(&mut &*size).filter(|_| is_next_field(0) && is_next_field(2))?;
    size.try_into().ok()
}

pub(super) fn pages(
    window: Window,
    column: &ColumnChunkMetaData,
    rows: usize,
) -> Result<Box<dyn PageReader>> {
    let is_zstd = window.is_zstd;
    let mut described = column.clone().into_builder();
    if is_zstd {
        described = described.set_compression(Compression::UNCOMPRESSED);
    }
    Ok(Box::new(Pages {
        reader: SerializedPageReader::new(Arc::new(window), &described.build()?, rows, None)?,
        column: column.column_descr_ptr(),
        is_zstd,
        has_dictionary: false,
    }))
}

/// Gives the library only pages that it can decode without a panic.
struct Pages {
    reader: SerializedPageReader<Window>,
    column: ColumnDescPtr,
    is_zstd: bool,
    has_dictionary: bool,
}

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        // The library would take a page without entries for the column's end.
        let is_empty = |page: &Page| page.is_data_page() && page.num_values() == 0;
        let next = self.reader.find(|page| !page.as_ref().is_ok_and(is_empty));
        let Some(mut page) = next.transpose()? else {
            return Ok(None);
        };
        if self.is_zstd {
            unpack_zstd(&mut page)?;
        }
        check(&page, &self.column, self.has_dictionary)?;
        self.has_dictionary |= page.is_dictionary_page();
        Ok(Some(page))
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.reader.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.reader.skip_next_page()
    }
}

/// The library's own zstd is C, which the browser's build lacks.
fn unpack_zstd(page: &mut Page) -> Result<()> {
    let (buffer, plain) = match page {
        Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => (buf, 0),
        Page::DataPageV2 {
            buf,
            is_compressed: true,
            def_levels_byte_len,
            rep_levels_byte_len,
            ..
        } => (
            buf,
            *def_levels_byte_len as usize + *rep_levels_byte_len as usize,
        ),
        Page::DataPageV2 { .. } => return Ok(()),
    };
    let (levels, packed) = buffer
        .split_at_checked(plain)
        .ok_or(damaged("a page is shorter than its levels"))?;
    let mut unpacked = levels.to_vec();
    if !packed.is_empty() {
        ruzstd::decoding::StreamingDecoder::new(packed)
            .map_err(damaged)?
            .take(MAX_PAGE_BYTES + 1)
            .read_to_end(&mut unpacked)?;
    }
    if unpacked.len() as u64 > MAX_PAGE_BYTES {
        return Err(over_limit(LARGE_PAGE));
    }
    *buffer = unpacked.into();
    Ok(())
}
