//! The event log.

use relay_protocol::{Event, EventKind, EventPage, ReadEvents, Role, SessionId, make};

use super::{Actor, Input, Rule, Tx, teams::scopes::Viewpoint};
use crate::{Result, port::Access, port::Value, records::SessionRecord, view::Record};

/// Numbers events from the head, so that the order of the log is the order of commits.
pub(super) fn append(tx: &mut Tx<'_>, events: Vec<Event>) {
    for mut event in events {
        tx.ledger.last_event = tx.ledger.last_event.saturating_add(1);
        event.seq = tx.ledger.last_event;
        tx.stir.note(&event.kind);
        tx.put(event);
    }
}

/// The sessions whose business an event is, or `None` if it is everyone's.
fn parties(event: &EventKind) -> Option<Vec<&SessionId>> {
    use EventKind::*;
    match event {
        MessageSent { room: true, .. } => None,
        MessageSent { from, to, .. } => Some(from.iter().chain(to).collect()),
        MessageEnded { from, .. } => Some(from.iter().collect()),
        ReceiptMoved { from, session_id, .. } => Some(from.iter().chain([session_id]).collect()),
        TaskChanged { coordinator_id, peer_id, .. } => Some(vec![coordinator_id, peer_id]),
        Selected { session_id, .. }
        | ApprovalChanged { session_id, .. }
        | NoticeExtended { session_id, .. }
        | SubscriptionsChanged { session_id }
        | EffectRaised { session_id, .. }
        | EffectEnded { session_id, .. } => Some(vec![session_id]),
        ScheduleChanged { session_id, setter_id: other, .. }
        | UserQuestionChanged { session_id, asker_id: other, .. } => Some(vec![session_id, other]),
        TimerSetAside { .. } | Invited { .. } | PairChanged { .. } => Some(Vec::new()),
        _ => None,
    }
}

/// The sessions that a reader must be able to see now, to be shown an event.
fn subjects(event: &EventKind) -> Vec<&SessionId> {
    use EventKind::*;
    match event {
        MessageSent { from, to, .. } => from.iter().chain(to).collect(),
        MessageEnded { from, .. } => from.iter().collect(),
        ReceiptMoved { from, session_id, .. } => from.iter().chain([session_id]).collect(),
        TaskChanged { coordinator_id, peer_id, .. } => vec![coordinator_id, peer_id],
        ScheduleChanged { session_id, setter_id: other, .. }
        | UserQuestionChanged { session_id, asker_id: other, .. } => vec![session_id, other],
        Selected { target_id, .. } => vec![target_id],
        SessionOpened { session_id, .. }
        | SessionUpdated { session_id }
        | SessionHandedOver { session_id, .. }
        | SessionReplaced { session_id, .. }
        | SessionJoined { session_id }
        | SessionPlaced { session_id }
        | SessionAway { session_id, .. }
        | SessionReturned { session_id }
        | SessionClosed { session_id, .. }
        | IntentChanged { session_id, .. }
        | ClaimAcquired { session_id, .. }
        | ClaimEnded { session_id, .. } => vec![session_id],
        _ => Vec::new(),
    }
}

/// The event as this caller may see it, if at all.
async fn censor(tx: &mut Tx<'_>, actor: &Actor, mut event: Event) -> Result<Option<Event>> {
    if actor.administers(Role::Admin) {
        return Ok(Some(event));
    }
    if let Some(parties) = parties(&event.kind)
        && own(tx, actor, parties).await?.is_empty()
    {
        return Ok(None);
    }
    // A recipient sees only itself as the addressee.
    if let EventKind::MessageSent { from, to, .. } = &mut event.kind
        && own(tx, actor, from.iter().collect()).await?.is_empty()
    {
        *to = own(tx, actor, to.iter().collect()).await?;
    }
    let visible = Viewpoint::of(tx, actor).await?.sees_all(tx, subjects(&event.kind)).await?;
    Ok(visible.then_some(event))
}

/// Those of `sessions` that the caller is, or oversees.
pub(super) async fn own(
    tx: &mut Tx<'_>,
    actor: &Actor,
    sessions: Vec<&SessionId>,
) -> Result<Vec<SessionId>> {
    let mut own = Vec::new();
    for id in sessions {
        let overseen = |session: SessionRecord| actor.oversees(&session.member);
        if actor.session_id() == Some(id)
            || actor.verified && tx.get(id).await?.is_some_and(overseen)
        {
            own.push(id.clone());
        }
    }
    Ok(own)
}

impl Rule for ReadEvents {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.range("limit", self.limit, 1..=1_000)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<EventPage> {
        let (last_seq, pruned) = (tx.ledger.last_event, self.after < tx.ledger.pruned_event);
        let limit = self.limit.unwrap_or(100) as usize;
        let page = tx.scan(Event::under((), limit).after(self.after)).await?;
        let next_cursor = match page.next.as_deref() {
            Some(&[Value::Int(seq)]) => seq.unsigned_abs(),
            _ => last_seq,
        };
        let mut events = Vec::new();
        for event in page.records {
            events.extend(censor(tx, actor, event).await?);
        }
        Ok(make!(EventPage { events, next_cursor, last_seq, pruned, damaged: page.damaged }))
    }
}
