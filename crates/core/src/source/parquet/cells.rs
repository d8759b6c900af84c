//! Writes the values of one Parquet column as cells of text.

use std::io::{self, Write};

use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::Result;

const ROWS_AT_ONCE: usize = 8192;

/// A column of the row group that is being read.
pub(super) struct Column {
    pub reader: ColumnReader,
    pub may_hold_nulls: bool,
}

impl Column {
    /// The column's next rows, each followed by a tab. It is empty at the end of the row group.
    pub(super) fn next_cells(&mut self) -> Result<Vec<u8>> {
        use ColumnReader as Reader;

        let nulls = self.may_hold_nulls;
        match &mut self.reader {
            Reader::BoolColumnReader(column) => {
                cells(column, nulls, |text, value| write!(text, "{value}"))
            }
            Reader::Int32ColumnReader(column) => {
                cells(column, nulls, |text, value| write!(text, "{value}"))
            }
            Reader::Int64ColumnReader(column) => {
                cells(column, nulls, |text, value| write!(text, "{value}"))
            }
            Reader::FloatColumnReader(column) => cells(column, nulls, |text, value| {
                write!(text, "{:?}", f64::from(*value))
            }),
            Reader::DoubleColumnReader(column) => {
                cells(column, nulls, |text, value| write!(text, "{value:?}"))
            }
            Reader::ByteArrayColumnReader(column) => cells(column, nulls, |text, value| {
                write_string(text, value.data())
            }),
            // Timestamps, decimals and identifiers get a letter in front. They can then be told
            // apart, and are not taken for numbers.
            Reader::Int96ColumnReader(column) => cells(column, nulls, |text, value| {
                write!(text, "t{}", value.to_nanos())
            }),
            Reader::FixedLenByteArrayColumnReader(column) => cells(column, nulls, |text, value| {
                write_hexadecimal(text, value.data())
            }),
        }
    }
}

fn cells<T: DataType>(
    column: &mut ColumnReaderImpl<T>,
    may_hold_nulls: bool,
    write: impl Fn(&mut Vec<u8>, &T::T) -> io::Result<()>,
) -> Result<Vec<u8>> {
    let mut levels = Vec::new();
    let mut values = Vec::new();
    let wanted_levels = may_hold_nulls.then_some(&mut levels);
    let (rows, ..) = column.read_records(ROWS_AT_ONCE, wanted_levels, None, &mut values)?;
    // A row has a value if it is defined at the deepest level.
    let deepest = levels.iter().copied().max().unwrap_or(0);
    let mut values = values.iter();
    let mut text = Vec::new();
    for row in 0..rows {
        let is_null = levels.get(row).is_some_and(|level| *level != deepest);
        if !is_null && let Some(value) = values.next() {
            write(&mut text, value)?;
        }
        text.push(b'\t');
    }
    Ok(text)
}

/// Writes a space for each byte that would break the table.
fn write_string(text: &mut Vec<u8>, bytes: &[u8]) -> io::Result<()> {
    let harmless = |&byte: &u8| {
        if byte < b' ' || byte == b'"' {
            b' '
        } else {
            byte
        }
    };
    text.extend(bytes.iter().map(harmless));
    Ok(())
}

fn write_hexadecimal(text: &mut Vec<u8>, bytes: &[u8]) -> io::Result<()> {
    text.push(b'x');
    bytes.iter().try_for_each(|byte| write!(text, "{byte:02x}"))
}
