//! The event log.

use serde::{Deserialize, Serialize};

use crate::{
    ApprovalId, ApprovalState, AwayReason, ClaimEnd, ClaimMode, CloseReason, EffectId, EffectKind,
    EffectOutcome, Handle, IntentState, InvitationId, JobId, JobStatus, MemberId, MessageId,
    MessageKind, PairState, PauseId, ReceiptState, Role, ScheduleChange, ScheduleId, SessionId,
    Standing, TaskId, TaskStatus, Timestamp, UserQuestionId, UserQuestionState,
    declare::{commands, is_default, replies},
};

commands! {
    /// Reads the event log, leaving out what the caller may not see.
    pub struct ReadEvents {
        fn new();
        /// The cursor: the `seq` of the last event already read, or 0.
        after: u64,
        /// How many events to go through: 100 by default, at most 1,000.
        limit: Option<u32>,
    }
}

replies! {
    /// One change of meaning. Events name messages but never carry their text.
    pub struct Event {
        /// Its place in the log: from 1, without gaps, in commit order.
        pub seq: u64,
        /// When it happened, by the clock of whoever committed it.
        pub at: Timestamp,
        /// What happened.
        #[serde(flatten)]
        pub kind: EventKind,
    }

    /// One page of the log.
    pub struct EventPage with damaged {
        /// In order.
        pub events: Vec<Event>,
        /// The cursor for the next page.
        pub next_cursor: u64,
        /// The `seq` of the newest event in the log.
        pub last_seq: u64,
        /// Whether events after the given cursor had been pruned, and so are missing.
        #[serde(default, skip_serializing_if = "is_default")]
        pub pruned: bool,
    }
}

/// What an [`Event`] reports. There may come to be more variants, but none gains a field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each field is named for the thing that it identifies")]
pub enum EventKind {
    /// The workspace became durable. Always the first event.
    #[serde(rename = "workspace.materialised")]
    Materialised { reason: String },
    /// A setting changed.
    #[serde(rename = "workspace.configured")]
    Configured,
    /// A backup was restored, so read the state afresh. The log goes on from the highest number
    /// that it had reached: the `undone` events just before this one are gone.
    #[serde(rename = "workspace.restored")]
    Restored { undone: u64 },
    /// A timer could not be run because a record is damaged, and was set aside.
    #[serde(rename = "workspace.timer_set_aside")]
    TimerSetAside { timer: String },
    /// An invitation was made.
    #[serde(rename = "member.invited")]
    Invited { invitation_id: InvitationId },
    /// An open invitation was cancelled.
    InvitationCancelled { invitation_id: InvitationId },
    /// A member joined.
    #[serde(rename = "member.joined")]
    MemberJoined { member_id: MemberId, role: Role },
    /// A member's name, role or tokens changed.
    #[serde(rename = "member.changed")]
    MemberChanged { member_id: MemberId, role: Role },
    /// A member's access ended.
    #[serde(rename = "member.revoked")]
    MemberRevoked { member_id: MemberId },
    /// An agent session was made.
    #[serde(rename = "session.opened")]
    SessionOpened { session_id: SessionId, member_id: MemberId, handle: Handle },
    /// A session's focus, status or settings changed.
    #[serde(rename = "session.updated")]
    SessionUpdated { session_id: SessionId },
    /// A session moved to another conversation at its member's request.
    #[serde(rename = "session.handed_over")]
    SessionHandedOver { session_id: SessionId, generation: u64 },
    /// A host took over a session that was closed or dead.
    #[serde(rename = "session.replaced")]
    SessionReplaced { session_id: SessionId, generation: u64 },
    /// A spawned session was opened with its grant.
    #[serde(rename = "session.joined")]
    SessionJoined { session_id: SessionId },
    /// A session's parent, handle, machine or scope changed.
    #[serde(rename = "session.placed")]
    SessionPlaced { session_id: SessionId },
    /// A group was made, changed or removed.
    #[serde(rename = "groups.changed")]
    GroupsChanged,
    /// An approval was raised or decided.
    #[serde(rename = "approval.changed")]
    ApprovalChanged { approval_id: ApprovalId, session_id: SessionId, state: ApprovalState },
    /// A session went away.
    #[serde(rename = "session.away")]
    SessionAway { session_id: SessionId, reason: AwayReason },
    /// A session came back.
    #[serde(rename = "session.returned")]
    SessionReturned { session_id: SessionId },
    /// A session was closed.
    #[serde(rename = "session.closed")]
    SessionClosed { session_id: SessionId, reason: CloseReason },
    /// A session set or finished its intent.
    #[serde(rename = "intent.changed")]
    IntentChanged { session_id: SessionId, state: IntentState },
    /// A claim was acquired or renewed.
    #[serde(rename = "claim.acquired")]
    ClaimAcquired { session_id: SessionId, resource: String, mode: ClaimMode },
    /// A claim ended.
    #[serde(rename = "claim.ended")]
    ClaimEnded { session_id: SessionId, resource: String, reason: ClaimEnd },
    /// A session chose another.
    #[serde(rename = "selection.changed")]
    Selected { session_id: SessionId, target_id: SessionId },
    /// A message was stored, with a receipt for each of `to`.
    #[serde(rename = "message.sent")]
    MessageSent {
        message_id: MessageId,
        kind: MessageKind,
        from: Option<SessionId>,
        to: Vec<SessionId>,
        #[serde(default, skip_serializing_if = "is_default")]
        room: bool,
    },
    /// A message was withdrawn or superseded, or expired.
    #[serde(rename = "message.ended")]
    MessageEnded { message_id: MessageId, from: Option<SessionId>, standing: Standing },
    /// A receipt moved forward.
    #[serde(rename = "receipt.moved")]
    ReceiptMoved {
        message_id: MessageId,
        from: Option<SessionId>,
        session_id: SessionId,
        state: ReceiptState,
    },
    /// A notice that was still pending gained or lost a line.
    #[serde(rename = "message.extended")]
    NoticeExtended { message_id: MessageId, session_id: SessionId },
    /// A session subscribed, unsubscribed, or gave or took subscriptions.
    #[serde(rename = "subscriptions.changed")]
    SubscriptionsChanged { session_id: SessionId },
    /// A schedule changed. `slots` counts those that came due, or that its prompt stands for.
    #[serde(rename = "schedule.changed")]
    ScheduleChanged {
        schedule_id: ScheduleId,
        session_id: SessionId,
        setter_id: SessionId,
        change: ScheduleChange,
        slots: u64,
    },
    /// A user question was asked or settled.
    #[serde(rename = "user_question.changed")]
    UserQuestionChanged {
        question_id: UserQuestionId,
        asker_id: SessionId,
        session_id: SessionId,
        state: UserQuestionState,
    },
    /// There is something for a host to do.
    #[serde(rename = "effect.raised")]
    EffectRaised { effect_id: EffectId, kind: EffectKind, session_id: SessionId },
    /// An effect is over. It has no outcome if no host took it.
    #[serde(rename = "effect.ended")]
    EffectEnded {
        effect_id: EffectId,
        kind: EffectKind,
        session_id: SessionId,
        outcome: Option<EffectOutcome>,
    },
    /// Wakes and hook deliveries were paused.
    #[serde(rename = "workspace.paused")]
    Paused { pause_id: PauseId },
    /// A pause was lifted.
    #[serde(rename = "workspace.resumed")]
    Resumed { pause_id: PauseId },
    /// A pair was made or changed, or its relays lost or regained contact.
    #[serde(rename = "pair.changed")]
    PairChanged { relay: String, state: PairState },
    /// A task was made, stepped, or ran out of time.
    #[serde(rename = "task.changed")]
    TaskChanged {
        task_id: TaskId,
        coordinator_id: SessionId,
        peer_id: SessionId,
        status: TaskStatus,
        version: u64,
    },
    /// A job was added, taken, stepped or decided, or what it waits for changed.
    #[serde(rename = "job.changed")]
    JobChanged {
        job_id: JobId,
        status: JobStatus,
        attempt: u64,
        author_id: Option<SessionId>,
        taker_id: Option<SessionId>,
    },
    /// A take that is waiting has a job to try or, with none, must look again, as when its queue has come to rest.
    #[serde(rename = "job.offered")]
    JobOffered { session_id: SessionId, job_id: Option<JobId> },
    /// A queue was paused, resumed or limited, or has reached its budget.
    #[serde(rename = "queue.changed")]
    QueueChanged { queue: String },
    /// A session's turn ended in an error, such as a usage limit.
    #[serde(rename = "session.error")]
    SessionError { session_id: SessionId },
    /// An event of a newer relay, which this program does not know.
    #[serde(rename = "unknown", other)]
    Unknown,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_newer_relays_event_does_not_spoil_the_page() {
        let json = r#"{"seq": 7, "at": "2027-01-04T09:00:00Z", "type": "future.thing", "x": 1}"#;
        assert!(serde_json::from_str::<Event>(json).is_ok_and(|it| it.kind == EventKind::Unknown));
    }
}
