//! A closer look at a timeline: one viewport's picture, what is under the pointer, and the search.

pub(crate) mod frame;
pub(crate) mod inspect;

use joblens_report::protocol::{Picked, SearchHit};
use joblens_report::{Table, Timeline, Viewport, Zoom};

use crate::Analysis;

// Each of these gives `None` if there is no timeline of that id.

pub fn frame(analysis: &Analysis, view: &Viewport) -> Option<Timeline> {
    Some(analysis.traces().scenes.get(view.id)?.frame(view))
}

pub fn pick(analysis: &Analysis, view: &Viewport, row: usize, seconds: f64) -> Option<Picked> {
    analysis
        .traces()
        .scenes
        .get(view.id)?
        .pick(view, row, seconds)
}

pub fn find(analysis: &Analysis, view: &Viewport, index: usize) -> Option<SearchHit> {
    analysis.traces().scenes.get(view.id)?.find(view, index)
}

pub fn summary(analysis: &Analysis, zoom: Zoom) -> Option<Vec<Table>> {
    Some(analysis.traces().scenes.get(zoom.id)?.summary(zoom.span))
}
