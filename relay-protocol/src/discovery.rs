//! Finding sessions, and saving a choice of one.

use crate::{
    Error, ErrorCode, MemberId, Session, SessionId, SessionRef, SessionState,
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
    /// Lists other agents' sessions, most recently seen first.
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
        /// The size of the page: 10 by default, at most 20.
        limit: Option<u32>,
    }

    /// Looks up one session by id or handle, in any state.
    pub struct ReadSession {
        fn new(
            /// The session.
            session: SessionRef,
        );
    }

    /// Saves which of a member's sessions the caller means when it writes to that member.
    pub struct Select {
        fn new(
            /// The session to choose.
            #[serde(rename = "target_session_id")]
            target: SessionRef,
        );
        /// The current choice. Needed to switch away from it.
        #[serde(rename = "expected_session_id")]
        expected: Option<SessionRef>,
    }
}

replies! {
    /// One page of the sessions that matched.
    pub struct Discovery {
        /// The page.
        pub sessions: Vec<Session>,
        /// How many matched in all.
        pub total: u32,
        /// The offset of the next page, if there is one.
        pub next_offset: Option<u32>,
        /// Whether none, one or several matched.
        #[serde(rename = "selection")]
        pub choice: Choice,
        /// Whether the search stopped before the oldest sessions.
        #[serde(default, skip_serializing_if = "is_default")]
        pub capped: bool,
        /// Records that could not be read.
        #[serde(default, skip_serializing_if = "is_default")]
        pub damaged: Vec<String>,
    }

    /// A session's saved choice among one member's sessions.
    pub struct Selection {
        /// The member.
        pub member_id: MemberId,
        /// The chosen session.
        pub session_id: SessionId,
        /// What that session is working on.
        pub recap: String,
        /// Where that session is in its life.
        pub state: SessionState,
        /// Whether the member has been revoked.
        pub access_revoked: bool,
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
