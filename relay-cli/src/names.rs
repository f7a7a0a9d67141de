//! Handles in place of session ids, for people to read.

use std::collections::BTreeMap;

use relay_core::{ReadSession, SessionId};

use crate::link::Link;

/// Keeps a log that is followed for months from growing without end.
const REMEMBERED: usize = 10_000;

pub(crate) struct Names<'a> {
    link: &'a Link,
    known: BTreeMap<SessionId, String>,
}

impl<'a> Names<'a> {
    pub(crate) fn new(link: &'a Link) -> Self {
        Self { link, known: BTreeMap::new() }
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
        let look_up = || match self.link.call(ReadSession::new(id)) {
            Ok(session) => session.handle.to_string(),
            Err(_) => id.to_string(),
        };
        self.known.entry(id.clone()).or_insert_with(look_up).clone()
    }
}
