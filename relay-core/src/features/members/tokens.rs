//! Replacing a member's tokens.

use relay_protocol::{Enrolled, IssueTokens, Role, Timestamp, make};

use super::records::{Credential, Grants};
use crate::{
    Result,
    features::{members, sessions},
    frame::{Actor, History, Input, Pass, Rule, Tx, forbidden},
    secrets,
};

impl Rule for IssueTokens {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("member_id", &self.member_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Enrolled> {
        let mut member = members::find(tx, &self.member_id).await?;
        // Someone unconfirmed gains nothing by it, and may have lost the tokens that they were given.
        let is_own =
            actor.member.as_ref() == Some(&member.id) && (actor.verified || actor.unconfirmed);
        let is_over = actor.is_host() || actor.administers(Role::Admin) && actor.role > member.role;
        if !is_own && !is_over {
            return Err(forbidden(
                "only the member in person, or the owner or an admin over them, can issue tokens",
            ));
        }
        if member.revoked {
            return Err(forbidden("this member's access has been revoked"));
        }
        if is_over && !self.agent_only {
            // The new tokens are the issuer's to hand over, and whoever held the old ones is out.
            member.unconfirmed = false;
        }
        members::changed(tx, &member);
        if !self.agent_only {
            return members::issue_tokens(tx, member);
        }
        for digest in std::mem::take(&mut member.tokens) {
            match tx.get(&digest).await? {
                Some(Credential { grants: Grants::Person(_), .. }) => member.tokens.push(digest),
                _ => tx.delete::<Credential>(&digest),
            }
        }
        let (token, digest) = secrets::mint(tx.host, "agent");
        member.tokens.push(digest.clone());
        tx.put(Credential { digest, grants: Grants::Agents(member.id.clone()) });
        tx.put(member.clone());
        Ok(make!(Enrolled {
            member: members::view(&member),
            agent_token: Some(token),
            person_token: None
        }))
    }
}

impl History for Credential {
    fn changed_at(&self) -> Timestamp {
        Timestamp::default()
    }

    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        let Grants::Session(_, fence) = &self.grants else { return Ok(()) };
        sessions::prune_if_outlived(tx, pass, &self, &[&fence.session]).await
    }
}
