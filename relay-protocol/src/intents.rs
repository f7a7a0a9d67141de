//! Intents: what a session says that it is doing.

use crate::{
    Timestamp,
    declare::{choices, commands, is_default, replies},
};

choices! {
    /// The sort of work.
    #[derive(Default)]
    pub enum IntentMode {
        /// Watching.
        Observe = "observe",
        /// Reading and searching.
        #[default]
        Explore = "explore",
        /// Changing files.
        Edit = "edit",
        /// Judging a change.
        Review = "review",
        /// Directing others.
        Coordinate = "coordinate",
        /// Waiting for others.
        Wait = "wait",
    }

    /// How the work is going.
    #[derive(Default)]
    pub enum IntentState {
        /// Under way.
        #[default]
        Active = "active",
        /// Cannot go on.
        Blocked = "blocked",
        /// Will go on when something arrives.
        Waiting = "waiting",
        /// Finished or cleared.
        Done = "done",
    }
}

commands! {
    /// Replaces the caller's intent. An intent is awareness, never permission.
    pub struct SetIntent {
        fn new(
            /// One line on what the session is doing.
            summary: String,
        );
        /// The sort of work.
        mode: IntentMode,
        /// What it expects to touch.
        resources: Vec<String>,
        /// How it is going.
        state: IntentState,
    }

    /// Marks the caller's intent done.
    pub struct ClearIntent {
        fn new();
    }
}

replies! {
    /// What a session says that it is doing.
    pub struct Intent {
        /// One line on the work.
        pub summary: String,
        /// The sort of work.
        pub mode: IntentMode,
        /// What it expects to touch.
        pub resources: Vec<String>,
        /// How it is going.
        pub state: IntentState,
        /// When it last changed.
        pub updated_at: Timestamp,
    }

    /// The caller's intent after a change.
    pub struct IntentChanged {
        /// `None` if it never had one.
        pub intent: Option<Intent>,
        /// Whether a secret was removed from the text.
        #[serde(default, skip_serializing_if = "is_default")]
        pub redacted: bool,
    }
}
