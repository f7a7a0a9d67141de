//! Handles in place of session ids, for people to read.

use std::collections::BTreeMap;

use relay_core::{Job, JobId, ReadJob, ReadSession, SessionId};

use crate::caller::BlockingCaller;

/// Keeps a log that is followed for months from growing without end.
const REMEMBERED: usize = 10_000;

pub(crate) struct Names<'a> {
    caller: &'a BlockingCaller,
    known: BTreeMap<SessionId, String>,
    jobs: BTreeMap<JobId, String>,
}

impl<'a> Names<'a> {
    pub(crate) fn new(caller: &'a BlockingCaller) -> Self {
        Self { caller, known: BTreeMap::new(), jobs: BTreeMap::new() }
    }

    pub(crate) fn learn_jobs(&mut self, jobs: &[Job]) {
        self.jobs.extend(jobs.iter().map(|job| (job.id.clone(), job.name().to_owned())));
    }

    /// The job's key, or else its id.
    pub(crate) fn of_job(&mut self, id: &JobId) -> String {
        let look_up = || match self.caller.call(ReadJob::new(id)) {
            Ok(read) => read.job.name().to_owned(),
            Err(_) => id.to_string(),
        };
        self.jobs.entry(id.clone()).or_insert_with(look_up).clone()
    }

    /// The handle if this word is a session's id, and else the word.
    pub(crate) fn in_place_of(&mut self, word: &str) -> String {
        if word.starts_with("ses_") { self.of(&word.into()) } else { word.to_owned() }
    }

    /// The session's handle, or its id if that cannot be found.
    pub(crate) fn of(&mut self, id: &SessionId) -> String {
        if self.known.len() >= REMEMBERED {
            self.known.clear();
        }
        let look_up = || match self.caller.call(ReadSession::new(id)) {
            Ok(session) => session.handle.to_string(),
            Err(_) => id.to_string(),
        };
        self.known.entry(id.clone()).or_insert_with(look_up).clone()
    }
}
