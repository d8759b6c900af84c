//! Selects lines as grep does, with the lines around them, from every file of an input.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use joblens_report::protocol::{Line, Query, RawLine, SearchedFile};

use super::matcher::{Matcher, shown};
use super::search::{result_of, text_in};
use super::whole_lines::Reading;
use crate::formats;
use crate::source::{Input, Member, Opener};

/// A pattern, and what is printed of the lines that it selects.
pub struct Grep {
    matcher: Matcher,
    opener: Opener,
    /// The lines that do not match are selected.
    pub is_inverted: bool,
    /// How many lines before and after each selected one are printed too.
    pub before: usize,
    pub after: usize,
    /// How many selected lines of each file are printed. All are counted.
    pub max_printed: u64,
    /// A file is left at its first selected line.
    pub stops_at_first: bool,
}

/// What a search has to say, as soon as it is known.
pub enum Printed<'a> {
    Line {
        path: &'a str,
        line: Line,
        /// If not, it only stands near a selected line.
        is_selected: bool,
        /// The line above it was not printed.
        follows_gap: bool,
    },
    /// The file has ended. Its lines came before.
    File(SearchedFile),
}

/// Breaks if no more lines are wanted.
type Print<'a> = &'a mut dyn FnMut(Printed) -> ControlFlow<()>;

impl Grep {
    /// It prints all lines that match, and no others.
    pub fn new(query: &Query) -> Result<Self, String> {
        Ok(Self {
            matcher: Matcher::new(query)?,
            opener: formats::opener(query.encoding.as_deref()),
            is_inverted: false,
            before: 0,
            after: 0,
            max_printed: u64::MAX,
            stops_at_first: false,
        })
    }

    pub fn run(&self, path: &str, input: Input, print: Print) {
        self.opener.walk(path, input, &mut |found| {
            let result = match text_in(found) {
                Ok(member) => self.search_file(member, print),
                Err(skipped) => skipped,
            };
            _ = print(Printed::File(result));
        });
    }

    fn search_file(&self, member: Member, print: Print) -> SearchedFile {
        let path = member.path;
        let mut printer = Printer {
            grep: self,
            path,
            print,
            count: 0,
            above: VecDeque::new(),
            still_after: 0,
            next_line: None,
        };
        let reading = Reading {
            find: Some(&self.matcher),
            ..Reading::all()
        };
        let outcome = reading.run(member, &mut |line, _| printer.take(line));
        result_of(path, printer.count, &outcome)
    }
}

/// Why a line is printed.
#[derive(PartialEq)]
enum Role {
    Selected,
    Context,
}

/// Decides which lines of one file are printed.
struct Printer<'a, 'b> {
    grep: &'a Grep,
    path: &'a str,
    print: Print<'b>,
    /// The selected lines so far.
    count: u64,
    /// The last lines that were not printed.
    above: VecDeque<RawLine>,
    /// How many more lines are printed after the last selected one.
    still_after: usize,
    /// The line below the last printed one.
    next_line: Option<u64>,
}

impl Printer<'_, '_> {
    fn take(&mut self, line: &RawLine) -> ControlFlow<()> {
        let grep = self.grep;
        let is_selected = line.matches_find != grep.is_inverted;
        let may_print = self.count < grep.max_printed;
        self.count += u64::from(is_selected);
        if is_selected && grep.stops_at_first {
            return ControlFlow::Break(());
        }
        if is_selected && may_print {
            while let Some(above) = self.above.pop_front() {
                self.print(&above, Role::Context)?;
            }
            self.still_after = grep.after;
            self.print(line, Role::Selected)?;
        } else if self.still_after > 0 {
            self.still_after -= 1;
            self.print(line, Role::Context)?;
        } else if grep.before > 0 && may_print {
            if self.above.len() == grep.before {
                self.above.pop_front();
            }
            self.above.push_back(line.clone());
        }
        ControlFlow::Continue(())
    }

    fn print(&mut self, line: &RawLine, role: Role) -> ControlFlow<()> {
        let follows_gap = self.next_line != Some(line.number);
        self.next_line = Some(line.number + 1);
        (self.print)(Printed::Line {
            path: self.path,
            line: shown(line, Some(&self.grep.matcher)),
            is_selected: role == Role::Selected,
            follows_gap,
        })
    }
}
