//! Materialisation: a lone agent leaves no trace, and a workspace becomes durable exactly once.
//!
//! [`conclude`] runs after every command and every timer, so no other rule looks at the phase.

use std::mem::{discriminant, take};

use relay_protocol::{Event, EventKind, make};

use super::{Tx, events, pairs, timers, tx::Savepoint};
use crate::{
    Result,
    limits::seconds,
    records::{Phase, SessionRecord, Timer},
    view::Record,
};

/// Logs the events of whatever ran since `savepoint`, or holds them back, or leaves no trace.
pub(super) async fn conclude(tx: &mut Tx<'_>, savepoint: &Savepoint) -> Result<()> {
    if tx.ledger.pairs > 0 {
        Box::pin(pairs::outbox::forward(tx)).await?;
    }
    let at = tx.now;
    let fresh: Vec<_> = tx.events.drain(..).map(|kind| make!(Event { seq: 0, at, kind })).collect();
    match &tx.ledger.phase {
        _ if tx.purged => {}
        Phase::Durable => events::append(tx, fresh),
        Phase::Provisional { .. } if fresh.is_empty() => {}
        Phase::Provisional { .. } | Phase::Absent => {
            let agents = agents(tx).await?.len();
            let durable = fresh.iter().find_map(|event| durable_object(&event.kind));
            // A second session counts even if one command opened and closed it. Held back, its
            // events would take the place of the first one's.
            let opens = |event: &Event| matches!(event.kind, EventKind::SessionOpened { .. });
            let joined = tx.ledger.phase != Phase::Absent && fresh.iter().any(opens);
            match (durable, agents + usize::from(joined)) {
                (Some(reason), _) => materialise(tx, reason, fresh),
                (None, 2..) => materialise(tx, "second_session", fresh),
                (None, 1) => hold_back(tx, fresh),
                (None, 0) if tx.ledger.phase == Phase::Absent => tx.roll_back(savepoint),
                (None, 0) => purge(tx),
            }
        }
    }
    timers::refresh(tx).await
}

/// Only a session's own life and its intent can happen without making anything durable.
fn durable_object(event: &EventKind) -> Option<&'static str> {
    use EventKind::*;
    match event {
        SessionOpened { .. }
        | SessionUpdated { .. }
        | SessionPlaced { .. }
        | SessionHandedOver { .. }
        | SessionReplaced { .. }
        | SessionAway { .. }
        | SessionReturned { .. }
        | SessionClosed { .. }
        | IntentChanged { .. } => None,
        MessageSent { .. } => Some("message"),
        ClaimAcquired { .. } => Some("claim"),
        Invited { .. } => Some("invitation"),
        MemberJoined { .. } | MemberChanged { .. } => Some("member"),
        ApprovalChanged { .. } => Some("approval"),
        SubscriptionsChanged { .. } => Some("subscription"),
        ScheduleChanged { .. } => Some("schedule"),
        UserQuestionChanged { .. } => Some("question"),
        PairChanged { .. } => Some("pair"),
        GroupsChanged => Some("group"),
        _ => Some("setting"),
    }
}

/// The agent sessions that are not closed. Before it materialises, a workspace has few sessions.
async fn agents(tx: &mut Tx<'_>) -> Result<Vec<SessionRecord>> {
    let live = SessionRecord::by(SessionRecord::BY_ACTIVITY, SessionRecord::LIVE, 8);
    Ok(tx.scan(live).await?.whole()?.into_iter().filter(SessionRecord::is_agent).collect())
}

fn materialise(tx: &mut Tx<'_>, reason: &str, fresh: Vec<Event>) {
    let kind = EventKind::Materialised { reason: reason.to_owned() };
    events::append(tx, vec![make!(Event { seq: 0, at: tx.now, kind })]);
    if let Phase::Provisional { held, check_at } = take(&mut tx.ledger.phase) {
        timers::cancel(tx, check_at, Timer::Abandonment);
        events::append(tx, held);
    }
    events::append(tx, fresh);
    tx.ledger.phase = Phase::Durable;
}

fn hold_back(tx: &mut Tx<'_>, fresh: Vec<Event>) {
    let (mut held, check_at) = match take(&mut tx.ledger.phase) {
        Phase::Provisional { held, check_at } => (held, check_at),
        _ => {
            let check_at = tx.now + seconds(tx.limits.provisional_seconds);
            timers::set(tx, check_at, Timer::Abandonment);
            (Vec::new(), check_at)
        }
    };
    for event in fresh {
        // The latest of each kind is enough, and keeps the head small.
        held.retain(|earlier| discriminant(&earlier.kind) != discriminant(&event.kind));
        held.push(event);
    }
    tx.stir.everyone = true;
    tx.ledger.phase = Phase::Provisional { held, check_at };
}

fn purge(tx: &mut Tx<'_>) {
    tx.ledger = Default::default();
    tx.stir.everyone = true;
    tx.purged = true;
}

/// Purges a provisional workspace whose session has been silent too long, or looks again later.
pub(super) async fn check_abandonment(tx: &mut Tx<'_>) -> Result<()> {
    let patience = seconds(tx.limits.provisional_seconds);
    let until = agents(tx).await?.iter().map(|session| session.last_seen + patience).max();
    match (&mut tx.ledger.phase, until) {
        (Phase::Provisional { check_at, .. }, Some(until)) if until > tx.now => {
            *check_at = until;
            timers::set(tx, until, Timer::Abandonment);
        }
        (Phase::Provisional { .. }, _) => purge(tx),
        _ => {}
    }
    Ok(())
}
