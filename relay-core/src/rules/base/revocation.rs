//! Revoking a member.

use relay_protocol::{CloseReason, EventKind, Member, MemberId, Revoke};

use super::{closing, members, sessions};
use crate::{
    Result,
    records::{PassCursor, SessionPass},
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
            close_sessions(tx, &member.id, None).await?;
        }
        Ok(members::view(&member))
    }
}

/// Closes the next few sessions of a revoked member.
pub(crate) async fn close_sessions(
    tx: &mut Tx<'_>,
    member: &MemberId,
    after: Option<PassCursor>,
) -> Result<()> {
    let pass = SessionPass::Revocation(member.clone());
    for session in sessions::next_of_pass(tx, pass, after).await? {
        if session.member == *member {
            closing::close(tx, session, CloseReason::Revoked).await?;
        }
    }
    Ok(())
}
