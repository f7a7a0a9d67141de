//! What a workspace holds, and its quotas.

use relay_protocol::{Error, ErrorCode, MessageKind, ReadUsage, Usage, make};

use crate::{
    Result,
    port::Access,
    records::{MemberRecord, MessageRecord, Stored},
    rules::frame::{Actor, PAGE, Rule, Tx},
    view::Record,
};

pub(super) async fn open_sessions(tx: &mut Tx<'_>) -> Result<u64> {
    let members = tx.scan_all(MemberRecord::under((), PAGE)).await?.records;
    Ok(members.iter().map(|member| member.agents as u64).sum())
}

/// Refuses a message past a quota. A notice passes, so that work in hand can be finished.
pub(crate) fn must_have_room_for(tx: &Tx<'_>, message: &MessageRecord) -> Result<()> {
    if message.kind == MessageKind::Notice && message.attachments.is_empty() {
        return Ok(());
    }
    must_have_room(tx, Stored::of_message(message))
}

/// Attachments are counted as they are staged, so `more` need not hold them.
pub(crate) fn must_have_room(tx: &Tx<'_>, more: Stored) -> Result<()> {
    let mut after = tx.head.stored;
    after.add(more);
    for (held, quota, unit) in [
        (after.messages, tx.limits.quota_messages, "messages"),
        (after.bytes, tx.limits.quota_bytes, "bytes"),
    ] {
        if quota > 0 && held > quota {
            let message = format!(
                "this workspace is at its quota of {quota} {unit}; ask its owner to prune it"
            );
            return Err(Error::new(ErrorCode::Limit, message));
        }
    }
    Ok(())
}

impl Rule for ReadUsage {
    const ACCESS: Access = Access::Read;

    async fn apply(&self, tx: &mut Tx<'_>, _: &Actor) -> Result<Usage> {
        let Stored { messages, bytes } = tx.head.stored;
        Ok(make!(Usage { sessions: open_sessions(tx).await?, messages, bytes }))
    }
}
