//! Extends a window by as many requests as it takes, each of which reads one stretch.

use std::ops::ControlFlow;

use super::Window;
use super::stretches::Stretches;
use crate::protocol::reader::ReadLines;
use crate::protocol::{Place, Sieve, Stop, Stretch, Wanted};

/// The groups that one reply may have.
const MAX_GROUPS_ASKED: usize = 500;
/// Going back, each try reads this many times as many lines as the last.
const SPAN_GROWTH: u64 = 16;
/// The lines that one try reads at most, unless the file is unpacked anew for each.
const MAX_SPAN: u64 = 200_000;

/// One file, as whoever has it reads it.
pub trait Lines {
    fn locate(&self, line: u64) -> impl Future<Output = Result<Place, String>>;

    fn read(&self, request: ReadLines) -> impl Future<Output = Result<Stretch, String>>;
}

/// Sees the window after each stretch. It may let go of groups, or stop the reading.
pub type Watcher<'a> = &'a dyn Fn(&mut Window) -> ControlFlow<()>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Earlier,
    Later,
}

impl Window {
    /// The line from which reading goes on.
    pub fn edge(&self, direction: Direction) -> u64 {
        match direction {
            Direction::Earlier => self.start,
            Direction::Later => self.end,
        }
    }

    /// Reads until `count` groups have been added, or the file has no more.
    pub async fn read(
        &mut self,
        file: &impl Lines,
        direction: Direction,
        count: usize,
        watch: Watcher<'_>,
    ) -> Result<(), String> {
        match direction {
            Direction::Earlier => self.read_earlier(file, count, watch).await,
            Direction::Later => self.read_later(file, count, watch).await,
        }
    }

    /// Whether the first line here still reads the same, as it does if the file has only grown.
    pub async fn is_still_in(&self, file: &impl Lines) -> Result<bool, String> {
        let Some(first) = self.groups.first().map(|group| &group.first) else {
            return Ok(true);
        };
        let sieve = Sieve {
            find: self.sieve.find.clone(),
            ..Sieve::default()
        };
        let mut now = Self::at(first.number, sieve);
        now.read_later(file, 1, &|_| ControlFlow::Continue(()))
            .await?;
        Ok(now
            .groups
            .first()
            .is_some_and(|group| group.first.text == first.text))
    }

    /// Reads on until `count` groups have been added, or the file has ended.
    pub async fn read_later(
        &mut self,
        file: &impl Lines,
        count: usize,
        watch: Watcher<'_>,
    ) -> Result<(), String> {
        let mut missing = count;
        let mut place = file.locate(self.end).await?;
        let mut bookmark = None;
        loop {
            let request = ReadLines {
                place: place.clone(),
                until: u64::MAX,
                // The first group may only go on with the last one here.
                wanted: Wanted::First(missing.min(MAX_GROUPS_ASKED) + 1),
                sieve: self.sieve.clone(),
                bookmark: bookmark.take(),
            };
            let stretch = file.read(request).await?;
            let stop = stretch.stop.clone();
            let held = self.groups.len();
            self.append(stretch);
            missing = missing.saturating_sub(self.groups.len().saturating_sub(held));
            if watch(self).is_break() || missing == 0 {
                return Ok(());
            }
            match stop {
                Stop::Enough => place = file.locate(self.end).await?,
                Stop::Pause(next) => bookmark = Some(next),
                Stop::End => return Ok(()),
            }
        }
    }

    /// Reads back until `count` groups have been added, or the first line is reached. A file can
    /// only be read forwards, so this tries ever longer spans of lines above the window.
    pub async fn read_earlier(
        &mut self,
        file: &impl Lines,
        count: usize,
        watch: Watcher<'_>,
    ) -> Result<(), String> {
        let mut missing = count;
        let mut span = count as u64;
        while missing > 0 && self.start > 1 {
            let from = self.start.saturating_sub(span).max(1);
            let mut earlier = Self::at(from, self.sieve.clone());
            let request = ReadLines {
                place: file.locate(from).await?,
                until: self.start,
                // With one to spare, it shows whether the reader has left any out.
                wanted: Wanted::Last(missing + 1),
                sieve: self.sieve.clone(),
                bookmark: None,
            };
            span = span.saturating_mul(SPAN_GROWTH).min(MAX_SPAN);
            let mut stretches = Stretches::new(file, request);
            while let Some(stretch) = stretches.next().await? {
                if stretch.is_packed {
                    span = u64::MAX;
                }
                earlier.append(stretch);
                earlier.keep_last(missing);
                if stretches.has_more() && watch(self).is_break() {
                    return Ok(());
                }
            }
            let held = self.groups.len();
            self.prepend(earlier);
            missing = missing.saturating_sub(self.groups.len() - held);
            if watch(self).is_break() {
                break;
            }
        }
        Ok(())
    }
}

impl Sieve {
    /// The nearest line beyond `from` that passes the filter and matches what is to be found. At
    /// one end of the file it goes on from the other, until it is back.
    pub async fn find_next(
        &self,
        file: &impl Lines,
        from: u64,
        line_count: u64,
        direction: Direction,
        watch: Watcher<'_>,
    ) -> Result<Option<u64>, String> {
        let sieve = Self {
            only_found: true,
            folds: false,
            kept: None,
            ..self.clone()
        };
        let starts = match direction {
            Direction::Later => [from + 1, 1],
            Direction::Earlier => [from, line_count + 1],
        };
        for (lap, start) in starts.into_iter().enumerate() {
            let until_back = |window: &mut Window| {
                let is_back = (window.start..window.end).contains(&from);
                if lap > 0 && is_back {
                    ControlFlow::Break(())
                } else {
                    watch(window)
                }
            };
            let mut window = Window::at(start, sieve.clone());
            window.read(file, direction, 1, &until_back).await?;
            if let Some(group) = window.groups.first() {
                return Ok(Some(group.first.number));
            }
            if watch(&mut window).is_break() {
                break;
            }
        }
        Ok(None)
    }
}
