//! Closing a session, and the cap on those that are not closed.

use relay_protocol::{Close, CloseReason, Closed, Error, ErrorCode, MemberId, make};

use super::{
    intents, machine, machine::Transition, presence, records::SessionRecord, writer, writer::Change,
};
use crate::{
    Result,
    features::{mail::records::Mailbox, members::records::MemberRecord, seams, usage},
    frame::{Actor, OrSkip, Rule, SessionCheck, Tx, forbidden},
    view::Record,
};

/// Ends a session and what it holds. Its mail stays, and its tasks run to their deadlines.
pub(crate) async fn close(
    tx: &mut Tx<'_>,
    mut session: SessionRecord,
    reason: CloseReason,
) -> Result<()> {
    let Some(state) = machine::next(session.state, Transition::Close) else { return Ok(()) };
    intents::finish(tx, &mut session);
    release(tx, &mut session).await?;
    session.state = state;
    session.lease = None;
    session.set_status(presence::status_when_offline(&session));
    writer::store(tx, &mut session, Change::Closed(reason)).await
}

/// Ends what a session that is not closed holds, its slot included.
pub(crate) async fn release(tx: &mut Tx<'_>, session: &mut SessionRecord) -> Result<()> {
    Box::pin(seams::session_closing(tx, session)).await?;
    if session.is_agent() {
        let mut member: MemberRecord = tx.need(&session.member).await?;
        member.agents = member.agents.saturating_sub(1);
        tx.put(member);
    }
    Ok(())
}

/// Each conversation leaves a session behind, whether or not it said that it had ended.
///
/// One with no mail goes first. Otherwise its mail is kept, for whoever takes the session over.
async fn close_one_that_is_gone(tx: &mut Tx<'_>, member: &MemberId) -> Result<()> {
    let oldest = SessionRecord::by(SessionRecord::BY_MEMBER, member, 32);
    let mut gone = tx.scan(oldest).await?.records;
    gone.retain(|session| presence::is_long_silent(tx, session));
    let mut chosen = gone.first();
    for session in &gone {
        if tx
            .get::<Mailbox>(&session.id)
            .await
            .or_skip()?
            .is_none_or(|mailbox| mailbox.pending == 0)
        {
            chosen = Some(session);
            break;
        }
    }
    match chosen {
        Some(session) => close(tx, session.clone(), CloseReason::Archived).await,
        None => Ok(()),
    }
}

/// Counts one more session that is not closed against its member's cap.
pub(crate) async fn reserve_session_slot(tx: &mut Tx<'_>, id: &MemberId) -> Result<()> {
    if tx.limits.quota_sessions > 0 {
        Box::pin(must_be_within_quota(tx, id)).await?;
    }
    let max = tx.limits.sessions_per_member;
    if tx.need_shared::<MemberRecord>(id).await?.agents >= max {
        Box::pin(close_one_that_is_gone(tx, id)).await?;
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

async fn must_be_within_quota(tx: &mut Tx<'_>, member: &MemberId) -> Result<()> {
    let quota = tx.limits.quota_sessions;
    if usage::open_sessions(tx).await? >= quota {
        close_one_that_is_gone(tx, member).await?;
    }
    if usage::open_sessions(tx).await? >= quota {
        let message = format!(
            "this workspace has its quota of {quota} sessions that are not closed; close some"
        );
        return Err(Error::new(ErrorCode::Limit, message));
    }
    Ok(())
}

pub(crate) fn must_be_closable(session: &SessionRecord) -> Result<()> {
    if !session.is_agent() {
        return Err(forbidden("a person's own session closes only when the member is revoked"));
    }
    Ok(())
}

impl Rule for Close {
    const SESSION_CHECK: SessionCheck = SessionCheck::Closing;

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
