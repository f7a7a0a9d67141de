//! Finds the conversation in a file whose records form a tree.
//!
//! A rewind leaves the abandoned turns in the file, and hangs the next prompt from an earlier
//! record. Following `parentUuid` back from the last record would shed those, but would also shed
//! the results of parallel tool calls, which hang side by side. So only prompts are chained, and
//! every other record shares the fate of the prompt above it.

use std::collections::HashMap;

use serde_json::Value;

use crate::transcript::{Message, Role, Skipped};

/// Where a record hangs.
#[derive(Clone, Copy, Default)]
struct Place {
    /// The nearest prompt at or above it, as an index into `Tree::prompts`.
    prompt: Option<usize>,
    /// 0 for the session; higher for a subagent that an older version wrote into the same file.
    thread: usize,
}

struct Node {
    place: Place,
    /// The lines of one reply share this.
    reply_id: Option<String>,
    message: Message,
}

#[derive(Default)]
pub(super) struct Tree {
    places: HashMap<String, Place>,
    node_of: HashMap<String, usize>,
    /// For each prompt, the prompt before it.
    prompts: Vec<Option<usize>>,
    nodes: Vec<Node>,
    last: Place,
    last_in_session: Place,
    side_threads: usize,
    has_own_message: bool,
    /// Once one id names two different messages, links prove nothing and file order is used.
    ids_clash: bool,
}

impl Tree {
    pub(super) fn add(&mut self, record: &Value, message: Option<Message>, skipped: &mut Skipped) {
        let uuid = record["uuid"].as_str();
        if let Some(message) = &message
            && let Some(&earlier) = uuid.and_then(|uuid| self.node_of.get(uuid))
        {
            // A compaction writes again the messages that it keeps.
            if self.nodes[earlier].message.parts == message.parts {
                return skipped.count(Some("repeated"), None, 1);
            }
            self.ids_clash = true;
        }

        let is_prompt = message.as_ref().is_some_and(|message| message.role == Role::User);
        let mut place = self.parent(record, is_prompt);
        if is_prompt {
            self.prompts.push(place.prompt);
            place.prompt = Some(self.prompts.len() - 1);
        }
        if let Some(uuid) = uuid {
            self.places.insert(uuid.into(), place);
        }
        let Some(message) = message else { return };
        if let Some(uuid) = uuid {
            self.node_of.insert(uuid.into(), self.nodes.len());
        }
        self.has_own_message |= record["isSidechain"] != true;
        self.last = place;
        if place.thread == 0 {
            self.last_in_session = place;
        }
        let reply_id = record["message"]["id"].as_str().map(str::to_owned);
        self.nodes.push(Node { place, reply_id, message });
    }

    fn parent(&mut self, record: &Value, is_prompt: bool) -> Place {
        let is_sidechain = record["isSidechain"] == true;
        let link = record["parentUuid"].as_str().or(record["logicalParentUuid"].as_str());
        let is_root = is_prompt && link.is_none() && record.get("parentUuid").is_some();
        match link.and_then(|uuid| self.places.get(uuid)) {
            Some(&place) => place,
            None if is_root && is_sidechain && self.has_own_message => {
                self.side_threads += 1;
                Place { prompt: None, thread: self.side_threads }
            }
            None if is_root => Place::default(),
            // The parent was on a damaged line, or in another file.
            None if is_sidechain => self.last,
            None => self.last_in_session,
        }
    }

    /// The session's messages, and those of each subagent that shares its file.
    pub(super) fn finish(self, skipped: &mut Skipped) -> (Vec<Message>, Vec<Vec<Message>>) {
        let mut is_live = vec![self.ids_clash; self.prompts.len()];
        let chain = std::iter::successors(self.last_in_session.prompt, |&it| self.prompts[it]);
        chain.for_each(|prompt| is_live[prompt] = true);

        let mut threads: Vec<Vec<Message>> = vec![Vec::new(); self.side_threads + 1];
        let mut previous_reply = None;
        for Node { place, reply_id, message } in self.nodes {
            if place.thread == 0 && place.prompt.is_some_and(|prompt| !is_live[prompt]) {
                skipped.count(Some("rewound"), None, 1);
                continue;
            }
            let reply =
                reply_id.filter(|_| message.role == Role::Assistant).map(|id| (place.thread, id));
            match threads[place.thread].last_mut() {
                Some(start) if reply.is_some() && reply == previous_reply => {
                    start.parts.extend(message.parts);
                }
                _ => threads[place.thread].push(message),
            }
            previous_reply = reply;
        }
        (threads.remove(0), threads)
    }
}
