//! Refusing a message that scope does not allow.

use super::lists;
use crate::{
    Result,
    features::{
        audit, scopes,
        scopes::machine::{Occasion, Verdict},
        sessions,
        sessions::records::SessionRecord,
    },
    frame::{Actor, Tx, forbidden},
};

/// Refuses a message that scope does not allow, as if `name` named no one unless the sender has
/// authority over it.
pub(crate) async fn must_reach(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: &str,
    to: &SessionRecord,
    occasion: Occasion,
) -> Result<()> {
    let from = tx.need_shared(actor.own_id()?).await?;

    let verdict = scopes::decide(tx, &from, to, occasion).await?;
    if verdict.passes() {
        return Ok(());
    }
    Box::pin(refuse(tx, actor, name, to, &verdict)).await
}

async fn refuse(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: &str,
    to: &SessionRecord,
    verdict: &Verdict,
) -> Result<()> {
    let error = if scopes::has_authority(tx, actor, to).await? {
        forbidden(format!("{}; change that scope first", lists::reason(tx, actor, verdict).await?))
    } else {
        sessions::not_found(tx, actor, name).await?
    };
    Err(audit::refusal(tx, actor, &[&to.id], "out of scope", error))
}
