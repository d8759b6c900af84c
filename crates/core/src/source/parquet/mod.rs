//! Reads the flat columns of a Parquet file as a table of text, one row group at a time.

mod cells;
mod pages;

use std::io::{self, Read, Seek, SeekFrom};
use std::panic::{AssertUnwindSafe, catch_unwind};

use parquet::column::reader::get_column_reader;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::schema::types::ColumnDescriptor;

use self::cells::Column;
use self::pages::{Window, pages};

/// A file ends with the length of its metadata and the magic, of four bytes each.
const FOOTER_BYTES: u64 = 8;

/// A Parquet file as a stream of text, with a header and tabs between the cells.
pub(super) struct Table<R> {
    file: SizedFile<R>,
    metadata: ParquetMetaData,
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

/// The library panics on some damaged files. In a browser a panic ends the reader's worker instead,
/// which also costs only this file.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> io::Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(damaged("its pages are inconsistent")))
        .map_err(|error| {
            io::Error::other(format!(
                "it is no Parquet file that joblens can read: {error}"
            ))
        })
}

/// Whether a column has one value in each row, unlike a list.
fn is_flat(column: &ColumnDescriptor) -> bool {
    column.max_rep_level() == 0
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
        ParquetMetaDataReader::decode_metadata(&metadata)
    }
}

fn header(metadata: &ParquetMetaData) -> String {
    let columns = metadata.file_metadata().schema_descr().columns();
    let flat = columns.iter().filter(|column| is_flat(column));
    let names: Vec<String> = flat
        .map(|column| column.path().string().replace(['\t', '\n', '\r'], " "))
        .collect();
    names.join("\t") + "\n"
}

impl<R: Read + Seek> Table<R> {
    pub(super) fn open(mut file: R) -> io::Result<Self> {
        guarded(move || {
            let size = file.seek(SeekFrom::End(0))?;
            let mut file = SizedFile { file, size };
            let metadata = file.metadata()?;
            let text = io::Cursor::new(header(&metadata).into());
            Ok(Self {
                file,
                metadata,
                next_group: 0,
                columns: Vec::new(),
                text,
            })
        })
    }

    fn open_group(&mut self) -> Result<()> {
        let group = self.metadata.row_group(self.next_group);
        self.next_group += 1;
        let rows = group.num_rows().try_into().map_err(damaged)?;
        for column in group
            .columns()
            .iter()
            .filter(|column| is_flat(column.column_descr()))
        {
            let (start, length) = column.byte_range();
            let bytes = self.file.bytes_at(start, length)?.into();
            let pages = pages(Window { start, bytes }, column, rows)?;
            self.columns.push(Column {
                reader: get_column_reader(column.column_descr_ptr(), pages),
                may_hold_nulls: column.column_descr().max_def_level() > 0,
            });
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
        let mut columns: Vec<_> = columns
            .iter()
            .map(|cells| cells.split_inclusive(|byte| *byte == b'\t'))
            .collect();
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
