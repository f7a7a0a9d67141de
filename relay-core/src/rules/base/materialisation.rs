//! Materialisation: a lone agent leaves no trace, and a workspace becomes durable exactly once.
//!
//! [`conclude`] runs after every command and every timer, so no other rule looks at the phase.

use std::mem::discriminant;

use relay_protocol::{Event, EventKind, internal::meaning_of, make};

use crate::{
    Result,
    limits::seconds,
    records::{SessionRecord, Timer, WorkspacePhase},
    rules::{
        frame::{Savepoint, Tx, log, timers},
        seams,
    },
    view::Record,
};

/// Logs the events of whatever ran since `savepoint`, or holds them back, or leaves no trace.
pub(crate) async fn conclude(tx: &mut Tx<'_>, savepoint: &Savepoint) -> Result<()> {
    seams::events_staged(tx).await?;
    let at = tx.now;
    let fresh: Vec<_> = tx.events.drain(..).map(|kind| make!(Event { seq: 0, at, kind })).collect();
    match &tx.head.phase {
        _ if tx.purged => {}
        WorkspacePhase::Durable => log::append(tx, fresh),
        WorkspacePhase::Provisional { .. } if fresh.is_empty() => {}
        WorkspacePhase::Provisional { .. } | WorkspacePhase::Absent => {
            let agents = agents(tx).await?.len();
            let durable = fresh.iter().find_map(|event| meaning_of(&event.kind).materialises);
            // A second session counts even if one command opened and closed it. Held back, its
            // events would take the place of the first one's.
            let opens = |event: &Event| matches!(event.kind, EventKind::SessionOpened { .. });
            let joined = tx.head.phase != WorkspacePhase::Absent && fresh.iter().any(opens);
            match (durable, agents + usize::from(joined)) {
                (Some(reason), _) => materialise(tx, reason, fresh),
                (None, 2..) => materialise(tx, "second_session", fresh),
                (None, 1) => hold_back(tx, fresh),
                (None, 0) if tx.head.phase == WorkspacePhase::Absent => tx.roll_back(savepoint),
                (None, 0) => purge(tx),
            }
        }
    }
    if tx.view.savepoint() > savepoint.writes && !tx.purged {
        tx.head.note_write(tx.now);
    }
    timers::refresh(tx).await
}

/// The agent sessions that are not closed. Before it materialises, a workspace has few sessions.
async fn agents(tx: &mut Tx<'_>) -> Result<Vec<SessionRecord>> {
    tx.scan(SessionRecord::by(SessionRecord::BY_MEMBER, (), 8)).await?.whole()
}

fn materialise(tx: &mut Tx<'_>, reason: &str, fresh: Vec<Event>) {
    let kind = EventKind::Materialised { reason: reason.to_owned() };
    log::append(tx, vec![make!(Event { seq: 0, at: tx.now, kind })]);
    if let WorkspacePhase::Provisional { held, check_at } = std::mem::take(&mut tx.head.phase) {
        timers::cancel(tx, check_at, Timer::Abandonment);
        log::append(tx, held);
    }
    log::append(tx, fresh);
    tx.head.phase = WorkspacePhase::Durable;
}

fn hold_back(tx: &mut Tx<'_>, fresh: Vec<Event>) {
    let (mut held, check_at) = match std::mem::take(&mut tx.head.phase) {
        WorkspacePhase::Provisional { held, check_at } => (held, check_at),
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
    tx.wake_set.everyone = true;
    tx.head.phase = WorkspacePhase::Provisional { held, check_at };
}

fn purge(tx: &mut Tx<'_>) {
    tx.head = Default::default();
    tx.wake_set.everyone = true;
    tx.purged = true;
}

/// Purges a provisional workspace whose session has been silent too long, or looks again later.
pub(crate) async fn check_abandonment(tx: &mut Tx<'_>) -> Result<()> {
    let patience = seconds(tx.limits.provisional_seconds);
    let until = agents(tx).await?.iter().map(|session| session.last_seen + patience).max();
    match (&mut tx.head.phase, until) {
        (WorkspacePhase::Provisional { check_at, .. }, Some(until)) if until > tx.now => {
            *check_at = until;
            timers::set(tx, until, Timer::Abandonment);
        }
        (WorkspacePhase::Provisional { .. }, _) => purge(tx),
        _ => {}
    }
    Ok(())
}
