//! Revoking a member.

use relay_protocol::{AuditAction, CloseReason, EventKind, Member, MemberId, Revoke};
use serde::{Deserialize, Serialize};

use crate::{
    Result,
    features::{
        audit,
        jobs::orphans,
        members, sessions,
        sessions::{PassCursor, closing},
    },
    frame::{Actor, Chore, ChoreKind, Feature, Input, Rule, Tx, chores, forbidden},
};

pub(super) static FEATURE: Feature =
    Feature { chores: &[ChoreKind::of::<CloseSessions>()], ..Feature::EMPTY };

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
            audit::record(tx, actor, AuditAction::Revoked, &[], member.id.as_str()).await?;
            orphans::cancel(tx, 0).await?;
            close_sessions(tx, &member.id).await?;
        }
        Ok(members::view(&member))
    }
}

/// Closes the next few sessions of a revoked member.
#[derive(Serialize, Deserialize)]
pub(super) struct CloseSessions {
    member: MemberId,
    after: Option<PassCursor>,
}

impl Chore for CloseSessions {
    const KIND: &'static str = "revocation";

    fn subject(&self) -> &str {
        self.member.as_str()
    }

    async fn run(self, tx: &mut Tx<'_>) -> Result<()> {
        let (sessions, next) = sessions::next_of_pass(tx, self.after.as_ref()).await?;
        for session in sessions {
            if session.member == self.member {
                closing::close(tx, session, CloseReason::Revoked).await?;
            }
        }
        if next.is_some() {
            chores::go_on(tx, Self { after: next, ..self }).await?;
        }
        Ok(())
    }
}

pub(crate) async fn close_sessions(tx: &mut Tx<'_>, member: &MemberId) -> Result<()> {
    CloseSessions { member: member.clone(), after: None }.run(tx).await
}
