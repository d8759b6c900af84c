//! Reads the flat columns of a Parquet file as a table of text, one row group at a time.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use bytes::{Buf, Bytes};
use parquet::basic::Compression;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader};
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};

const ROWS_AT_ONCE: usize = 8192;
const LARGEST_PAGE: u64 = 1 << 30;

pub(super) struct Table<R> {
    file: R,
    size: u64,
    metadata: ParquetMetaData,
    next_group: usize,
    /// Each with whether it may hold nulls.
    columns: Vec<(ColumnReader, bool)>,
    text: io::Cursor<Vec<u8>>,
}

fn damaged(reason: impl ToString) -> ParquetError {
    ParquetError::General(reason.to_string())
}

/// The library panics on some damaged files.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> io::Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(damaged("its pages are inconsistent")));
    outcome.map_err(|error| {
        io::Error::other(format!(
            "it is no Parquet file that joblens can read: {error}"
        ))
    })
}

fn bytes_at(file: &mut (impl Read + Seek), size: u64, start: u64, length: u64) -> Result<Vec<u8>> {
    start
        .checked_add(length)
        .filter(|end| *end <= size)
        .ok_or(damaged("it is cut short"))?;
    let mut bytes = vec![0; length.try_into().map_err(damaged)?];
    file.seek(SeekFrom::Start(start))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

impl<R: Read + Seek> Table<R> {
    pub(super) fn open(mut file: R) -> io::Result<Self> {
        guarded(move || {
            let size = file.seek(SeekFrom::End(0))?;
            let [a, b, c, d, b'P', b'A', b'R', b'1'] =
                bytes_at(&mut file, size, size.saturating_sub(8), 8)?[..]
            else {
                return Err(damaged("it is cut short or encrypted"));
            };
            let length = u64::from(u32::from_le_bytes([a, b, c, d]));
            let metadata = ParquetMetaDataReader::decode_metadata(&bytes_at(
                &mut file,
                size,
                (size - 8).saturating_sub(length),
                length,
            )?)?;
            let flat = metadata
                .file_metadata()
                .schema_descr()
                .columns()
                .iter()
                .filter(|column| column.max_rep_level() == 0);
            let header = flat
                .map(|column| column.path().string().replace(['\t', '\n', '\r'], " "))
                .collect::<Vec<_>>()
                .join("\t")
                + "\n";
            Ok(Self {
                file,
                size,
                metadata,
                next_group: 0,
                columns: Vec::new(),
                text: io::Cursor::new(header.into()),
            })
        })
    }

    fn open_group(&mut self) -> Result<()> {
        let group = self.metadata.row_group(self.next_group);
        self.next_group += 1;
        for column in group
            .columns()
            .iter()
            .filter(|column| column.column_descr().max_rep_level() == 0)
        {
            let (start, length) = column.byte_range();
            let window = Window {
                start,
                bytes: bytes_at(&mut self.file, self.size, start, length)?.into(),
            };
            let pages = pages(
                window,
                column,
                group.num_rows().try_into().map_err(damaged)?,
            )?;
            self.columns.push((
                get_column_reader(column.column_descr_ptr(), pages),
                column.column_descr().max_def_level() > 0,
            ));
        }
        Ok(())
    }

    /// False at the end.
    fn advance(&mut self) -> Result<bool> {
        if self.columns.is_empty() {
            return if self.next_group < self.metadata.num_row_groups() {
                self.open_group().map(|()| true)
            } else {
                Ok(false)
            };
        }
        let columns = self
            .columns
            .iter_mut()
            .map(cells)
            .collect::<Result<Vec<_>>>()?;
        let mut columns: Vec<_> = columns
            .iter()
            .map(|cells| cells.split_inclusive(|byte| *byte == b'\t'))
            .collect();
        let mut text = Vec::new();
        while let Some(first) = columns[0].next() {
            text.extend_from_slice(first);
            for column in &mut columns[1..] {
                text.extend_from_slice(
                    column
                        .next()
                        .ok_or(damaged("its columns differ in length"))?,
                );
            }
            text.pop();
            text.push(b'\n');
        }
        if text.is_empty() {
            self.columns.clear();
        }
        self.text = io::Cursor::new(text);
        Ok(true)
    }
}

impl<R: Read + Seek> Read for Table<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.text.read(out)?;
            if count > 0 || out.is_empty() || !guarded(|| self.advance())? {
                return Ok(count);
            }
        }
    }
}

/// The next rows of a column, each followed by a tab.
fn cells((column, is_optional): &mut (ColumnReader, bool)) -> Result<Vec<u8>> {
    fn written<T: DataType>(
        column: &mut ColumnReaderImpl<T>,
        is_optional: bool,
        write: impl Fn(&mut Vec<u8>, &T::T) -> io::Result<()>,
    ) -> Result<Vec<u8>> {
        let (mut levels, mut values, mut text) = (Vec::new(), Vec::new(), Vec::new());
        let (rows, ..) = column.read_records(
            ROWS_AT_ONCE,
            is_optional.then_some(&mut levels),
            None,
            &mut values,
        )?;
        let (present, mut values) = (levels.iter().copied().max().unwrap_or(0), values.iter());
        for row in 0..rows {
            if let Some(value) = levels
                .get(row)
                .is_none_or(|level| *level == present)
                .then(|| values.next())
                .flatten()
            {
                write(&mut text, value)?;
            }
            text.push(b'\t');
        }
        Ok(text)
    }
    let plain = |text: &mut Vec<u8>, bytes: &[u8]| {
        text.extend(bytes.iter().map(|byte| {
            if *byte < b' ' || *byte == b'"' {
                b' '
            } else {
                *byte
            }
        }));
        Ok(())
    };
    match column {
        ColumnReader::BoolColumnReader(column) => {
            written(column, *is_optional, |text, value| write!(text, "{value}"))
        }
        ColumnReader::Int32ColumnReader(column) => {
            written(column, *is_optional, |text, value| write!(text, "{value}"))
        }
        ColumnReader::Int64ColumnReader(column) => {
            written(column, *is_optional, |text, value| write!(text, "{value}"))
        }
        ColumnReader::FloatColumnReader(column) => written(column, *is_optional, |text, value| {
            write!(text, "{:?}", f64::from(*value))
        }),
        ColumnReader::DoubleColumnReader(column) => written(column, *is_optional, |text, value| {
            write!(text, "{value:?}")
        }),
        ColumnReader::ByteArrayColumnReader(column) => {
            written(column, *is_optional, |text, value| {
                plain(text, value.data())
            })
        }
        // Timestamps, decimals and identifiers can be told apart, but are no numbers.
        ColumnReader::Int96ColumnReader(column) => written(column, *is_optional, |text, value| {
            write!(text, "t{}", value.to_nanos())
        }),
        ColumnReader::FixedLenByteArrayColumnReader(column) => {
            written(column, *is_optional, |text, value| {
                text.push(b'x');
                value
                    .data()
                    .iter()
                    .try_for_each(|byte| write!(text, "{byte:02x}"))
            })
        }
    }
}

/// One column's stretch of the file.
struct Window {
    start: u64,
    bytes: Bytes,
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

fn pages(window: Window, column: &ColumnChunkMetaData, rows: usize) -> Result<Box<dyn PageReader>> {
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

/// The library's own zstd is C, which the page cannot have.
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
                .take(LARGEST_PAGE)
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
