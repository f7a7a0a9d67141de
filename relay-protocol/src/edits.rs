//! Edits: what stands in the way of one, and who else has just made one.

use crate::{
    Claim,
    declare::{commands, is_default, replies},
};

commands! {
    /// Says which claims stand in the way of changing these files. It writes nothing, and opens no
    /// session. A claim whose holder has left or died is in no one's way.
    ///
    /// ```
    /// # use relay_core::*;
    /// # let team = blocking::Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
    /// # let me = team.open(Open::new("my-harness", "c1"))?;
    /// # let peer = team.open(Open::new("my-harness", "c2"))?;
    /// peer.call(AcquireClaim::new("src/auth/**").guarded(true))?;
    /// let found = me.call(CheckEdits::new().resources(["src/auth/login.rs"]))?;
    /// assert!(found.obstacles[0].guarded, "{}", render::obstacle(&found.obstacles[0]));
    /// # Ok::<(), Error>(())
    /// ```
    pub struct CheckEdits {
        fn new();
        /// The files, as a claim would name them.
        resources: Vec<String>,
        /// The native id of the caller's subagent that makes the edit. The claims of its other
        /// subagents then stand in the way.
        subagent: Option<String>,
    }

    /// Says that the caller has changed these files, and returns the guarded claims that this broke.
    /// Their holders are told. If no one has claimed a file, and another live session has just
    /// changed it in the same checkout, each of the two is told once.
    pub struct ReportEdits {
        fn new(
            /// What tells this checkout from every other, such as a digest of its machine and path.
            checkout_id: String,
        );
        /// The files, as a claim would name them.
        resources: Vec<String>,
        /// The native id of the caller's subagent that made the edit.
        subagent: Option<String>,
        /// For files that were only seen to change while a command ran: how long ago it started, in
        /// milliseconds. Those that their holder has changed since then are passed over.
        within_ms: Option<u32>,
    }
}

replies! {
    /// Another session's claim on something that the caller means to change.
    pub struct Obstacle {
        /// Those of the caller's resources that it covers.
        pub resources: Vec<String>,
        /// Whether the edit should be refused. Otherwise it deserves a warning.
        pub guarded: bool,
        /// The claim's fence, which tells it from any other claim.
        pub fence: u64,
        /// The claim, unless its holder is hidden from the caller.
        #[serde(default, skip_serializing_if = "is_default")]
        pub claim: Option<Claim>,
    }

    /// What stands in the way of some edits.
    pub struct Obstacles {
        /// The guarded ones first.
        pub obstacles: Vec<Obstacle>,
        /// The resources of the caller's own guarded claims on any of them.
        #[serde(default, skip_serializing_if = "is_default")]
        pub own: Vec<String>,
    }
}
