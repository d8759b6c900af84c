//! Finds the damage in a page on which the library would panic, or ask for gigabytes.
//!
//! A browser cannot catch a panic, so each page is checked before the library decodes it.

use parquet::basic::{Encoding, Type};
use parquet::column::page::Page;
use parquet::errors::Result;
use parquet::schema::types::ColumnDescriptor;

use super::encodings::{Deltas, Run, runs};
use super::{damaged, over_limit};

/// The lists of a page may have this many items for each of its bytes, and so many on top.
const MAX_ITEMS_PER_BYTE: u64 = 2000;
const ALLOWED_ITEMS: u64 = 1 << 24;
const LONG_LISTS: &str = "a Parquet page may have 16 million items of lists that take no room";

/// The parts of a page of data.
struct Parts<'a> {
    /// The number of values and nulls.
    entries: u64,
    /// Each entry's level of repetition, which is above 0 if it continues a list.
    repeats: Vec<Run<'a>>,
    /// Each entry's level of definition, which is the column's deepest if it has a value.
    depths: Vec<Run<'a>>,
    values: &'a [u8],
}

pub(super) fn check(page: &Page, column: &ColumnDescriptor, has_dictionary: bool) -> Result<()> {
    let unsound = || damaged("a page does not hold what its header says");
    if column.physical_type() == Type::FIXED_LEN_BYTE_ARRAY && column.type_length() <= 0 {
        return Err(unsound());
    }
    let bytes = page.buffer();
    let has_values = if page.is_dictionary_page() {
        let count = u64::from(page.num_values());
        match column.physical_type() {
            Type::BYTE_ARRAY => has_plain_strings(bytes, count),
            _ => count <= bytes.len() as u64 * u64::from(u8::BITS),
        }
    } else {
        let parts = Parts::of(page, column).ok_or_else(unsound)?;
        if parts.repeated_items() > ALLOWED_ITEMS + MAX_ITEMS_PER_BYTE * bytes.len() as u64 {
            return Err(over_limit(LONG_LISTS));
        }
        parts.has_values(page.encoding(), column, has_dictionary) == Some(true)
    };
    has_values.then_some(()).ok_or_else(unsound)
}

impl<'a> Parts<'a> {
    fn of(page: &'a Page, column: &ColumnDescriptor) -> Option<Self> {
        let entries = u64::from(page.num_values());
        let mut rest = &page.buffer()[..];
        let (repeats, depths) = match *page {
            Page::DataPage {
                rep_level_encoding,
                def_level_encoding,
                ..
            } => {
                let mut levels = |encoding, most| take_levels(&mut rest, encoding, most, entries);
                let repeats = levels(rep_level_encoding, column.max_rep_level())?;
                (repeats, levels(def_level_encoding, column.max_def_level())?)
            }
            Page::DataPageV2 {
                rep_levels_byte_len,
                def_levels_byte_len,
                ..
            } => {
                let mut levels =
                    |length: u32, most| runs(rest.split_off(..length as usize)?, bits_for(most));
                let repeats = levels(rep_levels_byte_len, column.max_rep_level())?;
                (
                    repeats,
                    levels(def_levels_byte_len, column.max_def_level())?,
                )
            }
            Page::DictionaryPage { .. } => return None,
        };
        Some(Self {
            entries,
            repeats,
            depths,
            values: rest,
        })
    }

    /// The items of lists that take no room of their own.
    fn repeated_items(&self) -> u64 {
        let continues_list = |run: &&Run| matches!(run, Run::Repeated { value: 1.., .. });
        let lengths = self.repeats.iter().filter(continues_list).map(Run::len);
        lengths.sum()
    }

    /// The entries that are not null.
    fn value_count(&self, column: &ColumnDescriptor) -> u64 {
        let deepest = column.max_def_level() as u64;
        if deepest == 0 {
            return self.entries;
        }
        let mut left = self.entries;
        let mut count = 0;
        for run in &self.depths {
            let length = run.len().min(left);
            count += run.count_of(deepest, length);
            left -= length;
        }
        count
    }

    /// Whether the page has all the values that its levels promise. `None` also means that it has
    /// not.
    fn has_values(
        &self,
        encoding: Encoding,
        column: &ColumnDescriptor,
        has_dictionary: bool,
    ) -> Option<bool> {
        let count = || self.value_count(column);
        let deltas = |bytes| Deltas::parse(bytes, count()..=self.entries);
        let has_strings = |bytes| {
            let lengths = deltas(bytes)?;
            Some(lengths.total()? <= lengths.rest?.len() as u64)
        };
        let has_width = |width: u64| Some(count() * width <= self.values.len() as u64);
        let mut bytes = self.values;
        match (encoding, column.physical_type()) {
            (Encoding::PLAIN, Type::BYTE_ARRAY) => Some(has_plain_strings(bytes, count())),
            (Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY, _) => {
                let width = *bytes.split_off_first()?;
                runs(bytes, width.into()).map(|_| has_dictionary)
            }
            (Encoding::RLE, _) => runs(take_counted(&mut bytes)?, 1).map(|_| true),
            (Encoding::DELTA_BINARY_PACKED, _) => deltas(bytes).map(|_| true),
            (Encoding::DELTA_LENGTH_BYTE_ARRAY, _) => has_strings(bytes),
            // The lengths of the prefixes come first.
            (Encoding::DELTA_BYTE_ARRAY, _) => has_strings(deltas(bytes)?.rest?),
            (Encoding::BYTE_STREAM_SPLIT, Type::INT32 | Type::FLOAT) => has_width(4),
            (Encoding::BYTE_STREAM_SPLIT, Type::INT64 | Type::DOUBLE) => has_width(8),
            _ => Some(true),
        }
    }
}

fn bits_for(level: i16) -> u32 {
    i16::BITS - level.leading_zeros()
}

/// Takes the levels of one kind from a page of version 1, which has none if all are 0.
fn take_levels<'a>(
    bytes: &mut &'a [u8],
    encoding: Encoding,
    most: i16,
    entries: u64,
) -> Option<Vec<Run<'a>>> {
    match (bits_for(most), encoding) {
        (0, _) => Some(Vec::new()),
        (width, Encoding::RLE) => runs(take_counted(bytes)?, width),
        (width, _) => {
            let length = (entries * u64::from(width)).div_ceil(u8::BITS.into());
            let bytes = bytes.split_off(..length.try_into().ok()?)?;
            Some(vec![Run::Packed { bytes, width }])
        }
    }
}

/// Takes a length of four bytes, and then that many bytes.
fn take_counted<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = bytes.split_off(..size_of::<u32>())?.try_into().ok()?;
    bytes.split_off(..u32::from_le_bytes(length) as usize)
}

fn has_plain_strings(mut bytes: &[u8], count: u64) -> bool {
    (0..count).all(|_| take_counted(&mut bytes).is_some())
}
