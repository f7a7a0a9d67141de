//! Schedules: prompts for later.

use crate::{
    RequestId, ScheduleId, SessionId, SessionRef, Timestamp,
    declare::{choices, commands, is_default, replies},
};

choices! {
    /// What happened to a schedule.
    pub enum ScheduleChange {
        /// It was set.
        Created = "created",
        /// Slots came, and were counted toward its next prompt.
        Due = "due",
        /// It put a prompt in the inbox, for all the slots counted so far.
        Fired = "fired",
        /// Its prompt is held until a person writes to its setter or approves.
        Held = "held",
        /// It was cancelled, fired for the only time, or lost one of its sessions.
        Ended = "ended",
    }
}

commands! {
    /// Puts a prompt in an inbox later, once or at an interval.
    pub struct CreateSchedule {
        fn new(
            /// The prompt.
            text: String,
        );
        /// The first firing, up to 366 days ahead. By default one interval from now.
        at: Option<Timestamp>,
        /// The interval of a series, from 5 to 10,080.
        every_minutes: Option<u32>,
        /// What to call it.
        title: Option<String>,
        /// Whose inbox. By default the caller's.
        session: Option<SessionRef>,
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Ends a schedule, and withdraws its prompt if that is unread. For its target, its setter or a person.
    pub struct CancelSchedule {
        fn new(
            /// The schedule.
            schedule_id: ScheduleId,
        );
    }

    /// Lists the schedules that the caller set or is the target of, or that a person may oversee.
    pub struct ListSchedules {
        fn new();
    }
}

replies! {
    /// A prompt for later.
    pub struct Schedule {
        /// Its id.
        #[serde(rename = "schedule_id")]
        pub id: ScheduleId,
        /// Whose inbox it goes to.
        pub session_id: SessionId,
        /// Who set it.
        pub setter_id: SessionId,
        /// What it is called.
        pub title: Option<String>,
        /// The prompt.
        pub text: String,
        /// Its next slot. A single firing that is held has none.
        pub next_at: Option<Timestamp>,
        /// The interval of a series.
        pub every_minutes: Option<u32>,
        /// Slots that have passed since its last prompt.
        pub waiting_slots: u64,
        /// Whether it is held until a person writes to its setter or approves.
        pub held: bool,
        /// Whether a secret was removed from the text.
        #[serde(default, skip_serializing_if = "is_default")]
        pub redacted: bool,
    }

    /// Some schedules.
    pub struct Schedules with damaged {
        /// Soonest first.
        pub schedules: Vec<Schedule>,
    }
}
