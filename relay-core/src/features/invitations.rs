//! Invitations: how a person whom the host does not know becomes a member.

use relay_protocol::{
    CancelInvitation, Done, Enrolled, Error, ErrorCode, EventKind, Invitation, InvitationId,
    Invite, MemberId, Redeem, RenewTokens, Role, Secret, make,
};

use crate::{
    Result,
    features::{
        mail,
        mail::Exemption,
        members,
        members::records::{Credential, Grants, InvitationRecord, MemberRecord},
        settings,
    },
    frame::{Actor, Feature, Input, Rewind, Rule, SessionCheck, Timed, Tx, kinds},
    limits::seconds,
    secrets,
    secrets::Digest,
    text::quote,
    tools::{
        ToolSet,
        spec::{Spec, only},
    },
    view::Record,
};

pub(super) static FEATURE: Feature =
    Feature { records: kinds![InvitationRecord: timed], tools: &[TOOL], ..Feature::EMPTY };

fn mint_code(tx: &mut Tx<'_>, id: &InvitationId) -> (Secret, Digest) {
    let (code, digest) = secrets::mint(tx.host, "invite");
    tx.put(Credential { digest: digest.clone(), grants: Grants::Invitation(id.clone()) });
    (code, digest)
}

impl Rule for Invite {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Invitation> {
        let id: InvitationId = tx.host.new_id("inv");
        let (code, digest) = mint_code(tx, &id);
        let by = actor.member.clone();
        let expires_at = tx.now + seconds(tx.limits.invitation_seconds);
        let vouched = actor.administers(Role::Admin);
        tx.put(InvitationRecord {
            id: id.clone(),
            code: digest,
            by,
            vouched,
            expires_at,
            renews: None,
            redeemed: None,
            issued: Vec::new(),
        });
        tx.emit(EventKind::Invited { invitation_id: id.clone() });
        let join_url = link(tx, &code).await?;
        Ok(make!(Invitation { id, code, join_url, expires_at }))
    }

    fn concealed(reply: &Invitation) -> Option<Invitation> {
        let mut reply = reply.clone();
        reply.code = Secret::default();
        reply.join_url = None;
        Some(reply)
    }

    async fn replay(
        &self,
        tx: &mut Tx<'_>,
        _: &Actor,
        mut reply: Invitation,
    ) -> Result<Invitation> {
        let unused = |invitation: &InvitationRecord| invitation.redeemed.is_none();
        let Some(mut invitation) = tx.get(&reply.id).await?.filter(unused) else {
            let message = "that invitation was used or has expired; use a new request_id";
            return Err(Error::new(ErrorCode::Conflict, message));
        };
        tx.delete::<Credential>(&invitation.code);
        (reply.code, invitation.code) = mint_code(tx, &reply.id);
        reply.join_url = link(tx, &reply.code).await?;
        tx.put(invitation);
        Ok(reply)
    }
}

async fn link(tx: &mut Tx<'_>, code: &Secret) -> Result<Option<Secret>> {
    let url = settings::current(tx).await?.public_url;
    Ok(url.map(|url| format!("{url}/#join={}", code.expose()).into()))
}

impl Rule for CancelInvitation {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("invitation_id", &self.invitation_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, _: &Actor) -> Result<Done> {
        let id = &self.invitation_id;
        let Some(invitation) = tx.get(id).await?.filter(InvitationRecord::is_open) else {
            let message = format!("{} is not an open invitation; list them", quote(id.as_str()));
            return Err(Error::new(ErrorCode::NotFound, message));
        };
        tx.emit(EventKind::InvitationCancelled { invitation_id: id.clone() });
        invitation.on_due(tx).await.map(|()| Done::default())
    }
}

impl Rule for RenewTokens {
    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Invitation> {
        let is_in_person = actor.verified || actor.unconfirmed;
        let (Some(member), true) = (&actor.member, is_in_person) else {
            return Err(Error::new(
                ErrorCode::Forbidden,
                "only a member in person renews their tokens",
            ));
        };
        let member: MemberRecord = tx.need(member).await?;
        // It takes the place of the member's last, so that they cannot pile up.
        let id = InvitationId::from(format!("inv_{}", member.id));
        if let Some(earlier) = tx.get::<InvitationRecord>(&id).await? {
            tx.delete::<Credential>(&earlier.code);
        }
        let (code, digest) = mint_code(tx, &id);
        let expires_at = tx.now + seconds(tx.limits.invitation_seconds);
        tx.put(InvitationRecord {
            id: id.clone(),
            code: digest,
            by: Some(member.id.clone()),
            vouched: false,
            expires_at,
            renews: Some(member.id),
            redeemed: None,
            issued: member.tokens,
        });
        Ok(make!(Invitation { id, code, join_url: None, expires_at }))
    }
}

/// With this many waiting for confirmation already, one more is listed but not told of.
const TOLD_UNCONFIRMED: usize = 10;

async fn ask_to_confirm(tx: &mut Tx<'_>, inviter: &MemberId, member: &MemberRecord) -> Result<()> {
    let everyone = tx.scan(MemberRecord::under((), tx.limits.members)).await?.records;
    let waiting = everyone.iter().filter(|other| other.unconfirmed && !other.revoked).count();
    if waiting < TOLD_UNCONFIRMED {
        let inviter: MemberRecord = tx.need(inviter).await?;
        let text = format!(
            "{} ({}) has joined by an invitation that one of your agents made. If that is a \
             person you know, confirm the member; if not, revoke it.",
            quote(&member.name),
            member.id
        );
        mail::notify(tx, &inviter.session, text, Exemption::Joining).await?;
    }
    Ok(())
}

impl Rule for Redeem {
    const SESSION_CHECK: SessionCheck = SessionCheck::Member;

    // The invitation recognises its own retry: a caller with no identity has no request ids.
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        members::admit_name(input, &mut self.name)?;
        input.ids("request_id", &self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, _: &Actor) -> Result<Enrolled> {
        let useless = || {
            let message = "the invitation is unknown, used or expired; ask for a new one";
            Error::new(ErrorCode::Unauthenticated, message)
        };
        let Some(Credential { grants: Grants::Invitation(id), .. }) =
            tx.get(&Digest::of(&self.code)).await?
        else {
            return Err(useless());
        };
        let mut invitation: InvitationRecord = tx.need(&id).await?;
        if let Some((member, request_id)) = &invitation.redeemed {
            let member: MemberRecord = tx.need(member).await?;
            let is_retry = request_id.is_some() && *request_id == self.request_id;
            // Whoever has been put out by new tokens must not get back in by asking again.
            let is_put_out = !invitation.issued.is_empty() && invitation.issued != member.tokens;
            if !is_retry || member.name != self.name || member.revoked || is_put_out {
                return Err(useless());
            }
            return issue_tokens(tx, invitation, member).await;
        }
        if let Some(member) = &invitation.renews {
            let member: MemberRecord = tx.need(member).await?;
            if member.name != self.name || member.revoked || invitation.issued != member.tokens {
                return Err(useless());
            }
            invitation.redeemed = Some((member.id.clone(), self.request_id.clone()));
            members::changed(tx, &member);
            return issue_tokens(tx, invitation, member).await;
        }
        if let Some(inviter) = &invitation.by {
            let inviter: MemberRecord = tx.need(inviter).await?;
            if inviter.revoked || inviter.role < Role::Admin {
                return Err(useless());
            }
        }
        let mut member = members::join(tx, &self.name, Role::Member).await?;
        if !invitation.vouched
            && let Some(inviter) = invitation.by.as_ref()
        {
            member.unconfirmed = true;
            ask_to_confirm(tx, inviter, &member).await?;
        }
        invitation.redeemed = Some((member.id.clone(), self.request_id.clone()));
        issue_tokens(tx, invitation, member).await
    }
}

async fn issue_tokens(
    tx: &mut Tx<'_>,
    mut invitation: InvitationRecord,
    member: MemberRecord,
) -> Result<Enrolled> {
    let enrolled = members::issue_tokens(tx, member)?;
    invitation.issued = tx.need::<MemberRecord>(&enrolled.member.id).await?.tokens;
    tx.put(invitation);
    Ok(enrolled)
}

impl Timed for InvitationRecord {
    async fn on_due(self, tx: &mut Tx<'_>) -> Result<()> {
        tx.delete::<Credential>(&self.code);
        tx.remove(&self);
        Ok(())
    }

    fn rewind(&mut self, rewind: Rewind) {
        rewind.apply(&mut self.expires_at);
    }
}

const TOOL: Spec = Spec {
    name: "relay_invite",
    set: ToolSet::Core,
    about: "Make a single-use invitation for a teammate, only at your user's request.",
    operations: &[only::<Invite>()],
    params: &[],
};
