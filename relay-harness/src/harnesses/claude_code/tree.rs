//! Finds the conversation in a file whose records form a tree.
//!
//! A rewind leaves the abandoned turns in the file, and hangs the next prompt from an earlier
//! record. Following `parentUuid` back from the last record would shed those, but would also shed
//! the results of parallel tool calls, which hang side by side. So only prompts that start a turn
//! are chained, and every other record shares the fate of the prompt above it.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::json::Field;
use crate::transcript::{Message, Omission, Part, Role, Skipped};

/// What the tree needs of one record.
pub(super) struct Record {
    pub line: u64,
    pub uuid: Option<String>,
    pub parent: Option<String>,
    /// Where a compaction's boundary, which has no parent, belongs.
    logical_parent: Option<String>,
    /// Whether it says that it has no parent.
    is_root: bool,
    is_sidechain: bool,
    kind: Kind,
    /// The lines of one reply share this.
    reply_id: Option<String>,
    pub message: Option<Message>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    User,
    Progress,
    Other,
}

impl Record {
    pub(super) fn new(line: u64, record: &Value, message: Option<Message>) -> Self {
        Self {
            line,
            uuid: record["uuid"].text(),
            parent: record["parentUuid"].text(),
            logical_parent: record["logicalParentUuid"].text(),
            is_root: record.get("parentUuid").is_some_and(Value::is_null),
            is_sidechain: record["isSidechain"] == true,
            kind: match record["type"].as_str() {
                Some("user") => Kind::User,
                Some("progress") => Kind::Progress,
                _ => Kind::Other,
            },
            reply_id: record["message"]["id"].text(),
            message,
        }
    }

    fn starts_turn(&self) -> bool {
        self.kind == Kind::User && self.message.as_ref().is_some_and(|it| it.role == Role::User)
    }
}

/// Where a record hangs.
#[derive(Clone, Copy, Default)]
struct Lineage {
    /// The nearest prompt at or above it, as an index into `Tree::prompts`.
    prompt: Option<usize>,
    /// 0 for the session; higher for a subagent that an older version wrote into the same file.
    thread: usize,
}

struct Node {
    lineage: Lineage,
    reply_id: Option<String>,
    message: Message,
}

#[derive(Default)]
pub(super) struct Tree {
    lineages: HashMap<String, Lineage>,
    node_of: HashMap<String, usize>,
    /// For each prompt, the prompt before it.
    prompts: Vec<Option<usize>>,
    nodes: Vec<Node>,
    last: Lineage,
    last_in_session: Lineage,
    /// The prompt of the turn that the session ends with, commands aside.
    tip: Option<usize>,
    side_threads: usize,
    has_own_message: bool,
    /// Once one id names two different messages, links prove nothing and file order is used.
    ids_clash: bool,
}

impl Tree {
    pub(super) fn add(&mut self, record: Record, skipped: &mut Skipped) {
        if let (Some(message), Some(uuid)) = (&record.message, &record.uuid)
            && let Some(&earlier) = self.node_of.get(uuid)
        {
            // A compaction writes again the messages that it keeps, and goes on from the copies.
            if self.nodes[earlier].message.parts == message.parts {
                if !record.is_sidechain {
                    self.lineages.insert(uuid.clone(), self.last_in_session);
                }
                return skipped.count(Some("repeated"), None, 1);
            }
            self.ids_clash = true;
        }

        let mut lineage = self.parent(&record);
        if record.starts_turn() {
            self.prompts.push(lineage.prompt);
            lineage.prompt = Some(self.prompts.len() - 1);
        }
        // What hangs from a progress record, which no one can rewind to, follows the latest turn.
        let is_aside = record.kind == Kind::Progress && lineage.thread == 0;
        if let Some(uuid) = &record.uuid
            && !is_aside
        {
            self.lineages.insert(uuid.clone(), lineage);
        }
        let Some(message) = record.message else { return };
        if let Some(uuid) = record.uuid {
            self.node_of.insert(uuid, self.nodes.len());
        }
        self.has_own_message |= !record.is_sidechain;
        self.last = lineage;
        if lineage.thread == 0 {
            self.last_in_session = lineage;
            if moves_the_session_on(&message) {
                self.tip = lineage.prompt;
            }
        }
        self.nodes.push(Node { lineage, reply_id: record.reply_id, message });
    }

    fn parent(&mut self, record: &Record) -> Lineage {
        let link = record.parent.as_ref().or(record.logical_parent.as_ref());
        let is_root = record.starts_turn() && link.is_none() && record.is_root;
        match link.and_then(|uuid| self.lineages.get(uuid)) {
            Some(&lineage) => lineage,
            None if is_root && record.is_sidechain && self.has_own_message => {
                self.side_threads += 1;
                Lineage { prompt: None, thread: self.side_threads }
            }
            None if is_root => Lineage::default(),
            // The parent was on a damaged line, or in another file.
            None if record.is_sidechain => self.last,
            None => self.last_in_session,
        }
    }

    /// For each prompt, whether it leads to the tip or is a command that follows it.
    fn live_prompts(&self) -> Vec<bool> {
        let mut is_live = vec![self.ids_clash; self.prompts.len()];
        for prompt in std::iter::successors(self.tip, |&it| self.prompts[it]) {
            is_live[prompt] = true;
        }
        for (prompt, &before) in self.prompts.iter().enumerate() {
            is_live[prompt] |= Some(prompt) > self.tip
                && before >= self.tip
                && before.is_none_or(|it| is_live[it]);
        }
        is_live
    }

    /// The session's messages, and those of each subagent that shares its file.
    pub(super) fn finish(self, skipped: &mut Skipped) -> (Vec<Message>, Vec<Vec<Message>>) {
        let is_live = self.live_prompts();
        let mut threads: Vec<Vec<Message>> = vec![Vec::new(); self.side_threads + 1];
        let mut previous_reply = None;
        let mut unanswered = HashSet::new();
        for Node { lineage, reply_id, message } in self.nodes {
            // A result goes with its call, wherever it hangs.
            let mut answers_live_call = false;
            for part in &message.parts {
                if let Part::ToolResult { call_id: Some(id), .. } = part {
                    answers_live_call |= unanswered.remove(id);
                }
            }
            if lineage.thread == 0
                && lineage.prompt.is_some_and(|it| !is_live[it])
                && !answers_live_call
            {
                skipped.omit(Omission::Rewound, Some("rewound"), None);
                continue;
            }
            for part in &message.parts {
                if let Part::ToolCall { id: Some(id), .. } = part {
                    unanswered.insert(id.clone());
                }
            }
            let reply = match message.role {
                Role::Assistant => reply_id.map(|id| (lineage.thread, id)),
                _ => None,
            };
            match threads[lineage.thread].last_mut() {
                Some(start) if reply.is_some() && reply == previous_reply => {
                    start.parts.extend(message.parts);
                }
                _ => threads[lineage.thread].push(message),
            }
            previous_reply = reply;
        }
        (threads.remove(0), threads)
    }
}

/// A command such as `/exit` does not: a forgotten terminal hangs one from long ago.
fn moves_the_session_on(message: &Message) -> bool {
    match message.role {
        Role::User => {
            !message.parts.iter().filter_map(Part::text).any(|it| it.starts_with("<command-"))
        }
        role => matches!(role, Role::Assistant | Role::Summary),
    }
}
