//! What an agent should know as its conversation starts.

use crate::declare::{commands, replies};

commands! {
    /// Tells a session who else is there, what they have claimed, and what it has in hand itself.
    /// It is for the start of a conversation, and for after a compaction.
    pub struct Brief {
        fn new();
    }
}

replies! {
    /// A session's surroundings, in words for its model.
    pub struct Briefing {
        /// At most 1,500 bytes. There is none for an agent that is alone and has nothing in hand.
        pub text: Option<String>,
    }
}
