//! Finding sessions.

use crate::{
    Error, ErrorCode, Session, SessionRef,
    declare::{choices, commands, is_default, replies},
};

choices! {
    /// What a search leaves the caller to do.
    pub enum Choice {
        /// Nothing matched.
        NoMatch = "no_match",
        /// Exactly one session matched.
        OneMatch = "one_match",
        /// Several matched, and the caller must pick.
        ChooseSession = "choose_session",
    }
}

commands! {
    /// Lists other agents' sessions: the most recently seen first. If they fill more than a page,
    /// those that are there come before those that have ended.
    ///
    /// ```
    /// # use relay_core::*;
    /// # let team = blocking::Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
    /// # let me = team.open(Open::new("my-harness", "c1"))?;
    /// # let peer = team.open(Open::new("my-harness", "c2"))?;
    /// peer.call(Check::new().focus("Migrate the schema"))?;
    /// let found = me.call(Discover::new().topic("schema"))?.exactly_one()?;
    /// assert_eq!(&found.id, peer.id());
    /// # Ok::<(), Error>(())
    /// ```
    pub struct Discover {
        fn new();
        /// Part of a member's name, in any letter case, or a member's id.
        person: Option<String>,
        /// Words, any of which must be in the focus or the checkout.
        topic: Option<String>,
        /// Only those seen in the last 90 seconds.
        active_only: bool,
        /// Also those silent for over seven days.
        include_inactive: bool,
        /// Also the closed sessions of the caller's own member.
        include_closed: bool,
        /// Also the sessions through which people read and write.
        include_people: bool,
        /// How many matches to skip.
        offset: u32,
        /// The size of the page: 10 by default, at most 1,000.
        limit: Option<u32>,
    }

    /// Looks up one session by id or handle, in any state.
    pub struct ReadSession {
        fn new(
            /// The session.
            session: SessionRef,
        );
    }
}

replies! {
    /// One page of the sessions that matched.
    pub struct Discovery with damaged {
        /// The page.
        pub sessions: Vec<Session>,
        /// How many matched in all, or if the search was capped, how many at least.
        pub total: u32,
        /// The offset of the next page, if there is one.
        pub next_offset: Option<u32>,
        /// Whether none, one or several matched.
        #[serde(rename = "selection")]
        pub choice: Choice,
        /// Whether the search stopped before the oldest sessions.
        #[serde(default, skip_serializing_if = "is_default")]
        pub capped: bool,
    }
}

impl Discovery {
    /// The only match. None is `not_found` and several are `conflict`, naming the candidates.
    pub fn exactly_one(mut self) -> Result<Session, Error> {
        match (self.total, self.sessions.len()) {
            (1, 1) => Ok(self.sessions.remove(0)),
            (0 | 1, _) => Err(Error::new(ErrorCode::NotFound, "no session matches; search wider")),
            (total, _) => {
                let handles: Vec<_> = self.sessions.iter().map(|s| s.handle.to_string()).collect();
                let message = format!("{total} sessions match ({}); pick one", handles.join(", "));
                Err(Error::new(ErrorCode::Conflict, message).with(|d| d.suggestions = handles))
            }
        }
    }
}
