//! What must hold of two paired relays once all has been said, read from their stored rows.

use std::collections::{BTreeMap, BTreeSet};

use relay_core::Limits;

use super::RELAYS;
use crate::{
    Coverage,
    history::{History, Moment, Text},
    invariants::Violation,
};

/// A message with one recipient, as one relay stored it.
#[derive(Clone, Debug, Default)]
struct Stored {
    moment: Moment,
    side: usize,
    id: String,
    /// Its id on the other relay, if it came from there.
    original: Option<String>,
    from: String,
    to: String,
    is_answer: bool,
    from_person: bool,
    /// Where its receipt ended.
    state: String,
}

impl Stored {
    fn leaves(&self) -> bool {
        self.to.contains('/')
    }
}

/// Every message that a session sent, in the order of their commits.
fn stored(history: &History) -> Vec<Stored> {
    let mut all: Vec<Stored> = Vec::new();
    for commit in &history.commits {
        let side = usize::from(commit.workspace.as_str() == RELAYS[1]);
        let sent = commit.inserted("messages").filter(|message| message["from"].is_object());
        all.extend(sent.map(|message| Stored {
            moment: commit.moment,
            side,
            id: message.text("id").to_owned(),
            original: message["original"].as_str().map(str::to_owned),
            from: message["from"].text("session").to_owned(),
            to: message["to"][0].as_str().unwrap_or_default().to_owned(),
            is_answer: message["kind"] == "answer",
            from_person: message["from"]["person"] == true,
            state: String::new(),
        }));
        for receipt in commit.stored("receipts") {
            let its =
                |message: &&mut Stored| message.side == side && message.id == receipt["message"];
            for it in all.iter_mut().filter(its) {
                it.state = receipt.text("state").to_owned();
            }
        }
    }
    all
}

pub(super) fn check(
    history: &History,
    limits: &Limits,
    coverage: &mut Coverage,
) -> Result<(), Violation> {
    let stored = stored(history);
    for side in 0..2 {
        crosses_once_and_in_order(&stored, side)?;
    }
    let furthest = stays_within(&stored, limits.crossings)?;

    for _ in stored.iter().filter(|it| it.original.is_some()) {
        coverage.mark("pairs: a message crosses");
    }
    if furthest == limits.crossings {
        coverage.mark("pairs: a chain reaches its limit");
    }
    let pairs = history.commits.iter().flat_map(|commit| commit.updated("pairs"));
    for (before, after) in pairs {
        if before["state"] == "down" && after["state"] == "up" {
            coverage.mark("pairs: contact comes back");
        }
    }
    Ok(())
}

fn crosses_once_and_in_order(stored: &[Stored], side: usize) -> Result<(), Violation> {
    let violation =
        |check, message: &Stored, problem| Err(Violation::new(check, message.moment, problem));
    const ONCE: &str = "mail_crosses_once_and_in_order";
    let mut arrivals = stored.iter().filter(|it| it.side != side && it.original.is_some());
    for sent in stored.iter().filter(|it| it.side == side && it.leaves()) {
        let Some(arrival) = arrivals.next() else {
            return violation(ONCE, sent, format!("{} never arrived", sent.id));
        };
        if arrival.original.as_ref() != Some(&sent.id) {
            return violation(
                ONCE,
                arrival,
                format!("{:?} arrived where {} was due", arrival.original, sent.id),
            );
        }
        if arrival.state != sent.state {
            let problem = format!("{} is {} here and {} there", sent.id, sent.state, arrival.state);
            return violation("receipts_cross", sent, problem);
        }
    }
    arrivals
        .next()
        .map_or(Ok(()), |it| violation(ONCE, it, format!("{:?} arrived again", it.original)))
}

/// Follows each chain of messages, and returns the most crossings that one made.
fn stays_within(stored: &[Stored], limit: u32) -> Result<u32, Violation> {
    // Of the chain that each session is in, and of each message that set out and was no reply.
    let mut sessions = BTreeMap::new();
    let mut set_out = BTreeMap::new();
    let mut callers = BTreeSet::new();
    for message in stored.iter().filter(|message| !message.is_answer) {
        let Stored { side, from, to, .. } = message;
        let so_far =
            if !message.from_person { sessions.get(&(*side, from)).copied() } else { None };
        let so_far = so_far.unwrap_or(0);
        if let Some(original) = &message.original {
            if let Some(&crossings) = set_out.get(&(1 - side, original)) {
                sessions.insert((*side, to), crossings);
                callers.insert((*side, to, from));
            }
        } else if !message.leaves() {
            sessions.insert((*side, to), so_far);
        } else if !callers.contains(&(*side, from, to)) {
            if so_far >= limit {
                let problem = format!("{} set out after {so_far} crossings", message.id);
                return Err(Violation::new("chains_cross_at_most_twice", message.moment, problem));
            }
            set_out.insert((*side, &message.id), so_far + 1);
        }
    }
    Ok(set_out.into_values().max().unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A message from `from` on `side` to `to` on the other, and its arrival.
    fn crossing(side: usize, id: &str, from: &str, to: &str) -> [Stored; 2] {
        let sent = Stored {
            side,
            id: id.into(),
            from: from.into(),
            to: format!("p/{to}"),
            ..Stored::default()
        };
        let from = format!("p/{from}");
        let original = Some(id.into());
        [sent, Stored { side: 1 - side, original, from, to: to.into(), ..Stored::default() }]
    }

    #[test]
    fn a_loss_a_repeat_a_swap_and_a_stale_receipt_are_all_rejected() {
        let [one, first] = crossing(0, "1", "a", "b");
        let [two, second] = crossing(0, "2", "a", "b");
        let verdict = |arrivals: &[&Stored]| {
            let all: Vec<_> = [&one, &two].iter().chain(arrivals).map(|&it| it.clone()).collect();
            crosses_once_and_in_order(&all, 0).map_err(|violation| violation.check)
        };
        assert_eq!(verdict(&[&first, &second]), Ok(()));
        for wrong in [&[&first][..], &[&first, &second, &second], &[&second, &first]] {
            assert_eq!(verdict(wrong).unwrap_err(), "mail_crosses_once_and_in_order");
        }
        let read = Stored { state: "retrieved".into(), ..second.clone() };
        assert_eq!(verdict(&[&first, &read]).unwrap_err(), "receipts_cross");
    }

    #[test]
    fn a_third_crossing_is_rejected_unless_it_is_a_reply() {
        let twice = [crossing(0, "1", "a", "x"), crossing(1, "2", "x", "b")].concat();
        let then = |to| stays_within(&[&twice[..], &crossing(0, "3", "b", to)].concat(), 2);
        assert_eq!(then("x").unwrap(), 2);
        assert_eq!(then("y").unwrap_err().check, "chains_cross_at_most_twice");
    }
}
