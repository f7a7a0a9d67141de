//! Schedules, and questions for people.

use relay_core::{EventKind, ScheduleChange};

use super::{Check::EachCommit, CommitState, Invariant, Verdict, ensure};
use crate::history::Text;

pub(super) const INVARIANTS: &[Invariant] = &[
    ("each_slot_is_fired_or_counted_once", EachCommit(each_slot_is_fired_or_counted_once)),
    ("a_user_question_is_settled_once", EachCommit(a_user_question_is_settled_once)),
];

/// The grid moves by exactly the slots that have come, and each is in a prompt or waits for one.
fn each_slot_is_fired_or_counted_once(state: &CommitState<'_>) -> Verdict {
    for change in state.commit.changed("schedules") {
        let Some(before) = change.before.as_ref().map(|row| &row["schedule"]) else { continue };
        let id = before.text("schedule_id");
        let fired = state.commit.events.iter().filter_map(|event| match &event.kind {
            EventKind::ScheduleChanged {
                schedule_id,
                change: ScheduleChange::Fired,
                slots,
                ..
            } => (schedule_id.as_str() == id).then_some(*slots),
            _ => None,
        });
        let firings = fired.clone().count();
        let fired = fired.sum::<u64>();
        let messages = state.commit.inserted("messages");
        let prompts =
            messages.filter(|row| row["kind"] == "prompt" && row.text("text").contains(id));
        ensure!(
            prompts.count() == firings,
            "{id} fired {firings} times, with other prompts than that"
        );

        let Some(after) = change.after.as_ref().map(|row| &row["schedule"]) else { continue };
        let period = 60_000 * before.number("every_minutes");
        let come = match (before.time("next_at"), after.time("next_at")) {
            (Some(was), Some(is)) if was != is => {
                let moved = is.millis() - was.millis();
                let now = state.commit.at.millis();
                let on_grid = moved > 0 && moved.unsigned_abs().checked_rem(period) == Some(0);
                ensure!(on_grid, "{id} left its grid, from {was} to {is}");
                let latest = is.millis().saturating_sub_unsigned(period);
                ensure!(
                    latest <= now && now < is.millis(),
                    "{id} went to {is} at {}",
                    state.commit.at
                );
                moved.unsigned_abs() / period
            }
            (was, is) => u64::from(was != is),
        };
        let waited = before.number("waiting_slots");
        let waits = after.number("waiting_slots");
        ensure!(
            waited + come == fired + waits,
            "{id} had {waited} slots waiting and {come} came, but {fired} fired and {waits} wait"
        );
    }
    Ok(())
}

fn a_user_question_is_settled_once(state: &CommitState<'_>) -> Verdict {
    for (before, after) in state.commit.updated("user_questions") {
        let id = before.text("question_id");
        let state = before.text("state");
        ensure!(state == "pending" || before == after, "{id} changed once it was {state}");
    }
    Ok(())
}
