//! The worker that reads the file that comes with each request.

use std::cell::Cell;
use std::io::{self, BufWriter, Write};
use std::sync::Mutex;

use joblens_core::output::trace_export;
use joblens_core::output::viewer;
use joblens_core::{FullDetailLogs, Input, Opened, Options, Range, ReadAt};
use joblens_report::Settings;
use joblens_report::protocol::reader::{
    AnyRequest, Export, PreviewRule, Read, ReadArguments, ReadReply,
};
use joblens_report::protocol::{Event, ExportPart, Request};
use wasm_bindgen::JsValue;

use crate::blob::BlobFile;
use crate::post::{self, reply};

/// Fewer bytes are not reported yet, since a message for each small file would keep the page busy.
const MIN_PROGRESS_BYTES: u64 = 2_000_000;
/// The size of the pieces in which an export goes to the page.
const CHUNK_BYTES: usize = 8 << 20;

/// What a reader remembers from one `Read` to the next.
#[derive(Default)]
pub(crate) struct Reader {
    settings: Settings,
    longest_logs: Mutex<FullDetailLogs>,
}

impl Reader {
    pub(crate) async fn answer(
        &mut self,
        request: AnyRequest,
        attachment: &JsValue,
        opened: Option<BlobFile>,
    ) {
        let file = || BlobFile::new(attachment, |_| ());
        match request {
            AnyRequest::Read(request) => {
                let file = opened.map_or_else(|| BlobFile::new(attachment, report_progress), Ok);
                reply_with_part(self.read(request, file).await)
            }
            AnyRequest::ReadLines(request) => {
                reply_from(attachment, request, viewer::read_lines).await;
            }
            AnyRequest::ReadTimedLines(request) => {
                reply_from(attachment, request, viewer::read_timed_lines).await;
            }
            AnyRequest::ReadArguments(request) => reply(request, |event: ReadArguments| {
                // The page finds no dropped file for a path that came in a scan file.
                if event.input.is_empty() {
                    return Err(viewer::NO_LINES.into());
                }
                trace_export::arguments_at(&file()?, &event.input, &event.path, event.offset)
            }),
            AnyRequest::PreviewRule(request) => {
                reply_from(attachment, request, |file, PreviewRule { place, rule }| {
                    viewer::preview(file, place, rule.as_deref())
                })
                .await;
            }
            AnyRequest::Search(request) => reply_from(attachment, request, viewer::search).await,
            AnyRequest::Export(request) => reply(request, |Export(part)| {
                export(&file()?, &part).map_err(|error| error.to_string())
            }),
        }
    }

    async fn read(
        &mut self,
        request: Read,
        file: Result<BlobFile, String>,
    ) -> Result<Opened, String> {
        if let Some(settings) = request.settings {
            self.settings = *settings;
        }
        let mut file = file?;
        file.finish_fetching().await;
        if let Some(range) = request.range {
            let range: Range = joblens_core::from_bytes(&range)?;
            file.read_ahead(range.stretch()).await;
            let read = |file: &BlobFile| joblens_core::read_range(&request.path, file, &range);
            return Ok(Opened::Read(file.with_retries(read).await));
        }
        let mut options = Options::new(&self.settings);
        if request.limits_detail {
            options = options.with_detail_limit(&self.longest_logs);
        }
        if let Some(last_line) = request.following {
            options = options.following(last_line);
        }
        let open = |file: &BlobFile| joblens_core::open(&request.path, Input::File(file), options);
        Ok(file.with_retries(open).await)
    }
}

/// Opens a file that is to be read whole. If it is small, the browser fetches it while the requests
/// before it are answered.
pub(crate) fn open_early(request: &AnyRequest, attachment: &JsValue) -> Option<BlobFile> {
    match request {
        AnyRequest::Read(Read {
            path, range: None, ..
        }) if !joblens_core::is_in_left_out_folder(path) => {
            let mut file = BlobFile::new(attachment, report_progress).ok()?;
            file.fetch_if_small();
            Some(file)
        }
        _ => None,
    }
}

fn reply_with_part(opened: Result<Opened, String>) {
    match opened {
        Ok(Opened::Read(part)) => {
            post::success::<Read>(&ReadReply::Part, &joblens_core::to_bytes(&part));
        }
        Ok(Opened::Split(ranges)) => {
            let ranges = ranges.iter().map(joblens_core::to_bytes).collect();
            post::success::<Read>(&ReadReply::Split(ranges), &[]);
        }
        Err(reason) => post::failure(&reason),
    }
}

/// Replies with what `answer` makes of the attached file. It may be called more than once.
async fn reply_from<R: Request>(
    attachment: &JsValue,
    request: R,
    answer: impl Fn(&dyn ReadAt, &R) -> Result<R::Reply, String>,
) {
    let result = match BlobFile::new(attachment, |_| ()) {
        Ok(mut file) => file.with_retries(|file| answer(file, &request)).await,
        Err(reason) => Err(reason),
    };
    reply(request, |_| result);
}

fn report_progress(bytes: u64) {
    thread_local! {
        static UNREPORTED: Cell<u64> = const { Cell::new(0) };
    }
    let unreported = UNREPORTED.take() + bytes;
    if unreported < MIN_PROGRESS_BYTES {
        UNREPORTED.set(unreported);
    } else {
        post::event(&Event::Progress(unreported), &[]);
    }
}

fn export(file: &BlobFile, part: &ExportPart) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(CHUNK_BYTES, ChunkSender);
    trace_export::export_part(file, part, &mut out)?;
    out.flush()
}

/// Sends what is written to the page.
struct ChunkSender;

impl Write for ChunkSender {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        post::event(&Event::Chunk, bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
