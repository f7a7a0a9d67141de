//! Sessions: durable addresses, and their life from opening to closing.

mod names;
mod opening;

pub(super) use names::{by_handle, find, find_to_admit, named_or_own, not_found, taken};
pub(super) use opening::{
    announce, bind, blank, bound, create_human, create_starting, describe, open_at_first_use,
    rename_human,
};
use relay_protocol::*;

use super::{
    Actor, Gate, Input, Rule, Tx,
    attention::{self, watchers},
    callers::forbidden,
    claims, intents, receipts,
    teams::{approvals, groups, spawns},
    wakes,
};
use crate::{
    Result,
    host::Liveness,
    limits::seconds,
    machines::{
        presence::Signs,
        session::{self, Change},
    },
    port::Access,
    records::{MemberRecord, SessionRecord},
    view::Record,
};

pub(super) fn liveness(tx: &Tx<'_>, process: Option<&Process>) -> Liveness {
    process.map_or(Liveness::Unknown, |process| tx.host.probe.liveness(process))
}

pub(super) fn is_dead(tx: &Tx<'_>, session: &SessionRecord) -> bool {
    liveness(tx, session.process.as_ref()) == Liveness::Dead
}

pub(super) fn signs(tx: &Tx<'_>, session: &SessionRecord) -> Signs {
    let open = session.state == SessionState::Open;
    Signs {
        state: session.state,
        waker: wakes::has_waker(tx, session),
        told: session.told_presence(),
        process: liveness(tx, session.process.as_ref().filter(|_| open)),
        silence: tx.now.since(session.last_seen),
        cadence: seconds(session.heartbeat_seconds.unwrap_or(tx.limits.heartbeat_seconds)),
    }
}

/// Records that a session was seen. Stamps are coalesced, so that an idle poll writes nothing.
///
/// `progress` says that it was also seen getting on with its work.
pub(super) async fn note_activity(
    tx: &mut Tx<'_>,
    id: &SessionId,
    writing: bool,
    progress: bool,
) -> Result<()> {
    let session = tx.need_shared::<SessionRecord>(id).await?;
    let cadence = session.heartbeat_seconds.unwrap_or(tx.limits.heartbeat_seconds);
    let grain = if writing { 1 } else { tx.limits.activity_stamp_seconds.min(cadence) };
    let is_old = |at: Timestamp| tx.now > at && tx.now.since(at) >= seconds(grain);
    let progressed = progress && session.activity.progress_at.is_some_and(is_old);
    if (progressed || is_old(session.last_seen)) && !session.is_closed() {
        let mut session = SessionRecord::clone(&session);
        session.last_seen = session.last_seen.max(tx.now);
        session.activity.progress_at.iter_mut().filter(|_| progress).for_each(|at| *at = tx.now);
        tx.put(session);
    }
    Ok(())
}

/// Brings a calling session back if it was away, and follows its conversation to a new process.
pub(super) fn come_back(tx: &mut Tx<'_>, session: &SessionRecord, conversation: Option<&Open>) {
    let away = session.state == SessionState::Away;
    let caller = conversation.and_then(|open| open.process.as_ref());
    let same = |(a, b): (&Process, &Process)| (a.pid, a.start_time) == (b.pid, b.start_time);
    let renamed = caller.zip(session.process.as_ref()).is_some_and(same);
    let moved = caller.is_some()
        && caller != session.process.as_ref()
        && (away || session.process.is_none() || renamed || is_dead(tx, session))
        && liveness(tx, caller) != Liveness::Dead;
    if !moved && !away {
        return;
    }
    let mut session = session.clone();
    if moved {
        session.process = caller.cloned();
    }
    // A helper that outlives its agent must not keep a ghost online.
    let back = away && !is_dead(tx, &session);
    if back {
        arrive(tx, &mut session);
    }
    if moved || back {
        tx.put(session);
    }
}

fn arrive(tx: &mut Tx<'_>, session: &mut SessionRecord) {
    if session.state == SessionState::Away {
        tx.emit(EventKind::SessionReturned { session_id: session.id.clone() });
        session.place.spawn.iter_mut().for_each(|origin| origin.exit_told = false);
    }
    session.state = session::next(session.state, Change::Call).unwrap_or(session.state);
    session.last_seen = session.last_seen.max(tx.now);
}

/// What a session says about work in hand cannot be true once it has gone.
pub(super) fn status_when_offline(session: &SessionRecord) -> Option<Status> {
    let in_hand = |status: &Status| matches!(status.state, WorkState::Working | WorkState::Waiting);
    session.place.status.clone().filter(|status| !in_hand(status))
}

pub(super) async fn go_away(
    tx: &mut Tx<'_>,
    session: &mut SessionRecord,
    reason: AwayReason,
) -> Result<()> {
    let Some(state) = session::next(session.state, Change::Leave) else { return Ok(()) };
    let was_working = session.is_working();
    (session.state, session.place.status) = (state, status_when_offline(session));
    session.activity = Default::default();
    tx.emit(EventKind::SessionAway { session_id: session.id.clone(), reason });
    if reason == AwayReason::ProcessEnded {
        spawns::exited(tx, session, None).await?;
    }
    watchers::note_work(tx, session, was_working).await
}

/// Clears the status of a session that has been silent until it is offline. A reported turn goes
/// on, since its watchers must hear that it has stalled, and not that it is over.
async fn notice_silence(tx: &mut Tx<'_>, session: &mut SessionRecord) -> Result<()> {
    let (was_working, status) = (session.is_working(), status_when_offline(session));
    if session.state == SessionState::Open
        && session.stand_in.is_none()
        && status != session.place.status
        && signs(tx, session).presence(tx.limits) == Presence::Offline
    {
        session.place.status = status;
        tx.emit(EventKind::SessionUpdated { session_id: session.id.clone() });
        if was_working == session.is_working() {
            tx.put(session.clone());
        } else {
            watchers::note_work(tx, session, was_working).await?;
        }
    }
    Ok(())
}

/// A long silent session is calling, and must not look offline to its own command.
pub(super) async fn end_silence(tx: &mut Tx<'_>, session: &mut SessionRecord) -> Result<()> {
    notice_silence(tx, session).await?;
    session.last_seen = tx.now;
    tx.put(session.clone());
    Ok(())
}

/// Makes an open session away if its process has died, and says whether it did. Silence is
/// noticed at the same time.
pub(super) async fn notice_death(tx: &mut Tx<'_>, session: &mut SessionRecord) -> Result<bool> {
    let died = session.state == SessionState::Open && is_dead(tx, session);
    if died {
        go_away(tx, session, AwayReason::ProcessEnded).await?;
    }
    notice_silence(tx, session).await?;
    Ok(died)
}

/// Ends a session and what it holds. Its mail stays, and its tasks run to their deadlines.
pub(super) async fn close(
    tx: &mut Tx<'_>,
    mut session: SessionRecord,
    reason: CloseReason,
) -> Result<()> {
    let Some(state) = session::next(session.state, Change::Close) else { return Ok(()) };
    let was_working = session.is_working();
    spawns::stop_starting(tx, &mut session);
    (session.state, session.place.status) = (state, status_when_offline(&session));
    intents::finish(tx, &mut session);
    groups::leave(tx, &session, false).await?;
    approvals::end_all(tx, &session.id).await?;
    attention::end_all(tx, &session).await?;
    wakes::drop_waker(tx, &mut session).await?;
    claims::end_all(tx, &session.id, ClaimEnd::Closed).await?;
    if session.is_agent() {
        let mut member: MemberRecord = tx.need(&session.member).await?;
        member.agents = member.agents.saturating_sub(1);
        tx.put(member);
    }
    tx.emit(EventKind::SessionClosed { session_id: session.id.clone(), reason });
    watchers::note_work(tx, &mut session, was_working).await
}

/// Hooks leave one away session behind for each conversation, and nothing else would close them.
async fn close_oldest_away(tx: &mut Tx<'_>, member: &MemberId) -> Result<()> {
    let since = tx.now - seconds(tx.limits.inactive_seconds);
    let oldest = SessionRecord::by(SessionRecord::BY_ACTIVITY, SessionRecord::LIVE, tx.limits.scan);
    for session in tx.scan(oldest).await?.records {
        if (&session.member, session.state) == (member, SessionState::Away)
            && session.is_agent()
            && session.heard_at() < since
            && receipts::mailbox(tx, &session.id).await?.pending == 0
        {
            return close(tx, session, CloseReason::Archived).await;
        }
    }
    Ok(())
}

/// Counts one more session that is not closed against its member's cap.
pub(super) async fn count_in(tx: &mut Tx<'_>, id: &MemberId) -> Result<()> {
    let max = tx.limits.sessions_per_member;
    if tx.need_shared::<MemberRecord>(id).await?.agents >= max {
        Box::pin(close_oldest_away(tx, id)).await?;
    }
    let mut member: MemberRecord = tx.need(id).await?;
    if member.agents >= max {
        let message =
            format!("a member has at most {max} sessions that are not closed; close some");
        return Err(Error::new(ErrorCode::Limit, message));
    }
    member.agents += 1;
    tx.put(member);
    Ok(())
}

/// Every session that is not closed and is `wanted`, for the rare command that must miss none.
pub(super) async fn all_live(
    tx: &mut Tx<'_>,
    wanted: impl Fn(&SessionRecord) -> bool,
) -> Result<Vec<SessionRecord>> {
    let (mut sessions, mut cursor) = (Vec::new(), Some(Vec::new()));
    while let Some(after) = cursor {
        let live = SessionRecord::by(SessionRecord::BY_ACTIVITY, SessionRecord::LIVE, 500);
        let page = tx.scan(live.after(after)).await?;
        sessions.extend(page.records.into_iter().filter(&wanted));
        cursor = page.next;
    }
    Ok(sessions)
}

/// The most recently seen sessions of one shelf.
#[derive(Default)]
pub(super) struct Recent {
    pub sessions: Vec<SessionRecord>,
    pub damaged: Vec<String>,
    /// Whether the cap on scanning was reached first.
    pub capped: bool,
}

/// The sessions on `shelf` that were seen after `since`, most recent first.
pub(super) async fn recent(
    tx: &mut Tx<'_>,
    shelf: &str,
    since: Option<Timestamp>,
) -> Result<Recent> {
    let (mut found, mut after, mut size) = (Recent::default(), Vec::new(), 32);
    loop {
        let left = tx.limits.scan.saturating_sub(found.sessions.len() + found.damaged.len());
        if left == 0 {
            return Ok(Recent { capped: true, ..found });
        }
        let scan = SessionRecord::by(SessionRecord::BY_ACTIVITY, shelf, size.min(left));
        let page = tx.scan(scan.descending().after(after)).await?;
        let is_recent =
            |session: &SessionRecord| since.is_none_or(|since| session.heard_at() > since);
        let more = page.records.last().is_none_or(is_recent);
        found.sessions.extend(page.records.into_iter().filter(is_recent));
        found.damaged.extend(page.damaged);
        match page.next {
            Some(next) if more => (after, size) = (next, size * 4),
            _ => return Ok(found),
        }
    }
}

impl Rule for Heartbeat {
    const ACCESS: Access = Access::Read;

    async fn apply(&self, _: &mut Tx<'_>, actor: &Actor) -> Result<Done> {
        actor.own_id().map(|_| Done::default())
    }
}

impl Rule for Leave {
    const GATE: Gate = Gate::Passive;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.ids("session", &self.session)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Done> {
        let mut session = match (&self.session, actor.session_id()) {
            (Some(other), _) => find(tx, actor, other).await?,
            (None, Some(own)) => tx.need(own).await?,
            // A conversation that never used the relay has nothing to leave.
            (None, None) => return Ok(Done::default()),
        };
        if actor.session_id() != Some(&session.id) && !actor.oversees(&session.member) {
            return Err(forbidden("only the session itself, or a person, can make it leave"));
        }
        super::pairs::must_be_local(&session, "make it leave")?;
        if session.place.spawn.is_some() && session.is_working() && !self.ended {
            let message = format!(
                "{} is spawned and at work; finish and set status done first",
                session.handle
            );
            return Err(Error::new(ErrorCode::Conflict, message));
        }
        go_away(tx, &mut session, AwayReason::Left).await?;
        Ok(Done::default())
    }
}

pub(super) fn must_be_closable(session: &SessionRecord) -> Result<()> {
    if !session.is_agent() {
        return Err(forbidden("a person's own session closes only when the member is revoked"));
    }
    Ok(())
}

impl Rule for Close {
    const GATE: Gate = Gate::Closing;

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Closed> {
        let session_id = actor.own_id()?.clone();
        // After a purge the id may be someone else's.
        let own = |session: &SessionRecord| Some(session.fence()) == actor.fence;
        if let Some(session) = tx.get(&session_id).await?.filter(own) {
            must_be_closable(&session)?;
            close(tx, session, CloseReason::Closed).await?;
        }
        Ok(make!(Closed { closed: true, session_id }))
    }
}

impl Rule for Sweep {
    const ACCESS: Access = Access::Read;

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Swept> {
        actor.must_administer(Role::Member, "sweep")?;
        let mut away = Vec::new();
        for mut session in recent(tx, SessionRecord::LIVE, None).await?.sessions {
            if notice_death(tx, &mut session).await? {
                away.push(session.id);
            }
        }
        Ok(make!(Swept { away }))
    }
}
