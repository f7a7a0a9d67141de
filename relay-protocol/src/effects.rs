//! Effects: what must happen outside the relay, and the wakers and the pause that govern wakes.

use crate::{
    EffectId, Launch, LeaseId, PauseId, Process, SessionId, Timestamp,
    declare::{choices, commands, is_default, replies},
};

choices! {
    /// What a host is asked to do.
    pub enum EffectKind {
        /// Start a turn of an idle session, which has mail.
        Wake = "wake",
        /// Start a spawned session, for the first time or again.
        Launch = "launch",
        /// Interrupt a session's current turn.
        Stop = "stop",
        /// Get a person's attention, since this session has an urgent user question.
        Push = "push",
    }

    /// How an effect went.
    pub enum EffectOutcome {
        /// It was done.
        Done = "done",
        /// It certainly was not done. A wake is tried again later.
        Failed = "failed",
        /// It may have been done. A wake is not tried again.
        Unknown = "unknown",
    }
}

commands! {
    /// Says that the caller can wake its session, for a while. It replaces any other waker.
    ///
    /// Wakes are made only while a session has a waker. Holding one is not activity, but keeps
    /// the session listed and at least idle.
    pub struct HoldWaker {
        fn new();
        /// The lease to renew. One that another waker has replaced gets `conflict`.
        renew: Option<LeaseId>,
        /// How long it holds: a minute by default, at most an hour.
        lease_seconds: Option<u32>,
        /// The waker's own process, so that it lapses as soon as that is seen to be dead.
        process: Option<Process>,
    }

    /// Gives up a waker. Giving up one that has lapsed or been replaced is harmless.
    pub struct ReleaseWaker {
        fn new(
            /// The waker's lease.
            lease: LeaseId,
        );
        /// Lets it stand for another minute, as for a hook that the next hook will follow.
        linger: bool,
    }

    /// Takes effects to carry out: any for the host, and its own wakes and stops for a session.
    ///
    /// Each is given out once. If its lease runs out unreported, a wake counts as unknown and a
    /// launch as failed.
    pub struct LeaseEffects {
        fn new();
        /// Only these kinds. By default wake, launch, stop and push, and never a kind added later.
        kinds: Vec<EffectKind>,
        /// The most to take: 16 by default, at most 100.
        limit: Option<u32>,
        /// How long the host has to report: a minute by default, at most an hour.
        lease_seconds: Option<u32>,
    }

    /// Says how an effect went. After its lease has ended this gets `conflict`.
    pub struct ReportEffect {
        fn new(
            /// The effect.
            effect_id: EffectId,
            /// The lease that it was taken under.
            lease: LeaseId,
            /// How it went.
            outcome: EffectOutcome,
        );
        /// Why it failed, for whoever asked for it.
        detail: Option<String>,
    }

    /// Stops all wakes and hook deliveries. Mail is still stored. For the owner.
    pub struct Pause {
        fn new();
        /// Why, for whoever finds it paused.
        reason: Option<String>,
    }

    /// Lifts a pause. It must be named, so that a newer one is not lifted by mistake.
    pub struct Resume {
        fn new(
            /// The pause in force.
            pause_id: PauseId,
        );
    }
}

impl Effect {
    /// The report on this effect.
    pub fn report(&self, outcome: EffectOutcome) -> ReportEffect {
        ReportEffect::new(&self.id, &self.lease, outcome)
    }
}

replies! {
    /// A hold on waking a session.
    pub struct WakerLease {
        /// Names it, to renew or release it.
        pub lease: LeaseId,
        /// When it lapses unless it is renewed.
        pub expires_at: Timestamp,
    }

    /// Something for a host to do, and then report.
    pub struct Effect {
        /// Its id.
        pub id: EffectId,
        /// What to do.
        pub kind: EffectKind,
        /// The host's hold on it.
        pub lease: LeaseId,
        /// When that hold ends.
        pub expires_at: Timestamp,
        /// The session that it is about.
        pub session_id: SessionId,
        /// That session's harness or, for a launch, the provider that was asked for.
        #[serde(rename = "provider")]
        pub harness: String,
        /// That session's native conversation.
        #[serde(rename = "native_session_id")]
        pub native_id: Option<String>,
        /// For a wake, how many new messages call for it. A wake never carries their text.
        #[serde(default, skip_serializing_if = "is_default")]
        pub messages: u32,
        /// For a launch, what to start.
        #[serde(default, skip_serializing_if = "is_default")]
        pub launch: Option<Launch>,
    }

    /// The effects that a host now holds.
    pub struct Effects {
        /// Oldest first within each kind.
        pub effects: Vec<Effect>,
    }

    /// A pause in force.
    pub struct Paused {
        /// What [`Resume`] must name.
        pub id: PauseId,
        /// When it began.
        pub since: Timestamp,
        /// Why.
        pub reason: Option<String>,
    }
}
