//! What each event means: who may read it, whom it wakes, and what it does to a workspace.
//!
//! The match has no catch-all arm, so a new event does not compile until it has a row here.

use std::slice::from_ref;

use crate::{ApprovalId, EventKind, MessageId, SessionId};

/// The sessions that an event names in one capacity, borrowed from at most two of its fields.
#[derive(Clone, Copy, Debug, Default)]
pub struct Named<'a>(&'a [SessionId], &'a [SessionId]);

impl<'a> Named<'a> {
    fn one(session: &'a SessionId) -> Self {
        Self(from_ref(session), &[])
    }

    fn two(first: &'a SessionId, second: &'a SessionId) -> Self {
        Self(from_ref(first), from_ref(second))
    }

    /// Each of them.
    pub fn iter(self) -> impl Iterator<Item = &'a SessionId> {
        self.0.iter().chain(self.1)
    }
}

/// Who may read an event, besides the host and admins in person.
#[derive(Clone, Copy, Debug)]
pub enum Readers<'a> {
    /// No one else.
    Admins,
    /// These sessions, and the people who oversee them.
    Parties(Named<'a>),
    /// The same, and whoever may read this message.
    OfMessage(Named<'a>, &'a MessageId),
    /// The same, and whoever may decide this approval.
    OfApproval(Named<'a>, &'a ApprovalId),
    /// Any member.
    Everyone,
}

/// Whose waits an event may end.
#[derive(Clone, Copy, Debug)]
pub enum Wakes<'a> {
    /// Those of these sessions.
    Sessions(Named<'a>),
    /// Those of these sessions, and every wait for an answer, since its giver may have gone.
    Departure(Named<'a>),
    /// All.
    Everyone,
}

/// Whether an event changes what paired relays are told of this one.
#[derive(Clone, Copy, Debug)]
pub enum RosterChange<'a> {
    /// It does not.
    None,
    /// It does if this session is one of ours.
    Of(&'a SessionId),
    /// It does.
    Any,
}

/// One row of the table.
#[derive(Clone, Copy, Debug)]
pub struct Meaning<'a> {
    /// Who may read it.
    pub readers: Readers<'a>,
    /// The sessions that a reader must also be able to see.
    pub subjects: Named<'a>,
    /// Whom it wakes.
    pub wakes: Wakes<'a>,
    /// The reason for which it makes a workspace durable, unless a lone agent may leave it unkept.
    pub materialises: Option<&'static str>,
    /// What it does to the roster.
    pub roster: RosterChange<'a>,
}

impl<'a> Meaning<'a> {
    fn new(readers: Readers<'a>) -> Self {
        Self {
            readers,
            subjects: Named::default(),
            wakes: Wakes::Sessions(Named::default()),
            materialises: Some("setting"),
            roster: RosterChange::None,
        }
    }

    /// Read only by these sessions, and only while they can see each other.
    fn between(parties: Named<'a>) -> Self {
        Self::new(Readers::Parties(parties)).about(parties)
    }

    /// Read only by this session.
    fn private(session: &'a SessionId) -> Self {
        Self::new(Readers::Parties(Named::one(session)))
    }

    /// Read by whoever can see this session.
    fn public(session: &'a SessionId) -> Self {
        Self::new(Readers::Everyone).about(Named::one(session))
    }

    /// A step in a session's own life.
    fn life(session: &'a SessionId) -> Self {
        Self::public(session).transient().roster(RosterChange::Of(session))
    }

    fn about(self, subjects: Named<'a>) -> Self {
        Self { subjects, ..self }
    }

    fn waking(self, wakes: Wakes<'a>) -> Self {
        Self { wakes, ..self }
    }

    fn durable(self, reason: &'static str) -> Self {
        Self { materialises: Some(reason), ..self }
    }

    fn transient(self) -> Self {
        Self { materialises: None, ..self }
    }

    fn roster(self, roster: RosterChange<'a>) -> Self {
        Self { roster, ..self }
    }
}

/// The table.
pub fn meaning_of(event: &EventKind) -> Meaning<'_> {
    use EventKind::*;
    let everyone = Meaning::new(Readers::Everyone);
    let admins = Meaning::new(Readers::Admins);
    match event {
        Materialised { .. } => everyone.waking(Wakes::Everyone),
        Configured | Paused { .. } | Resumed { .. } | MemberRevoked { .. } => everyone,
        Restored { .. } => everyone.durable("restore").waking(Wakes::Everyone),
        TimerSetAside { .. } | Unknown => admins,
        Invited { .. } | InvitationCancelled { .. } => admins.durable("invitation"),
        PairChanged { .. } => admins.durable("pair"),
        MemberJoined { .. } => everyone.durable("member"),
        MemberChanged { .. } => everyone.durable("member").roster(RosterChange::Any),
        GroupsChanged => everyone.durable("group").roster(RosterChange::Any),

        SessionOpened { session_id, .. }
        | SessionUpdated { session_id }
        | SessionPlaced { session_id }
        | SessionReturned { session_id } => Meaning::life(session_id),
        SessionJoined { session_id } => Meaning::life(session_id).durable("setting"),
        SessionHandedOver { session_id, .. } | SessionReplaced { session_id, .. } => {
            Meaning::life(session_id).waking(Wakes::Sessions(Named::one(session_id)))
        }
        SessionAway { session_id, .. } => {
            Meaning::life(session_id).waking(Wakes::Departure(Named::default()))
        }
        SessionClosed { session_id, .. } => {
            Meaning::life(session_id).waking(Wakes::Departure(Named::one(session_id)))
        }
        IntentChanged { session_id, .. } => Meaning::public(session_id).transient(),
        ClaimAcquired { session_id, .. } => Meaning::public(session_id).durable("claim"),
        ClaimEnded { session_id, .. } => Meaning::public(session_id),
        Selected { session_id, target_id } => {
            Meaning::private(session_id).about(Named::one(target_id))
        }

        MessageSent { from, to, room, .. } => {
            let parties = Named(from.as_slice(), to);
            let sent = if *room { everyone.about(parties) } else { Meaning::between(parties) };
            sent.waking(Wakes::Sessions(Named(to, &[]))).durable("message")
        }
        MessageEnded { from, message_id, .. } => {
            let sender = Named(from.as_slice(), &[]);
            let ended = Meaning::new(Readers::OfMessage(sender, message_id));
            ended.about(sender).waking(Wakes::Sessions(sender))
        }
        ReceiptMoved { from, session_id, .. } => {
            Meaning::between(Named(from.as_slice(), from_ref(session_id)))
        }
        TaskChanged { coordinator_id, peer_id, .. } => {
            Meaning::between(Named::two(coordinator_id, peer_id))
        }

        JobChanged { author_id, taker_id, .. } => {
            everyone.about(Named(author_id.as_slice(), taker_id.as_slice())).durable("job")
        }

        JobOffered { session_id, .. } => {
            Meaning::private(session_id).waking(Wakes::Sessions(Named::one(session_id)))
        }
        QueueChanged { .. } => everyone.durable("job"),
        SessionError { session_id } => Meaning::public(session_id).transient(),
        ApprovalChanged { session_id, approval_id, .. } => {
            Meaning::new(Readers::OfApproval(Named::one(session_id), approval_id))
                .durable("approval")
        }
        SubscriptionsChanged { session_id } => Meaning::private(session_id).durable("subscription"),
        NoticeExtended { session_id, .. } | EffectEnded { session_id, .. } => {
            Meaning::private(session_id)
        }
        EffectRaised { session_id, .. } => {
            Meaning::private(session_id).waking(Wakes::Sessions(Named::one(session_id)))
        }
        ScheduleChanged { session_id, setter_id, .. } => {
            Meaning::between(Named::two(session_id, setter_id)).durable("schedule")
        }
        UserQuestionChanged { session_id, asker_id, .. } => {
            Meaning::between(Named::two(session_id, asker_id))
                .durable("question")
                .roster(RosterChange::Of(session_id))
        }
    }
}
