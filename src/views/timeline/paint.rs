//! Draws one frame: the axis, the lanes' bitmap, and the text over it.

use joblens_report::chart::{Scale, Span};
use joblens_report::text::shortened;
use joblens_report::{Lane, number};
use leptos::prelude::*;
use wasm_bindgen::JsValue;
use web_sys::HtmlCanvasElement;

use super::camera::{AXIS_HEIGHT, Camera, ROW_HEIGHT, pixel_ratio};

/// Pixels that a character takes at most, as a rule. Measuring would cost more than drawing.
const CHARACTER: f64 = 6.8;

/// With the unit and the decimals that tell neighbouring ticks apart.
fn tick_label(
    seconds: f64,
    Scale {
        span: [from, to], ..
    }: &Scale,
) -> String {
    let (unit, size) = match from.abs().max(to.abs()) {
        1.0.. => ("s", 1.0),
        1e-3.. => ("ms", 1e-3),
        _ => ("µs", 1e-6),
    };
    let text = number::fixed(
        seconds / size,
        (1.3 - ((to - from) / size).log10()).ceil().clamp(0.0, 9.0) as i32,
    );
    format!(
        "{} {unit}",
        if text.contains('.') {
            text.trim_end_matches('0').trim_end_matches('.')
        } else {
            &text
        }
    )
}

/// `marked` is a stretch, and its row unless it is of all rows.
pub(super) fn paint(
    canvas: &HtmlCanvasElement,
    camera: Camera,
    strip: &HtmlCanvasElement,
    marked: Option<(Span, Option<usize>)>,
    cursor: Option<usize>,
) -> Result<(), JsValue> {
    let (scale, width, first_row, ratio) = (
        camera.scale(),
        camera.surface.width.get(),
        camera.first_row(),
        pixel_ratio(),
    );
    let (height, [left, right]) = (
        AXIS_HEIGHT + ROW_HEIGHT * camera.rows_shown() as f64 + 1.0,
        scale.pixels,
    );
    let frame = camera.frame.read();
    let top_of = |row: usize| AXIS_HEIGHT + (row as f64 - first_row as f64) * ROW_HEIGHT;
    let style = window().get_computed_style(canvas)?.ok_or(JsValue::NULL)?;
    let [ink, muted, grid, accent] = ["--ink", "--muted", "--line", "--accent"]
        .map(|name| style.get_property_value(name).unwrap_or_default());
    let size = [width, height].map(|length| (length * ratio).round() as u32);
    if [canvas.width(), canvas.height()] != size {
        canvas.set_width(size[0]);
        canvas.set_height(size[1]);
    }
    let pen = crate::download::context_of(canvas).ok_or(JsValue::NULL)?;
    pen.set_transform(ratio, 0.0, 0.0, ratio, 0.0, 0.0)?;
    pen.clear_rect(0.0, 0.0, width, height);
    pen.set_font("12px system-ui, sans-serif");
    for tick in scale.ticks(110.0) {
        let x = scale.to_pixel(tick).round();
        pen.set_fill_style_str(&grid);
        pen.fill_rect(x, 4.0, 1.0, height);
        pen.set_fill_style_str(&muted);
        let label = tick_label(tick, &scale);
        if x + CHARACTER * label.len() as f64 <= width {
            pen.fill_text(&label, x + 4.0, 14.0)?;
        }
    }
    let shown = || {
        (first_row..first_row + camera.rows_shown())
            .filter_map(|index| Some((index, frame.row(index)?)))
    };
    for (index, row) in
        shown().filter(|(index, row)| !row.name.is_empty() || cursor == Some(*index))
    {
        pen.set_fill_style_str(&grid);
        pen.fill_rect(
            0.0,
            top_of(index),
            right,
            if cursor == Some(index) {
                ROW_HEIGHT
            } else {
                1.0
            },
        );
        let (arrow, indent) = (
            row.fold
                .as_ref()
                .map_or("", |(_, is_open)| if *is_open { "▾ " } else { "▸ " }),
            10.0 * f64::from(row.depth),
        );
        pen.set_fill_style_str(if row.depth == 0 { &ink } else { &muted });
        let name = shortened(
            &format!("{arrow}{}", row.name),
            ((left - indent) / 6.0) as usize,
        );
        pen.fill_text_with_max_width(&name, indent, top_of(index) + 14.5, left - indent - 4.0)?;
    }

    pen.save();
    pen.begin_path();
    pen.rect(left, AXIS_HEIGHT, right - left, height);
    pen.clip();
    pen.set_image_smoothing_enabled(false);
    let [from, to] = frame.span.map(|end| scale.to_pixel(end));
    pen.draw_image_with_html_canvas_element_and_dw_and_dh(
        strip,
        from,
        top_of(frame.first_row),
        to - from,
        strip.height().into(),
    )?;
    // Every colour of the palette is light enough for this, in either theme.
    pen.set_fill_style_str("#000");
    for (index, row) in shown() {
        let Lane::Slices { names, .. } = &row.lane else {
            continue;
        };
        for (span, name) in names {
            let [from, to] = span.map(|end| scale.to_pixel(end).clamp(left, right));
            let room = ((to - from - 6.0) / CHARACTER) as usize;
            if room >= 4 {
                pen.fill_text(
                    &name.chars().take(room).collect::<String>(),
                    from + 3.0,
                    top_of(index) + 14.0,
                )?;
            }
        }
    }
    if let Some((span, row)) = marked {
        let [from, to] = span.map(|end| scale.to_pixel(end).clamp(left - 9.0, right + 9.0));
        pen.set_stroke_style_str(if row.is_some() { &ink } else { &accent });
        pen.set_line_width(2.0);
        let (top, length) = row.map_or((AXIS_HEIGHT + 1.0, height - AXIS_HEIGHT - 2.0), |row| {
            (top_of(row) + 1.0, ROW_HEIGHT - 2.0)
        });
        pen.stroke_rect(from - 1.0, top, to - from + 2.0, length);
    }
    pen.restore();
    Ok(())
}
