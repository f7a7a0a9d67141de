//! Selections: which of a member's sessions a session means when it writes to that member.

use crate::{
    MemberId, SessionId, SessionRef, SessionState,
    declare::{commands, replies},
};

commands! {
    /// Saves which of a member's sessions the caller means when it writes to that member.
    pub struct Select {
        fn new(
            /// The session to choose.
            target as "target_session_id": SessionRef,
        );
        /// The current choice. Needed to switch away from it.
        expected as "expected_session_id": Option<SessionRef>,
    }
}

replies! {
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
