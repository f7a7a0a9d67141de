//! Asking the host's guard.

use relay_protocol::SessionId;

use super::{actor::forbidden, tx::Tx};
use crate::{
    Result,
    features::sessions::records::SessionRecord,
    host::{Action, Party, Proposal},
    text::first_chars,
};

fn party(session: &SessionRecord) -> Party<'_> {
    Party {
        session_id: &session.id,
        handle: &session.handle,
        member_id: &session.member,
        kind: session.kind,
        harness: &session.harness,
        relay: session.relay(),
    }
}

/// Refuses what the host's guard, if there is one, does not allow.
pub(crate) async fn ask(
    tx: &mut Tx<'_>,
    from: Option<&SessionId>,
    to: &[SessionRecord],
    action: Action<'_>,
) -> Result<()> {
    const REASON_CHARS: usize = 1_000;
    let (Some(guard), Some(request)) = (&tx.host.guard, tx.request.clone()) else { return Ok(()) };
    let from = match from {
        Some(id) => Some(Box::pin(tx.need_shared::<SessionRecord>(id)).await?),
        None => None,
    };
    let to: Vec<_> = to.iter().map(party).collect();
    let from = from.as_deref().map(party);
    let proposal = Proposal { workspace: tx.workspace, from, to: &to, action, request: &request };
    let refuse = |reason: String| {
        forbidden(format!("the host refuses that: {}", first_chars(&reason, REASON_CHARS)))
    };
    guard.review(&proposal).map_err(refuse)
}
