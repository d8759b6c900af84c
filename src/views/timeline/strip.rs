//! A frame's lanes as one bitmap, so that painting costs one copy and not a call for each slice.

use joblens_report::Timeline;
use joblens_report::chart::{GREY, rgb};
use wasm_bindgen::{Clamped, JsValue};
use web_sys::{HtmlCanvasElement, ImageData};

use super::camera::ROW_HEIGHT;
use crate::browser;

/// Rows past this many pixels are left out, since a link may claim any size.
const MAX_PIXELS: usize = 16 << 20;
/// The lines of pixels that stay clear above and below a lane.
const LANE_MARGIN: usize = 2;
/// Grey lets the background through, so that it recedes in either theme.
const GREY_OPACITY: u8 = 110;

pub(super) fn draw(frame: &Timeline) -> Result<HtmlCanvasElement, JsValue> {
    let columns = frame.columns().max(1);
    let row_height = ROW_HEIGHT as usize;
    let lane_height = row_height - 2 * LANE_MARGIN;
    let max_rows = (MAX_PIXELS / columns / row_height).max(1);
    let height = frame.rows.len().clamp(1, max_rows) * row_height;

    let mut pixels = vec![[0; 4]; columns * height];
    let bands = pixels.chunks_exact_mut(columns * row_height);
    for (row, band) in frame.rows.iter().zip(bands) {
        let lane = &row.lane;
        lane.paint(columns, lane_height, &mut |column, lines, color| {
            let pixel = rgba(color);
            for line in lines {
                band[(line + LANE_MARGIN) * columns + column] = pixel;
            }
        });
    }

    let canvas = browser::new_canvas(columns as u32, height as u32)?;
    let bytes = Clamped(pixels.as_flattened());
    let image = ImageData::new_with_u8_clamped_array(bytes, columns as u32)?;
    browser::context_of(&canvas)?.put_image_data(&image, 0.0, 0.0)?;
    Ok(canvas)
}

fn rgba(color: usize) -> [u8; 4] {
    let (red, green, blue) = rgb(color);
    let opacity = if color == GREY { GREY_OPACITY } else { u8::MAX };
    [red, green, blue, opacity]
}
