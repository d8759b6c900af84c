//! Reads a Parquet file as a table of text, one row group at a time.

mod cells;
mod checks;
mod encodings;
mod nesting;
mod pages;
mod schema;
mod values;

use std::io::{self, Read, Seek, SeekFrom};
use std::panic::{AssertUnwindSafe, catch_unwind};

use parquet::basic::Compression;
use parquet::column::reader::get_column_reader;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};

use self::cells::{Column, split_cells};
use self::pages::{Window, pages};
use self::schema::Field;
use super::Problem;
use super::limits::OverLimit;

/// A file ends with the length of its metadata and the magic, of four bytes each.
const FOOTER_BYTES: u64 = 8;
/// A deeper schema could overflow the stack.
const MAX_DEPTH: usize = 100;

/// A Parquet file as a stream of text, with a header and tabs between the cells.
pub(super) struct Table<R> {
    file: SizedFile<R>,
    metadata: ParquetMetaData,
    fields: Vec<Field>,
    next_group: usize,
    /// The columns of the row group that is open. It is empty between groups.
    columns: Vec<Column>,
    /// The lines that are ready to be read.
    text: io::Cursor<Vec<u8>>,
}

struct SizedFile<R> {
    file: R,
    size: u64,
}

fn damaged(reason: impl ToString) -> ParquetError {
    ParquetError::General(reason.to_string())
}

fn over_limit(reason: &'static str) -> ParquetError {
    ParquetError::External(Box::new(OverLimit(reason)))
}

/// The library may panic on damage that `checks` does not know. In a browser a panic ends the
/// reader's worker instead, which also costs only this file.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> io::Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(damaged("its pages are inconsistent")))
        .map_err(|error| match error {
            ParquetError::External(inner) if inner.is::<OverLimit>() => io::Error::other(inner),
            _ => io::Error::other(format!(
                "it is no Parquet file that joblens can read: {error}"
            )),
        })
}

impl<R: Read + Seek> SizedFile<R> {
    fn bytes_at(&mut self, start: u64, length: u64) -> Result<Vec<u8>> {
        if start.checked_add(length).is_none_or(|end| end > self.size) {
            return Err(damaged("it is cut short"));
        }
        let mut bytes = vec![0; length.try_into().map_err(damaged)?];
        self.file.seek(SeekFrom::Start(start))?;
        self.file.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn metadata(&mut self) -> Result<ParquetMetaData> {
        let footer_start = self.size.saturating_sub(FOOTER_BYTES);
        let footer = self.bytes_at(footer_start, FOOTER_BYTES)?;
        let Some((length, b"PAR1")) = footer.split_first_chunk() else {
            return Err(damaged("it is cut short or encrypted"));
        };
        let length = u64::from(u32::from_le_bytes(*length));
        let metadata = self.bytes_at(footer_start.saturating_sub(length), length)?;
        match nesting::schema_depth(&metadata) {
            Some(..=MAX_DEPTH) => ParquetMetaDataReader::decode_metadata(&metadata),
            Some(_) => Err(over_limit("a Parquet schema may have 100 levels at most")),
            None => Err(damaged("its schema is damaged")),
        }
    }

    fn column(&mut self, group: &RowGroupMetaData, leaf: usize) -> Result<Column> {
        let rows = group.num_rows().try_into().map_err(damaged)?;
        let column = group.columns().get(leaf);
        let column = column.ok_or_else(|| damaged("a row group lacks a column"))?;
        let start = column.dictionary_page_offset();
        let start = start.unwrap_or(column.data_page_offset()).try_into()?;
        let length = column.compressed_size().try_into()?;
        let window = Window {
            start,
            bytes: self.bytes_at(start, length)?.into(),
            is_zstd: matches!(column.compression(), Compression::ZSTD(_)),
        };
        let pages = pages(window, column, rows)?;
        Ok(Column {
            reader: get_column_reader(column.column_descr_ptr(), pages),
            descriptor: column.column_descr_ptr(),
            vector_types: None,
        })
    }
}

/// The name of a compressor that the file uses and joblens lacks.
fn foreign_codec(metadata: &ParquetMetaData) -> Option<&'static str> {
    let mut columns = metadata
        .row_groups()
        .iter()
        .flat_map(|group| group.columns());
    columns.find_map(|column| match column.compression() {
        Compression::BROTLI(_) => Some("Brotli"),
        Compression::LZO => Some("LZO"),
        _ => None,
    })
}

impl<R: Read + Seek> Table<R> {
    pub(super) fn open(mut file: R) -> Result<Self, Problem> {
        let size = file.seek(SeekFrom::End(0))?;
        let mut file = SizedFile { file, size };
        let metadata = guarded(|| file.metadata())?;
        if let Some(codec) = foreign_codec(&metadata) {
            return Err(Problem::unsupported(format!(
                "joblens does not read Parquet that is compressed with {codec}; save it with \
                 Snappy, gzip, LZ4 or zstd"
            )));
        }
        let fields = schema::fields(metadata.file_metadata().schema_descr());
        let names: Vec<&str> = fields.iter().map(|field| &*field.name).collect();
        let header = names.join("\t") + "\n";
        Ok(Self {
            file,
            metadata,
            fields,
            next_group: 0,
            columns: Vec::new(),
            text: io::Cursor::new(header.into()),
        })
    }

    fn open_group(&mut self) -> Result<()> {
        let group = self.metadata.row_group(self.next_group);
        self.next_group += 1;
        // The columns of a group without rows may have no pages at all.
        if group.num_rows() == 0 {
            return Ok(());
        }
        for field in &self.fields {
            let mut column = self.file.column(group, field.leaf)?;
            if let Some(leaf) = field.type_leaf {
                column.vector_types = Some(self.file.column(group, leaf)?.into());
            }
            self.columns.push(column);
        }
        Ok(())
    }

    /// The next rows of the open group as lines. There are none at its end.
    fn next_lines(&mut self) -> Result<Vec<u8>> {
        let columns: Vec<Vec<u8>> = self
            .columns
            .iter_mut()
            .map(Column::next_cells)
            .collect::<Result<_>>()?;
        let mut columns: Vec<_> = columns.iter().map(|cells| split_cells(cells)).collect();
        let mut text = Vec::new();
        while let Some(first) = columns[0].next() {
            text.extend_from_slice(first);
            for column in &mut columns[1..] {
                let cell = column
                    .next()
                    .ok_or_else(|| damaged("its columns differ in length"))?;
                text.extend_from_slice(cell);
            }
            text.pop();
            text.push(b'\n');
        }
        Ok(text)
    }

    /// Makes more text ready or opens the next group, and gives false at the end of the file.
    fn advance(&mut self) -> Result<bool> {
        if !self.columns.is_empty() {
            let lines = self.next_lines()?;
            if lines.is_empty() {
                self.columns.clear();
            }
            self.text = io::Cursor::new(lines);
        } else if self.next_group < self.metadata.num_row_groups() {
            self.open_group()?;
        } else {
            return Ok(false);
        }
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
