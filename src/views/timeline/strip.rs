//! A picture's lanes as one bitmap, so that a frame costs one copy and not a call for each slice.

use joblens_report::Timeline;
use leptos::prelude::document;
use wasm_bindgen::{Clamped, JsCast, JsValue};
use web_sys::{HtmlCanvasElement, ImageData};

use super::camera::ROW_HEIGHT;

/// A link may claim anything.
const MAX_PIXELS: usize = 16 << 20;

pub(super) fn of(frame: &Timeline) -> Result<HtmlCanvasElement, JsValue> {
    let (columns, row_height) = (frame.columns().max(1), ROW_HEIGHT as usize);
    let rows = frame
        .rows
        .len()
        .clamp(1, (MAX_PIXELS / columns / row_height).max(1));
    let mut pixels = vec![[0; 4]; columns * rows * row_height];
    for (row, band) in frame
        .rows
        .iter()
        .zip(pixels.chunks_exact_mut(columns * row_height))
    {
        // Two lines of pixels above and below stay clear.
        row.lane
            .paint(columns, row_height - 4, &mut |column, lines, color| {
                let (red, green, blue) = joblens_report::chart::rgb(color);
                let opacity = if color == joblens_report::chart::GREY {
                    110
                } else {
                    255
                };
                lines.for_each(|line| {
                    band[(line + 2) * columns + column] = [red, green, blue, opacity]
                });
            });
    }
    let canvas: HtmlCanvasElement = document().create_element("canvas")?.unchecked_into();
    canvas.set_width(columns as u32);
    canvas.set_height((rows * row_height) as u32);
    let image =
        ImageData::new_with_u8_clamped_array(Clamped(pixels.as_flattened()), columns as u32)?;
    crate::download::context_of(&canvas)
        .ok_or(JsValue::NULL)?
        .put_image_data(&image, 0.0, 0.0)?;
    Ok(canvas)
}
