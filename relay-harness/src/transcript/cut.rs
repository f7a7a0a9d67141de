use std::collections::HashSet;

use super::{Message, Part, Role, Transcript, ids};
use crate::Error;

impl Transcript {
    /// The conversation as it stood before one user message, with the subagents started by then.
    ///
    /// An id that matches no user message, or several, is refused.
    pub fn before(&self, id: &str) -> Result<Self, Error> {
        let is_named =
            |message: &Message| message.role == Role::User && message.id.as_deref() == Some(id);
        let Some(index) = self.messages.iter().position(is_named) else {
            return Err(match self.messages.iter().filter(|it| ids::shares(it, id)).count() {
                0 => Error::NoSuchMessage(id.into()),
                matches => Error::AmbiguousMessage { id: id.into(), matches },
            });
        };
        let (kept, dropped) = self.messages.split_at(index);
        let cut = &dropped[0];

        // Position is proof where the starting call is known. Times can tie, or be missing.
        let earlier = call_ids(kept);
        let later = call_ids(dropped);
        let subagents =
            self.subagents.iter().filter(|subagent| match subagent.call_id.as_deref() {
                Some(call) if earlier.contains(call) != later.contains(call) => {
                    earlier.contains(call)
                }
                _ => subagent
                    .transcript
                    .started_at
                    .zip(cut.at)
                    .is_some_and(|(start, cut)| start < cut),
            });

        Ok(Self {
            locator: self.locator.clone(),
            title: self.title.clone(),
            cwd: self.cwd.clone(),
            harness_version: self.harness_version.clone(),
            started_at: self.started_at,
            lines: cut.line.saturating_sub(1),
            messages: kept.to_vec(),
            subagents: subagents.cloned().collect(),
            skipped: self.skipped.clone(),
            subagent_ids: self.subagent_ids.clone(),
        })
    }
}

fn call_ids(messages: &[Message]) -> HashSet<&str> {
    let parts = messages.iter().flat_map(|message| &message.parts);
    parts
        .filter_map(|part| if let Part::ToolCall { id, .. } = part { id.as_deref() } else { None })
        .collect()
}
