//! What an agent should know as its conversation starts.

use crate::declare::{commands, replies};

commands! {
    /// Tells a session who else is there, what they have claimed, and what it has in hand itself.
    /// It is for the start of a conversation, and for after a compaction.
    ///
    /// ```
    /// # use relay_core::*;
    /// # let team = blocking::Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
    /// # let me = team.open(Open::new("my-harness", "c1"))?;
    /// # let peer = team.open(Open::new("my-harness", "c2"))?;
    /// peer.call(AcquireClaim::new("src/auth/**"))?;
    /// let briefing = me.call(Brief::new())?.text;
    /// assert!(briefing.is_some_and(|for_the_model| for_the_model.contains("src/auth")));
    /// # Ok::<(), Error>(())
    /// ```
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
