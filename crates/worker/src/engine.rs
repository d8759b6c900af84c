//! The worker that holds the store, and answers questions from its latest analysis.

use futures::future::join_all;
use joblens_core::output::{self, program_export, timeline, trace_export, viewer};
use joblens_core::{Analysis, FileStore, Options, Part, ReadAt};
use joblens_report::follow::Observation;
use joblens_report::protocol::engine::{
    AddFailure, Analyse, AnyRequest, DrawTimeline, FindLauncher, FindLine, FindSlice, Forget,
    LocateLine, MakeDownload, MakeRule, MapFile, PackReport, PickSlice, PlanExport, PlanMerge,
    ReadMore, SummariseRange, Update, ZoomChart,
};
use joblens_report::protocol::{Event, LateRows};
use joblens_report::{Report, Settings, link};
use js_sys::{Array, Uint8Array};
use wasm_bindgen::JsValue;

use crate::blob::BlobFile;
use crate::post::{self, reply, reply_with_bytes};

/// The new bytes of this many files are loaded together, since each mostly waits for the browser.
const FILES_AT_ONCE: usize = 32;

const GONE: &str = "that is no longer in the report";

#[derive(Default)]
pub(crate) struct Engine {
    store: FileStore,
    latest: Option<Analysed>,
}

/// What an `Analyse` request leaves for the questions that follow it.
struct Analysed {
    analysis: Analysis,
    /// It has the curves at full resolution, unlike the page's copy.
    report: Report,
}

impl Engine {
    pub(crate) async fn answer(&mut self, request: AnyRequest, attachment: &JsValue) {
        match request {
            AnyRequest::AddPart(request) => reply(request, |_| {
                let bytes = Uint8Array::new(attachment).to_vec();
                let part = joblens_core::from_bytes(&bytes)?;
                drop(bytes);
                self.store.add(part);
                Ok(())
            }),
            AnyRequest::AddFailure(request) => reply(request, |failure: AddFailure| {
                let part = Part::failed(&failure.path, failure.bytes, &failure.reason);
                self.store.add(part);
                Ok(())
            }),
            AnyRequest::Forget(request) => reply(request, |Forget(inputs)| {
                for input in inputs {
                    self.store.forget(&input);
                }
                Ok(())
            }),
            AnyRequest::ReadMore(request) => {
                let left = self.read_more(&request, &Array::from(attachment)).await;
                reply(request, |_| left);
            }
            AnyRequest::Update(request) => {
                reply(request, |Update(settings)| Ok(self.store.update(&settings)));
            }
            AnyRequest::MakeRule(request) => reply(request, |MakeRule { line, start }| {
                let rule = joblens_core::rule_from_example(&line, start);
                Ok(rule.ok_or("no rule finds just that number")?)
            }),
            AnyRequest::Analyse(request) => {
                reply(request, |Analyse(settings, observation)| {
                    Ok(self.analyse(&settings, &observation))
                });
            }

            AnyRequest::PackReport(request) => {
                reply_with_bytes(request, |PackReport(cover)| {
                    Ok(link::to_keep(self.report()?, &cover).into())
                });
            }
            AnyRequest::MakeJson(request) => {
                reply_with_bytes(request, |_| Ok(output::json(self.analysis()?).into()));
            }
            AnyRequest::MakeDownload(request) => {
                reply_with_bytes(request, |MakeDownload { path, name }| {
                    program_export::download(self.analysis()?, &path, &name)
                });
            }
            AnyRequest::ZoomChart(request) => reply(request, |ZoomChart { id, span, columns }| {
                let chart = self.report()?.chart(&id).ok_or(GONE)?;
                Ok(chart.window(span, columns))
            }),

            AnyRequest::FindLine(request) => reply(request, |request: FindLine| {
                let chart = self.report()?.chart(&request.chart).ok_or(GONE)?;
                let curve = chart.curves.get(request.curve);
                Ok(curve.and_then(|curve| curve.evidence_of(request.point)))
            }),

            AnyRequest::FindLauncher(request) => reply(request, |request: FindLauncher| {
                Ok(timeline::launcher(self.analysis()?, &request))
            }),
            AnyRequest::DrawTimeline(request) => reply(request, |DrawTimeline(view)| {
                Ok(timeline::frame(self.analysis()?, &view).ok_or(GONE)?)
            }),
            AnyRequest::PickSlice(request) => reply(request, |PickSlice { view, row, seconds }| {
                Ok(timeline::pick(self.analysis()?, &view, row, seconds))
            }),
            AnyRequest::FindSlice(request) => reply(request, |FindSlice { view, index }| {
                Ok(timeline::find(self.analysis()?, &view, index))
            }),
            AnyRequest::SummariseRange(request) => reply(request, |SummariseRange(zoom)| {
                Ok(timeline::summary(self.analysis()?, zoom).ok_or(GONE)?)
            }),
            AnyRequest::PlanExport(request) => reply(request, |PlanExport(selection)| {
                trace_export::export_plan(self.analysis()?, &selection)
            }),

            AnyRequest::ListLogs(request) => reply(request, |_| Ok(viewer::logs(self.analysis()?))),
            AnyRequest::LocateLine(request) => reply(request, |LocateLine { path, line }| {
                Ok(viewer::locate(self.analysis()?, &path, line).ok_or(GONE)?)
            }),
            AnyRequest::MapFile(request) => reply(request, |MapFile { path }| {
                Ok(viewer::map_of(self.analysis()?, &path).ok_or(GONE)?)
            }),
            AnyRequest::NameFiles(request) => {
                reply(request, |_| Ok(viewer::names(self.analysis()?)))
            }
            AnyRequest::PlanMerge(request) => reply(request, |PlanMerge { path, line, from }| {
                let merge = viewer::merge(self.analysis()?, &path, line, from);
                Ok(merge.ok_or("no log of this run has timestamps")?)
            }),
        }
    }

    /// Gives the inputs that are left to the readers.
    async fn read_more(
        &mut self,
        request: &ReadMore,
        files: &Array,
    ) -> Result<Vec<String>, String> {
        let mut left = Vec::new();
        let changes: Vec<_> = request.changes.iter().zip(files.iter()).collect();
        for batch in changes.chunks(FILES_AT_ONCE) {
            let loading = batch.iter().map(async |(changed, attachment)| {
                let mut file = BlobFile::new(attachment, |_| ())?;
                let size = file.size();
                if let Some(stretch) =
                    self.store
                        .stretch_to_read(&changed.input, size, changed.change)
                {
                    file.load(stretch).await;
                }
                Ok::<_, String>((changed, file))
            });
            for loaded in join_all(loading).await {
                let (changed, mut file) = loaded?;
                let options = Options::new(&request.settings).following(changed.last_line);
                let input = &changed.input;
                let read =
                    |file: &BlobFile| self.store.read_more(input, file, changed.change, options);
                if !file.with_retries(read).await {
                    left.push(input.clone());
                }
            }
        }
        Ok(left)
    }

    /// Gives the report for the page, after posting the late rows of its long tables.
    fn analyse(&mut self, settings: &Settings, observation: &Observation) -> Report {
        // The old analysis goes first, so that the two never take memory together.
        self.latest = None;
        let analysis = Analysis::observed(&self.store, settings, observation);
        let report = output::report_with_json(&analysis);
        let mut coarse = report.coarse();
        self.latest = Some(Analysed { analysis, report });
        for rows in LateRows::take_from(&mut coarse) {
            post::event(&Event::Rows(rows), &[]);
        }
        coarse
    }

    fn latest(&self) -> Result<&Analysed, &'static str> {
        self.latest.as_ref().ok_or("the files are still being read")
    }

    fn analysis(&self) -> Result<&Analysis, &'static str> {
        Ok(&self.latest()?.analysis)
    }

    fn report(&self) -> Result<&Report, &'static str> {
        Ok(&self.latest()?.report)
    }
}
