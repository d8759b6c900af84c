//! Says that the files are followed, and lets the user pause that or ask for notifications.

use leptos::prelude::*;

use crate::browser;
use crate::state::{FollowMode, State};

pub(super) fn following(state: State) -> impl IntoView {
    let following = state.following;
    let is_on = move || following.mode.get() == FollowMode::On;
    let words = move || match (is_on(), state.report.with(Option::is_some)) {
        (true, true) => "Following the files",
        (true, false) => "Waiting for files",
        (false, _) => "Paused",
    };
    let toggle = move |_| {
        let mode = if is_on() {
            FollowMode::Paused
        } else {
            FollowMode::On
        };
        state.set_follow_mode(mode);
    };
    let ask = move |event| state.ask_for_notifications(event_target_checked(&event));
    view! {
        <div class="following" class:on=is_on>
            <span role="status">{words}</span>
            <button class="link" on:click=toggle>
                {move || if is_on() { "Pause" } else { "Resume" }}
            </button>
            <label
                hidden=!browser::can_notify()
                title="Of a failure, a stall, a NaN loss or the end"
            >
                <input type="checkbox" prop:checked=following.notifies on:change=ask />
                "Notify me"
            </label>
        </div>
    }
}
