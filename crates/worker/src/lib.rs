//! The engine behind messages. One instance owns the job; the others only read files.

mod ahead;
mod blob;

use std::cell::Cell;
use std::io::{self, BufWriter, Write};
use std::rc::Rc;
use std::sync::Mutex;

use joblens_core::{
    FileStore, FullDetailLogs, Input, Matcher, Opened, Options, Part, Range, Scene,
};
use joblens_report::protocol::{LateRows, ReadTask, Reply, Request};
use joblens_report::{Report, Settings, link};
use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

use crate::blob::BlobFile;

/// Lines shown of each file; all are counted.
const MAX_HITS: u64 = 20;

const GONE: &str = "that is no longer in the report";

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

/// Takes over the worker's messages.
pub fn run() {
    #[cfg(target_family = "wasm")]
    joblens_core::lend_decoder(|name, bytes| {
        web_sys::TextDecoder::new_with_label(name)
            .ok()?
            .decode_with_u8_array(bytes)
            .ok()
    });
    let (mut engine, crowd) = (Engine::default(), Rc::default());
    let on_message = Closure::<dyn FnMut(MessageEvent)>::new(move |event: MessageEvent| {
        let message: Array = event.data().unchecked_into();
        let (request, attachment) = (
            message.get(0).as_string().unwrap_or_default(),
            message.get(1),
        );
        match serde_json::from_str(&request) {
            // The page asks a reader nothing more until it has answered, so answers keep their order.
            Ok(Request::Read(task)) => {
                let crowd = Rc::clone(&crowd);
                spawn_local(async move { finish(read(task, attachment, &crowd).await) });
            }
            Ok(request) => finish(engine.answer(request, attachment)),
            Err(error) => finish(Err(error.to_string())),
        }
    });
    scope().set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
}

/// A reply with its attachment.
type Answer = Result<(Reply, Vec<u8>), String>;

/// `crowd` has the logs that this instance has read.
async fn read(
    ReadTask {
        path,
        settings,
        range,
    }: ReadTask,
    file: JsValue,
    crowd: &Mutex<FullDetailLogs>,
) -> Answer {
    let mut file = BlobFile::new(file, tell_progress)?;
    let opened = match range {
        Some(range) => {
            let range: Range = joblens_core::from_bytes(&range)?;
            file.fetch(range.stretch()).await;
            Opened::Read(joblens_core::read_range(&path, &file, &range))
        }
        None => joblens_core::open(
            &path,
            Input::File(&file),
            Options::new(&settings).among(crowd),
        ),
    };
    Ok(match opened {
        Opened::Split(ranges) => (
            Reply::Split(ranges.iter().map(joblens_core::to_bytes).collect()),
            Vec::new(),
        ),

        Opened::Read(part) => (Reply::Done, joblens_core::to_bytes(&part)),
    })
}

/// A message for each small file would keep the page busy.
fn tell_progress(bytes: u64) {
    thread_local! {
        static UNTOLD: Cell<u64> = const { Cell::new(0) };
    }
    match UNTOLD.take() + bytes {
        untold @ ..2_000_000 => UNTOLD.set(untold),
        untold => send(&Reply::Progress(untold), &[]),
    }
}

fn finish(answer: Answer) {
    let (reply, bytes) = answer.unwrap_or_else(|reason| (Reply::Failed(reason), Vec::new()));
    send(&reply, &bytes);
}

fn send(reply: &Reply, bytes: &[u8]) {
    let buffer = Uint8Array::from(bytes).buffer();
    let message = Array::of2(
        &serde_json::to_string(reply).unwrap_or_default().into(),
        &buffer,
    );
    // Throwing tells the page, which replaces this worker.
    scope()
        .post_message_with_transfer(&message, &Array::of1(&buffer))
        .unwrap_throw();
}

#[derive(Default)]
struct Engine {
    job: FileStore,
    settings: Settings,
    /// The latest report at full resolution, for closer looks.
    report: Report,
    /// Made when a timeline is first looked at.
    scenes: Option<Vec<Scene>>,
}

impl Engine {
    fn answer(&mut self, request: Request, attachment: JsValue) -> Answer {
        let reply = match request {
            Request::Read(_) => return Err("only a reader reads".into()),
            Request::Excerpt { place, lines } => Reply::Lines(joblens_core::excerpt(
                &BlobFile::new(attachment, |_| ())?,
                &place,
                lines,
            )?),
            Request::TimedExcerpt { place, from, lines } => {
                Reply::TimedLines(joblens_core::timed_excerpt(
                    &BlobFile::new(attachment, |_| ())?,
                    &place,
                    from,
                    lines,
                )?)
            }
            Request::Search { path, query } => {
                let (file, mut tell) = (BlobFile::new(attachment, |_| ())?, |found| {
                    send(&Reply::Searched(found), &[])
                });
                joblens_core::search(
                    &path,
                    Input::File(&file),
                    &Matcher::new(&query)?,
                    MAX_HITS,
                    &mut tell,
                );
                Reply::Done
            }
            // The page finds no dropped file for a path that came in a digest.
            Request::Arguments { input, .. } if input.is_empty() => {
                return Err(joblens_core::NO_LINES.into());
            }
            Request::Arguments {
                input,
                path,
                offset,
            } => Reply::Arguments(joblens_core::arguments_at(
                &BlobFile::new(attachment, |_| ())?,
                &input,
                &path,
                offset,
            )?),
            Request::Export(part) => {
                let (file, mut out) = (
                    BlobFile::new(attachment, |_| ())?,
                    BufWriter::with_capacity(8 << 20, Chunks),
                );
                joblens_core::export_part(&file, &part, &mut out)
                    .and_then(|()| out.flush())
                    .map_err(|error| error.to_string())?;
                Reply::Done
            }
            Request::Preview { place, rule } => Reply::Preview(joblens_core::preview(
                &BlobFile::new(attachment, |_| ())?,
                &place,
                rule.as_ref(),
            )?),
            Request::Teach { line, start } => Reply::Rule(
                joblens_core::rule_from_example(&line, start)
                    .ok_or("no rule finds just that number")?,
            ),
            Request::Files { kind } => Reply::Places(self.job.files_of(&kind)),
            Request::Add => {
                self.job.add(joblens_core::from_bytes(
                    &Uint8Array::new(&attachment).to_vec(),
                )?);
                Reply::Done
            }
            Request::AddFailure {
                path,
                bytes,
                reason,
            } => {
                self.job.add(Part::failed(&path, bytes, &reason));
                Reply::Done
            }
            Request::Forget { paths } => {
                paths.iter().for_each(|path| self.job.forget(path));
                Reply::Done
            }
            Request::Analyse { settings } => {
                (self.report, self.settings, self.scenes) =
                    (self.job.analyse(&settings), settings, None);
                let mut report = self.report.coarse();
                LateRows::take_from(&mut report)
                    .into_iter()
                    .for_each(|rows| send(&Reply::Rows(rows), &[]));
                Reply::Report(report)
            }
            Request::Keep => return Ok((Reply::Done, link::to_keep(&self.report).into())),
            Request::Chart { id, span, columns } => {
                Reply::Chart(self.report.chart(&id).ok_or(GONE)?.window(span, columns))
            }
            Request::Timeline(view) => Reply::Timeline(self.scene(view.id)?.frame(&view)),
            Request::Pick { view, row, seconds } => {
                Reply::Picked(self.scene(view.id)?.pick(&view, row, seconds))
            }
            Request::Find { view, index } => {
                Reply::SearchHit(self.scene(view.id)?.find(&view, index))
            }
            Request::Summary(zoom) => Reply::Tables(self.scene(zoom.id)?.summary(zoom.span)),
            Request::Locate { path, line } => {
                Reply::Place(self.job.locate(&path, line).ok_or(GONE)?)
            }
            Request::Map { path } => Reply::Map(self.job.map_of(&path).ok_or(GONE)?),
            Request::Merge { path, line, from } => Reply::Merge(
                self.job
                    .merge(&self.settings, &path, line, from)
                    .ok_or("no log of this run has timestamps")?,
            ),
            Request::Json => return Ok((Reply::Done, self.job.json(&self.settings).into())),
            Request::Download { path, name } => {
                return Ok((
                    Reply::Done,
                    self.job.download(&self.settings, &path, &name)?,
                ));
            }
            Request::ExportPlan(selection) => {
                Reply::ExportPlan(self.job.export_plan(&self.settings, &selection)?)
            }
        };
        Ok((reply, Vec::new()))
    }

    fn scene(&mut self, id: usize) -> Result<&Scene, &'static str> {
        self.scenes
            .get_or_insert_with(|| self.job.scenes(&self.settings))
            .get(id)
            .ok_or(GONE)
    }
}

/// Sends what is written to the page.
struct Chunks;

impl Write for Chunks {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        send(&Reply::Chunk, bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
