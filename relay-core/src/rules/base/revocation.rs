//! Revoking a member.

use relay_protocol::{CloseReason, EventKind, Member, Revoke};

use super::{closing, members, sessions};
use crate::{
    Result,
    records::SessionRecord,
    rules::{
        frame::{Actor, Input, Rule, Tx, forbidden},
        seams,
    },
};

impl Rule for Revoke {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("member_id", &self.member_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Member> {
        let mut member = members::find(tx, &self.member_id).await?;
        if member.role >= actor.role {
            return Err(forbidden("only the owner can revoke an admin, and no one the owner"));
        }
        if !member.revoked {
            member.revoked = true;
            members::end_tokens(tx, &mut member);
            tx.put(member.clone());
            tx.emit(EventKind::MemberRevoked { member_id: member.id.clone() });
            seams::member_revoked(tx, actor, &member.id).await?;
            let theirs = |session: &SessionRecord| session.member == member.id;
            for session in sessions::all_live(tx, theirs).await? {
                closing::close(tx, session, CloseReason::Revoked).await?;
            }
        }
        Ok(members::view(&member))
    }
}
