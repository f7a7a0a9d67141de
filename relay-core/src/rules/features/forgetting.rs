//! Removing a session that is gone, once no history that is kept names it.

use relay_protocol::UserQuestion;

use super::lapses::{self, Clearing};
use crate::{
    Result,
    port::Read,
    records::{
        ApprovalRecord, BackgroundRecord, Binding, ClaimRecord, Credential, EffectRecord, JobNews,
        JobRecord, Mailbox, MemberRecord, MessageRecord, PairSessionState, ReceiptRecord,
        SessionData, SessionRecord, TaskRecord, Timer, WakeState, WatchLink,
        user_questions::{BY_ASKER, BY_SESSION},
    },
    rules::{
        base::closing,
        features::pairs::registry,
        frame::{Tx, timers},
    },
    view::Record,
};

/// Whether any record would be left pointing at the session.
async fn is_needed(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<bool> {
    let id = &session.id;
    let rows = [
        Read::from(ReceiptRecord::under(id, 1)),
        MessageRecord::by(MessageRecord::BY_ORIGIN, id, 1).into(),
        MessageRecord::by(MessageRecord::BY_ROOM_SENDER, id, 1).into(),
        TaskRecord::by(TaskRecord::BY_COORDINATOR, id, 1).into(),
        TaskRecord::by(TaskRecord::BY_PEER, id, 1).into(),
        JobRecord::by(JobRecord::BY_AUTHOR, id, 1).into(),
        JobRecord::by(JobRecord::BY_TAKER, id, 1).into(),
        ClaimRecord::under(id, 1).into(),
        // A child is bound by its ancestors' lists.
        SessionRecord::by(SessionRecord::BY_PARENT, id, 1).into(),
        EffectRecord::by(EffectRecord::BY_SESSION, id, 1).into(),
        ApprovalRecord::by(ApprovalRecord::BY_SESSION, id, 1).into(),
        BackgroundRecord::under(id, 1).into(),
        WatchLink::under(id, 1).into(),
        UserQuestion::by(BY_SESSION, id, 1).into(),
        UserQuestion::by(BY_ASKER, id, 1).into(),
    ];
    let is_its_members_own = tx.need_shared::<MemberRecord>(&session.member).await?.session == *id;
    Ok(is_its_members_own || session.told_presence().is_some() || tx.view.finds_any(&rows).await?)
}

/// Clears the inbox of an agent's session that is gone, and removes the session if it can.
pub(super) async fn forget(tx: &mut Tx<'_>, mut session: SessionRecord) -> Result<()> {
    let id = session.id.clone();
    lapses::clear_inbox(tx, &id, Clearing::AllButUnread).await?;
    if is_needed(tx, &session).await? {
        return Ok(());
    }
    if !session.is_closed() {
        closing::release(tx, &mut session).await?;
    }

    if let Some(WakeState { retry_at, .. }) = tx.get(&id).await? {
        timers::replace(tx, Timer::Wake(id.clone()), retry_at, None);
        tx.delete::<WakeState>(&id);
    }
    if let Some(native_id) = &session.native_id {
        let key = (&session.member, &session.harness, native_id);
        // The conversation may have gone on under a new session.
        if tx.get::<Binding>(key).await?.is_some_and(|binding| binding.fence.session == id) {
            tx.delete::<Binding>(key);
        }
    }
    if let Some(key) = &session.key {
        tx.delete::<Credential>(key);
    }
    if tx.head.pairs() > 0 {
        for pair in registry::all(tx).await? {
            tx.delete::<PairSessionState>((&pair.id, &id));
        }
    }
    tx.delete::<JobNews>(&id);
    tx.delete::<SessionData>(&id);
    tx.delete::<Mailbox>(&id);
    tx.delete::<SessionRecord>(&id);
    tx.head.has_pruned_sessions = true;
    Ok(())
}
