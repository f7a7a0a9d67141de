//! What is known of a provider's use: only what its launches have said as they ended.

use relay_core::{Spend, Timestamp};
use serde::{Deserialize, Serialize};

use super::home::Exit;
use crate::log::one_line;

/// The room that is left for the owner's note in a provider's `usage`.
const NOTE_CHARS: usize = 250;

#[derive(Serialize, Deserialize)]
pub(super) struct Usage {
    since: Timestamp,
    spent: Spend,
    /// When its latest launch ended, if that was at a usage limit.
    limited_at: Option<Timestamp>,
}

impl Usage {
    pub(super) fn since(now: Timestamp) -> Self {
        Self { since: now, spent: Spend::default(), limited_at: None }
    }

    pub(super) fn count(&mut self, exit: &Exit, now: Timestamp) {
        self.spent += exit.spent;
        self.limited_at = exit.is_at_a_limit.then_some(now);
    }
}

/// What agents read in the catalog. `note` is the owner's.
pub(super) fn words(usage: Option<&Usage>, note: Option<&str>) -> String {
    let mut sentences = Vec::new();
    if let Some(at) = usage.and_then(|usage| usage.limited_at) {
        sentences.push(format!("Its latest launch met a usage limit, at {at}."));
    }
    if let Some(Usage { since, spent, .. }) = usage.filter(|it| it.spent != Spend::default()) {
        let Spend { tokens_in, tokens_out, cost, .. } = *spent;
        let cost = if cost > 0.0 { format!(", at a cost of {cost:.2}") } else { String::new() };
        sentences.push(format!(
            "Since {since} its launches have used {tokens_in} tokens in and {tokens_out} out{cost}."
        ));
    }
    sentences.push("What remains of its allowance is not known.".to_owned());
    sentences.extend(note.map(|note| format!("The owner says: {}", one_line(note, NOTE_CHARS))));
    sentences.join(" ")
}
