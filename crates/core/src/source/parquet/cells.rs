//! Writes the values of one Parquet column as cells of text.

use std::io::{self, Write};

use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::Result;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use super::values::{Meaning, write_instant};
use super::{damaged, over_limit};

const ROWS_AT_ONCE: usize = 8192;
/// So many rows of one column may take this much as text. A dictionary can repeat a long value.
const MAX_TEXT_BYTES: usize = 256 << 20;
/// A longer list, such as an embedding, is written as its length alone.
const MAX_LIST_ITEMS: usize = 8;

/// The `type` of a vector of Spark's that lists only the values which are not 0.
const SPARSE: &[u8] = b"0\t";

/// A column of the row group that is being read.
pub(super) struct Column {
    pub reader: ColumnReader,
    pub descriptor: ColumnDescPtr,
    /// For the values of Spark's vectors, the column that says which of them are sparse.
    pub vector_types: Option<Box<Column>>,
}

impl Column {
    /// The column's next rows, each followed by a tab. It is empty at the end of the row group.
    pub(super) fn next_cells(&mut self) -> Result<Vec<u8>> {
        let text = self.next_values()?;
        let Some(types) = &mut self.vector_types else {
            return Ok(text);
        };
        let types = types.next_values()?;
        let mut marked = Vec::new();
        for (kind, cell) in split_cells(&types).zip(split_cells(&text)) {
            // The position of a sparse vector's value does not tell its class.
            if kind == SPARSE {
                marked.extend_from_slice(b"sparse ");
            }
            marked.extend_from_slice(cell);
        }
        Ok(marked)
    }

    fn next_values(&mut self) -> Result<Vec<u8>> {
        use ColumnReader as Reader;

        let column = &*self.descriptor;
        let meaning = Meaning::of(column);
        match &mut self.reader {
            Reader::BoolColumnReader(reader) => {
                cells(reader, column, |text, value| write!(text, "{value}"))
            }
            Reader::Int32ColumnReader(reader) => cells(reader, column, |text, value| {
                meaning.write_whole(text, (*value).into(), value.cast_unsigned().into())
            }),
            Reader::Int64ColumnReader(reader) => cells(reader, column, |text, value| {
                meaning.write_whole(text, *value, value.cast_unsigned())
            }),
            Reader::FloatColumnReader(reader) => cells(reader, column, |text, value| {
                write!(text, "{:?}", f64::from(*value))
            }),
            Reader::DoubleColumnReader(reader) => {
                cells(reader, column, |text, value| write!(text, "{value:?}"))
            }
            Reader::ByteArrayColumnReader(reader) => cells(reader, column, |text, value| {
                meaning.write_bytes(text, value.data())
            }),
            Reader::Int96ColumnReader(reader) => cells(reader, column, |text, value| {
                write_instant(text, i128::from(value.to_micros()) * 1000)
            }),
            Reader::FixedLenByteArrayColumnReader(reader) => {
                cells(reader, column, |text, value| {
                    meaning.write_fixed(text, value.data())
                })
            }
        }
    }
}

/// Each cell with the tab that follows it.
pub(super) fn split_cells(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|byte| *byte == b'\t')
}

fn cells<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    column: &ColumnDescriptor,
    write: impl Fn(&mut Vec<u8>, &T::T) -> io::Result<()>,
) -> Result<Vec<u8>> {
    let mut depths = Vec::new();
    let mut repeats = Vec::new();
    let mut values = Vec::new();
    let (rows, ..) = reader.read_records(
        ROWS_AT_ONCE,
        Some(&mut depths),
        Some(&mut repeats),
        &mut values,
    )?;
    // An entry has a value if it is defined at the deepest level.
    let has_value = |depth: &i16| *depth == column.max_def_level();
    let mut values = values.iter();
    let mut text = Vec::new();
    if column.max_rep_level() == 0 {
        for row in 0..rows {
            if depths.get(row).is_none_or(has_value)
                && let Some(value) = values.next()
            {
                write(&mut text, value)?;
            }
            end_cell(&mut text)?;
        }
        return Ok(text);
    }

    // A row begins at each entry that repeats nothing.
    let mut depths = &depths[..];
    let mut items = Vec::new();
    for entries in repeats.chunk_by(|_, next| *next != 0) {
        let own_depths = depths
            .split_off(..entries.len())
            .ok_or_else(|| damaged("a list has fewer values than entries"))?;
        let item = |depth| has_value(depth).then(|| values.next()).flatten();
        items.clear();
        items.extend(own_depths.iter().map(item));
        write_list(&mut text, &items, &write)?;
        end_cell(&mut text)?;
    }
    Ok(text)
}

fn end_cell(text: &mut Vec<u8>) -> Result<()> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(over_limit(
            "8,192 rows of a Parquet column may take 256 MiB at most",
        ));
    }
    text.push(b'\t');
    Ok(())
}

/// A list without any value leaves its cell empty.
fn write_list<T>(
    text: &mut Vec<u8>,
    items: &[Option<&T>],
    write: impl Fn(&mut Vec<u8>, &T) -> io::Result<()>,
) -> io::Result<()> {
    if items.iter().all(Option::is_none) {
        return Ok(());
    }
    if items.len() > MAX_LIST_ITEMS {
        return write!(text, "a list of {}", items.len());
    }
    for (position, item) in items.iter().enumerate() {
        text.push(if position == 0 { b'[' } else { b',' });
        match item {
            Some(value) => write(text, value)?,
            None => text.extend_from_slice(b"null"),
        }
    }
    text.push(b']');
    Ok(())
}
