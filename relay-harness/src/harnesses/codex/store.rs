//! Finding rollouts: `sessions/YYYY/MM/DD/rollout-<time>-<thread>[_<rollout>].jsonl[.zst]`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::file::{self, Stamp};
use crate::json::{self, Field};
use crate::transcript::Records;
use crate::{Time, Unreadable};

const FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];

/// The rollouts of one home, by thread. A thread that was reverted has several.
pub(super) struct Store(BTreeMap<String, Vec<PathBuf>>);

impl Store {
    pub(super) fn in_home(home: &Path, unreadable: &mut Vec<Unreadable>) -> Self {
        Self::of(FOLDERS.iter().flat_map(|folder| file::below(&home.join(folder), 4, unreadable)))
    }

    /// The store that a rollout lies in or, for one that was copied out, its own folder.
    pub(super) fn around(rollout: &Path, unreadable: &mut Vec<Unreadable>) -> Self {
        let folder = rollout.ancestors().take(5).find(|it| FOLDERS.contains(&file::name(it)));
        match folder.and_then(Path::parent) {
            Some(home) => Self::in_home(home, unreadable),
            None => Self::of(file::below(rollout.parent().unwrap_or(rollout), 1, unreadable)),
        }
    }

    fn of(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let mut threads = BTreeMap::<_, Vec<_>>::new();
        for path in paths {
            if let Some((thread, _)) = ids(&path) {
                threads.entry(thread.to_owned()).or_default().push(path);
            }
        }
        Self(threads)
    }

    /// The rollout that a thread was last written to.
    pub(super) fn current(&self, thread: &str) -> Option<&Path> {
        let written = |path: &&PathBuf| Stamp::at(path).ok().and_then(|stamp| stamp.modified);
        self.0.get(thread)?.iter().max_by_key(written).map(PathBuf::as_path)
    }

    pub(super) fn all_current(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().filter_map(|thread| self.current(thread))
    }

    /// A thread's first rollout goes by the thread's own id.
    pub(super) fn by_rollout_id(&self, id: &str) -> Option<&Path> {
        let is_named = |path: &&PathBuf| ids(path).is_some_and(|(_, rollout)| rollout == id);
        self.0.values().flatten().find(is_named).map(PathBuf::as_path)
    }
}

/// The thread id and the rollout id in a file's name.
fn ids(path: &Path) -> Option<(&str, &str)> {
    let name = file::name(path).trim_end_matches(".zst").strip_suffix(".jsonl")?;
    let ids = name.strip_prefix("rollout-")?.get("YYYY-MM-DDThh-mm-ss-".len()..)?;
    Some(ids.split_once('_').unwrap_or((ids, ids)))
}

/// What a rollout's first record says of its thread.
#[derive(Clone, Default)]
pub(super) struct Header {
    pub(super) id: Option<String>,
    /// Who spawned it. A fork's origin is not a parent.
    pub(super) parent_id: Option<String>,
    pub(super) role: Option<String>,
    pub(super) cwd: Option<String>,
    pub(super) version: Option<String>,
    pub(super) started_at: Option<Time>,
}

impl Header {
    pub(super) fn parse(record: &Value) -> Option<Self> {
        let meta = match record["type"].as_str() {
            Some("session_meta") => &record["payload"],
            // The earliest rollouts have no envelope.
            None if record["id"].is_string() && record.get("instructions").is_some() => record,
            _ => return None,
        };
        let spawn = &meta["source"]["subagent"]["thread_spawn"];
        Some(Self {
            id: json::first(meta, &["id", "session_id"]).text(),
            parent_id: meta["parent_thread_id"].text().or_else(|| spawn["parent_thread_id"].text()),
            role: meta["agent_role"].text().or_else(|| spawn["agent_role"].text()),
            cwd: meta["cwd"].text(),
            version: meta["cli_version"].text(),
            started_at: meta["timestamp"].time().or_else(|| record["timestamp"].time()),
        })
    }

    pub(super) fn read(path: &Path) -> Result<Self, Unreadable> {
        let first = Records::open(path)?.next()?;
        Ok(first.and_then(|(_, record)| Self::parse(&record)).unwrap_or_default())
    }
}
