//! The pages of one column of a Parquet file, unpacked.

use std::io::Read;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use parquet::basic::Compression;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};

use super::damaged;

/// The bytes that one page may unpack to.
const MAX_PAGE_BYTES: u64 = 1 << 30;

/// One column's stretch of the file.
pub(super) struct Window {
    pub start: u64,
    pub bytes: Bytes,
}

impl Length for Window {
    fn len(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }
}

impl ChunkReader for Window {
    type T = bytes::buf::Reader<Bytes>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        self.get_bytes(start, self.len().saturating_sub(start) as usize)
            .map(Buf::reader)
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

pub(super) fn pages(
    window: Window,
    column: &ColumnChunkMetaData,
    rows: usize,
) -> Result<Box<dyn PageReader>> {
    if matches!(column.compression(), Compression::ZSTD(_)) {
        let raw = column
            .clone()
            .into_builder()
            .set_compression(Compression::UNCOMPRESSED)
            .build()?;
        return Ok(Box::new(ZstdPages(SerializedPageReader::new(
            Arc::new(window),
            &raw,
            rows,
            None,
        )?)));
    }
    Ok(Box::new(SerializedPageReader::new(
        Arc::new(window),
        column,
        rows,
        None,
    )?))
}

/// Unpacks zstd pages with ruzstd. The library's own zstd is C, which the browser's build lacks.
struct ZstdPages(SerializedPageReader<Window>);

impl Iterator for ZstdPages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

impl PageReader for ZstdPages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let mut page = self.0.get_next_page()?;
        let (buffer, plain) = match &mut page {
            Some(Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. }) => (buf, 0),
            Some(Page::DataPageV2 {
                buf,
                is_compressed: true,
                def_levels_byte_len,
                rep_levels_byte_len,
                ..
            }) => (
                buf,
                *def_levels_byte_len as usize + *rep_levels_byte_len as usize,
            ),
            _ => return Ok(page),
        };
        let (levels, packed) = buffer
            .split_at_checked(plain)
            .ok_or(damaged("a page is shorter than its levels"))?;
        let mut unpacked = levels.to_vec();
        if !packed.is_empty() {
            ruzstd::decoding::StreamingDecoder::new(packed)
                .map_err(damaged)?
                .take(MAX_PAGE_BYTES)
                .read_to_end(&mut unpacked)?;
        }
        *buffer = unpacked.into();
        Ok(page)
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.0.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.0.skip_next_page()
    }
}
