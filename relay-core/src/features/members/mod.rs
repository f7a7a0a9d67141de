//! Members, their roles and their tokens.

pub(crate) mod records;
mod tokens;

use relay_protocol::{
    ConfirmMember, Enrol, Enrolled, Error, ErrorCode, EventKind, Identify, Identity, Invite,
    ListMembers, Member, MemberId, Members, OpenInvitation, Role, SessionId, SetRole, make,
};

use self::records::{Credential, Grants, InvitationRecord, MemberRecord};
use crate::{
    Result,
    features::sessions,
    frame::{
        Actor, Feature, Input, PAGE, Rule, SessionCheck, Tx, authority::Authority, forbidden, kinds,
    },
    names::look_of,
    port::Access,
    secrets,
    text::quote,
    view::{Record, WorkspacePhase},
};

pub(super) static FEATURE: Feature =
    Feature { records: kinds![MemberRecord, Credential: leftover], ..Feature::EMPTY };

const NAME_CHARS: usize = 100;
const LISTED_INVITATIONS: usize = 1_000;

pub(crate) fn admit_name(input: &mut Input<'_>, name: &mut String) -> Result<()> {
    input.text("name", name, NAME_CHARS)?;
    input.name("name", name, NAME_CHARS)
}

pub(crate) fn view(member: &MemberRecord) -> Member {
    make!(Member {
        id: member.id.clone(),
        name: member.name.clone(),
        role: member.role,
        session_id: member.session.clone(),
        revoked: member.revoked,
        unconfirmed: member.unconfirmed,
    })
}

/// Stages the owner of an absent workspace. It is kept only if the command makes something more.
pub(crate) async fn create_owner(tx: &mut Tx<'_>) -> Result<()> {
    let name = tx.host.owner_name.clone();
    create(tx, MemberId::owner(), "ses_owner".into(), name, Role::Owner).await.map(drop)
}

async fn create(
    tx: &mut Tx<'_>,
    id: MemberId,
    session: SessionId,
    name: String,
    role: Role,
) -> Result<MemberRecord> {
    let member = MemberRecord {
        id,
        name,
        role,
        session,
        agents: 0,
        tokens: vec![],
        revoked: false,
        paired: false,
        unconfirmed: false,
    };
    sessions::create_human(tx, &member).await?;
    tx.put(member.clone());
    Ok(member)
}

pub(crate) async fn join(tx: &mut Tx<'_>, name: &str, role: Role) -> Result<MemberRecord> {
    if named(tx, name).await?.is_some() {
        return Err(name_taken(name));
    }
    let max = tx.limits.members;
    if tx.scan(MemberRecord::under((), max)).await?.next.is_some() {
        return Err(Error::new(ErrorCode::Limit, format!("a workspace has at most {max} members")));
    }
    let id = tx.host.new_id("mem");
    let session = tx.host.new_id("ses");
    let member = create(tx, id, session, name.to_owned(), role).await?;
    tx.emit(EventKind::MemberJoined { member_id: member.id.clone(), role });
    Ok(member)
}

fn name_taken(name: &str) -> Error {
    Error::new(
        ErrorCode::Conflict,
        format!("a member is called {}; pick another name", quote(name)),
    )
}

/// The member in good standing with this name. A revoked member's name is free again.
async fn named(tx: &mut Tx<'_>, name: &str) -> Result<Option<MemberRecord>> {
    let scan = MemberRecord::by(MemberRecord::BY_NAME, &name.to_lowercase(), tx.limits.members);
    let mut members = tx.scan(scan).await?.whole()?;
    members.extend(tx.scan(MemberRecord::under((), tx.limits.members)).await?.records);
    let look = look_of(name);
    members.retain(|member| !member.revoked && !member.paired);
    Ok(members.into_iter().find(|member| look_of(&member.name) == look))
}

pub(crate) async fn find(tx: &mut Tx<'_>, id: &MemberId) -> Result<MemberRecord> {
    let unknown = || format!("there is no member {}", quote(id.as_str()));
    let member = tx.get::<MemberRecord>(id).await?.filter(|member| !member.paired);
    member.ok_or_else(|| Error::new(ErrorCode::NotFound, unknown()))
}

pub(crate) fn end_tokens(tx: &mut Tx<'_>, member: &mut MemberRecord) {
    member.tokens.drain(..).for_each(|digest| tx.delete::<Credential>(&digest));
}

/// Gives a member two new tokens in place of any that it had.
pub(crate) fn issue_tokens(tx: &mut Tx<'_>, mut member: MemberRecord) -> Result<Enrolled> {
    if member.revoked {
        return Err(forbidden("this member's access has been revoked"));
    }
    end_tokens(tx, &mut member);
    let mut issue = |kind, grants: fn(MemberId) -> Grants| {
        let (token, digest) = secrets::mint(tx.host, kind);
        member.tokens.push(digest.clone());
        tx.put(Credential { digest, grants: grants(member.id.clone()) });
        Some(token)
    };
    let agent_token = issue("agent", Grants::Agents);
    let person_token = issue("person", Grants::Person);
    let enrolled = make!(Enrolled { member: view(&member), agent_token, person_token });
    tx.put(member);
    Ok(enrolled)
}

pub(crate) fn changed(tx: &mut Tx<'_>, member: &MemberRecord) {
    tx.emit(EventKind::MemberChanged { member_id: member.id.clone(), role: member.role });
    tx.put(member.clone());
}

impl Rule for Enrol {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        admit_name(input, &mut self.name)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, _: &Actor) -> Result<Enrolled> {
        let member = match (named(tx, &self.name).await?, self.role) {
            // A stranger may have chosen the name, so it alone never finds anyone.
            (Some(other), role)
                if other.role != role || !self.or_existing && role != Role::Owner =>
            {
                return Err(name_taken(&self.name));
            }
            (Some(mut member), _) => {
                if self.tokens {
                    // The new tokens are the host's to give, and whoever held the old ones is out.
                    member.unconfirmed = false;
                }
                // To name the owner makes a workspace durable, even if the name is the same.
                if self.tokens || tx.head.phase != WorkspacePhase::Durable {
                    changed(tx, &member);
                }
                member
            }
            (None, Role::Owner) => {
                let mut owner: MemberRecord = tx.need(&MemberId::owner()).await?;
                owner.name.clone_from(&self.name);
                sessions::rename_human(tx, &owner).await?;
                changed(tx, &owner);
                owner
            }
            (None, role) => join(tx, &self.name, role).await?,
        };
        if self.tokens {
            return issue_tokens(tx, member);
        }
        Ok(make!(Enrolled { member: view(&member), agent_token: None, person_token: None }))
    }

    fn concealed(reply: &Enrolled) -> Option<Enrolled> {
        Some(make!(Enrolled {
            member: reply.member.clone(),
            agent_token: None,
            person_token: None
        }))
    }

    async fn replay(&self, tx: &mut Tx<'_>, _: &Actor, reply: Enrolled) -> Result<Enrolled> {
        if !self.tokens {
            return Ok(reply);
        }
        let member = tx.need(&reply.member.id).await?;
        issue_tokens(tx, member)
    }
}

impl Rule for SetRole {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        if self.role == Role::Owner {
            return Err(Error::invalid("role", "takes admin or member; a workspace has one owner"));
        }
        input.id("member_id", &self.member_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, _: &Actor) -> Result<Member> {
        let mut member = find(tx, &self.member_id).await?;
        if member.role == Role::Owner || member.revoked {
            return Err(forbidden("the role of the owner, or of a revoked member, cannot change"));
        }
        if member.role != self.role {
            member.role = self.role;
            // To make someone an admin is to vouch for them.
            member.unconfirmed = false;
            changed(tx, &member);
        }
        Ok(view(&member))
    }
}

impl Rule for ConfirmMember {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("member_id", &self.member_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, _: &Actor) -> Result<Member> {
        let mut member = find(tx, &self.member_id).await?;
        if member.revoked {
            return Err(forbidden("this member's access has been revoked"));
        }
        if member.unconfirmed {
            member.unconfirmed = false;
            changed(tx, &member);
        }
        Ok(view(&member))
    }
}

impl Rule for ListMembers {
    const ACCESS: Access = Access::Read;

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Members> {
        let may_invite = Invite::RIGHT.check(actor).is_ok();
        let invitations = if may_invite { open_invitations(tx).await? } else { Vec::new() };
        let page = tx.scan_all(MemberRecord::by(MemberRecord::BY_NAME, (), PAGE)).await?;
        Ok(make!(Members {
            members: page.records.iter().filter(|member| !member.paired).map(view).collect(),
            invitations,
        }))
    }
}

async fn open_invitations(tx: &mut Tx<'_>) -> Result<Vec<OpenInvitation>> {
    let mut open = tx.scan_all(InvitationRecord::under((), PAGE)).await?.records;
    open.retain(InvitationRecord::is_open);
    open.sort_by_key(|invitation| std::cmp::Reverse(invitation.expires_at));
    let view = |InvitationRecord { id, by, vouched, expires_at, .. }| {
        make!(OpenInvitation { id, by_agent: by.is_some() && !vouched, member_id: by, expires_at })
    };
    Ok(open.into_iter().take(LISTED_INVITATIONS).map(view).collect())
}

impl Rule for Identify {
    const ACCESS: Access = Access::Read;
    const SESSION_CHECK: SessionCheck = SessionCheck::Passive;

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Identity> {
        let member = match &actor.member {
            Some(id) => Some(view(&tx.need(id).await?)),
            None => None,
        };
        let session_id = actor.session_id().cloned();
        Ok(make!(Identity { member, session_id, verified: actor.verified }))
    }
}
