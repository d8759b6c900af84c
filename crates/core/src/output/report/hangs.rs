//! A hang in words: one sentence, a table of who waits where, and a table of stacks.

use joblens_report::text::{counted, ranges};
use joblens_report::{Cell, Table, Text, Tone, number, text};

use super::lists::note_on_first;
use crate::analysis::hangs::{Activity, Basis, Call, Hang, HangKind, Party, RankState, StackGroup};
use crate::formats::stacks::Frame;

/// The parties that a sentence names among the culprits, and again among the others.
const MAX_NAMED_PARTIES: usize = 2;
/// A sentence counts ranks that are scattered over more stretches than this.
const MAX_NAMED_STRETCHES: usize = 4;
const MAX_ROWS: usize = 30;
/// The innermost frames that a row of stacks shows.
const MAX_SHOWN_FRAMES: usize = 6;

/// Gives "Rank 2 is in barrier (train.py:22); ranks 0-1, 3 wait in all_reduce (train.py:16)",
/// without a full stop. It says where the ranks are, which holds even if the hang is not certain.
pub(crate) fn sentence(hang: &Hang) -> Text {
    let parties = hang.parties();
    let is_named = |party: &&Party| party.first.is_culprit || is_worth_naming(party, hang);
    let (culprits, others): (Vec<&Party>, Vec<&Party>) = parties
        .iter()
        .filter(is_named)
        .partition(|party| party.first.is_culprit);
    let mut clauses = Vec::new();
    for (side, rest) in [(&culprits, "also behind"), (&others, "elsewhere")] {
        for party in side.iter().take(MAX_NAMED_PARTIES) {
            let subject = subject(&party.ranks, clauses.is_empty());
            clauses.push(text![subject, " ", predicate(party, hang)]);
        }
        let unnamed = side.iter().skip(MAX_NAMED_PARTIES);
        match unnamed.map(|party| party.ranks.len()).sum::<usize>() {
            0 => {}
            1 => clauses.push(format!("1 more rank is {rest}").into()),
            count => clauses.push(format!("{} are {rest}", counted(count, "more rank")).into()),
        }
    }
    if culprits.is_empty() {
        clauses.push("the files do not say which rank is at fault".into());
    }
    Text::join(clauses, "; ")
}

/// Each party of the hang, with a link to the entry or the stack of its lowest rank.
pub(crate) fn waits_table(hang: &Hang, title: impl Into<String>) -> Table {
    let parties = hang.parties();
    let rows = parties.iter().take(MAX_ROWS);
    let columns = ["Ranks", "State", "Call", "Input", "Code", "Evidence"];
    Table::new(title, &columns, rows.map(|party| party_row(party, hang)))
        .note(note_on_first(MAX_ROWS, parties.len(), "row"))
        .without_empty_columns()
}

/// The ranks by their stacks, with a link to the stack of each group's lowest rank.
pub(crate) fn stacks_table(groups: &[StackGroup], title: impl Into<String>) -> Table {
    let rows = groups.iter().take(MAX_ROWS).map(stack_row);
    let columns = ["Ranks", "Code", "Stack, innermost first", "Evidence"];
    Table::new(title, &columns, rows)
        .note(note_on_first(MAX_ROWS, groups.len(), "row"))
        .without_empty_columns()
}

/// Beside a culprit, only the ranks that it holds up matter.
fn is_worth_naming(party: &Party, hang: &Hang) -> bool {
    match party.first.activity {
        Activity::Waiting | Activity::Called | Activity::Stalled => true,
        Activity::Outside => hang.kind == HangKind::Unexplained && party.first.frame.is_some(),
        Activity::Unknown => hang.kind == HangKind::Unexplained,
    }
}

/// Gives "rank 2", "ranks 0-1, 3" or "512 ranks".
fn subject(ranks: &[u32], begins_sentence: bool) -> String {
    let noun = if begins_sentence { "Rank" } else { "rank" };
    let stretches = ranks.chunk_by(|a, b| b - a == 1).count();
    match ranks {
        [only] => format!("{noun} {only}"),
        _ if stretches <= MAX_NAMED_STRETCHES => format!("{noun}s {}", ranges(ranks)),
        _ => counted(ranks.len(), "rank"),
    }
}

fn predicate(party: &Party, hang: &Hang) -> Text {
    let state = party.first;
    let verb = |one, several| if party.ranks.len() == 1 { one } else { several };
    let place = place_of(state, hang);
    match state.activity {
        Activity::Waiting if state.is_culprit => text![verb("is", "are"), " in ", place],
        Activity::Waiting => text![verb("waits", "wait"), " in ", place],
        Activity::Called => text!["called ", place],
        Activity::Stalled => {
            let peers = verb("its", "their");
            text![
                verb("is", "are"),
                " still in ",
                place,
                ", which ",
                peers,
                " peers finished"
            ]
        }
        Activity::Outside if state.frame.is_some() => text![verb("is", "are"), " in ", place],
        Activity::Outside => text![verb("has", "have"), " not arrived"],
        Activity::Unknown => absence(hang.basis).into(),
    }
}

fn absence(basis: Basis) -> &'static str {
    match basis {
        Basis::Dumps => "left no readable dump",
        Basis::Stacks => "left no stack",
        Basis::Watchdogs => "reported no timeout",
    }
}

/// Gives "all_reduce (sync_metrics, train.py:16)", or "read_shard (train.py:37)" outside a call.
fn place_of(state: &RankState, hang: &Hang) -> Text {
    let call = state.call.as_ref();
    let Some(call) = call.filter(|_| state.activity != Activity::Outside) else {
        return state.frame.as_ref().map(frame_text).unwrap_or_default();
    };
    let mut place = Text::verbatim(&call.operation);
    if let Some(input) = input_of(call).filter(|_| differs_in_input(call, hang)) {
        place.push(text![" of ", input]);
    }
    if let Some(frame) = &state.frame {
        let code = match frame.bare_function() {
            "main" | "<module>" => frame.location(),
            function => format!("{function}, {}", frame.location()),
        };
        place.push(text![" (", Text::verbatim(code), ")"]);
    }
    place
}

/// Whether the operation's name does not tell the sides of a mismatch apart.
fn differs_in_input(call: &Call, hang: &Hang) -> bool {
    let differs = |other: &Call| other.operation == call.operation && other != call;
    let mut calls = hang.states.iter().filter_map(|state| state.call.as_ref());
    hang.kind == HangKind::Mismatch && calls.any(differs)
}

/// Gives "2,097,152 Float elements".
fn input_of(call: &Call) -> Option<Text> {
    let elements = call.elements?;
    let element_type = Text::verbatim(call.element_type.as_deref().unwrap_or_default());
    let noun = if elements == 1 { "element" } else { "elements" };
    let words = [number::count(elements).into(), element_type, noun.into()];
    Some(Text::join(words, " "))
}

fn frame_text(frame: &Frame) -> Text {
    Text::verbatim(format!("{} ({})", frame.function, frame.location()))
}

fn party_row(party: &Party, hang: &Hang) -> Vec<Cell> {
    let state = party.first;
    let one_call = state.call.as_ref().filter(|_| party.is_one_call);
    let input = one_call.filter(|_| state.activity != Activity::Outside);
    let evidence = state.evidence.as_ref();
    vec![
        ranks_cell(&party.ranks),
        state_cell(state, hang.basis),
        cell_of(call_text(party)),
        cell_of(input.and_then(input_of)),
        cell_of(state.frame.as_ref().map(frame_text)),
        evidence.map_or_else(Cell::unknown, |place| Cell::place(&place.path, place.line)),
    ]
}

fn state_cell(state: &RankState, basis: Basis) -> Cell {
    let words = match state.activity {
        Activity::Outside if state.is_culprit => "has not arrived",
        Activity::Outside => "not seen to wait",
        Activity::Stalled => "in a call that its peers finished",
        Activity::Waiting => "waiting",
        Activity::Called => "made the call",
        Activity::Unknown => absence(basis),
    };
    if state.is_culprit {
        Cell::from(format!("culprit: {words}")).tone(Tone::Bad)
    } else {
        words.into()
    }
}

/// Gives "all_reduce #93 in group 0". The number and the group are left out unless all share them.
fn call_text(party: &Party) -> Option<Text> {
    let call = party.first.call.as_ref()?;
    let mut words = Text::verbatim(&call.operation);
    if let Some(sequence) = call.sequence.filter(|_| party.is_one_call) {
        words.push(format!(" #{sequence}"));
    }
    if let Some(group) = call.group.as_ref().filter(|_| party.is_one_call) {
        words.push(text![" in group ", Text::verbatim(group)]);
    }
    match party.first.activity {
        Activity::Outside => party.is_one_call.then(|| text!["after ", words]),
        _ => Some(words),
    }
}

fn stack_row(group: &StackGroup) -> Vec<Cell> {
    let stack = &group.stack;
    let shown = stack.frames.iter().take(MAX_SHOWN_FRAMES);
    let mut frames: Vec<Text> = shown.map(frame_text).collect();
    if stack.frames.len() > MAX_SHOWN_FRAMES {
        frames.push(counted(stack.frames.len() - MAX_SHOWN_FRAMES, "more frame").into());
    }
    vec![
        ranks_cell(&group.ranks),
        cell_of(stack.own_frame().map(frame_text)),
        Text::join(frames, " ← ").into(),
        Cell::place(&stack.path, stack.line),
    ]
}

fn ranks_cell(ranks: &[u32]) -> Cell {
    match ranks {
        [only] => only.to_string().into(),
        _ => format!("{} ({})", ranges(ranks), counted(ranks.len(), "rank")).into(),
    }
}

fn cell_of(words: Option<Text>) -> Cell {
    words.map_or_else(Cell::unknown, Cell::from)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::hangs::RankStack;
    use crate::analysis::hangs::tests::stack_in;
    use joblens_report::Evidence;

    /// Rank 2 is in a barrier, and `caller` says where each other rank called `all_reduce`.
    fn stacks(size: u32, caller: fn(u32) -> String) -> Vec<RankStack> {
        let stack = |rank| match rank {
            2 => stack_in(rank, "barrier", "main (train.py:22)"),
            _ => stack_in(rank, "all_reduce", &caller(rank)),
        };
        (0..size).map(stack).collect()
    }

    #[test]
    fn the_sentence_and_the_tables_begin_with_the_culprit() {
        let stacks = stacks(4, |_| "sync_metrics (train.py:16)".into());
        let hang = Hang::from_stacks(&stacks, None).unwrap();
        assert_eq!(
            sentence(&hang).as_str(),
            "Rank 2 is in barrier (train.py:22); \
             ranks 0-1, 3 wait in all_reduce (sync_metrics, train.py:16)"
        );
        assert!(
            !sentence(&hang)
                .without_quotes("…")
                .as_str()
                .contains("train")
        );
        let groups = StackGroup::of(&stacks);
        for table in [waits_table(&hang, ""), stacks_table(&groups, "")] {
            let link = &table.rows[0].last().unwrap().evidence;
            assert_eq!(*link, Some(Evidence::new("rank2.txt", 4)));
        }
    }

    #[test]
    fn many_ranks_in_many_places_stay_short() {
        let stacks = stacks(1024, |rank| format!("layer (model.py:{})", rank % 100));
        let hang = Hang::from_stacks(&stacks, None).unwrap();
        assert_eq!(
            sentence(&hang).as_str(),
            "Rank 2 is in barrier (train.py:22); \
             11 ranks wait in all_reduce (layer, model.py:0); \
             11 ranks wait in all_reduce (layer, model.py:1); 1,001 more ranks are elsewhere"
        );
        assert_eq!(waits_table(&hang, "").rows.len(), MAX_ROWS);
    }
}
