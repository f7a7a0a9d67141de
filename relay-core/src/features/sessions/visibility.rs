//! Which sessions a caller may see.

use relay_protocol::{Role, SessionId};

use super::records::SessionRecord;
use crate::{
    Result,
    features::seams,
    frame::{Actor, OrSkip, Tx},
};

/// Where a caller looks from. It sees whom it may message and whom it has authority over.
pub(crate) struct Viewpoint<'a> {
    actor: &'a Actor,
    own: Option<SessionRecord>,
}

impl<'a> Viewpoint<'a> {
    pub(crate) async fn of(tx: &mut Tx<'_>, actor: &'a Actor) -> Result<Self> {
        let own = match actor.session_id() {
            Some(id) => tx.get(id).await?,
            None => None,
        };
        Ok(Self { actor, own })
    }

    /// The caller's view if its own session were as given.
    pub(crate) fn from_session(actor: &'a Actor, own: Option<SessionRecord>) -> Self {
        Self { actor, own }
    }

    pub(crate) async fn sees(&self, tx: &mut Tx<'_>, other: &SessionRecord) -> Result<bool> {
        seams::may_see(tx, self.actor, self.own.as_ref(), other).await
    }

    /// A session that is damaged or pruned counts as hidden, from all but those who see everything.
    pub(crate) async fn sees_all(&self, tx: &mut Tx<'_>, ids: Vec<&SessionId>) -> Result<bool> {
        if self.actor.administers(Role::Admin) {
            return Ok(true);
        }
        for id in ids {
            let Some(other) = tx.get(id).await.or_skip()? else { return Ok(false) };
            if !self.sees(tx, &other).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(crate) async fn filter(
        &self,
        tx: &mut Tx<'_>,
        all: Vec<SessionRecord>,
    ) -> Result<Vec<SessionRecord>> {
        let mut seen = Vec::with_capacity(all.len());
        for session in all {
            if self.sees(tx, &session).await.or_skip()? {
                seen.push(session);
            }
        }
        Ok(seen)
    }
}

/// Those of `sessions` that the caller is, or oversees.
pub(crate) async fn own_or_overseen(
    tx: &mut Tx<'_>,
    actor: &Actor,
    sessions: Vec<&SessionId>,
) -> Result<Vec<SessionId>> {
    let mut own = Vec::new();
    for id in sessions {
        let overseen = |session: SessionRecord| actor.oversees(&session.member);
        if actor.session_id() == Some(id)
            || actor.verified && tx.get(id).await?.is_some_and(overseen)
        {
            own.push(id.clone());
        }
    }
    Ok(own)
}
