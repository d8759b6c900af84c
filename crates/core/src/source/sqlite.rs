//! Reads the rows of an SQLite database's tables. The crate graphitesql parses pages and records.
//!
//! Its own cursor follows a damaged file's pages in circles, and its SQL engine would swell the
//! page's download. So this module walks a table's pages itself, and reads each of them once.

use std::cell::RefCell;
use std::io::{Read, Seek, SeekFrom};

use graphitesql::Error;
pub(super) use graphitesql::Value;
use graphitesql::btree::BtreePage;
use graphitesql::btree::cursor::read_payload;
use graphitesql::format::header::{HEADER_LEN, MAGIC};
use graphitesql::format::{DatabaseHeader, decode_record};
use graphitesql::pager::{Page, PageSource};
use graphitesql::schema::SCHEMA_ROOT_PAGE;
use joblens_report::text;
use rustc_hash::FxHashSet;

use super::{Problem, quoted};

/// A table with a longer row is refused. MLflow allows 6,000 characters in a value.
const MAX_ROW_BYTES: usize = 1 << 20;
/// The format leaves at least this much of a page for rows.
const MIN_USABLE_BYTES: u32 = 480;

pub(super) fn is_database(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

/// It is empty for a value that is no text.
pub(super) fn text(value: &Value) -> &str {
    match value {
        Value::Text(text) => str::from_utf8(text.as_bytes()).unwrap_or_default(),
        _ => "",
    }
}

/// It is NaN for a value that is no number.
pub(super) fn number(value: &Value) -> f64 {
    match value {
        Value::Integer(number) => *number as f64,
        Value::Real(number) => *number,
        _ => f64::NAN,
    }
}

/// Without its `-wal` file, a database is as it was when that was last written back.
pub(super) struct Tables<R> {
    pages: Pages<R>,
    all: Vec<Table>,
}

struct Table {
    name: String,
    first_page: u32,
    columns: Vec<String>,
}

impl<R: Read + Seek> Tables<R> {
    pub(super) fn open(mut file: R) -> Result<Self, Problem> {
        let mut header = [0; HEADER_LEN];
        file.rewind()?;
        file.read_exact(&mut header).map_err(damaged)?;
        let pages = Pages {
            file: RefCell::new(file),
            header: DatabaseHeader::parse(&header).map_err(damaged)?,
            visited: RefCell::default(),
        };
        if pages.header.usable_size() < MIN_USABLE_BYTES {
            return Err(damaged("its pages are too small"));
        }
        let mut all = Vec::new();
        pages.each_row(SCHEMA_ROOT_PAGE, &mut |row| {
            if let [kind, name, _, first_page, sql] = row
                && text(kind) == "table"
            {
                all.push(Table {
                    name: text(name).into(),
                    first_page: number(first_page) as u32,
                    columns: columns_in(text(sql)),
                });
            }
            Ok(())
        })?;
        Ok(Self { pages, all })
    }

    pub(super) fn has_column(&self, table: &str, column: &str) -> bool {
        let mut named = self.all.iter().filter(|own| own.name == table);
        named.any(|own| own.columns.iter().any(|name| name == column))
    }

    /// Gives `visit` these columns of each row. One that the table lacks is null. A table can be
    /// read once.
    pub(super) fn each_row<const COLUMNS: usize>(
        &self,
        table: &str,
        columns: [&str; COLUMNS],
        mut visit: impl FnMut([&Value; COLUMNS]) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let Some(table) = self.all.iter().find(|own| own.name == table) else {
            return Ok(());
        };
        let positions = columns.map(|name| table.columns.iter().position(|own| own == name));
        self.pages.each_row(table.first_page, &mut |row| {
            let cell = |position: Option<usize>| row.get(position?);
            visit(positions.map(|position| cell(position).unwrap_or(&Value::Null)))
        })
    }
}

/// The first word of each definition in a `CREATE TABLE`. The constraints come after all columns.
fn columns_in(sql: &str) -> Vec<String> {
    let (_, definitions) = sql.split_once('(').unwrap_or_default();
    let mut depth = 0;
    let ends_definition = |own: char| {
        depth += i32::from(own == '(') - i32::from(own == ')');
        own == ',' && depth == 0
    };
    let names = definitions.split(ends_definition);
    let names = names.filter_map(|own| own.split_whitespace().next());
    names
        .map(|name| name.trim_matches(['"', '`', '[', ']']).into())
        .collect()
}

fn damaged(reason: impl ToString) -> Problem {
    let reason = quoted(reason.to_string().as_bytes());
    Problem::damaged(text!["the database is cut short or damaged: ", reason])
}

struct Pages<R> {
    file: RefCell<R>,
    header: DatabaseHeader,
    visited: RefCell<FxHashSet<u32>>,
}

type Visit<'a> = &'a mut dyn FnMut(&[Value]) -> Result<(), Problem>;

impl<R: Read + Seek> Pages<R> {
    fn each_row(&self, first_page: u32, visit: Visit) -> Result<(), Problem> {
        let mut waiting = vec![first_page];
        while let Some(number) = waiting.pop() {
            let page = self
                .page(number)
                .and_then(BtreePage::parse)
                .map_err(damaged)?;
            if page.page_type().is_leaf() {
                for cell in 0..page.num_cells() {
                    visit(&self.row(&page, cell)?)?;
                }
            } else {
                for child in (0..=page.num_cells()).rev() {
                    waiting.push(page.child_pointer(child).map_err(damaged)?);
                }
            }
        }
        Ok(())
    }

    fn row(&self, page: &BtreePage, cell: usize) -> Result<Vec<Value>, Problem> {
        let cell = page.table_leaf_cell(cell, self.usable_size());
        let payload = cell.map_err(damaged)?.payload;
        if payload.total_len > MAX_ROW_BYTES {
            return Err(Problem::over_limit(
                "a row of a database may be 1 MiB at most",
            ));
        }
        let record = read_payload(self, page.data(), &payload).map_err(damaged)?;
        decode_record(&record, self.header.text_encoding).map_err(damaged)
    }
}

impl<R: Read + Seek> PageSource for Pages<R> {
    fn page(&self, number: u32) -> Result<Page, Error> {
        if number == 0 || !self.visited.borrow_mut().insert(number) {
            return Err(Error::Corrupt(format!("page {number} is out of place")));
        }
        let mut bytes = vec![0; self.header.page_size as usize];
        let offset = u64::from(number - 1) * u64::from(self.header.page_size);
        let mut file = self.file.borrow_mut();
        let read = file.seek(SeekFrom::Start(offset));
        match read.and_then(|_| file.read_exact(&mut bytes)) {
            Ok(()) => Ok(Page::from_bytes(number, bytes)),
            Err(_) => Err(Error::Corrupt(format!("page {number} is missing"))),
        }
    }

    fn header(&self) -> &DatabaseHeader {
        &self.header
    }

    fn usable_size(&self) -> usize {
        self.header.usable_size() as usize
    }

    fn page_count(&self) -> u32 {
        self.header.size_in_pages
    }
}
