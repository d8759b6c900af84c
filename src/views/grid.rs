//! The ranks by host. One listener serves all cells, and the keyboard goes through a field and not 4,096 tab stops.

use joblens_report::{Control, Grid, GridHost, Input, number};
use leptos::ev::MouseEvent;
use leptos::prelude::*;
use web_sys::Element;

use super::control::control;
use crate::state::State;

/// With more ranks than this, cells are too small for their numbers.
const MOST_NUMBERED: usize = 128;

pub(super) fn grid(state: State, grid: Grid) -> AnyView {
    let tally = grid.tally();
    let is_numbered = tally.iter().map(|(_, count)| count).sum::<usize>() <= MOST_NUMBERED;
    let (field, chosen) = grid.choice.unzip();
    let host = |GridHost { name, ranks }: GridHost| {
        let cells = ranks.into_iter().map(|(rank, rank_state)| {
            let ((class, symbol, meaning), key) = (rank_state.looks(), GridHost::key(&name, rank));
            let text = if is_numbered { format!("{symbol} {rank}") } else { symbol.into() };
            let is_chosen = (chosen.as_ref() == Some(&key)).then_some("true");
            view! { <i class=class title=format!("rank {key}: {meaning}") data-rank=key aria-current=is_chosen>{text}</i> }
        });
        let cells = cells.collect_view();
        view! { <div><span title=name.clone()>{name.clone()}</span><div>{cells}</div></div> }
    };
    let hosts = grid.hosts.into_iter().map(host).collect_view();
    let words = |(rank_state, count): &(joblens_report::RankState, usize)| {
        format!("{}: {}", rank_state.looks().2, number::count(*count as u64))
    };
    let summary = tally.iter().map(words).collect::<Vec<_>>().join(", ");
    let legend = tally
        .iter()
        .map(|entry| view! { <span><i class=entry.0.looks().0>{entry.0.looks().1}</i>{words(entry)}</span> })
        .collect_view();
    let field_view = field.clone().map(|field| {
        let control =
            control(state, Control::new("Rank to look at", field, Input::Text, chosen.clone().unwrap_or_default()));
        view! { <label>"Look at rank "{control}</label> }
    });
    let choose = move |event: MouseEvent| {
        if let (Some(field), Some(key)) = (field.clone(), event_target::<Element>(&event).get_attribute("data-rank")) {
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
