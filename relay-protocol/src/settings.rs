//! A workspace's settings.

use crate::{
    Paused,
    declare::{commands, replies},
};

commands! {
    /// Changes the workspace's settings, and returns them all. Changing any is for the owner.
    pub struct Configure {
        fn new();
        /// Whether resources that differ only in letter case are the same resource.
        ignore_case: Option<bool>,
        /// Prunes history older than this from now on: an hour or more. 0 keeps it for ever.
        retention_seconds: Option<u32>,
        /// Pauses after this many more wakes and hook deliveries. 0 removes the budget.
        request_budget: Option<u32>,
        /// Whether sessions may spawn others.
        spawning: Option<bool>,
        /// Where a server offers this workspace, for invitations' links. Empty removes it.
        public_url: Option<String>,
    }
}

replies! {
    /// A workspace's settings.
    #[derive(Default)]
    #[serde(default)]
    pub struct Settings {
        /// Whether resources that differ only in letter case are the same resource.
        pub ignore_case: bool,
        /// The age past which history is pruned, unless it is kept for ever.
        pub retention_seconds: Option<u32>,
        /// The pause of wakes and hook deliveries that is in force.
        pub pause: Option<Paused>,
        /// How many more wakes and hook deliveries there will be before a pause.
        pub request_budget: Option<u32>,
        /// Whether sessions may spawn others.
        pub spawning: bool,
        /// Where a server offers this workspace.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub public_url: Option<String>,
    }
}
