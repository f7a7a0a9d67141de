//! The only way from the base to a feature, and from a feature to a later one.
//!
//! Some of these ask and some announce. Each body is a short list of calls, in the order in which
//! their events are logged. One that is lent a session to change is called just before that session
//! is stored.

use std::collections::BTreeSet;

use relay_protocol::{
    ApprovalId, AuditAction, AwayReason, ClaimEnd, Error, GroupId, Handle, Job, JobId, MemberId,
    MessageId, Open, PairLevel, Secret, SessionId, SessionRef, UserQuestion, WatchEvent,
};

use crate::{
    Result,
    machines::scope::Occasion,
    records::{MessageRecord, SessionRecord, Watcher},
    rules::{
        base::{coordination, liveness, sessions::Change},
        features::{
            attention::{background, reports, schedules, user_questions, watchers},
            claims, edits,
            jobs::{holding, listing, orphans, seekers, visibility},
            pairs::{access, forwarding, links, orders, registry, watching},
            retention,
            teams::{
                approvals, audit,
                groups::{self, Mover},
                guards, launches, reach, scopes, spawns,
                steering::Order,
                trees::{self, Renamer},
            },
            wakes,
        },
        frame::{Actor, Tx},
    },
};

/// Runs one feature's part of something that no feature may prevent. If it meets a damaged record,
/// that part is left for `relay doctor`.
macro_rules! unless_damaged {
    ($tx:ident, $step:expr) => {
        let before = $tx.savepoint();
        let step = $step.await;
        $tx.skip_if_damaged(&before, step)?;
    };
}

// May the caller see, address or spend?

/// Whether this approval is the caller's to settle.
pub(crate) async fn may_decide(tx: &mut Tx<'_>, actor: &Actor, id: &ApprovalId) -> bool {
    matches!(approvals::for_decider(tx, actor, id).await, Ok(Some(_)))
}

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

/// Whether scope lets one session write to another.
pub(crate) async fn may_reach(
    tx: &mut Tx<'_>,
    from: &SessionRecord,
    to: &SessionRecord,
    occasion: Occasion,
) -> Result<bool> {
    Ok(scopes::decide(tx, from, to, occasion).await?.passes())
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
    guards::charge_for_recipient(tx, actor, to).await
}

/// Counts a whole message against the caller, or refuses it.
pub(crate) async fn charge_for_message(
    tx: &mut Tx<'_>,
    actor: &Actor,
    message: &MessageRecord,
    recipients: &[SessionRecord],
) -> Result<()> {
    guards::charge_for_message(tx, actor, message, recipients).await
}

/// Counts a message that the relay will store later against the caller, or refuses it.
pub(crate) async fn charge_ahead(tx: &mut Tx<'_>, actor: &Actor, to: &SessionRecord) -> Result<()> {
    guards::charge_ahead(tx, actor, to).await
}

/// Counts a notice against the session that caused it, and says whether it may go.
pub(crate) async fn charge_cause(
    tx: &mut Tx<'_>,
    cause: &SessionId,
    to: &SessionId,
) -> Result<bool> {
    guards::charge_cause(tx, cause, to).await
}

pub(crate) async fn must_afford_the_room(tx: &mut Tx<'_>, actor: &Actor) -> Result<()> {
    guards::must_have_fan_out_left(tx, actor).await
}

pub(crate) fn can_be_woken(tx: &Tx<'_>, session: &SessionRecord) -> bool {
    wakes::has_waker(tx, session)
}

pub(crate) fn must_be_free_to_leave(session: &SessionRecord) -> Result<()> {
    spawns::must_be_free_to_leave(session)
}

pub(crate) async fn group_of(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<Option<GroupId>> {
    Ok(groups::of(tx, session).await?.map(|group| group.id))
}

pub(crate) async fn jobs_of(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<Vec<Job>> {
    listing::briefs(tx, session).await
}

pub(crate) async fn may_see_job(tx: &mut Tx<'_>, actor: &Actor, id: &JobId) -> Result<bool> {
    visibility::may_see_by_id(tx, actor, id).await
}

// Why was it refused?

/// Passes on the refusal of a session that the caller may not see.
pub(crate) fn refuse_hidden(tx: &mut Tx<'_>, actor: &Actor, id: &SessionId, error: Error) -> Error {
    audit::refusal(tx, actor, &[id], "out of scope", error)
}

/// Why a name means nothing to the caller, if a feature knows better than "not found".
pub(crate) async fn explain_name(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: &str,
) -> Result<Option<Error>> {
    access::explain(tx, actor, name).await
}

/// Why a revoked member's session takes no mail, if that member was no person.
pub(crate) fn explain_revocation(session: &SessionRecord) -> Option<Error> {
    session.stand_in().map(|stand_in| registry::revoked(&stand_in.relay))
}

// A session is opening.

/// The starting session that a grant opens for this member, if it is still good.
pub(crate) async fn granted_session(
    tx: &mut Tx<'_>,
    member: &MemberId,
    grant: &Secret,
) -> Result<Option<SessionRecord>> {
    launches::granted(tx, member, grant).await
}

pub(crate) async fn join_granted_session(
    tx: &mut Tx<'_>,
    starting: SessionRecord,
    open: &Open,
    own: Option<SessionRecord>,
) -> Result<SessionRecord> {
    launches::join(tx, starting, open, own).await
}

pub(crate) async fn subagent_opening(
    tx: &mut Tx<'_>,
    session: &mut SessionRecord,
    parent: &SessionRecord,
) -> Result<()> {
    trees::place_subagent(tx, session, parent).await
}

pub(crate) async fn rename_itself(
    tx: &mut Tx<'_>,
    actor: &Actor,
    session: &mut SessionRecord,
    handle: &Handle,
) -> Result<()> {
    trees::rename(tx, actor, session, handle, Renamer::Itself).await
}

// A session has changed.

pub(crate) async fn session_went_away(
    tx: &mut Tx<'_>,
    session: &mut SessionRecord,
    reason: AwayReason,
) -> Result<()> {
    match reason {
        AwayReason::ProcessEnded => launches::exited(tx, session, None).await,
        _ => launches::left(tx, session).await,
    }
}

pub(crate) fn session_returned(session: &mut SessionRecord) {
    launches::returned(session);
}

/// A session that was at work has been stored as away or closed.
pub(crate) async fn session_lost_at_work(
    tx: &mut Tx<'_>,
    session: &SessionRecord,
    change: Change,
) -> Result<()> {
    unless_damaged!(
        tx,
        watchers::announce(tx, session, WatchEvent::SessionLost, change.fate(), &[])
    );
    Ok(())
}

/// A session has been stored as away or closed.
pub(crate) async fn session_gone(
    tx: &mut Tx<'_>,
    session: &SessionRecord,
    change: Change,
) -> Result<()> {
    unless_damaged!(tx, coordination::side_gone(tx, session, change));
    unless_damaged!(tx, holding::lose_all(tx, session));
    Ok(())
}

/// A session has been stored as returned, handed over or replaced.
pub(crate) async fn session_back(
    tx: &mut Tx<'_>,
    session: &SessionRecord,
    change: Change,
) -> Result<()> {
    unless_damaged!(tx, coordination::side_back(tx, session));
    if change == Change::Replaced {
        // Only one that had died or closed can be replaced, and its work did not pass on.
        unless_damaged!(tx, holding::lose_all(tx, session));
    }
    session_within_reach(tx, session).await
}

/// A session that mail may not have reached is back, has left its process, or has a new waker.
pub(crate) async fn session_within_reach(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<()> {
    unless_damaged!(tx, seekers::catch_up(tx, session));
    Ok(())
}

/// A session has been stored with another process.
pub(crate) async fn process_attached(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<()> {
    if session.is_working()
        || !coordination::active(tx, &session.id).await?.is_empty()
        || !listing::taken_by(tx, &session.id).await?.is_empty()
    {
        liveness::watch(tx, session);
    }
    Ok(())
}

/// The sessions whose death others must hear of.
pub(crate) async fn sessions_with_work(tx: &mut Tx<'_>) -> Result<BTreeSet<SessionId>> {
    let mut sessions = BTreeSet::from_iter(coordination::parties(tx).await?);
    sessions.extend(listing::takers(tx).await?);
    sessions.extend(watchers::watched_workers(tx).await?);
    Ok(sessions)
}

/// One of the claims that came with a job was freed or taken over.
pub(crate) async fn job_claim_taken_away(
    tx: &mut Tx<'_>,
    job: &JobId,
    reason: ClaimEnd,
) -> Result<()> {
    holding::take_back(tx, job, reason).await
}

/// A session has started or stopped working.
pub(crate) async fn work_changed(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<()> {
    watchers::note_work(tx, session).await
}

/// A session is about to pass to another conversation.
pub(crate) async fn generation_ending(tx: &mut Tx<'_>, session: &mut SessionRecord) -> Result<()> {
    wakes::drop_waker(tx, session).await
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
    unless_damaged!(tx, claims::end_all(tx, &session.id, None, ClaimEnd::Closed));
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

/// A session has handed its work to another, and lets go of it.
pub(crate) async fn work_handed_off(tx: &mut Tx<'_>, session: &SessionId) -> Result<()> {
    claims::end_all(tx, session, None, ClaimEnd::Released).await
}

// Mail has moved.

/// A session has been given mail that calls for a turn.
pub(crate) async fn urgent_mail_stored(tx: &mut Tx<'_>, recipient: &SessionRecord) -> Result<()> {
    wakes::consider(tx, recipient).await
}

/// A harness has been given mail to put before its model.
pub(crate) async fn mail_shown(tx: &mut Tx<'_>) -> Result<()> {
    wakes::spend_request(tx).await
}

/// The caller has given `asker` its final answer.
pub(crate) async fn question_answered(
    tx: &mut Tx<'_>,
    actor: &Actor,
    asker: &SessionId,
    answer: &MessageId,
) -> Result<()> {
    reports::note_answer(tx, actor, asker, answer).await
}

/// A person has said these words to a session.
pub(crate) async fn person_spoke(tx: &mut Tx<'_>, to: &SessionId, words: &str) -> Result<()> {
    access::unlock_named(tx, to, words).await?;
    approvals::reset_prompts(tx, to).await
}

/// A session may prompt others again.
pub(crate) async fn prompts_reset(tx: &mut Tx<'_>, session: &SessionId) -> Result<()> {
    schedules::release(tx, session).await
}

// The workspace has changed.

pub(crate) async fn member_revoked(tx: &mut Tx<'_>, actor: &Actor, id: &MemberId) -> Result<()> {
    audit::record(tx, actor, AuditAction::Revoked, &[], id.as_str()).await?;
    orphans::cancel(tx, 0).await
}

pub(crate) fn retention_changed(tx: &mut Tx<'_>, retention_seconds: Option<u32>) {
    retention::restart(tx, retention_seconds);
}

/// A rule has ended, and its events are about to be logged.
pub(crate) async fn events_staged(tx: &mut Tx<'_>) -> Result<()> {
    if tx.head.backlog().seekers > 0 {
        unless_damaged!(tx, Box::pin(seekers::follow_events(tx)));
    }
    if tx.head.pairs() > 0 {
        Box::pin(forwarding::forward(tx)).await?;
    }
    Ok(())
}

// The other party is on a paired relay.

/// Passes an order on to the relay of the session that `name` names, and returns its stand-in's id.
pub(crate) async fn steer_across(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: &SessionRef,
    order: Order<'_>,
) -> Result<SessionId> {
    orders::forward(tx, actor, name, order).await
}

pub(crate) async fn link_across(
    tx: &mut Tx<'_>,
    actor: &Actor,
    child: &mut SessionRecord,
    parent: &SessionRecord,
) -> Result<()> {
    links::link(tx, actor, child, parent).await
}

pub(crate) async fn unlink_across(
    tx: &mut Tx<'_>,
    actor: &Actor,
    child: &mut SessionRecord,
) -> Result<()> {
    links::unlink(tx, actor, child).await
}

/// Whether a pair's lock stands between a session and `other`.
pub(crate) async fn is_locked_to(
    tx: &mut Tx<'_>,
    own: &SessionRecord,
    other: &SessionRecord,
) -> Result<bool> {
    access::is_locked_to(tx, own, other).await
}

pub(crate) async fn must_be_watchable_across(
    tx: &mut Tx<'_>,
    actor: &Actor,
    stand_in: &SessionRecord,
) -> Result<()> {
    access::must_use(tx, actor, stand_in, PairLevel::Read).await.map(drop)
}

/// What a session watches on paired relays may have changed.
pub(crate) async fn watching_across_changed(tx: &mut Tx<'_>, watcher: &Watcher) -> Result<()> {
    watching::publish(tx, watcher).await
}

/// Tells a watcher on a paired relay of something that `subject` did.
pub(crate) async fn announce_across(
    tx: &mut Tx<'_>,
    watcher: &Watcher,
    subject: &SessionRecord,
    event: WatchEvent,
    text: &str,
) -> Result<()> {
    watching::forward(tx, watcher, subject, event, text).await
}

/// A person here has settled a paired relay's user question.
pub(crate) async fn settled_across(
    tx: &mut Tx<'_>,
    actor: &Actor,
    question: &UserQuestion,
) -> Result<()> {
    orders::forward_settlement(tx, actor, question).await
}
