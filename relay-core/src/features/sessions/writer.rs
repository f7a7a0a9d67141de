//! The one writer of sessions.

use relay_protocol::{AwayReason, CloseReason, EventKind, SessionState};

use super::{presence, records::SessionRecord};
use crate::{
    Result,
    features::seams,
    frame::{BoxedResult, Tx, unless_damaged},
};

/// What has happened to a session that is being stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    /// A session that no one has opened, such as a person's own, has been made.
    Created,
    Opened,
    Joined,
    Updated,
    Placed,
    HandedOver,
    Replaced,
    Away(AwayReason),
    Returned,
    Closed(CloseReason),
    /// Nothing that the log tells of.
    Quiet,
}

impl Change {
    /// How a session that is away went.
    pub(super) fn departure_of(session: &SessionRecord) -> Self {
        Self::Away(session.departure.unwrap_or(AwayReason::Left))
    }

    /// What became of a session that has gone, in words that follow its handle.
    pub(crate) fn fate(self) -> &'static str {
        match self {
            Self::Away(AwayReason::ProcessEnded) => "has died",
            Self::Closed(CloseReason::Revoked) => "was revoked",
            Self::Closed(_) => "was closed",
            _ => "has left",
        }
    }
}

fn event(session: &SessionRecord, change: Change) -> Option<EventKind> {
    let session_id = session.id.clone();
    let generation = session.generation;
    Some(match change {
        Change::Created | Change::Quiet => return None,
        Change::Opened => EventKind::SessionOpened {
            session_id,
            member_id: session.member.clone(),
            handle: session.handle.clone(),
        },
        Change::Joined => EventKind::SessionJoined { session_id },
        Change::Updated => EventKind::SessionUpdated { session_id },
        Change::Placed => EventKind::SessionPlaced { session_id },
        Change::HandedOver => EventKind::SessionHandedOver { session_id, generation },
        Change::Replaced => EventKind::SessionReplaced { session_id, generation },
        Change::Away(reason) => EventKind::SessionAway { session_id, reason },
        Change::Returned => EventKind::SessionReturned { session_id },
        Change::Closed(reason) => EventKind::SessionClosed { session_id, reason },
    })
}

fn has_new_waker(before: &SessionRecord, after: &SessionRecord) -> bool {
    let [before, after] = [before, after]
        .map(|session| session.waker.as_ref().map(|waker| (&waker.lease, &waker.process)));
    after.is_some() && after != before
}

/// Stores a session, logs the change, and announces it to the features.
///
/// What has changed is found by comparing it with the stored one, so no rule can forget to tell.
/// Boxed by name, since what a feature does on hearing may be to store a session.
pub(crate) fn store<'a>(
    tx: &'a mut Tx<'_>,
    session: &'a mut SessionRecord,
    change: Change,
) -> BoxedResult<'a, ()> {
    Box::pin(write(tx, session, change))
}

/// One that is away and can still be woken keeps what it holds.
pub(super) async fn announce_if_gone(
    tx: &mut Tx<'_>,
    session: &SessionRecord,
    change: Change,
) -> Result<()> {
    if session.state != SessionState::Open && presence::whereabouts(tx, session).has_gone() {
        Box::pin(seams::session_gone(tx, session, change)).await?;
    }
    Ok(())
}

async fn write(tx: &mut Tx<'_>, session: &mut SessionRecord, change: Change) -> Result<()> {
    let before = match change {
        Change::Created | Change::Opened => None,
        _ => Some(tx.need_shared::<SessionRecord>(&session.id).await?),
    };
    let was_working = before.as_ref().is_some_and(|before| before.is_working());
    let has_new_waker = before.as_ref().is_some_and(|before| has_new_waker(before, session));
    let had_waker = before.as_ref().is_some_and(|before| before.waker.is_some());
    let patience = tx.limits.shortest_silence();
    let ends_silence =
        before.as_ref().is_some_and(|before| session.last_seen.since(before.last_seen) >= patience);
    let has_new_process = before.is_some_and(|before| before.process != session.process);
    if let Some(event) = event(session, change) {
        tx.emit(event);
    }
    if matches!(change, Change::Away(_) | Change::Returned) {
        Box::pin(seams::session_changing(tx, session, change)).await?;
    }
    let work_changed = session.is_working() != was_working;
    // A stand-in's progress is as its own relay saw it.
    if work_changed && !session.is_remote() {
        session.renew_progress(tx.now);
    }
    session.lapsed &= presence::is_long_silent(tx, session);
    tx.stage(session.clone());

    match change {
        Change::Away(_) | Change::Closed(_) => {
            if was_working {
                Box::pin(seams::session_lost_at_work(tx, session, change)).await?;
            }
            announce_if_gone(tx, session, change).await?;
        }
        Change::Quiet if had_waker && session.waker.is_none() => {
            announce_if_gone(tx, session, Change::departure_of(session)).await?;
        }
        Change::Returned | Change::HandedOver | Change::Replaced => {
            Box::pin(seams::session_back(tx, session, change)).await?;
        }
        _ if has_new_process || has_new_waker || ends_silence => {
            unless_damaged!(tx, Box::pin(seams::session_within_reach(tx, &session.id)));
        }
        _ => {}
    }
    if has_new_process && session.process.is_some() {
        Box::pin(seams::process_attached(tx, session)).await?;
    }
    if work_changed {
        Box::pin(seams::work_changed(tx, session)).await?;
    }
    Ok(())
}
