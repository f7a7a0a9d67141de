//! Closing a session, and the cap on those that are not closed.

use relay_protocol::{Close, CloseReason, Closed, Error, ErrorCode, MemberId, SessionState, make};

use super::{intents, receipts, sessions};
use crate::{
    Result,
    limits::seconds,
    machines::session::{self, Transition},
    records::{MemberRecord, SessionRecord},
    rules::{
        base::sessions::Change,
        frame::{Actor, Rule, SessionCheck, Tx, forbidden},
        seams,
    },
    view::Record,
};

/// Ends a session and what it holds. Its mail stays, and its tasks run to their deadlines.
pub(crate) async fn close(
    tx: &mut Tx<'_>,
    mut session: SessionRecord,
    reason: CloseReason,
) -> Result<()> {
    let Some(state) = session::next(session.state, Transition::Close) else { return Ok(()) };
    intents::finish(tx, &mut session);
    Box::pin(seams::session_closing(tx, &mut session)).await?;
    session.state = state;
    session.set_status(sessions::status_when_offline(&session));
    if session.is_agent() {
        let mut member: MemberRecord = tx.need(&session.member).await?;
        member.agents = member.agents.saturating_sub(1);
        tx.put(member);
    }
    sessions::store(tx, &mut session, Change::Closed(reason)).await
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
pub(crate) async fn reserve_session_slot(tx: &mut Tx<'_>, id: &MemberId) -> Result<()> {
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
