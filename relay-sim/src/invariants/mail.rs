//! Messages, receipts, retries and waiting.

use std::{collections::BTreeSet, time::Duration};

use relay_core::ReceiptState;
use serde_json::Value;

use super::{
    Check::{EachCommit, Whole},
    CommitState, Finding, Invariant, Verdict, ensure,
};
use crate::{
    Fault,
    history::{Action, Call, Caller, History, Moment, Text},
    world::POLL,
};

pub(super) const INVARIANTS: &[Invariant] = &[
    ("receipts_never_go_back", EachCommit(receipts_never_go_back)),
    ("inboxes_count_true", EachCommit(inboxes_count_true)),
    ("one_final_answer", EachCommit(one_final_answer)),
    ("one_effect_per_request_id", Whole(one_effect_per_request_id)),
    ("no_wait_sleeps_through_mail", Whole(no_wait_sleeps_through_mail)),
];

fn receipts_never_go_back(state: &CommitState<'_>) -> Verdict {
    for (before, after) in state.commit.updated("receipts") {
        let message = after.text("message");
        let was = before.text("state");
        let is = after.text("state");
        let rank = |state| ReceiptState::NAMES.iter().position(|name| *name == state);
        ensure!(rank(is) >= rank(was), "the receipt for {message} went from {was} to {is}");
        let revived = before["pending"] == false && after["pending"] == true;
        ensure!(!revived, "{message} is pending again");
    }
    Ok(())
}

fn inboxes_count_true(state: &CommitState<'_>) -> Verdict {
    let changed = state.commit.changed("receipts").chain(state.commit.changed("mailboxes"));
    let sessions: BTreeSet<_> =
        changed.filter_map(|change| Some(change.after.as_ref()?.text("session"))).collect();
    for session in sessions {
        let is_pending = |row: &&Value| row["session"] == session && row["pending"] == true;
        let pending = state.table("receipts").filter(is_pending).count() as u64;
        let counted = state.row("mailboxes", session).map_or(0, |row| row.number("pending"));
        ensure!(pending == counted, "{session} has {pending} pending, and counts {counted}");
    }
    Ok(())
}

fn one_final_answer(state: &CommitState<'_>) -> Verdict {
    for answer in state.commit.inserted("messages").filter(|row| !row["reply_to"].is_null()) {
        let question = &answer["reply_to"];
        let author = &answer["from"]["session"];
        let ends_it = |earlier: &Value| {
            earlier["phase"] == "final"
                && (&earlier["reply_to"], &earlier["from"]["session"]) == (question, author)
                && earlier.number("seq") < answer.number("seq")
        };
        ensure!(!state.table("messages").any(ends_it), "{author} answered {question} again");
    }
    Ok(())
}

/// The workload gives each message a text of its own, so copies can be counted.
fn one_effect_per_request_id(history: &History) -> Finding {
    let sends = history.calls.iter().enumerate().filter_map(|(index, call)| {
        matches!(call.name(), "ask" | "answer" | "post").then_some(())?;
        let mut arguments = call.arguments();
        let text = ["question", "answer", "text"].map(|field| arguments[field].take());
        let text = text.into_iter().find(Value::is_string)?;
        let request = match (&call.caller, arguments["request_id"].as_str()) {
            (Caller::Session { id, generation, .. }, Some(request)) => {
                format!("{id}/{generation}/{request}")
            }
            _ => index.to_string(),
        };
        Some((text, request))
    });
    let sends: Vec<_> = sends.collect();
    let mut stored = Vec::new();
    for commit in &history.commits {
        if let Some((_, request)) = commit.updated("requests").next() {
            return Err((
                commit.moment,
                format!("request {} was carried out again", request["id"]),
            ));
        }
        for text in commit.inserted("messages").map(|message| &message["text"]) {
            stored.push(text);
            let requests =
                sends.iter().filter(|(sent, _)| sent == text).map(|(_, request)| request);
            let requests = requests.collect::<BTreeSet<_>>().len();
            let copies = stored.iter().filter(|&&earlier| earlier == text).count();
            ensure!(
                requests == 0 || copies <= requests,
                at commit.moment,
                "{text} was stored {copies} times for {requests} requests"
            );
        }
    }
    Ok(())
}

fn no_wait_sleeps_through_mail(history: &History) -> Finding {
    for call in history.calls.iter().filter(|call| matches!(call.action, Action::Wait)) {
        let Call { caller: Caller::Session { id, .. }, ending: Some(ending), .. } = call else {
            continue;
        };
        // Every fault so far may still be delaying someone.
        let delay = |fault| match fault {
            Fault::Stall(seconds) => Duration::from_secs(seconds.into()),
            _ => POLL * 3,
        };
        let slack = POLL + history.faults(0..ending.moment).map(delay).sum();
        for (queued, left) in times_queued(history, id.as_str()) {
            let from = queued.max(call.began);
            let to = left.min(ending.moment);
            let slept = history.time_at(to).since(history.time_at(from));
            ensure!(slept <= slack, at to, "{id} slept for {slept:?} with a message queued");
        }
    }
    Ok(())
}

/// From when to when each of a session's messages was queued and pending.
fn times_queued(history: &History, session: &str) -> Vec<(Moment, Moment)> {
    let mut spells: Vec<(u64, Moment, Moment)> = Vec::new();
    for commit in &history.commits {
        let receipts = commit.stored("receipts");
        for receipt in receipts.filter(|receipt| receipt["session"] == session) {
            let seq = receipt.number("seq");
            let queued = receipt["state"] == "queued" && receipt["pending"] == true;
            match spells.iter_mut().find(|spell| spell.0 == seq) {
                None if queued => spells.push((seq, commit.moment, Moment::MAX)),
                Some(spell) if !queued => spell.2 = spell.2.min(commit.moment),
                _ => {}
            }
        }
    }
    spells.into_iter().map(|(_, from, to)| (from, to)).collect()
}
