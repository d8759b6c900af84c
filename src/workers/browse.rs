//! Reads the dropped files again on demand: lines, merged lines, previews, searches and exports.

use std::cell::RefCell;
use std::rc::Rc;

use joblens_report::protocol::{
    FileMap, Line, Merge, Place, Preview, Query, Reply, Request, Searched, Selection, TimedLine,
};
use joblens_report::rules::Rule;
use joblens_report::text::natural_order;
use leptos::task::spawn_local;
use wasm_bindgen::JsValue;

use super::Session;
use super::handle::Handle;

/// About this many lines of all logs together make one page of a merge.
const MERGED_LINES: usize = 600;

#[derive(Clone)]
pub(crate) struct MergedPage {
    pub merge: Merge,
    pub lines: Vec<TimedLine>,
    /// The time at which the next page begins.
    pub next: Option<f64>,
}

/// A search under way. Dropping it stops it.
pub(crate) struct Search(Rc<Handle>);

impl Drop for Search {
    fn drop(&mut self) {
        self.0.stop();
    }
}

impl Session {
    async fn view(&self, input: &str, request: Request) -> Result<Reply, String> {
        let file = self
            .files
            .borrow()
            .get(input)
            .map(|dropped| dropped.file.clone());
        let viewer = self
            .viewer
            .take()
            .filter(|viewer| !viewer.is_dead())
            .unwrap_or_else(|| Rc::new(Handle::spawn(|_, _| ())));
        self.viewer.replace(Some(viewer.clone()));
        Ok(viewer.ask(&request, file.into()).await?.0)
    }

    pub(crate) async fn lines(
        self: &Rc<Self>,
        path: String,
        line: u64,
        lines: u64,
    ) -> Result<Vec<Line>, String> {
        let (Reply::Place(place), _) = self.ask(Request::Locate { path, line }).await? else {
            return Ok(Vec::new());
        };
        let reply = self
            .view(&place.input.clone(), Request::Excerpt { place, lines })
            .await?;
        Ok(if let Reply::Lines(lines) = reply {
            lines
        } else {
            Vec::new()
        })
    }

    pub(crate) async fn preview(
        &self,
        place: Place,
        rule: Option<Rule>,
    ) -> Result<Preview, String> {
        let reply = self
            .view(&place.input.clone(), Request::Preview { place, rule })
            .await?;
        Ok(if let Reply::Preview(preview) = reply {
            preview
        } else {
            Preview::default()
        })
    }

    pub(crate) async fn map_of(self: &Rc<Self>, path: String) -> FileMap {
        if let Ok((Reply::Map(map), _)) = self.ask(Request::Map { path }).await {
            map
        } else {
            FileMap::default()
        }
    }

    pub(crate) async fn merged(
        self: &Rc<Self>,
        path: String,
        line: u64,
        from: Option<f64>,
    ) -> Result<MergedPage, String> {
        let (Reply::Merge(merge), _) = self.ask(Request::Merge { path, line, from }).await? else {
            return Err(String::new());
        };
        let (mut excerpts, lines) = (
            Vec::new(),
            (MERGED_LINES / merge.places.len().max(1)).max(40),
        );
        for place in &merge.places {
            let request = Request::TimedExcerpt {
                place: place.clone(),
                from: merge.from,
                lines,
            };
            if let Reply::TimedLines(lines) = self.view(&place.input, request).await? {
                excerpts.push(lines);
            }
        }
        let (lines, next) = TimedLine::merged(excerpts, lines);
        Ok(MergedPage { merge, lines, next })
    }

    pub(crate) async fn arguments(
        &self,
        path: String,
        offset: u64,
    ) -> Result<Vec<(String, String)>, String> {
        let input = self.input_of(&path).unwrap_or_default();
        let reply = self
            .view(
                &input.clone(),
                Request::Arguments {
                    input,
                    path,
                    offset,
                },
            )
            .await?;
        Ok(if let Reply::Arguments(arguments) = reply {
            arguments
        } else {
            Vec::new()
        })
    }

    /// The text in pieces. Each is a blob, which the browser may keep on disk.
    pub(crate) async fn export(
        self: &Rc<Self>,
        selection: Selection,
    ) -> Result<Vec<JsValue>, String> {
        let (Reply::ExportPlan(plan), _) = self.ask(Request::ExportPlan(selection)).await? else {
            return Err(String::new());
        };
        let pieces = Rc::new(RefCell::new(vec![Ok(plan.head.into())]));
        let collected = pieces.clone();
        let writer = Handle::spawn(move |_, chunk| {
            collected
                .borrow_mut()
                .push(crate::download::blob(&[chunk], "").map(JsValue::from))
        });
        for part in plan.parts {
            let file = self
                .files
                .borrow()
                .get(&part.input)
                .map(|dropped| dropped.file.clone());
            writer.ask(&Request::Export(part), file.into()).await?;
        }
        let all = pieces.take().into_iter().chain([Ok(plan.tail.into())]);
        all.collect::<Result<_, _>>()
            .map_err(|_| "the browser has no room for it".into())
    }

    /// In a worker of its own, so that a new search need not wait for the last.
    pub(crate) fn search(
        &self,
        query: Query,
        tell: impl Fn(Searched) + 'static,
        on_end: impl FnOnce(Result<(), String>) + 'static,
    ) -> Search {
        let searcher = Rc::new(Handle::spawn(move |news, _| {
            if let Reply::Searched(found) = news {
                tell(found);
            }
        }));
        let mut files: Vec<_> = self
            .files
            .borrow()
            .iter()
            .map(|(path, dropped)| (path.clone(), dropped.file.clone()))
            .collect();
        files.sort_unstable_by(|a, b| natural_order(&a.0, &b.0));
        let handle = searcher.clone();
        spawn_local(async move {
            for (path, file) in files {
                if let Err(reason) = handle
                    .ask(
                        &Request::Search {
                            path,
                            query: query.clone(),
                        },
                        file.into(),
                    )
                    .await
                {
                    return on_end(Err(reason));
                }
            }
            on_end(Ok(()));
        });
        Search(searcher)
    }
}
