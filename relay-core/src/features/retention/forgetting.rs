//! Removing a session that is gone, once no history that is kept names it.

use relay_protocol::Timestamp;

use super::{lapses, lapses::Clearing};
use crate::{
    Result, features,
    features::{
        members::records::{Credential, MemberRecord},
        sessions,
        sessions::{
            closing,
            records::{Binding, SessionRecord},
        },
    },
    frame::{History, Pass, Tx},
    port::Read,
    view::{IntoKey, Tie},
};

/// Whether any record would be left pointing at the session.
async fn is_needed(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<bool> {
    let id = &session.id;
    let mut rows = Vec::new();
    for kind in features::kinds() {
        for index in kind.ties.iter().filter_map(Tie::index) {
            rows.push(Read::scan(kind.table, index, id.key(), 1));
        }
    }
    let is_its_members_own = tx.need_shared::<MemberRecord>(&session.member).await?.session == *id;
    Ok(is_its_members_own || session.told_presence().is_some() || tx.view.finds_any(&rows).await?)
}

/// Clears the inbox of an agent's session that is gone, and removes the session if it can.
async fn forget(tx: &mut Tx<'_>, mut session: SessionRecord) -> Result<()> {
    let id = session.id.clone();
    lapses::clear_inbox(tx, &id, Clearing::AllButUnread).await?;
    if is_needed(tx, &session).await? {
        return Ok(());
    }
    if !session.is_closed() {
        closing::release(tx, &mut session).await?;
    }

    for kind in Vec::from_iter(features::kinds().filter(|kind| kind.ties.contains(&Tie::PartOf))) {
        (kind.remove)(tx, (&id).key()).await?;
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
    tx.remove(&session);
    tx.head.has_pruned_sessions = true;
    Ok(())
}

impl History for SessionRecord {
    fn changed_at(&self) -> Timestamp {
        self.heard_at()
    }

    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        if !sessions::is_abandoned(tx, pass, &self) {
            return Ok(());
        }
        let before = tx.view.savepoint();
        // Read again, since removing another may have changed it.
        let session = tx.need(&self.id).await?;
        Box::pin(forget(tx, session)).await?;
        pass.rows += 4 + tx.view.savepoint() - before;
        Ok(())
    }
}
