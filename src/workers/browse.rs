//! Reads the dropped files again on demand: lines, merged lines, previews, searches and exports.

use std::cell::RefCell;
use std::rc::Rc;

use joblens_report::protocol::engine::{LocateLine, NameFiles, PlanExport, PlanMerge};
use joblens_report::protocol::reader::{
    Export, PreviewRule, ReadArguments, ReadLines, ReadTimedLines, Search,
};
use joblens_report::protocol::{
    Merge, Place, Preview, Query, ReaderRequest, SearchedFile, Selection, Stop, Stretch, TimedLine,
};
use joblens_report::rules::Rule;
use joblens_report::text::natural_order;
use joblens_report::viewer::Lines;
use leptos::task::spawn_local;
use wasm_bindgen::JsValue;
use web_sys::Blob;

use super::Session;
use super::connection::Reader;
use crate::browser;
use crate::dropped::Snapshot;

/// About this many lines of all logs together make one page of a merge.
const MERGED_LINES: usize = 600;
/// Each log gives at least this many lines to a page, however many logs there are.
const MIN_LINES_PER_LOG: usize = 40;

#[derive(Clone)]
pub(crate) struct MergedPage {
    pub merge: Merge,
    pub lines: Vec<TimedLine>,
    /// The time at which the next page begins.
    pub next: Option<f64>,
}

/// A search under way. Dropping it stops it.
pub(crate) struct RunningSearch(Rc<Reader>);

impl Drop for RunningSearch {
    fn drop(&mut self) {
        self.0.stop();
    }
}

/// What a search has found in a file, or in one stretch of it.
pub(crate) struct Found {
    /// The name under which the report shows the file.
    pub name: String,
    pub file: SearchedFile,
    /// This is a further stretch of the input that the previous `Found` came from.
    pub is_continued: bool,
}

/// The lines of the file at a path.
pub(crate) struct FileLines {
    pub session: Rc<Session>,
    pub path: String,
}

impl Lines for FileLines {
    async fn locate(&self, line: u64) -> Result<Place, String> {
        let path = self.path.clone();
        self.session.ask(LocateLine { path, line }).await
    }

    async fn read(&self, request: ReadLines) -> Result<Stretch, String> {
        self.session.read_lines(request).await
    }
}

impl Session {
    async fn read_lines(&self, request: ReadLines) -> Result<Stretch, String> {
        let file = self.file(&request.place.input);
        self.ask_viewer(request, file).await
    }

    pub(crate) async fn preview(
        &self,
        place: Place,
        rule: Option<Rule>,
    ) -> Result<Preview, String> {
        let file = self.file(&place.input);
        let rule = rule.map(Box::new);
        self.ask_viewer(PreviewRule { place, rule }, file).await
    }

    pub(crate) async fn merged(self: &Rc<Self>, request: PlanMerge) -> Result<MergedPage, String> {
        let merge = self.ask(request).await?;
        let places: Vec<&Place> = merge.logs.iter().flat_map(|log| &log.timed).collect();
        let count = MIN_LINES_PER_LOG.max(MERGED_LINES / places.len().max(1));
        let mut excerpts = Vec::new();
        for place in places {
            excerpts.push(self.timed_lines(place, merge.from, count).await?);
        }
        let (mut lines, next) = TimedLine::merged(excerpts, count);
        for error in merge.logs.iter().flat_map(|log| &log.error) {
            error.remove_from(&mut lines);
            if error.is_on_page(merge.from, next) {
                let file = FileLines {
                    session: self.clone(),
                    path: error.place.path.clone(),
                };
                error.insert(error.read(&file).await?, &mut lines);
            }
        }
        Ok(MergedPage { merge, lines, next })
    }

    /// Up to `count` lines after a place, from the time `from` on.
    async fn timed_lines(
        &self,
        place: &Place,
        from: f64,
        count: usize,
    ) -> Result<Vec<TimedLine>, String> {
        let mut lines = Vec::new();
        let mut bookmark = None;
        let mut time_above = None;
        loop {
            let request = ReadTimedLines {
                place: place.clone(),
                from,
                count: count.saturating_sub(lines.len()),
                bookmark,
                time_above,
            };
            let stretch = self.ask_viewer(request, self.file(&place.input)).await?;
            lines.extend(stretch.lines);
            let Stop::Pause(next) = stretch.stop else {
                return Ok(lines);
            };
            bookmark = Some(next);
            time_above = stretch.time;
        }
    }

    /// The names and values of the arguments of a trace's event.
    pub(crate) async fn arguments(
        &self,
        path: String,
        offset: u64,
    ) -> Result<Vec<(String, String)>, String> {
        let input = self.scheduler.borrow().input_of(&path);
        let input = input.unwrap_or_default().to_owned();
        let file = self.file(&input);
        let request = ReadArguments {
            input,
            path,
            offset,
        };
        self.ask_viewer(request, file).await
    }

    /// A Chrome trace of the selection.
    pub(crate) async fn export(self: &Rc<Self>, selection: Selection) -> Result<Blob, String> {
        let plan = self.ask(PlanExport(selection)).await?;
        let pieces = Rc::new(RefCell::new(vec![Ok(plan.head.into())]));
        let collected = pieces.clone();
        // Each chunk becomes a blob at once, which the browser may keep on disk.
        let writer = Reader::start(move |_, chunk| {
            let piece = browser::blob(&[chunk], "").map(JsValue::from);
            collected.borrow_mut().push(piece);
        });
        for part in plan.parts {
            let file = self.file(&part.input);
            writer.ask(Export(part), file).await?;
        }
        pieces.borrow_mut().push(Ok(plan.tail.into()));
        let pieces: Result<Vec<JsValue>, JsValue> = pieces.take().into_iter().collect();
        let whole = pieces.and_then(|pieces| browser::blob(&pieces, ""));
        whole.map_err(|_| "the browser has no room for it".into())
    }

    /// Searches the files of the report in their chosen encoding. It takes a worker of its own, so
    /// that a new search need not wait for the last.
    pub(crate) fn search(
        self: &Rc<Self>,
        query: Query,
        on_found: impl Fn(Found) + 'static,
        on_end: impl FnOnce(Result<(), String>) + 'static,
    ) -> RunningSearch {
        let searcher = Rc::new(Reader::start(|_, _| ()));
        let running = RunningSearch(searcher.clone());
        let session = self.clone();
        spawn_local(async move { on_end(session.search_each(&searcher, query, &on_found).await) });
        running
    }

    async fn search_each(
        self: &Rc<Self>,
        searcher: &Reader,
        mut query: Query,
        on_found: &dyn Fn(Found),
    ) -> Result<(), String> {
        query.encoding = self.settings().files.encoding.clone();
        let removed = self.settings().files.removed.clone();
        // While the files are still being read, their paths stand for their names.
        let names = self.ask(NameFiles).await.unwrap_or_default();
        let inputs = self.inputs_in_order().into_iter();
        for input in inputs.filter(|input| !removed.contains(input)) {
            let mut bookmark = None;
            loop {
                let is_continued = bookmark.is_some();
                let request = Search {
                    path: input.clone(),
                    query: query.clone(),
                    bookmark,
                };
                let searched = searcher.ask(request, self.file(&input)).await?.reply;
                // A removed member of an archive is searched along with the others.
                let files = searched.files.into_iter();
                for file in files.filter(|file| !removed.contains(&file.path)) {
                    on_found(Found {
                        name: names.get(&file.path).unwrap_or(&file.path).clone(),
                        file,
                        is_continued,
                    });
                }
                bookmark = searched.bookmark;
                if bookmark.is_none() {
                    break;
                }
            }
        }
        Ok(())
    }

    fn inputs_in_order(&self) -> Vec<String> {
        let scheduler = self.scheduler.borrow();
        let mut inputs: Vec<String> = scheduler.files().map(|(path, _)| path.into()).collect();
        inputs.sort_unstable_by(|a, b| natural_order(a, b));
        inputs
    }

    pub(super) fn file(&self, input: &str) -> Option<Snapshot> {
        self.scheduler.borrow().file(input).cloned()
    }

    async fn ask_viewer<R: ReaderRequest>(
        &self,
        request: R,
        file: Option<Snapshot>,
    ) -> Result<R::Reply, String> {
        let alive = self.viewer.take().filter(|viewer| !viewer.has_ended());
        let viewer = alive.unwrap_or_else(|| Reader::start(|_, _| ()));
        let answer = viewer.ask(request, file);
        self.viewer.replace(Some(viewer));
        Ok(answer.await?.reply)
    }
}
