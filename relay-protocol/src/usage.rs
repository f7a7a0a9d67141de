//! What a workspace holds.

use crate::declare::{commands, replies};

commands! {
    /// Reads how much a workspace holds, for the host, the owner or an admin. Its cost does not
    /// grow with the history.
    pub struct ReadUsage {
        fn new();
    }
}

replies! {
    /// What a workspace holds, as its quotas count it.
    pub struct Usage {
        /// Agents' sessions that are not closed.
        pub sessions: u64,
        /// Messages that have not been pruned.
        pub messages: u64,
        /// The bytes of all its records, as JSON. A store takes more, for its indexes.
        pub bytes: u64,
    }
}
