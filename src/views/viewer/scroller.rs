//! Scrolls through a file of any length, and reads only the lines near those that are seen.

use joblens_report::protocol::Line;
use leptos::ev::{KeyboardEvent, WheelEvent};
use leptos::html::Div;
use leptos::prelude::*;
use leptos::task::spawn_local;
use web_sys::Element;

use crate::state::State;
use crate::views::teach::teachable;

/// The pixels of a row, as in the style sheet.
const ROW_HEIGHT: f64 = 18.0;
/// Browsers refuse elements of more than about 17 million pixels. In a file that would be taller
/// than this, a pixel stands for more than its share of a row.
const MAX_HEIGHT: f64 = 4e6;
/// The rows that are taken to be visible until the element is laid out.
const ASSUMED_ROWS: u64 = 20;
/// The rows that are drawn even in a very low window.
const MIN_ROWS: u64 = 8;
/// The rows that are drawn at most, which is more than any window shows.
const MAX_ROWS: u64 = 60;
/// The lines that are read at once, since a compressed file is unpacked from its start each time.
const LINES_READ: u64 = 600;
/// The rows that stay in sight when a key turns the page.
const PAGE_OVERLAP: i64 = 2;

/// The lines that were read last.
struct Excerpt {
    first: u64,
    lines: Vec<Line>,
}

impl Excerpt {
    fn covers(&self, top: u64) -> bool {
        self.first <= top && top + MAX_ROWS <= self.first + LINES_READ
    }

    fn text(&self, number: u64) -> Option<String> {
        let index = self.lines.binary_search_by_key(&number, |line| line.number);
        Some(self.lines[index.ok()?].text.clone())
    }
}

#[derive(Clone, Copy)]
struct Scroller {
    state: State,
    element: NodeRef<Div>,
    line_count: u64,
    marked: RwSignal<u64>,
    /// The first line in sight.
    top: RwSignal<u64>,
    /// The scroll position that `top` stands for. Any other is the user's doing.
    known_scroll: StoredValue<Option<i32>>,
    /// Absent until the first read has ended.
    excerpt: RwSignal<Option<Result<Excerpt, String>>>,
    is_reading: RwSignal<bool>,
}

pub(super) fn scroller(
    state: State,
    path: String,
    line_count: u64,
    marked: RwSignal<u64>,
) -> AnyView {
    let scroller = Scroller {
        state,
        element: NodeRef::new(),
        line_count,
        marked,
        top: RwSignal::new(marked.get_untracked()),
        known_scroll: StoredValue::new(None),
        excerpt: RwSignal::new(None),
        is_reading: RwSignal::new(false),
    };
    Effect::new(move || {
        scroller.element.track();
        scroller.scroll_to(marked.get().saturating_sub(scroller.visible_rows() / 2));
    });
    Effect::new(move || scroller.read_if_needed(&path));
    view! {
        <div
            class="scroller"
            tabindex="0"
            aria-busy=move || scroller.is_reading.get().to_string()
            node_ref=scroller.element
            on:scroll=move |_| scroller.on_scroll()
            on:wheel=move |event| scroller.on_wheel(&event)
            on:keydown=move |event| scroller.on_key(&event)
        >
            <ol class="lines">{move || scroller.rows()}</ol>
            <div style=format!("height:{}px", scroller.height())></div>
        </div>
    }
    .into_any()
}

/// The pixels by which an element can scroll.
fn scroll_range(element: &Element) -> f64 {
    f64::from(element.scroll_height() - element.client_height())
}

impl Scroller {
    fn height(self) -> f64 {
        (self.line_count as f64 * ROW_HEIGHT).min(MAX_HEIGHT)
    }

    fn visible_rows(self) -> u64 {
        match self.element.get_untracked() {
            Some(element) => MIN_ROWS.max((f64::from(element.client_height()) / ROW_HEIGHT) as u64),
            None => ASSUMED_ROWS,
        }
    }

    /// The marked line wraps, so the last lines must be able to rise well above the lower edge.
    fn max_top(self) -> u64 {
        let half_page = self.visible_rows() / 2;
        self.line_count.saturating_sub(half_page).max(1)
    }

    fn scroll_to(self, line: u64) {
        let top = line.clamp(1, self.max_top());
        self.top.set(top);
        if let Some(element) = self.element.get_untracked() {
            let share = (top - 1) as f64 / (self.max_top() - 1).max(1) as f64;
            element.set_scroll_top((share * scroll_range(&element)) as i32);
            self.known_scroll.set_value(Some(element.scroll_top()));
        }
    }

    fn scroll_by(self, rows: i64) {
        self.scroll_to(self.top.get_untracked().saturating_add_signed(rows));
    }

    fn on_scroll(self) {
        let Some(element) = self.element.get_untracked() else {
            return;
        };
        let position = element.scroll_top();
        if self.known_scroll.get_value() == Some(position) {
            return;
        }
        self.known_scroll.set_value(Some(position));
        let share = (f64::from(position) / scroll_range(&element).max(1.0)).clamp(0.0, 1.0);
        let rows_above = (share * (self.max_top() - 1) as f64).round() as u64;
        self.top.set(1 + rows_above);
    }

    /// In a very long file the browser's own scrolling would skip lines, so the wheel moves rows.
    fn on_wheel(self, event: &WheelEvent) {
        let pixels = event.delta_y();
        let is_vertical = pixels.abs() > event.delta_x().abs() && !event.shift_key();
        if is_vertical && self.height() == MAX_HEIGHT {
            event.prevent_default();
            let rows = (pixels.abs() / ROW_HEIGHT).ceil().copysign(pixels);
            self.scroll_by(rows as i64);
        }
    }

    fn on_key(self, event: &KeyboardEvent) {
        let page = self.visible_rows() as i64 - PAGE_OVERLAP;
        let rows = match event.key().as_str() {
            "ArrowDown" => 1,
            "ArrowUp" => -1,
            "PageDown" => page,
            "PageUp" => -page,
            _ => return,
        };
        event.prevent_default();
        self.scroll_by(rows);
    }

    /// Reads one excerpt at a time. When that ends, this runs again for wherever the user is then.
    fn read_if_needed(self, path: &str) {
        let top = self.top.get();
        let is_needed = match &*self.excerpt.read_untracked() {
            None => true,
            Some(Ok(excerpt)) => !excerpt.covers(top),
            Some(Err(_)) => false,
        };
        if self.is_reading.get() || !is_needed {
            return;
        }
        let Some(session) = self.state.session() else {
            return;
        };
        self.is_reading.set(true);
        let path = path.to_owned();
        let first = top.saturating_sub((LINES_READ - MAX_ROWS) / 2).max(1);
        spawn_local(async move {
            let lines = session.lines(path, first, LINES_READ).await;
            let excerpt = lines.map(|lines| Excerpt { first, lines });
            self.excerpt.try_set(Some(excerpt));
            self.is_reading.try_set(false);
        });
    }

    fn rows(self) -> AnyView {
        let read = self.excerpt.read();
        let excerpt = match &*read {
            None => None,
            Some(Ok(excerpt)) => Some(excerpt),
            Some(Err(reason)) => {
                let notice = format!("The lines could not be read: {reason}.");
                return view! { <li class="notice">{notice}</li> }.into_any();
            }
        };
        let row = |number: u64| {
            let text = excerpt.and_then(|excerpt| excerpt.text(number));
            let is_marked = (number == self.marked.get()).then_some("true");
            view! {
                <li aria-current=is_marked>
                    <span class="number">{number}</span>
                    {text.map(|text| teachable(self.state, text))}
                </li>
            }
        };
        let top = self.top.get();
        let bottom = top + self.visible_rows().min(MAX_ROWS - 1);
        let numbers = top..=bottom.min(self.line_count);
        numbers.map(row).collect_view().into_any()
    }
}
