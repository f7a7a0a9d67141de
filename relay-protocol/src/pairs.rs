//! Paired relays: two relays with stores of their own, whose sessions write to each other.

use crate::{
    Error, Secret, SessionRef, Timestamp,
    declare::{choices, commands, is_default, replies},
};

choices! {
    /// What a paired relay may do here. Each level includes those before it.
    pub enum PairLevel {
        /// List and watch sessions, see their user questions, and reply to what it was sent.
        Read = "read",
        /// Send messages and prompts, and link its sessions under ours.
        Prompt = "prompt",
        /// Update, stop and archive the owner's sessions, and have its people answer user questions.
        Full = "full",
    }

    /// Whether two paired relays are in contact.
    pub enum PairState {
        /// They never have been.
        Waiting = "waiting",
        /// They were within the last minute.
        Up = "up",
        /// They were not. What is sent meanwhile waits in the outbox.
        Down = "down",
        /// One side has ended the pair for good.
        Revoked = "revoked",
    }
}

commands! {
    /// Makes this side of a pair, or changes its level. For the owner.
    pub struct SetPair {
        fn new(
            /// What to call the other relay: 1 to 63 of `a-z 0-9 . _ -`. Its sessions are then
            /// `NAME/HANDLE`.
            relay: String,
            /// What it may do here.
            level: PairLevel,
        );
        /// Issues the key with which the other relay dials this one, in place of any earlier key.
        key: bool,
    }

    /// Ends a pair for good, and tells those whose mail had yet to cross. For the owner.
    pub struct RevokePair {
        fn new(
            /// The other relay.
            relay: String,
        );
    }

    /// Lists the pairs. For people.
    pub struct ListPairs {
        fn new();
    }

    /// Lets a session's present conversation use a pair. For a person who oversees the session.
    pub struct UnlockPair {
        fn new(
            /// The other relay.
            relay: String,
            /// The session.
            session: SessionRef,
        );
        /// Takes that back instead.
        lock: bool,
    }

    /// Takes a batch from a paired relay, if one is given, and returns ours for it. For the host.
    ///
    /// Batches may be lost, repeated and reordered. `relay_core::pairing` drives this command.
    pub struct Exchange {
        fn new();
        /// The other relay, on the side that dials.
        relay: Option<String>,
        /// The key that the other relay showed, on the side that is dialled.
        key: Option<Secret>,
        /// Its batch.
        batch: Option<String>,
        /// Why the last attempt to reach it failed.
        failure: Option<Error>,
    }
}

replies! {
    /// One side's view of a pair.
    pub struct Pair {
        /// What the other relay is called here.
        pub relay: String,
        /// Whether the two are in contact.
        pub state: PairState,
        /// What it may do here.
        pub level: PairLevel,
        /// What we may do there, once it has said.
        pub granted: Option<PairLevel>,
        /// When it was last heard from, to within a few seconds.
        pub contact_at: Option<Timestamp>,
        /// How many entries of the outbox it has yet to acknowledge.
        pub queued: u32,
        /// Why it cannot be reached, or who revoked the pair.
        pub problem: Option<String>,
    }

    /// A pair that has been made or changed.
    pub struct Paired {
        /// The pair.
        pub pair: Pair,
        /// The key, if one was issued. Keep it away from agents.
        #[serde(default, skip_serializing_if = "is_default")]
        pub key: Option<Secret>,
    }

    /// The pairs of a workspace.
    pub struct Pairs with damaged {
        /// By name, revoked or not.
        pub pairs: Vec<Pair>,
    }

    /// What there is for a paired relay.
    pub struct Exchanged {
        /// The batch to send it, as JSON text.
        pub batch: String,
        /// Whether the batch holds news, or acknowledges some. Otherwise it only keeps contact.
        pub ready: bool,
        /// Whether a rate guard on either side is holding entries back, so that haste is useless.
        pub held: bool,
        /// Whether the two are in contact.
        pub state: PairState,
    }
}
