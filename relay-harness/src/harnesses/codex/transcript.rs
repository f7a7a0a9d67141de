//! A rollout's response items, which are what the model was sent.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde_json::Value;

use super::message;
use super::screen::Screen;
use super::store::{Header, Store};
use crate::json::{self, Field};
use crate::transcript::{
    Family, Format, Message, Omission, Part, Records, Role, Skipped, Subagent, Transcript,
};
use crate::{Harness, Unreadable};

pub(super) const FORMAT: Format = Format { recognises, read, add_subagents, find };

fn find(home: &Path, id: &str) -> Option<std::path::PathBuf> {
    Store::in_home(home, &mut Vec::new()).current(id).map(Path::to_owned)
}

/// How far forks of forks, or subagents of subagents, are followed.
const DEPTH: usize = 64;

fn recognises(record: &Value) -> bool {
    (record["type"].is_string() && record["payload"].is_object())
        || (record["role"].is_string() && !json::first(record, &["content", "message"]).is_null())
        || Header::parse(record).is_some()
}

fn read(records: &mut Records<'_>, path: Option<&Path>) -> Result<Transcript, Unreadable> {
    let mut reader = Reader {
        transcript: Transcript::empty(Harness::CODEX),
        model: None,
        turn: None,
        screen: Screen::default(),
    };
    let mut has_header = false;
    while let Some((line, record)) = records.next()? {
        // A fork that copies its origin's records copies that header too, after its own.
        if !has_header && let Some(header) = Header::parse(&record) {
            has_header = true;
            reader.inherit(&record, path, DEPTH, &mut records.skipped);
            let transcript = &mut reader.transcript;
            transcript.locator.native_id = header.id.unwrap_or_default();
            transcript.cwd = header.cwd;
            transcript.harness_version = header.version;
            transcript.started_at = header.started_at;
        }
        reader.take(line, &record, &mut records.skipped);
    }
    reader.screen.finish(&mut records.skipped);
    Ok(reader.transcript)
}

/// What is left out with a record that is no message, unless that is only bookkeeping.
fn omission(record: &Value) -> Option<Omission> {
    match (record["type"].as_str(), record["payload"]["type"].as_str()) {
        (Some("compacted"), _)
        | (Some("response_item"), Some("compaction" | "compaction_summary")) => {
            Some(Omission::EncryptedSummary)
        }
        (Some("response_item"), Some("ghost_snapshot" | "message")) => None,
        (
            Some(
                "event_msg"
                | "session_meta"
                | "turn_context"
                | "world_state"
                | "token_usage_record"
                | "inter_agent_communication_metadata",
            ),
            _,
        ) => None,
        (None, _) if record["record_type"] == "state" || Header::parse(record).is_some() => None,
        _ => Some(Omission::Unknown),
    }
}

struct Reader {
    transcript: Transcript,
    model: Option<String>,
    /// The id of the turn under way, and how many prompts it has had.
    turn: Option<(String, u32)>,
    screen: Screen,
}

impl Reader {
    /// Reads the history that a fork, or a reverted thread, leaves in the rollout it came from.
    fn inherit(
        &mut self,
        header: &Value,
        path: Option<&Path>,
        depth: usize,
        skipped: &mut Skipped,
    ) {
        let base = &header["payload"]["history_base"];
        let Some(id) = base["thread_id"].as_str() else { return };
        let store = path.map(|path| Store::around(path, &mut skipped.files));
        let origin = match &store {
            Some(store) if depth > 0 => store.by_rollout_id(id),
            _ => None,
        };
        let Some(origin) = origin else {
            let cause =
                format!("its earlier history is in the rollout {id:?}, which is out of reach");
            return skipped
                .files
                .push(Unreadable::new(path.unwrap_or(Path::new("the input")), cause));
        };
        let end = base["end_ordinal_exclusive"].integer();
        let outcome = Records::open(origin).and_then(|mut records| {
            let mut is_first = true;
            while let Some((_, record)) = records.next()?
                && end.zip(record["ordinal"].integer()).is_none_or(|(end, ordinal)| ordinal < end)
            {
                if std::mem::take(&mut is_first) {
                    self.inherit(&record, Some(origin), depth - 1, skipped);
                }
                self.take(0, &record, skipped);
            }
            let damage = records.skipped.damage.first();
            damage.map_or(Ok(()), |it| {
                Err(Unreadable::new(origin, format!("line {}: {}", it.line, it.cause)))
            })
        });
        skipped.files.extend(outcome.err());
    }

    fn take(&mut self, line: u64, record: &Value, skipped: &mut Skipped) {
        let kind = record["type"].as_str();
        let payload = &record["payload"];
        let item = if payload.is_null() { record } else { payload };
        if kind == Some("compacted") {
            self.take_kept(line, payload);
        }
        let found = match kind {
            Some("compacted") => {
                payload["message"].text().map(|text| (Role::Summary, vec![Part::Text { text }]))
            }
            _ if kind == Some("response_item") || payload.is_null() => message::parse(item),
            _ => None,
        };
        let Some((role, parts)) = found else {
            skipped.count(kind, payload["type"].as_str(), 1);
            if let Some(what) = omission(record) {
                skipped.reclassify(what);
            }
            if kind == Some("event_msg") {
                self.screen.note_event(payload, &self.transcript.messages, skipped);
            }
            return self.note(kind, payload, skipped);
        };
        let id = item["id"].text().or_else(|| (role == Role::User).then(|| self.id_in_turn())?);
        let at = json::first(record, &["timestamp", "created_at"]).time();
        let model = if role == Role::Assistant { self.model.clone() } else { None };
        self.transcript.started_at = self.transcript.started_at.or(at);
        let message = Message { id, role, at, model, line, parts };
        self.screen.note_message(&message);
        self.transcript.messages.push(message);
    }

    /// Takes what a compaction kept of the history, where the rollout has it nowhere else.
    fn take_kept(&mut self, line: u64, compacted: &Value) {
        // Codex cuts the middle out of a long prompt that it keeps.
        let start = |message: &Message| message.text().chars().take(200).collect::<String>();
        let earlier = self.transcript.messages.len();
        let starts: HashSet<_> = self.transcript.messages.iter().map(start).collect();
        let summary = compacted["message"].text();
        for item in compacted["replacement_history"].items() {
            let Some((role, parts)) = message::parse(item) else { continue };
            let kept = Message { id: item["id"].text(), role, at: None, model: None, line, parts };
            let text = kept.text();
            let is_known = match text.is_empty() {
                true => self.transcript.messages[..earlier].iter().any(|it| it.parts == kept.parts),
                false => starts.contains(&start(&kept)),
            };
            let is_summary = summary.as_ref().is_some_and(|summary| text.ends_with(summary));
            if !is_known && !is_summary && role != Role::System {
                self.transcript.messages.push(kept);
            }
        }
    }

    /// Older rollouts give messages no ids, and there a prompt goes by that of its turn.
    fn id_in_turn(&mut self) -> Option<String> {
        let (id, prompts) = self.turn.as_mut()?;
        *prompts += 1;
        Some(if *prompts == 1 { id.clone() } else { format!("{id}.{prompts}") })
    }

    fn note(&mut self, kind: Option<&str>, payload: &Value, skipped: &mut Skipped) {
        match (kind, payload["type"].as_str()) {
            (Some("turn_context"), _) => {
                self.model = payload["model"].text();
                self.transcript.cwd = self.transcript.cwd.take().or_else(|| payload["cwd"].text());
            }
            (_, Some("task_started" | "turn_started")) => {
                self.turn = payload["turn_id"].text().map(|id| (id, 0));
            }
            (_, Some("task_complete" | "turn_complete" | "turn_aborted")) => self.turn = None,
            (_, Some("thread_name_updated")) => {
                self.transcript.title = payload["thread_name"].text();
            }
            (_, Some("thread_rolled_back")) => {
                let messages = &mut self.transcript.messages;
                let turns =
                    payload["num_turns"].as_u64().map_or(0, |n| n.try_into().unwrap_or(usize::MAX));
                let prompts = (0..messages.len()).rev().filter(|&i| messages[i].role == Role::User);
                let kept = prompts.take(turns).last().unwrap_or(messages.len());
                for _ in messages.drain(kept..) {
                    skipped.omit(Omission::Rewound, Some("rewound"), None);
                }
            }
            _ => {}
        }
    }
}

type Children<'a> = HashMap<String, Vec<(&'a Path, Header)>>;

/// Only a child names its parent, so the first line of every rollout in the store is read.
fn add_subagents(root: &mut Transcript, path: &Path, family: &mut Family) {
    let store = Store::around(path, &mut root.skipped.files);
    let mut children = Children::new();
    for rollout in store.all_current() {
        match Header::read(rollout) {
            Ok(mut header) => {
                if let Some(parent) = header.parent_id.take() {
                    children.entry(parent).or_default().push((rollout, header));
                }
            }
            Err(problem) => root.skipped.files.push(problem),
        }
    }
    adopt(root, &mut children, family, DEPTH);
}

fn adopt(parent: &mut Transcript, children: &mut Children<'_>, family: &mut Family, depth: usize) {
    for (path, header) in children.remove(&parent.locator.native_id).unwrap_or_default() {
        if depth == 0 {
            parent.skipped.files.push(Unreadable::new(path, "it is more than 64 subagents deep"));
        } else if let Some(mut transcript) = family.load(path, parent) {
            adopt(&mut transcript, children, family, depth - 1);
            let call_id = spawning_call(parent, &transcript.locator.native_id);
            parent.subagents.push(Subagent { kind: header.role, call_id, transcript });
        }
    }
    parent.subagents.sort_by_key(|subagent| subagent.transcript.started_at);
}

/// The call whose result announces the child's id.
fn spawning_call(parent: &Transcript, child_id: &str) -> Option<String> {
    let announcement = format!("{{\"agent_id\":\"{child_id}\"");
    parent.messages.iter().flat_map(|message| &message.parts).find_map(|part| match part {
        Part::ToolResult { call_id, output, .. } if output.starts_with(&announcement) => {
            call_id.clone()
        }
        _ => None,
    })
}
