//! How a session is described to a paired relay.

use super::wire::{Card, Name};
use crate::{
    Result,
    features::{members::records::MemberRecord, sessions, sessions::records::SessionRecord},
    frame::Tx,
    limits::RECAP_CHARS,
    text::one_line,
};

pub(super) async fn card(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<Card> {
    let progress_at = session.activity.progress_at.unwrap_or(session.last_seen);
    Ok(Card {
        id: Name::of(&session.id),
        handle: Name::of(&session.handle),
        person: tx.need_shared::<MemberRecord>(&session.member).await?.name.clone(),
        human: !session.is_agent(),
        harness: session.harness.clone(),
        recap: sessions::recap(session),
        checkout: one_line(&session.checkout, RECAP_CHARS),
        state: session.state,
        presence: sessions::signs(tx, session).presence(tx.limits),
        last_seen: session.last_seen,
        status: session.status().cloned(),
        progress_at: session.is_working().then_some(progress_at),
        needs_input: session.activity.needs_input,
    })
}
