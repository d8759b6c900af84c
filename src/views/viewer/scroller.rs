//! Scrolls through a file of any length, and reads only the lines near those that are seen.

use joblens_report::protocol::Line;
use leptos::ev::{KeyboardEvent, WheelEvent};
use leptos::html::Div;
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::state::State;
use crate::views::teach::teachable;

/// Pixels, as in the style sheet.
const ROW: f64 = 18.0;
/// Browsers refuse elements of more than about 17 million pixels. Past this height a pixel stands for more.
const TALLEST: f64 = 4e6;
/// More than any window shows.
const ROWS_DRAWN: u64 = 60;
/// Read at once, since a compressed file is unpacked from its start each time.
const ROWS_READ: u64 = 600;

#[derive(Clone, Default)]
struct Slice {
    first: u64,
    lines: Vec<Line>,
}

pub(super) fn scroller(state: State, path: String, lines: u64, marked: RwSignal<u64>) -> AnyView {
    let (element, top) = (NodeRef::<Div>::new(), RwSignal::new(marked.get_untracked()));
    let slice = RwSignal::new(Ok::<_, String>(Slice::default()));
    let (is_reading, own_scroll) = (RwSignal::new(false), StoredValue::new(-1));
    let visible = move || {
        element
            .get_untracked()
            .map_or(20.0, |element| f64::from(element.client_height()) / ROW)
            .max(8.0) as u64
    };
    // The marked line wraps, so the last lines must be able to rise well above the lower edge.
    let last_top = move || lines.saturating_sub(visible() / 2).max(1);
    let height = (lines as f64 * ROW).min(TALLEST);
    let show = move |line: u64| {
        top.set(line.clamp(1, last_top()));
        if let Some(element) = element.get_untracked() {
            let room = f64::from(element.scroll_height() - element.client_height());
            element.set_scroll_top(
                ((top.get_untracked() - 1) as f64 / (last_top() - 1).max(1) as f64 * room) as i32,
            );
            own_scroll.set_value(element.scroll_top());
        }
    };
    let step = move |rows: f64| show(top.get_untracked().saturating_add_signed(rows as i64));
    Effect::new(move || {
        element.track();
        show(marked.get().saturating_sub(visible() / 2));
    });
    Effect::new(move |_| {
        let (top, session, path) = (top.get(), state.session()?, path.clone());
        let is_held = slice.with_untracked(|slice| match slice {
            Ok(slice) => {
                slice.first > 0 && slice.first <= top && top + ROWS_DRAWN <= slice.first + ROWS_READ
            }
            Err(_) => true,
        });
        // One read at a time: when it ends, this runs again for wherever the user is by then.
        (!is_reading.get() && !is_held).then(|| {
            is_reading.set(true);
            spawn_local(async move {
                let first = top.saturating_sub((ROWS_READ - ROWS_DRAWN) / 2).max(1);
                slice.try_set(
                    session
                        .lines(path, first, ROWS_READ)
                        .await
                        .map(|lines| Slice { first, lines }),
                );
                is_reading.try_set(false);
            });
        })
    });
    let on_scroll = move |_| {
        let Some(element) = element
            .get_untracked()
            .filter(|element| element.scroll_top() != own_scroll.get_value())
        else {
            return;
        };
        own_scroll.set_value(element.scroll_top());
        let share = f64::from(element.scroll_top())
            / f64::from(element.scroll_height() - element.client_height()).max(1.0);
        top.set(1 + (share.clamp(0.0, 1.0) * (last_top() - 1) as f64).round() as u64);
    };
    let on_wheel = move |event: WheelEvent| {
        if height == TALLEST && event.delta_y().abs() > event.delta_x().abs() && !event.shift_key()
        {
            event.prevent_default();
            step(
                (event.delta_y() / ROW)
                    .abs()
                    .ceil()
                    .copysign(event.delta_y()),
            );
        }
    };
    let on_key = move |event: KeyboardEvent| {
        let page = visible() as f64 - 2.0;
        let rows = [
            ("ArrowDown", 1.0),
            ("ArrowUp", -1.0),
            ("PageDown", page),
            ("PageUp", -page),
        ];
        if let Some((_, rows)) = rows.into_iter().find(|(key, _)| *key == event.key()) {
            event.prevent_default();
            step(rows);
        }
    };
    let rows = move || match &*slice.read() {
        Err(reason) => {
            view! { <li class="notice">"The lines could not be read: "{reason.clone()}"."</li> }
                .into_any()
        }
        Ok(slice) => {
            let row = |number: u64| {
                let found = slice
                    .lines
                    .binary_search_by_key(&number, |line| line.number);
                let text = found
                    .ok()
                    .map(|at| teachable(state, slice.lines[at].text.clone()));
                view! { <li aria-current={(number == marked.get()).then_some("true")}><span class="number">{number}</span>{text}</li> }
            };
            (top.get()..=lines.min(top.get() + visible().min(ROWS_DRAWN - 1)))
                .map(row)
                .collect_view()
                .into_any()
        }
    };
    view! {
        <div class="scroller" tabindex="0" aria-busy=move || is_reading.get().to_string() node_ref=element on:scroll=on_scroll on:wheel=on_wheel on:keydown=on_key>
            <ol class="lines">{rows}</ol>
            <div style=format!("height:{height}px")></div>
        </div>
    }
    .into_any()
}
