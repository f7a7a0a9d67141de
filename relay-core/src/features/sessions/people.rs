//! A person's own session.

use relay_protocol::{SessionKind, Timestamp};

use super::{names, records::SessionRecord, writer, writer::Change};
use crate::{Result, features::members::records::MemberRecord, frame::Tx};

pub(crate) async fn create_human(tx: &mut Tx<'_>, member: &MemberRecord) -> Result<()> {
    let handle = names::handle_for_person(tx, &member.name).await?;
    let id = member.session.clone();
    let mut session = SessionRecord::new(id, member.id.clone(), handle, SessionKind::Human, tx.now);
    // The person has not been seen until they call.
    session.last_seen = Timestamp::default();
    writer::store(tx, &mut session, Change::Created).await
}

pub(crate) async fn rename_human(tx: &mut Tx<'_>, member: &MemberRecord) -> Result<()> {
    let mut session: SessionRecord = tx.need(&member.session).await?;
    session.handle = names::handle_for_person(tx, &member.name).await?;
    writer::store(tx, &mut session, Change::Quiet).await
}
