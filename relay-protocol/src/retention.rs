//! Removing old history.

use std::collections::BTreeMap;

use crate::declare::{commands, is_default, replies};

commands! {
    /// Removes one bounded step's worth of old history. For the owner.
    ///
    /// Repeat it with each `next_cursor` until there is none. It never removes anything pending or
    /// active, nor what recognises a retry of the last seven days.
    pub struct Prune {
        fn new(
            /// How long ago a record must have last changed.
            older_than_seconds: u32,
        );
        /// Only counts what would go.
        dry_run: bool,
        /// The `next_cursor` of the step before.
        cursor: Option<String>,
    }
}

replies! {
    /// One step of pruning.
    #[derive(Default)]
    pub struct Pruned {
        /// How many records went, or in a dry run would go, by table.
        pub removed: BTreeMap<String, u64>,
        /// Where to go on, unless this was the last step.
        pub next_cursor: Option<String>,
        /// Records that were kept because they, or ones that they need, could not be read.
        #[serde(default, skip_serializing_if = "is_default")]
        pub damaged: Vec<String>,
    }
}
