//! The latest commits that this store has heard of, for the workspaces that someone waits on.

use std::collections::{BTreeMap, VecDeque};

use relay_core::port::{Announcement, Revision, WorkspaceId};

/// A waiter that has fallen further behind than this reads what it has missed.
const KEPT: usize = 16;

/// One commit, as a notification carries it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Notice {
    pub workspace: WorkspaceId,
    /// The revision that it was made from.
    pub base: Revision,
    pub commit: Announcement,
}

impl Notice {
    /// It holds no quote and no backslash, and so can stand in a statement.
    pub(crate) fn payload(&self) -> String {
        let numbers = [&self.base.0, &self.commit.revision.0].into_iter();
        let numbers = numbers.chain(&self.commit.summary).map(|number| format!(" {number}"));
        format!("{}{}", self.workspace, numbers.collect::<String>())
    }

    pub(crate) fn parse(payload: &str) -> Option<Self> {
        let mut words = payload.split(' ');
        let workspace = words.next()?.parse().ok()?;
        let numbers: Vec<i64> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
        let (&[base, revision], summary) = numbers.split_first_chunk()?;
        let commit = Announcement { revision: Revision(revision), summary: summary.to_vec() };
        Some(Self { workspace, base: Revision(base), commit })
    }
}

/// Empty, and deaf, whenever the store is not listening.
#[derive(Debug, Default)]
pub(crate) struct Heard(Option<BTreeMap<WorkspaceId, History>>);

#[derive(Debug, Default)]
struct History {
    /// Oldest first, each with its base.
    commits: VecDeque<(Revision, Announcement)>,
    /// The revision that the server gave when it was asked, until a commit is heard.
    confirmed: Option<Revision>,
    is_unused: bool,
}

/// What is known of the commit after some revision.
pub(crate) enum Successor {
    Known(Announcement),
    /// Its notification is sure to come, unless it is lost.
    Awaited,
    /// It may have been made before anyone here listened for it.
    Unknown,
}

impl Heard {
    pub(crate) fn listening() -> Self {
        Self(Some(BTreeMap::new()))
    }

    /// From now on the workspace's commits are kept.
    pub(crate) fn successor(&mut self, workspace: &WorkspaceId, seen: Revision) -> Successor {
        let Some(all) = &mut self.0 else { return Successor::Unknown };
        let history = all.entry(workspace.clone()).or_default();
        history.is_unused = false;
        if let Some((_, next)) = history.commits.iter().find(|(base, _)| *base == seen) {
            return Successor::Known(next.clone());
        }
        let is_latest = history.commits.back().is_some_and(|(_, last)| last.revision == seen);
        if is_latest || history.confirmed == Some(seen) {
            return Successor::Awaited;
        }
        Successor::Unknown
    }

    pub(crate) fn confirm(&mut self, workspace: &WorkspaceId, current: Revision) {
        if let Some(history) = self.history(workspace) {
            history.confirmed = Some(current);
        }
    }

    /// Returns whether it is news: a store hears its own commits a second time from the server.
    pub(crate) fn add(&mut self, notice: &Notice) -> bool {
        let Some(history) = self.history(&notice.workspace) else { return true };
        if history.commits.iter().any(|(_, known)| known.revision == notice.commit.revision) {
            return false;
        }
        history.confirmed = None;
        history.commits.push_back((notice.base, notice.commit.clone()));
        if history.commits.len() > KEPT {
            history.commits.pop_front();
        }
        true
    }

    /// Forgets the workspaces that no one waits on, and no one has asked about since the last call.
    pub(crate) fn sweep(&mut self, watched: &[WorkspaceId]) {
        let Some(all) = &mut self.0 else { return };
        all.retain(|workspace, history| {
            watched.binary_search(workspace).is_ok()
                || !std::mem::replace(&mut history.is_unused, true)
        });
    }

    fn history(&mut self, workspace: &WorkspaceId) -> Option<&mut History> {
        self.0.as_mut()?.get_mut(workspace)
    }
}
