//! Keeps the keyboard's place when the element that had it goes away.

use leptos::prelude::{document, request_animation_frame};
use leptos::task::{spawn_local, tick};
use wasm_bindgen::JsCast;
use web_sys::{Element, FocusOptions, HtmlElement, HtmlInputElement, NodeList};

/// The elements that can have the focus, and that each new report replaces.
const OF_REPORT: &str = ".workspace :is(button, input, select, summary, [tabindex])";

/// Focuses the first of these elements that exists once the page has been drawn.
pub(crate) fn move_after_drawing(ids: Vec<String>) {
    request_animation_frame(move || move_now(&ids));
}

/// Focuses the first of these elements that exists.
pub(crate) fn move_now(ids: &[String]) {
    if let Some(element) = ids.iter().find_map(|id| document().get_element_by_id(id)) {
        let _ = element.unchecked_into::<HtmlElement>().focus();
    }
}

/// Whether no element has the focus, as happens when the one that had it is removed.
pub(crate) fn is_lost() -> bool {
    document().active_element() == document().body().map(Element::from)
}

/// Whether the user is pressing, choosing from a menu or typing in the report, which a redrawing
/// would interrupt.
pub(crate) fn is_user_busy() -> bool {
    let exists = |selector| {
        document()
            .query_selector(selector)
            .is_ok_and(|own| own.is_some())
    };
    let typing = Place::current().and_then(|place| place.typing);
    exists(".workspace :active")
        || exists(".workspace select:open")
        || typing.is_some_and(|typing| typing.text.is_some())
}

/// Where the user is in a report, so that the next report does not move them.
pub(crate) struct Place {
    element: Element,
    /// Its position among the elements of the report, by which one without an id is found again.
    position: u32,
    typing: Option<Typing>,
}

/// The state of a text field.
struct Typing {
    /// What it holds, if that is not yet a setting.
    text: Option<String>,
    selection: [u32; 2],
}

impl Place {
    pub(crate) fn current() -> Option<Self> {
        let element = document().active_element()?;
        let all = elements()?;
        let position = (0..all.length()).find(|at| element.is_same_node(all.get(*at).as_ref()))?;
        let typing = element.dyn_ref().and_then(Typing::of);
        Some(Self {
            element,
            position,
            typing,
        })
    }

    /// Gives the focus to the element's successor, before the next key can be pressed.
    pub(crate) fn restore_after_drawing(self) {
        spawn_local(async move {
            tick().await;
            self.restore();
        });
    }

    fn restore(self) -> Option<()> {
        if !is_lost() {
            return None;
        }
        let successor = match self.element.id() {
            id if id.is_empty() => elements()?.get(self.position)?.unchecked_into(),
            id => document().get_element_by_id(&id)?,
        };
        let options = FocusOptions::new();
        options.set_prevent_scroll(true);
        let _ = successor
            .dyn_ref::<HtmlElement>()?
            .focus_with_options(&options);
        self.typing?.restore(successor.dyn_ref()?);
        Some(())
    }
}

impl Typing {
    fn of(field: &HtmlInputElement) -> Option<Self> {
        let is_edited = field.value() != field.default_value();
        Some(Self {
            text: is_edited.then(|| field.value()),
            selection: [field.selection_start().ok()??, field.selection_end().ok()??],
        })
    }

    fn restore(self, field: &HtmlInputElement) {
        if let Some(text) = self.text {
            field.set_value(&text);
        }
        let [start, end] = self.selection;
        let _ = field.set_selection_range(start, end);
    }
}

fn elements() -> Option<NodeList> {
    document().query_selector_all(OF_REPORT).ok()
}
