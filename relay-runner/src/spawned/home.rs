//! A spawned session's folder: all that its launcher and its attendant tell each other.

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use relay_core::{SessionId, Spend};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Agent, Error, Result, process::Place};

/// What to run. It is there from a launch until its exit has been reported, and holds no secret.
pub(super) const ORDER: &str = "order.json";
pub(super) const EXIT: &str = "exit.json";
/// What an agent that speaks ACP resumes at its next launch.
pub(super) const CONVERSATION: &str = "conversation.json";
/// Asks the attendant to interrupt its agent, and is removed once it has.
pub(super) const INTERRUPT: &str = "interrupt";
/// Asks it to end its agent.
pub(super) const END: &str = "end";

#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    pub session: SessionId,
    pub provider: String,
    pub agent: Agent,
    pub folder: OsString,
    pub log: OsString,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Exit {
    /// How it ended, for its creator.
    pub detail: String,
    /// Nothing, if the agent does not say.
    pub spent: Spend,
    pub is_at_a_limit: bool,
}

#[derive(Clone)]
pub(super) struct Home(pub PathBuf);

/// A session's id as a file's name. A paired relay may have chosen it.
pub(super) fn name_of(session: &SessionId) -> String {
    session.as_str().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

impl Home {
    /// The file that the attendant holds a lock on.
    pub(super) fn attended(&self) -> PathBuf {
        self.0.join("attended")
    }

    pub(super) fn place(&self, folder: &Path) -> Place {
        Place { folder: folder.to_owned(), running: self.0.join("running") }
    }

    pub(super) fn has(&self, file: &str) -> bool {
        self.0.join(file).exists()
    }

    /// `None` if it is missing, or its writer was killed half way.
    pub(super) fn read<T: DeserializeOwned>(&self, file: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.0.join(file)).ok()?).ok()
    }

    pub(super) fn write(&self, file: &str, value: &impl Serialize) -> Result<()> {
        let path = self.0.join(file);
        let written = serde_json::to_vec(value).map_err(Into::into);
        let written = written.and_then(|bytes| fs::write(&path, bytes));
        written.map_err(|cause| Error::file("write", &path, cause))
    }

    /// Says whether it was there.
    pub(super) fn remove(&self, file: &str) -> bool {
        fs::remove_file(self.0.join(file)).is_ok()
    }
}
