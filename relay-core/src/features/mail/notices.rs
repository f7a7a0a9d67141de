//! What the relay says in its own name.

use relay_protocol::{MemberId, MessageId, MessageKind, SessionId};

use super::{
    admission::{Admitted, Exemption},
    delivery, drafts, rate_limits,
    rate_limits::TreePause,
    records::Meter,
};
use crate::{
    Result,
    features::{members::records::MemberRecord, sessions::records::SessionRecord},
    frame::{Actor, BoxedResult, KeptOnRefusal, Tx},
    limits::seconds,
};

/// Tells a session something in the relay's own name. Text that a peer wrote must be quoted.
pub(crate) async fn notify(
    tx: &mut Tx<'_>,
    to: &SessionId,
    text: String,
    reason: Exemption,
) -> Result<MessageId> {
    let recipient = tx.need(to).await?;
    let mut notice = drafts::draft(tx, MessageKind::Notice, text);
    // A verdict wakes a session as that person's own message would.
    notice.verdict = matches!(reason, Exemption::Verdict);
    let sent = delivery::store(tx, Admitted::exempt(notice, recipient, reason)).await?;
    Ok(sent.message_id)
}

/// Tells a session of something that `cause` did, within what `cause` may still send it.
pub(crate) async fn notify_because_of(
    tx: &mut Tx<'_>,
    cause: &SessionId,
    to: &SessionId,
    text: String,
) -> Result<()> {
    tell_because_of(tx, cause, to, MessageKind::Notice, text).await
}

/// The same, for what can wait for the session's next turn.
pub(crate) async fn note_because_of(
    tx: &mut Tx<'_>,
    cause: &SessionId,
    to: &SessionId,
    text: String,
) -> Result<()> {
    tell_because_of(tx, cause, to, MessageKind::Note, text).await
}

async fn tell_because_of(
    tx: &mut Tx<'_>,
    cause: &SessionId,
    to: &SessionId,
    kind: MessageKind,
    text: String,
) -> Result<()> {
    let recipient = tx.need(to).await?;
    let before = tx.savepoint();
    let notice = drafts::draft(tx, kind, text);
    match Admitted::caused(tx, cause, notice, recipient).await? {
        Some(notice) => drop(delivery::store(tx, notice).await?),
        // The draft took a number, and messages are numbered without gaps.
        None => tx.roll_back(&before),
    }
    Ok(())
}

/// Tells a session of what the caller has just done to it, charged to the caller.
pub(crate) async fn notify_from(
    tx: &mut Tx<'_>,
    actor: &Actor,
    to: &SessionId,
    text: String,
) -> Result<()> {
    let recipient = tx.need(to).await?;
    let mut notice = drafts::draft(tx, MessageKind::Notice, text);
    notice.verdict = actor.verified;
    let notice = Admitted::charged(tx, actor, notice, recipient).await?;
    delivery::store(tx, notice).await.map(drop)
}

/// Tells the owner that a budget has run out.
///
/// Boxed by name, since a notice can raise a wake and a wake can raise a notice.
pub(crate) fn notify_owner<'a>(tx: &'a mut Tx<'_>, text: String) -> BoxedResult<'a, ()> {
    Box::pin(async move {
        let owner: MemberRecord = tx.need(&MemberId::owner()).await?;
        notify(tx, &owner.session, text, Exemption::Budget).await.map(drop)
    })
}

impl KeptOnRefusal for TreePause {
    fn keep<'a>(self: Box<Self>, tx: &'a mut Tx<'_>) -> BoxedResult<'a, ()> {
        Box::pin(async move { pause_tree(tx, &self.root, &self.member).await })
    }
}

async fn pause_tree(tx: &mut Tx<'_>, root: &SessionRecord, member: &MemberId) -> Result<()> {
    let paused_until = Some(tx.now + seconds(tx.limits.tree_pause_seconds));
    // The windows start afresh, or the pause would be followed by another at once.
    tx.put(Meter {
        name: rate_limits::tree_meter(root, member),
        used_at: tx.now,
        paused_until,
        ..Meter::default()
    });
    let member: MemberRecord = tx.need(member).await?;
    let text = format!(
        "The tree of {} sent too many messages, and can write only to people for {} minutes.",
        root.handle,
        tx.limits.tree_pause_seconds / 60
    );
    notify(tx, &member.session, text, Exemption::Budget).await.map(drop)
}
