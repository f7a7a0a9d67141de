//! Attention: telling an agent when it matters, and otherwise staying quiet.

pub(super) mod background;
pub(super) mod reports;
pub(super) mod schedules;
pub(super) mod subscriptions;
pub(super) mod user_questions;
pub(super) mod watchers;

use super::Tx;
use crate::{Result, records::SessionRecord};

/// Ends all of this that a closing session holds.
pub(super) async fn end_all(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<()> {
    watchers::end(tx, session).await?;
    schedules::end_all(tx, &session.id).await?;
    user_questions::cancel_all(tx, &session.id).await?;
    background::end_background(tx, &session.id).await
}
