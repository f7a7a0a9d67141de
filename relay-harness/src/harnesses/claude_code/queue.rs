//! Prompts that were typed during a turn. Some versions record them only as entering and leaving
//! a queue, and others write a message as well.

use std::collections::VecDeque;

use serde_json::Value;

use super::message;
use super::tree::Record;
use crate::transcript::{Message, Omission, Role, Skipped};

/// How many records away from its leaving the queue a prompt's own record is looked for.
const NEAR: usize = 200;

#[derive(Default)]
pub(super) struct Queue {
    waiting: VecDeque<Message>,
    /// Each prompt that was given to the model, with the place of the record that says so.
    given: Vec<(usize, Message)>,
}

impl Queue {
    /// Follows a `queue-operation`, which is the file's record number `at`.
    pub(super) fn follow(&mut self, at: usize, line: u64, record: &Value, skipped: &mut Skipped) {
        let named = message::queued(line, record);
        let operation = record["operation"].as_str();
        if operation == Some("enqueue") {
            return self.waiting.push_back(named);
        }
        let is_named = |prompt: &Message| named.parts.is_empty() || prompt.parts == named.parts;
        let Some(prompt) =
            self.waiting.iter().position(is_named).and_then(|it| self.waiting.remove(it))
        else {
            return;
        };
        let was_absorbed =
            record["reason"].as_str().is_none_or(|reason| reason.contains("absorbed"));
        match operation {
            _ if prompt.parts.is_empty() => {}
            Some("dequeue") => self.given.push((at, prompt)),
            Some("remove") if was_absorbed => self.given.push((at, prompt)),
            // It went back to the input line.
            _ => skipped.reclassify(Omission::UnsentPrompt),
        }
    }

    /// Gives each prompt that has no record of its own to the record at which it left the queue.
    pub(super) fn finish(self, records: &mut [Record], skipped: &mut Skipped) {
        let mut unclaimed = std::collections::HashMap::new();
        let unsent = self.waiting.into_iter().filter(|prompt| !prompt.parts.is_empty());
        let unsent = unsent.map(|prompt| {
            let at = records.partition_point(|record| record.line <= prompt.line);
            (None, at, prompt)
        });
        let given = self.given.into_iter().map(|(at, prompt)| (Some(at), at, prompt));
        let mut without_record = Vec::new();
        for (left_at, at, prompt) in given.chain(unsent) {
            let text = prompt.text();
            // A command's record spells it otherwise, and several prompts may be joined in one.
            let wanted =
                text.split(' ').next().filter(|it| it.starts_with('/')).unwrap_or(text.trim());
            let mut near = at.saturating_sub(NEAR)..records.len().min(at + NEAR);
            let has_record = near.any(|other| {
                let Some(own) =
                    records[other].message.as_ref().filter(|it| may_repeat(it, &prompt))
                else {
                    return false;
                };
                let rest: &mut String = unclaimed.entry(other).or_insert_with(|| own.text());
                let found = find_whole(rest, wanted);
                found
                    .inspect(|&start| rest.replace_range(start..start + wanted.len(), ""))
                    .is_some()
            });
            if !has_record {
                without_record.push((left_at, prompt));
            }
        }
        for (left_at, prompt) in without_record {
            match left_at {
                Some(at) => records[at].message = Some(prompt),
                None => skipped.reclassify(Omission::UnsentPrompt),
            }
        }
    }
}

fn may_repeat(message: &Message, queued: &Message) -> bool {
    // Two records may have run together on one line.
    message.line >= queued.line && matches!(message.role, Role::User | Role::Notice | Role::Tool)
}

/// Where `wanted` is in `text` as whole lines or a whole element, and not as part of a sentence.
fn find_whole(text: &str, wanted: &str) -> Option<usize> {
    let is_edge = |c: Option<char>| c.is_none_or(|c| "\n<>".contains(c));
    let mut starts = text.match_indices(wanted).map(|(start, _)| start);
    starts.find(|&start| {
        is_edge(text[..start].trim_end_matches(' ').chars().next_back())
            && is_edge(text[start + wanted.len()..].trim_start_matches(' ').chars().next())
    })
}
