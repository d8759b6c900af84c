//! The ranks by host. One listener serves all cells, and the keyboard goes through a field and not 4,096 tab stops.

use gloo::timers::future::TimeoutFuture;
use joblens_report::{Control, Grid, GridHost, Input, RankState, number};
use leptos::ev::MouseEvent;
use leptos::prelude::*;
use leptos::task::spawn_local;
use web_sys::Element;

use super::control::control;
use crate::state::State;

/// With more ranks than this, cells are too small for their numbers.
const MAX_NUMBERED: usize = 128;
/// Thousands of cells in one go would hold up the page.
const AT_ONCE: usize = 256;

/// Signals that come true one after another, the first at once.
fn in_turn(count: usize) -> Vec<RwSignal<bool>> {
    let signals: Vec<_> = (0..count).map(|index| RwSignal::new(index == 0)).collect();
    let later = signals[1..].to_vec();
    spawn_local(async move {
        for signal in later {
            TimeoutFuture::new(10).await;
            signal.try_set(true);
        }
    });
    signals
}

pub(super) fn grid(state: State, grid: Grid) -> AnyView {
    let tally = grid.tally();
    let count: usize = tally.iter().map(|(_, count)| count).sum();
    let is_numbered = count <= MAX_NUMBERED;
    let (field, chosen) = grid.choice.unzip();
    let (batches, mut cells_before) = (in_turn(count / AT_ONCE + 1), 0);
    let host = |GridHost { name, ranks }: GridHost| {
        let batch = |ranks: &[(u32, RankState)]| {
            let is_due = batches[cells_before / AT_ONCE];
            cells_before += ranks.len();
            let (name, ranks, chosen) = (name.clone(), ranks.to_vec(), chosen.clone());
            let cell = move |&(rank, rank_state): &(u32, RankState)| {
                let ((class, symbol, meaning), key) =
                    (rank_state.looks(), GridHost::key(&name, rank));
                let text = if is_numbered {
                    format!("{symbol} {rank}")
                } else {
                    symbol.into()
                };
                let is_chosen = (chosen.as_ref() == Some(&key)).then_some("true");
                view! { <i class=class title=format!("rank {key}: {meaning}") data-rank=key aria-current=is_chosen>{text}</i> }
            };
            move || is_due.get().then(|| ranks.iter().map(&cell).collect_view())
        };
        let cells = ranks.chunks(AT_ONCE).map(batch).collect_view();
        view! { <div><span title=name.clone()>{name.clone()}</span><div>{cells}</div></div> }
    };
    let hosts = grid.hosts.into_iter().map(host).collect_view();
    let words = |(rank_state, count): &(RankState, usize)| {
        format!("{}: {}", rank_state.looks().2, number::count(*count as u64))
    };
    let summary = tally.iter().map(words).collect::<Vec<_>>().join(", ");
    let legend = tally
        .iter()
        .map(|entry| view! { <span><i class=entry.0.looks().0>{entry.0.looks().1}</i>{words(entry)}</span> })
        .collect_view();
    let field_view = field.clone().map(|field| {
        let control = control(
            state,
            Control::new(
                "Rank to look at",
                field,
                Input::Text,
                chosen.clone().unwrap_or_default(),
            ),
        );
        view! { <label>"Look at rank "{control}</label> }
    });
    let choose = move |event: MouseEvent| {
        if let (Some(field), Some(key)) = (
            field.clone(),
            event_target::<Element>(&event).get_attribute("data-rank"),
        ) {
            state.change(field, &key);
        }
    };
    view! {
        <section class="card ranks">
            <div class="title"><h3>{grid.title}</h3>{field_view}</div>
            <div class="legend">{legend}</div>
            <div class="hosts" class:numbered=is_numbered role="img" tabindex="0" aria-label=format!("Ranks by host. {summary}") on:click=choose>{hosts}</div>
            <p class="note">{grid.note}</p>
        </section>
    }
    .into_any()
}
