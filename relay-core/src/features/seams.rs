//! The only way from a feature to a later one.
//!
//! Some of these ask and some announce. Each body is a short list of calls, in the order in which
//! their events are logged. One that is lent a session to change is called just before that session
//! is stored. No feature may keep a session from going, closing or coming back, so a part of that
//! which meets a damaged record is left for `relay doctor`.

use std::collections::BTreeSet;

use relay_protocol::{AwayReason, ClaimEnd, SessionId, SessionState, WatchEvent};

// Where two features need each other, and the earlier calls the later.
pub(crate) use super::{
    jobs::{
        holding::{job_in_hand, remind as turn_stopping, take_back as job_claim_taken_away},
        lines::open_behind as claim_ended,
        may_see_by_id as may_see_job,
        questions::follow as user_question_settled,
        seekers::stir as session_within_reach,
    },
    pairs::{
        access::{
            explain as explain_name, is_locked_to, is_relay_locked_to,
            may_look_into as may_look_across, must_use as must_use_pair,
        },
        orders::forward_settlement as settled_across,
        questions::{forward as ask_across, forward_withdrawal as withdrawn_across},
        watches::{
            all_of as all_of_relay, forward as announce_across, publish as watching_across_changed,
        },
    },
    schedules::release as prompts_reset,
    spawns::{
        launches::follow as session_changing,
        spawning::{
            launch as launch_spawn, prepare as prepare_spawn, profile_of as profile_of_spawn,
        },
    },
    wakes::{consider as urgent_mail_stored, drop_waker as generation_ending, has_had_its_wake},
    watching::watchers::note_work as work_changed,
};
use crate::{
    Result,
    features::{
        approvals, claims,
        claims::edits,
        holds::machine::Loss,
        jobs,
        jobs::{holding, offers, seekers},
        mail::{rate_limits, records::MessageRecord},
        pairs::{access, forwarding},
        schedules, scopes,
        scopes::machine::Occasion,
        sessions::{Change, keeping_alive, liveness, records::SessionRecord},
        spawns::launches,
        tasks,
        teams::{groups, groups::Mover, reach},
        turns::background,
        user_questions, wakes,
        watching::watchers,
    },
    frame::{Actor, Tx, unless_damaged},
};

/// Whether a caller whose session is `own` may know of `other`.
pub(crate) async fn may_see(
    tx: &mut Tx<'_>,
    actor: &Actor,
    own: Option<&SessionRecord>,
    other: &SessionRecord,
) -> Result<bool> {
    if other.is_remote() && Box::pin(access::is_locked(tx, actor, other)).await? {
        return Ok(false);
    }
    scopes::may_see(tx, actor, own, other).await
}

/// Refuses a caller that may not write to the session that it named as `name`.
pub(crate) async fn must_be_addressable(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: &str,
    to: &SessionRecord,
    occasion: Occasion,
) -> Result<()> {
    if to.is_remote() {
        Box::pin(access::must_not_be_locked(tx, actor, to)).await?;
    }
    reach::must_reach(tx, actor, name, to, occasion).await
}

/// Counts one recipient of a message against the caller, or refuses it.
pub(crate) async fn charge_for_recipient(
    tx: &mut Tx<'_>,
    actor: &Actor,
    message: &MessageRecord,
    to: &SessionRecord,
) -> Result<()> {
    if to.is_remote() {
        Box::pin(access::must_cross(tx, actor, message, to)).await?;
    }
    rate_limits::charge_for_recipient(tx, actor, to).await
}

/// A session has left, died or closed, and nothing can wake it.
pub(crate) async fn session_gone(
    tx: &mut Tx<'_>,
    session: &SessionRecord,
    change: Change,
) -> Result<()> {
    unless_damaged!(tx, tasks::side_gone(tx, session, change));
    let loss = match change {
        Change::Closed(_) => Loss::Closed,
        Change::Away(AwayReason::ProcessEnded) => Loss::Died,
        _ => Loss::Left,
    };
    unless_damaged!(tx, holding::lose_all(tx, &session.id, loss));
    unless_damaged!(tx, seekers::pass_offers_on(tx, &session.id));
    Ok(())
}

/// A session that was taken for dead was running all along.
pub(crate) async fn session_was_only_cut_off(
    tx: &mut Tx<'_>,
    session: &SessionRecord,
) -> Result<()> {
    unless_damaged!(tx, holding::make_amends(tx, session));
    Ok(())
}

/// A session has been stored as returned, handed over or replaced.
pub(crate) async fn session_back(
    tx: &mut Tx<'_>,
    session: &SessionRecord,
    change: Change,
) -> Result<()> {
    unless_damaged!(tx, tasks::side_back(tx, session, change));
    if change == Change::Replaced {
        // Only one that had died or closed can be replaced, and its work did not pass on.
        unless_damaged!(tx, holding::lose_all(tx, &session.id, Loss::Died));
    }
    unless_damaged!(tx, session_within_reach(tx, &session.id));
    Ok(())
}

/// A session has been stored with another process.
pub(crate) async fn process_attached(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<()> {
    if session.is_working()
        || !tasks::active(tx, &session.id).await?.is_empty()
        || !jobs::taken_by(tx, &session.id).await?.is_empty()
    {
        liveness::watch(tx, session).await?;
    }
    Ok(())
}

/// The sessions whose death others must hear of.
pub(crate) async fn sessions_with_work(tx: &mut Tx<'_>) -> Result<BTreeSet<SessionId>> {
    let mut sessions = BTreeSet::from_iter(tasks::parties(tx).await?);
    sessions.extend(jobs::takers(tx).await?);
    sessions.extend(watchers::watched_workers(tx).await?);
    Ok(sessions)
}

/// A session is about to close, and each feature ends what it holds.
pub(crate) async fn session_closing(tx: &mut Tx<'_>, session: &mut SessionRecord) -> Result<()> {
    launches::stop_starting(tx, session);
    edits::forget(tx, &session.id).await?;
    unless_damaged!(tx, groups::leave(tx, session, Mover::Agent));
    unless_damaged!(tx, approvals::end_all(tx, &session.id));
    unless_damaged!(tx, watchers::end(tx, session));
    unless_damaged!(tx, schedules::end_all(tx, &session.id));
    unless_damaged!(tx, user_questions::cancel_all(tx, &session.id));
    unless_damaged!(tx, background::end_all(tx, &session.id));
    unless_damaged!(tx, wakes::drop_waker(tx, session));
    unless_damaged!(tx, claims::end_all(tx, session.id.as_str(), ClaimEnd::Closed));
    unless_damaged!(tx, seekers::leave_all(tx, &session.id));
    Ok(())
}

/// A session is about to lapse, and each feature ends what would otherwise run for ever.
pub(crate) async fn session_lapsing(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<()> {
    unless_damaged!(tx, watchers::end(tx, session));
    unless_damaged!(tx, schedules::end_all(tx, &session.id));
    unless_damaged!(tx, background::end_all(tx, &session.id));
    unless_damaged!(tx, seekers::leave_all(tx, &session.id));
    Ok(())
}

/// A person has said these words to a session.
pub(crate) async fn person_spoke(tx: &mut Tx<'_>, to: &SessionId, words: &str) -> Result<()> {
    access::unlock_named(tx, to, words).await?;
    approvals::reset_prompts(tx, to).await
}

/// A rule has ended, and its events are about to be logged.
pub(crate) async fn events_staged(tx: &mut Tx<'_>) -> Result<()> {
    if !tx.head.backlog.stirred.is_empty() {
        unless_damaged!(tx, Box::pin(offers::dispatch(tx)));
        tx.head.backlog.stirred.clear();
    }
    if tx.head.pairs > 0 {
        Box::pin(forwarding::forward(tx)).await?;
    }
    Ok(())
}

/// A session's time has come.
pub(crate) async fn session_due(tx: &mut Tx<'_>, mut session: SessionRecord) -> Result<()> {
    if session.state == SessionState::Starting {
        return launches::give_up(tx, &session.id, "never joined", None).await;
    }
    wakes::lapse(tx, &mut session).await?;
    keeping_alive::lapse(tx, &mut session).await
}

/// A session that was at work has been stored as away or closed.
pub(crate) async fn session_lost_at_work(
    tx: &mut Tx<'_>,
    session: &SessionRecord,
    change: Change,
) -> Result<()> {
    let lost = WatchEvent::SessionLost;
    unless_damaged!(tx, watchers::announce(tx, session, lost, change.fate(), &[]));
    Ok(())
}
