//! `projects/<project>/<session>.jsonl`, and its subagents: in `<session>/subagents/`, or in older
//! versions beside it.

use std::path::Path;

use serde_json::Value;

use super::queue::Queue;
use super::tree::{Record, Tree};
use super::{message, order};
use crate::json::{self, Field};
use crate::transcript::{Family, Format, Records, Subagent, Transcript};
use crate::{Harness, Unreadable, file};

pub(super) const FORMAT: Format = Format { recognises, read, add_subagents, find };

fn find(home: &Path, id: &str) -> Option<std::path::PathBuf> {
    let name = format!("{id}.jsonl");
    let files = crate::file::below(&home.join("projects"), 2, &mut Vec::new());
    let named = files.into_iter().filter(|path| crate::file::name(path) == name);
    named.max_by_key(|path| path.metadata().and_then(|it| it.modified()).ok())
}

fn recognises(record: &Value) -> bool {
    let marks = ["sessionId", "parentUuid", "uuid", "leafUuid"];
    record["type"].is_string()
        && (marks.iter().any(|mark| record.get(mark).is_some())
            || record["message"]["role"] == record["type"])
}

fn read(records: &mut Records<'_>, _: Option<&Path>) -> Result<Transcript, Unreadable> {
    let mut transcript = Transcript::empty(Harness::CLAUDE_CODE);
    let mut all = Vec::new();
    let mut queue = Queue::default();
    let mut made_up_title = None;
    while let Some((line, record)) = records.next()? {
        // A resumed session starts with records that bear its predecessor's id, so the last wins.
        // The first folder wins, since later ones follow the shell's `cd`.
        if let Some(id) = record["sessionId"].as_str() {
            id.clone_into(&mut transcript.locator.native_id);
        }
        transcript.cwd = transcript.cwd.or_else(|| record["cwd"].text());
        transcript.started_at = transcript.started_at.or_else(|| record["timestamp"].time());
        transcript.harness_version = record["version"].text().or(transcript.harness_version);
        transcript.title = record["customTitle"].text().or(transcript.title);
        made_up_title = record["aiTitle"].text().or(made_up_title);
        transcript.subagent_ids.extend(record["toolUseResult"]["agentId"].text());

        let message = message::parse(line, &record);
        if message.is_none() {
            records.skipped.count(record["type"].as_str(), record["subtype"].as_str(), 1);
            if let Some(what) = message::omission(&record) {
                records.skipped.reclassify(what);
            }
        }
        if record["type"] == "queue-operation" {
            queue.follow(all.len(), line, &record, &mut records.skipped);
        }
        all.push(Record::new(line, &record, message));
    }
    queue.finish(&mut all, &mut records.skipped);
    let mut tree = Tree::default();
    for record in order::parents_first(all) {
        tree.add(record, &mut records.skipped);
    }
    transcript.title = transcript.title.or(made_up_title);

    let side_threads;
    (transcript.messages, side_threads) = tree.finish(&mut records.skipped);
    for messages in side_threads {
        let mut own =
            Transcript { cwd: transcript.cwd.clone(), ..Transcript::empty(Harness::CLAUDE_CODE) };
        if let Some(first) = messages.first() {
            own.locator.native_id = first.id.clone().unwrap_or_default();
            own.started_at = first.at;
        }
        let own = Transcript { messages, ..own };
        transcript.subagents.push(Subagent { kind: None, call_id: None, transcript: own });
    }
    Ok(transcript)
}

/// The name of a subagent's file without its ending, as in `agent-a1b2c3d4`.
fn agent_name(path: &Path) -> Option<&str> {
    file::name(path).strip_suffix(".jsonl").filter(|name| name.starts_with("agent-"))
}

/// Whether a subagent's file, in a folder that many sessions share, is this one's.
fn belongs_to(parent: &Transcript, path: &Path) -> bool {
    let Some(id) = agent_name(path).and_then(|name| name.strip_prefix("agent-")) else {
        return false;
    };
    // One that never finished is not named by its parent.
    let first = || Records::open(path).ok()?.next().ok()?;
    parent.subagent_ids.contains(id)
        || first().is_some_and(|(_, record)| record["sessionId"] == parent.locator.native_id)
}

fn add_subagents(parent: &mut Transcript, path: &Path, family: &mut Family) {
    let session = file::name(path).trim_end_matches(".zst").trim_end_matches(".jsonl");
    let folder = path.with_file_name(session).join("subagents");
    let mut paths = Vec::new();
    if folder.is_dir() {
        // Workflows put their agents two folders further down.
        paths = file::below(&folder, 3, &mut parent.skipped.files);
    }
    if let (None, Some(project)) = (agent_name(path), path.parent()) {
        let beside = file::below(project, 1, &mut Vec::new());
        paths.extend(beside.into_iter().filter(|path| belongs_to(parent, path)));
    }
    for path in paths {
        let Some(id) = agent_name(&path) else { continue };
        let Some(mut transcript) = family.load(&path, parent) else { continue };
        // Its records may bear the parent's session id.
        transcript.locator.native_id = id.into();
        let about = file::document(&path.with_extension("meta.json"));
        let about = about.map_err(|problem| parent.skipped.files.push(problem)).ok().flatten();
        let about = about.unwrap_or_default();
        transcript.title = about["description"].text().or(transcript.title);
        let call_id = json::first(&about, &["toolUseId", "toolUseID"]).text();
        parent.subagents.push(Subagent { kind: about["agentType"].text(), call_id, transcript });
    }
    parent.subagents.sort_by_key(|subagent| subagent.transcript.started_at);
}
