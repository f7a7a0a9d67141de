//! Coming and going: being seen, falling silent, leaving and returning.

use relay_protocol::{
    AwayReason, Done, Error, ErrorCode, Heartbeat, Leave, Open, Presence, Process, SessionId,
    SessionState, Sweep, Swept, Timestamp, make,
};

use super::{
    listing, lookup, machine,
    machine::Transition,
    parts::{Activity, ProcessLease},
    presence,
    records::{SessionRecord, Shelf},
    writer,
    writer::Change,
};
use crate::{
    Result,
    features::seams,
    frame::{Actor, Input, Rewind, Rule, SessionCheck, Timed, Tx, forbidden},
    host::Liveness,
    limits::seconds,
    port::Access,
};

/// What a call shows of its session.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sign {
    /// Only that it is there.
    Life,
    /// That it is getting on with its work.
    Progress,
}

/// How old a stamp gets before it is renewed.
#[derive(Clone, Copy)]
pub(crate) enum Grain {
    /// A second, for a call that writes in any case.
    Exact,
    /// Several, so that an idle poll writes nothing.
    Coalesced,
}

/// Records that a session was seen.
pub(crate) async fn note_activity(
    tx: &mut Tx<'_>,
    id: &SessionId,
    sign: Sign,
    grain: Grain,
) -> Result<()> {
    let session = tx.need_shared::<SessionRecord>(id).await?;
    let cadence = session.heartbeat_seconds.unwrap_or(tx.limits.heartbeat_seconds);
    let grain = match grain {
        Grain::Exact => seconds(1),
        Grain::Coalesced => seconds(tx.limits.activity_stamp_seconds.min(cadence)),
    };
    let grain = grain.min(tx.limits.shortest_silence() / 4);
    let is_old = |at: Timestamp| tx.now > at && tx.now.since(at) >= grain;
    let progress_at = if sign == Sign::Progress { session.activity.progress_at } else { None };
    if session.is_closed() || !(progress_at.is_some_and(is_old) || is_old(session.last_seen)) {
        return Ok(());
    }
    let mut session = SessionRecord::clone(&session);
    session.last_seen = session.last_seen.max(tx.now);
    if progress_at.is_some() {
        session.renew_progress(tx.now);
    }
    writer::store(tx, &mut session, Change::Quiet).await
}

/// Brings a calling session back if it was away, and follows its conversation to a new process.
pub(crate) async fn come_back(
    tx: &mut Tx<'_>,
    session: &SessionRecord,
    conversation: Option<&Open>,
) -> Result<()> {
    let away = session.state == SessionState::Away || session.is_relaunching();
    let caller = conversation.and_then(|open| open.process.as_ref());
    let same = |(a, b): (&Process, &Process)| (a.pid, a.start_time) == (b.pid, b.start_time);
    let renamed = caller.zip(session.process.as_ref()).is_some_and(same);
    let moved = caller.is_some()
        && caller != session.process.as_ref()
        && (away || session.process.is_none() || renamed || presence::is_dead(tx, session))
        && presence::liveness(tx, caller) != Liveness::Dead;
    if !moved && !away {
        return Ok(());
    }
    let mut session = Box::new(session.clone());
    if moved {
        session.restarts += u32::from(session.process.is_some() && !renamed);
        session.process = caller.cloned();
    }
    // A helper that outlives its agent must not keep a ghost online.
    if away && !presence::is_dead(tx, &session) {
        Box::pin(arrive(tx, &mut session)).await?;
    } else if moved {
        writer::store(tx, &mut session, Change::Quiet).await?;
    }
    Ok(())
}

/// Stores a session as here and seen now.
pub(crate) async fn arrive(tx: &mut Tx<'_>, session: &mut SessionRecord) -> Result<()> {
    let change = if session.state == SessionState::Open { Change::Quiet } else { Change::Returned };
    session.state = machine::next(session.state, Transition::Call).unwrap_or(session.state);
    session.last_seen = session.last_seen.max(tx.now);
    session.departure = None;
    writer::store(tx, session, change).await
}

pub(crate) async fn go_away(
    tx: &mut Tx<'_>,
    session: &mut SessionRecord,
    reason: AwayReason,
) -> Result<()> {
    let Some(state) = machine::next(session.state, Transition::Leave) else { return Ok(()) };
    session.state = state;
    session.set_status(presence::status_when_offline(session));
    session.activity = Activity { error: session.activity.error.take(), ..Activity::default() };
    session.departure = Some(reason);
    session.lease.take_if(|lease| lease.until.is_some());
    writer::store(tx, session, Change::Away(reason)).await
}

/// Clears the status of a session that has been silent until it is offline. A reported turn goes
/// on, since its watchers must hear that it has stalled, and not that it is over.
async fn notice_silence(tx: &mut Tx<'_>, session: &mut SessionRecord) -> Result<()> {
    let status = presence::status_when_offline(session);
    if session.state == SessionState::Open
        && !session.is_remote()
        && status.as_ref() != session.status()
        && presence::signs(tx, session).presence(tx.limits) == Presence::Offline
    {
        session.set_status(status);
        writer::store(tx, session, Change::Updated).await?;
    }
    Ok(())
}

/// A long silent session is calling, and must not look offline to its own command.
pub(crate) async fn end_silence(tx: &mut Tx<'_>, session: &mut SessionRecord) -> Result<()> {
    notice_silence(tx, session).await?;
    session.last_seen = tx.now;
    writer::store(tx, session, Change::Quiet).await
}

/// Makes an open session away if its process has died, and says whether it did. Silence is
/// noticed at the same time.
pub(crate) async fn notice_death(tx: &mut Tx<'_>, session: &mut SessionRecord) -> Result<bool> {
    let died = session.state == SessionState::Open && presence::is_dead(tx, session);
    if died {
        go_away(tx, session, AwayReason::ProcessEnded).await?;
    }
    notice_silence(tx, session).await?;
    Ok(died)
}

impl Rule for Heartbeat {
    const ACCESS: Access = Access::Read;

    async fn apply(&self, _: &mut Tx<'_>, _: &Actor) -> Result<Done> {
        Ok(Done::default())
    }
}

impl Rule for Leave {
    const SESSION_CHECK: SessionCheck = SessionCheck::Passive;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.ids("session", &self.session)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Done> {
        let mut session = match (&self.session, actor.session_id()) {
            (Some(other), _) => lookup::find(tx, actor, other).await?,
            (None, Some(own)) => tx.need(own).await?,
            // A conversation that never used the relay has nothing to leave.
            (None, None) => return Ok(Done::default()),
        };
        if actor.session_id() != Some(&session.id) && !actor.oversees(&session.member) {
            return Err(forbidden("only the session itself, or a person, can make it leave"));
        }
        lookup::must_be_local(&session, "make it leave")?;
        if !self.ended {
            must_be_free_to_leave(&session)?;
        }
        go_away(tx, &mut session, AwayReason::Left).await?;
        Ok(Done::default())
    }
}

impl Rule for Sweep {
    const ACCESS: Access = Access::Read;

    async fn apply(&self, tx: &mut Tx<'_>, _: &Actor) -> Result<Swept> {
        let mut away = Vec::new();
        let mut open = listing::on_shelf(tx, Shelf::Live, (None, None), usize::MAX).await?;
        open.merge(listing::on_shelf(tx, Shelf::People, (None, None), usize::MAX).await?);
        for mut session in open.sessions {
            if notice_death(tx, &mut session).await? {
                away.push(session.id);
            }
        }
        Ok(make!(Swept { away }))
    }
}

/// Refuses to let a spawned session walk away from its work.
fn must_be_free_to_leave(session: &SessionRecord) -> Result<()> {
    if session.place.spawn.is_some() && session.is_working() {
        let message =
            format!("{} is spawned and at work; finish and set status done first", session.handle);
        return Err(Error::new(ErrorCode::Conflict, message));
    }
    Ok(())
}

impl Timed for SessionRecord {
    async fn on_due(self, tx: &mut Tx<'_>) -> Result<()> {
        seams::session_due(tx, self).await
    }

    fn rewind(&mut self, rewind: Rewind) {
        if let Some(waker) = &mut self.waker {
            rewind.apply(&mut waker.until);
        }
        if let Some(ProcessLease { until: Some(until), .. }) = &mut self.lease {
            rewind.apply(until);
        }
        if let Some(origin) = &mut self.place.spawn {
            rewind.apply(&mut origin.join_by);
        }
    }
}
