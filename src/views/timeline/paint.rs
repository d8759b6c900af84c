//! Paints the canvas: the axis, the rows' names, the lanes' bitmap, and what stands over that.
//!
//! Lengths are in CSS pixels.

use std::ops::Range;

use joblens_report::chart::{Scale, Span};
use joblens_report::text::shortened;
use joblens_report::{Lane, Row, Timeline, number};
use leptos::prelude::*;
use wasm_bindgen::JsValue;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement};

use super::camera::{AXIS_HEIGHT, Camera, ROW_HEIGHT, pixel_ratio};
use super::detail::Selected;
use crate::browser;

/// The width that a character takes at most, as a rule. Measuring would cost more than drawing.
const MAX_CHARACTER_WIDTH: f64 = 6.8;
/// The same for a row's name, which is squeezed if it turns out wider.
const NAME_CHARACTER_WIDTH: f64 = 6.0;
/// How far the baseline of a text is below the top of its row.
const BASELINE: f64 = 14.0;
/// The room between a text and a line beside it.
const TEXT_GAP: f64 = 4.0;
/// The room between a slice's name and each of its ends.
const SLICE_PADDING: f64 = 3.0;
/// A slice with room for fewer characters gets no name.
const MIN_NAME_LENGTH: usize = 4;
/// How far each level of rows is indented.
const INDENT: f64 = 10.0;
/// About how far the ticks of the axis are apart.
const TICK_SPACING: f64 = 110.0;
/// A tick shows about this many digits of the stretch in sight, which tells neighbours apart.
const TICK_DIGITS: f64 = 1.3;
const MAX_TICK_DECIMALS: f64 = 9.0;
/// An edge of the selection that is out of sight is drawn this far outside, where it is clipped.
const OUT_OF_SIGHT: f64 = 9.0;

/// The colours of the style sheet's present theme.
struct Theme {
    ink: String,
    muted: String,
    line: String,
    accent: String,
}

impl Theme {
    fn new(canvas: &HtmlCanvasElement) -> Result<Self, JsValue> {
        let style = window().get_computed_style(canvas)?.ok_or(JsValue::NULL)?;
        Ok(Self {
            ink: style.get_property_value("--ink")?,
            muted: style.get_property_value("--muted")?,
            line: style.get_property_value("--line")?,
            accent: style.get_property_value("--accent")?,
        })
    }
}

struct Painter<'a> {
    context: CanvasRenderingContext2d,
    theme: Theme,
    frame: &'a Timeline,
    scale: Scale,
    /// The rows in sight.
    rows: Range<usize>,
    width: f64,
    height: f64,
}

/// `strip` is the bitmap of the camera's frame, and `cursor` the row that the keys have chosen.
pub(super) fn paint(
    canvas: &HtmlCanvasElement,
    camera: Camera,
    strip: &HtmlCanvasElement,
    selected: Option<&Selected>,
    cursor: Option<usize>,
) -> Result<(), JsValue> {
    let frame = camera.frame.read();
    let first_row = camera.first_row();
    let painter = Painter {
        context: browser::context_of(canvas)?,
        theme: Theme::new(canvas)?,
        frame: &frame,
        scale: camera.scale(),
        rows: first_row..first_row + camera.rows_shown(),
        width: camera.surface.width.get(),
        height: AXIS_HEIGHT + ROW_HEIGHT * camera.rows_shown() as f64 + 1.0,
    };
    painter.clear(canvas)?;
    painter.axis()?;
    painter.row_names(cursor)?;

    painter.context.save();
    painter.clip_to_lanes();
    painter.lanes(strip)?;
    painter.slice_names()?;
    if let Some(selected) = selected {
        painter.outline(selected);
    }
    painter.context.restore();
    Ok(())
}

impl Painter<'_> {
    fn top_of(&self, row: usize) -> f64 {
        AXIS_HEIGHT + (row as f64 - self.rows.start as f64) * ROW_HEIGHT
    }

    /// The rows in sight that the frame has, with their positions.
    fn rows_in_sight(&self) -> impl Iterator<Item = (usize, &Row)> {
        let indices = self.rows.clone();
        indices.filter_map(|index| Some((index, self.frame.row(index)?)))
    }

    fn clear(&self, canvas: &HtmlCanvasElement) -> Result<(), JsValue> {
        let ratio = pixel_ratio();
        let device_width = (self.width * ratio).round() as u32;
        let device_height = (self.height * ratio).round() as u32;
        if canvas.width() != device_width || canvas.height() != device_height {
            canvas.set_width(device_width);
            canvas.set_height(device_height);
        }
        let context = &self.context;
        context.set_transform(ratio, 0.0, 0.0, ratio, 0.0, 0.0)?;
        context.clear_rect(0.0, 0.0, self.width, self.height);
        context.set_font("12px system-ui, sans-serif");
        Ok(())
    }

    fn axis(&self) -> Result<(), JsValue> {
        let context = &self.context;
        for tick in self.scale.ticks(TICK_SPACING) {
            let x = self.scale.to_pixel(tick).round();
            context.set_fill_style_str(&self.theme.line);
            context.fill_rect(x, TEXT_GAP, 1.0, self.height);
            let label = format_tick(tick, self.scale.span);
            if x + MAX_CHARACTER_WIDTH * label.len() as f64 <= self.width {
                context.set_fill_style_str(&self.theme.muted);
                context.fill_text(&label, x + TEXT_GAP, BASELINE)?;
            }
        }
        Ok(())
    }

    /// Each named row gets a line above it, and the cursor's row a background.
    fn row_names(&self, cursor: Option<usize>) -> Result<(), JsValue> {
        let context = &self.context;
        let [left, right] = self.scale.pixels;
        for (index, row) in self.rows_in_sight() {
            let has_cursor = cursor == Some(index);
            if row.name.is_empty() && !has_cursor {
                continue;
            }
            let top = self.top_of(index);
            context.set_fill_style_str(&self.theme.line);
            context.fill_rect(0.0, top, right, if has_cursor { ROW_HEIGHT } else { 1.0 });

            let arrow = match row.fold {
                Some((_, true)) => "▾ ",
                Some((_, false)) => "▸ ",
                None => "",
            };
            let indent = INDENT * f64::from(row.depth);
            let room = left - indent;
            let max_length = (room / NAME_CHARACTER_WIDTH) as usize;
            let name = shortened(&format!("{arrow}{}", row.name), max_length);
            context.set_fill_style_str(match row.depth {
                0 => &self.theme.ink,
                _ => &self.theme.muted,
            });
            let baseline = top + BASELINE + 0.5;
            context.fill_text_with_max_width(&name, indent, baseline, room - TEXT_GAP)?;
        }
        Ok(())
    }

    fn clip_to_lanes(&self) {
        let context = &self.context;
        let [left, right] = self.scale.pixels;
        context.begin_path();
        context.rect(left, AXIS_HEIGHT, right - left, self.height);
        context.clip();
    }

    /// Stretches the bitmap to where its times are now.
    fn lanes(&self, strip: &HtmlCanvasElement) -> Result<(), JsValue> {
        let context = &self.context;
        let [from, to] = self.frame.span.map(|end| self.scale.to_pixel(end));
        let top = self.top_of(self.frame.first_row);
        let height = strip.height().into();
        context.set_image_smoothing_enabled(false);
        context.draw_image_with_html_canvas_element_and_dw_and_dh(
            strip,
            from,
            top,
            to - from,
            height,
        )
    }

    fn slice_names(&self) -> Result<(), JsValue> {
        let [left, right] = self.scale.pixels;
        // Every colour of the palette is light enough for black, in either theme.
        self.context.set_fill_style_str("#000");
        for (index, row) in self.rows_in_sight() {
            let Lane::Slices { names, .. } = &row.lane else {
                continue;
            };
            let baseline = self.top_of(index) + BASELINE;
            for (span, name) in names {
                let [from, to] = span.map(|end| self.scale.to_pixel(end).clamp(left, right));
                let length = ((to - from - 2.0 * SLICE_PADDING) / MAX_CHARACTER_WIDTH) as usize;
                if length >= MIN_NAME_LENGTH {
                    let text: String = name.chars().take(length).collect();
                    let x = from + SLICE_PADDING;
                    self.context.fill_text(&text, x, baseline)?;
                }
            }
        }
        Ok(())
    }

    fn outline(&self, selected: &Selected) {
        let context = &self.context;
        let [left, right] = self.scale.pixels;
        let [from, to] = selected.span().map(|end| {
            let x = self.scale.to_pixel(end);
            x.clamp(left - OUT_OF_SIGHT, right + OUT_OF_SIGHT)
        });
        let [top, bottom] = match selected {
            Selected::Slice { row, .. } => {
                context.set_stroke_style_str(&self.theme.ink);
                [self.top_of(*row), self.top_of(row + 1)]
            }
            Selected::Range(_) => {
                context.set_stroke_style_str(&self.theme.accent);
                [AXIS_HEIGHT, self.height]
            }
        };
        // The line is two pixels wide, and stays beside the stretch and within the rows.
        context.set_line_width(2.0);
        context.stroke_rect(from - 1.0, top + 1.0, to - from + 2.0, bottom - top - 2.0);
    }
}

/// Writes a time with the unit and the decimals that suit the stretch in sight.
fn format_tick(seconds: f64, [from, to]: Span) -> String {
    let (unit, unit_seconds) = match from.abs().max(to.abs()) {
        1.0.. => ("s", 1.0),
        1e-3.. => ("ms", 1e-3),
        _ => ("µs", 1e-6),
    };
    let decimals = (TICK_DIGITS - ((to - from) / unit_seconds).log10()).ceil();
    let decimals = decimals.clamp(0.0, MAX_TICK_DECIMALS) as i32;
    let text = number::fixed(seconds / unit_seconds, decimals);
    let trimmed = if text.contains('.') {
        text.trim_end_matches('0').trim_end_matches('.')
    } else {
        &text
    };
    format!("{trimmed} {unit}")
}
