//! Materialisation: a lone agent leaves no trace, and a workspace becomes durable exactly once.
//!
//! [`conclude`] runs after every command and every timer, so no other rule looks at the phase.

use std::mem::discriminant;

use relay_protocol::{Event, EventKind, internal::meaning_of, make};
use serde::{Deserialize, Serialize};

use crate::{
    Result,
    features::{seams, sessions::records::SessionRecord},
    frame::{Chore, Savepoint, Tx, chores},
    limits::seconds,
    view::{Record, WorkspacePhase},
};

/// Logs the events of whatever ran since `savepoint`, or holds them back, or leaves no trace.
pub(crate) async fn conclude(tx: &mut Tx<'_>, savepoint: &Savepoint) -> Result<()> {
    seams::events_staged(tx).await?;
    let at = tx.now;
    let fresh: Vec<_> = tx.events.drain(..).map(|kind| make!(Event { seq: 0, at, kind })).collect();
    match &tx.head.phase {
        _ if tx.purged => {}
        WorkspacePhase::Durable => append(tx, fresh),
        WorkspacePhase::Provisional { .. } if fresh.is_empty() => {}
        WorkspacePhase::Provisional { .. } | WorkspacePhase::Absent => {
            let agents = agents(tx).await?.len();
            let durable = fresh.iter().find_map(|event| meaning_of(&event.kind).materialises);
            // A second session counts even if one command opened and closed it. Held back, its
            // events would take the place of the first one's.
            let opens = |event: &Event| matches!(event.kind, EventKind::SessionOpened { .. });
            let joined = tx.head.phase != WorkspacePhase::Absent && fresh.iter().any(opens);
            match (durable, agents + usize::from(joined)) {
                (Some(reason), _) => materialise(tx, reason, fresh).await?,
                (None, 2..) => materialise(tx, "second_session", fresh).await?,
                (None, 1) => hold_back(tx, fresh).await?,
                (None, 0) if tx.head.phase == WorkspacePhase::Absent => tx.roll_back(savepoint),
                (None, 0) => purge(tx),
            }
        }
    }
    if tx.view.savepoint() > savepoint.writes && !tx.purged {
        tx.head.clock.note_write(tx.now);
    }
    tx.refresh_next_timer().await
}

/// The agent sessions that are not closed. Before it materialises, a workspace has few sessions.
async fn agents(tx: &mut Tx<'_>) -> Result<Vec<SessionRecord>> {
    tx.scan(SessionRecord::by(SessionRecord::BY_MEMBER, (), 8)).await?.whole()
}

async fn materialise(tx: &mut Tx<'_>, reason: &str, fresh: Vec<Event>) -> Result<()> {
    let kind = EventKind::Materialised { reason: reason.to_owned() };
    append(tx, vec![make!(Event { seq: 0, at: tx.now, kind })]);
    if let WorkspacePhase::Provisional { held } = std::mem::take(&mut tx.head.phase) {
        chores::cancel::<Abandonment>(tx).await?;
        append(tx, held);
    }
    append(tx, fresh);
    tx.head.phase = WorkspacePhase::Durable;
    Ok(())
}

async fn hold_back(tx: &mut Tx<'_>, fresh: Vec<Event>) -> Result<()> {
    let mut held = match std::mem::take(&mut tx.head.phase) {
        WorkspacePhase::Provisional { held } => held,
        _ => {
            chores::set(tx, tx.now + seconds(tx.limits.provisional_seconds), Abandonment).await?;
            Vec::new()
        }
    };
    for event in fresh {
        // The latest of each kind is enough, and keeps the head small.
        held.retain(|earlier| discriminant(&earlier.kind) != discriminant(&event.kind));
        held.push(event);
    }
    tx.wake_set.everyone = true;
    tx.head.phase = WorkspacePhase::Provisional { held };
    Ok(())
}

fn purge(tx: &mut Tx<'_>) {
    tx.head = Default::default();
    tx.wake_set.everyone = true;
    tx.purged = true;
}

/// Numbers events from the head, so that the order of the log is the order of commits.
fn append(tx: &mut Tx<'_>, events: Vec<Event>) {
    for mut event in events {
        tx.head.last_event = tx.head.last_event.saturating_add(1);
        event.seq = tx.head.last_event;
        tx.wake_set.note(&event.kind);
        tx.put(event);
    }
}

/// Purges a provisional workspace whose session has been silent too long, or looks again later.
#[derive(Serialize, Deserialize)]
pub(super) struct Abandonment;

impl Chore for Abandonment {
    const KIND: &'static str = "abandonment";

    async fn run(self, tx: &mut Tx<'_>) -> Result<()> {
        let patience = seconds(tx.limits.provisional_seconds);
        let until = agents(tx).await?.iter().map(|session| session.last_seen + patience).max();
        match (&tx.head.phase, until) {
            (WorkspacePhase::Provisional { .. }, Some(until)) if until > tx.now => {
                chores::set(tx, until, self).await?;
            }
            (WorkspacePhase::Provisional { .. }, _) => purge(tx),
            _ => {}
        }
        Ok(())
    }
}
