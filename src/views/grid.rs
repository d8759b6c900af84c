//! The ranks by host.
//!
//! There may be thousands of cells. So one listener serves them all, they are drawn in batches, and
//! the keyboard chooses a rank in a field and not by tab stops.

use gloo::timers::future::TimeoutFuture;
use joblens_report::{Control, Grid, GridHost, RankState, SettingKey, number};
use leptos::ev::MouseEvent;
use leptos::prelude::*;
use leptos::task::spawn_local;
use web_sys::Element;

use super::control::control;
use crate::state::State;

/// With more ranks than this, cells are too small for their numbers.
const MAX_NUMBERED: usize = 128;
/// The cells that are drawn at once. Thousands would hold up the page.
const BATCH_SIZE: usize = 256;
/// The milliseconds between two batches.
const BATCH_PAUSE: u32 = 10;

pub(super) fn grid(state: State, grid: Grid) -> AnyView {
    let tally = grid.tally();
    let count: usize = tally.iter().map(|(_, count)| count).sum();
    let (key, chosen) = grid.choice.unzip();
    let style = CellStyle {
        is_numbered: count <= MAX_NUMBERED,
        chosen: chosen.clone(),
    };
    let summary: Vec<String> = tally.iter().map(describe).collect();
    let field = key.clone().map(|key| rank_field(state, key, chosen));
    let choose = move |event: MouseEvent| {
        if let Some(key) = &key
            && let Some(rank) = event_target::<Element>(&event).get_attribute("data-rank")
        {
            state.change_setting(key.clone(), &rank);
        }
    };
    view! {
        <section class="card ranks">
            <div class="title"><h3>{grid.title}</h3>{field}</div>
            <div class="legend">{tally.iter().map(legend_entry).collect_view()}</div>
            <div
                class="hosts"
                class:numbered=style.is_numbered
                role="img"
                tabindex="0"
                aria-label=format!("Ranks by host. {}", summary.join(", "))
                on:click=choose
            >
                {hosts(grid.hosts, count, &style)}
            </div>
            <p class="note">{grid.note}</p>
        </section>
    }
    .into_any()
}

fn rank_field(state: State, key: SettingKey, chosen: Option<String>) -> AnyView {
    let field = Control::text("Rank to look at", key, chosen.unwrap_or_default());
    view! { <label>"Look at rank "{control(state, field)}</label> }.into_any()
}

fn describe((rank_state, count): &(RankState, usize)) -> String {
    let (_, _, meaning) = rank_state.looks();
    format!("{meaning}: {}", number::count(*count as u64))
}

fn legend_entry(entry: &(RankState, usize)) -> AnyView {
    let (rank_state, _) = entry;
    let (class, symbol, _) = rank_state.looks();
    view! { <span><i class=class>{symbol}</i>{describe(entry)}</span> }.into_any()
}

fn hosts(hosts: Vec<GridHost>, cell_count: usize, style: &CellStyle) -> AnyView {
    let is_due = staggered_signals(cell_count / BATCH_SIZE + 1);
    let mut cells_before = 0;
    let mut views = Vec::new();
    for GridHost { name, ranks } in hosts {
        let mut batches = Vec::new();
        for ranks in ranks.chunks(BATCH_SIZE) {
            let is_due = is_due[cells_before / BATCH_SIZE];
            batches.push(batch(name.clone(), ranks.to_vec(), style.clone(), is_due));
            cells_before += ranks.len();
        }
        let title = name.clone();
        views.push(view! { <div><span title=title>{name}</span><div>{batches}</div></div> });
    }
    views.into_any()
}

/// Signals that turn true one after another, the first at once.
fn staggered_signals(count: usize) -> Vec<RwSignal<bool>> {
    let signals: Vec<_> = (0..count).map(|index| RwSignal::new(index == 0)).collect();
    let later = signals[1..].to_vec();
    spawn_local(async move {
        for signal in later {
            TimeoutFuture::new(BATCH_PAUSE).await;
            signal.try_set(true);
        }
    });
    signals
}

#[derive(Clone)]
struct CellStyle {
    is_numbered: bool,
    /// The key of the rank that is looked at.
    chosen: Option<String>,
}

fn batch(
    host: String,
    ranks: Vec<(u32, RankState)>,
    style: CellStyle,
    is_due: RwSignal<bool>,
) -> impl IntoView {
    let cell = move |&(rank, rank_state): &(u32, RankState)| {
        let (class, symbol, meaning) = rank_state.looks();
        let key = GridHost::key(&host, rank);
        let text = if style.is_numbered {
            format!("{symbol} {rank}")
        } else {
            symbol.into()
        };
        let title = format!("rank {key}: {meaning}");
        let is_chosen = (style.chosen.as_ref() == Some(&key)).then_some("true");
        view! { <i class=class title=title data-rank=key aria-current=is_chosen>{text}</i> }
    };
    move || is_due.get().then(|| ranks.iter().map(&cell).collect_view())
}
