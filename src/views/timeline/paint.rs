//! Draws the timeline's tracks.

use joblens_report::chart::{Scale, css_color};
use joblens_report::text::shortened;
use joblens_report::{Timeline, Track, number};
use leptos::prelude::window;
use wasm_bindgen::JsValue;
use web_sys::HtmlCanvasElement;

pub(super) const LABEL_WIDTH: f64 = 96.0;
/// Browsers limit a canvas to about 16,000 device pixels a side.
pub(super) const MOST_TRACKS: usize = 512;
const AXIS_HEIGHT: f64 = 22.0;

fn track_height(timeline: &Timeline) -> f64 {
    if timeline.tracks.len() <= 32 { 28.0 } else { 14.0 }
}

pub(super) fn track_at(timeline: &Timeline, y: f64) -> Option<&Track> {
    timeline.tracks.get(((y - AXIS_HEIGHT) / track_height(timeline)) as usize).filter(|_| y >= AXIS_HEIGHT)
}

pub(super) fn paint(canvas: &HtmlCanvasElement, timeline: &Timeline, scale: &Scale, width: f64) -> Result<(), JsValue> {
    let (tracks, row) = (&timeline.tracks[..timeline.tracks.len().min(MOST_TRACKS)], track_height(timeline));
    let height = AXIS_HEIGHT + row * tracks.len() as f64 + 1.0;
    let ratio = window().device_pixel_ratio().min(2.0);
    canvas.set_width((width * ratio) as u32);
    canvas.set_height((height * ratio) as u32);
    let pen = crate::download::context_of(canvas).ok_or(JsValue::NULL)?;
    pen.scale(ratio, ratio)?;
    pen.set_font("12px system-ui, sans-serif");
    let style = window().get_computed_style(canvas)?.ok_or(JsValue::NULL)?;
    let (ink, grid) = (style.get_property_value("--muted")?, style.get_property_value("--line")?);

    pen.set_text_align("center");
    for tick in scale.ticks(80.0) {
        let x = scale.to_pixel(tick).round();
        pen.set_fill_style_str(&grid);
        pen.fill_rect(x, AXIS_HEIGHT - 4.0, 1.0, height);
        pen.set_fill_style_str(&ink);
        pen.fill_text(&format!("{} s", number::plain(tick)), x, 12.0)?;
    }
    pen.set_text_align("left");
    let [left, right] = scale.pixels;
    for (index, track) in tracks.iter().enumerate() {
        let floor = AXIS_HEIGHT + row * (index + 1) as f64;
        pen.set_fill_style_str(&ink);
        pen.fill_text_with_max_width(&shortened(&track.name, 16), 0.0, floor - row / 2.0 + 5.0, LABEL_WIDTH - 6.0)?;
        pen.set_fill_style_str(&grid);
        pen.fill_rect(left, floor, right - left, 1.0);
        pen.set_fill_style_str(&css_color(track.color));
        for pair in track.points.windows(2) {
            let [from, to] = [pair[0][0], pair[1][0]].map(|second| scale.to_pixel(second).round());
            let bar = pair[1][1] / timeline.peak * (row - 3.0);
            if to >= left && from < right {
                pen.fill_rect(from.max(left), floor - bar, (to.min(right) - from.max(left)).max(1.0), bar);
            }
        }
    }
    Ok(())
}
