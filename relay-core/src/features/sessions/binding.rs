//! The tie between a session and its native conversation.

use relay_protocol::{Error, ErrorCode, MemberId, Open};

use super::{
    records::{Binding, SessionRecord},
    writer,
    writer::Change,
};
use crate::{Result, frame::Tx};

/// The session that this conversation holds now, unless it has closed or been handed on.
pub(crate) async fn bound(
    tx: &mut Tx<'_>,
    member: &MemberId,
    open: &Open,
) -> Result<Option<SessionRecord>> {
    let Some(native_id) = &open.native_id else { return Ok(None) };
    let Some(binding) = tx.get::<Binding>((member, &open.harness, native_id)).await? else {
        return Ok(None);
    };
    let current =
        |session: &SessionRecord| session.fence() == binding.fence && !session.is_closed();
    Ok(tx.get(&binding.fence.session).await?.filter(current))
}

pub(crate) async fn bind(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<()> {
    if let Some(native_id) = session.native_id.clone() {
        let member = session.member.clone();
        let harness = session.harness.clone();
        tx.replace(Binding { member, harness, native_id, fence: session.fence() }).await?;
    }
    Ok(())
}

/// Takes over whatever an open says about its session. What it leaves out is kept, since a hook
/// and a tool server each know only a part.
pub(crate) fn describe(session: &mut SessionRecord, open: &Open) {
    fn update<T: Clone>(field: &mut T, given: &Option<T>) {
        if let Some(value) = given {
            field.clone_from(value);
        }
    }

    update(&mut session.focus, &open.focus);
    update(&mut session.checkout, &open.checkout);
    session.branch = open.branch.clone().or(session.branch.take());
    session.process = open.process.clone().or(session.process.take());
    session.heartbeat_seconds = open.heartbeat_seconds.or(session.heartbeat_seconds);
    session.enforces_claims |= open.enforces_claims;
    session.manages_life_cycle |= open.manages_life_cycle;
    session.takes_own_stops |= open.takes_own_stops;
}

pub(crate) async fn bind_late(
    tx: &mut Tx<'_>,
    session: &mut SessionRecord,
    native_id: &str,
) -> Result<()> {
    let conversation = Open::new(&session.harness, native_id);
    let taken = bound(tx, &session.member, &conversation).await?.is_some();
    if taken || session.native_id.is_some() || !session.is_agent() {
        let message =
            "the session or that conversation is already bound; hand over to move a session";
        return Err(Error::new(ErrorCode::Conflict, message));
    }
    session.native_id = Some(native_id.to_owned());
    bind(tx, session).await?;
    writer::store(tx, session, Change::Quiet).await
}
