//! Steering another session, and looking into one.

use crate::{
    BackgroundTask, HostSettings, Profile, RequestId, Session, SessionRef, UserQuestion,
    declare::{commands, is_default, replies},
};

commands! {
    /// Changes another session's settings for its later turns, all or nothing.
    pub struct UpdateSession {
        fn new(
            /// The session.
            session: SessionRef,
        );
        /// One of its provider's models.
        model: Option<String>,
        /// How hard it should think.
        effort: Option<String>,
        /// Its permission mode.
        mode: Option<String>,
        /// What to call it.
        title: Option<String>,
        /// A group by id or name. A new name makes that group, and `none` takes the session out.
        group: Option<String>,
        /// The folder to work in, which cannot change while it works.
        cwd: Option<String>,
        /// The host's own settings. An empty value removes one.
        settings: HostSettings,
        /// Whether this spawned session may spawn in its turn. For the owner.
        may_spawn: Option<bool>,
    }

    /// Puts a prompt in another session's inbox, which starts a turn.
    ///
    /// A spawned session of the caller's member, whose exit the host has reported, is launched again.
    pub struct Prompt {
        fn new(
            /// The session.
            session: SessionRef,
            /// The prompt.
            text: String,
        );
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Reads a session's state, settings, background tasks and open questions.
    pub struct Inspect {
        fn new(
            /// The session.
            session: SessionRef,
        );
    }

    /// Asks the host to interrupt another session's current turn.
    pub struct Stop {
        fn new(
            /// The session.
            session: SessionRef,
        );
    }

    /// Closes another session.
    pub struct Archive {
        fn new(
            /// The session.
            session: SessionRef,
        );
    }
}

replies! {
    /// The result of an update.
    pub struct Updated {
        /// The names of the settings that changed.
        pub changed: Vec<String>,
        /// Whether it is on its way to a paired relay, which will say what changed in a notice.
        #[serde(default, skip_serializing_if = "is_default")]
        pub forwarded: bool,
/// Whether a secret was removed from the text.
#[serde(default, skip_serializing_if = "is_default")]
pub redacted: bool,
    }

    /// A closer look at one session.
    pub struct Inspection {
        /// The session.
        pub session: Session,
        /// How it is meant to run, if it is the caller's own member's.
        pub profile: Profile,
        /// Its group's name.
        pub group: Option<String>,
        /// Its background tasks, if it is the caller's own member's.
        pub background_tasks: Vec<BackgroundTask>,
        /// Its pending user questions, if it is the caller's own member's.
        pub questions: Vec<UserQuestion>,
        /// Its harness's id for its conversation, if the caller oversees it.
        #[serde(default, rename = "native_session_id", skip_serializing_if = "is_default")]
        pub native_id: Option<String>,
    }
}
