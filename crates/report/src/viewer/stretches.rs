//! Asks for one stretch of a file after another, until a request for lines is answered.

use super::Lines;
use crate::protocol::reader::ReadLines;
use crate::protocol::{Line, Sieve, Stop, Stretch, UntimedError, Wanted};

pub(super) struct Stretches<'a, File> {
    file: &'a File,
    /// The request for the next stretch, unless the last one has been read.
    request: Option<ReadLines>,
}

impl<'a, File: Lines> Stretches<'a, File> {
    pub(super) fn new(file: &'a File, request: ReadLines) -> Self {
        Self {
            file,
            request: Some(request),
        }
    }

    pub(super) fn has_more(&self) -> bool {
        self.request.is_some()
    }

    pub(super) async fn next(&mut self) -> Result<Option<Stretch>, String> {
        let Some(mut request) = self.request.take() else {
            return Ok(None);
        };
        let stretch = self.file.read(request.clone()).await?;
        if let Stop::Pause(bookmark) = &stretch.stop {
            request.bookmark = Some(bookmark.clone());
            self.request = Some(request);
        }
        Ok(Some(stretch))
    }
}

impl UntimedError {
    /// Reads its lines from the file that it is in.
    pub async fn read(&self, file: &impl Lines) -> Result<Vec<Line>, String> {
        let request = ReadLines {
            place: self.place.clone(),
            until: self.until,
            wanted: Wanted::First(usize::MAX),
            sieve: Sieve::default(),
            bookmark: None,
        };
        let mut stretches = Stretches::new(file, request);
        let mut lines = Vec::new();
        while let Some(stretch) = stretches.next().await? {
            lines.extend(stretch.groups.into_iter().map(|group| group.first));
        }
        Ok(lines)
    }
}
