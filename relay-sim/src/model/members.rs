//! Members, their roles, their tokens and their invitations.

use std::collections::BTreeMap;

use relay_core::{
    Enrol, ErrorCode,
    ErrorCode::{Conflict, Forbidden, NotFound, Unauthenticated},
    IssueTokens, MemberId, Redeem, RequestId, Role, Secret, SetRole, Timestamp,
};
use serde_json::{Value, json};

use super::{Model, Name, Now, Outcome, authority::Actor, holds::Loss, pattern};

#[derive(Clone, Hash)]
pub(super) struct Members {
    all: BTreeMap<Name, Member>,
    pub invitations: Vec<Invitation>,
}

#[derive(Clone, Default, Hash)]
pub(super) struct Member {
    /// The owner has none that the model knows, until it is enrolled.
    name: Option<String>,
    pub role: Role,
    revoked: bool,
    pub unconfirmed: bool,
    tokens: Tokens,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Tokens {
    agent: Option<Name>,
    person: Option<Name>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holder {
    Agent,
    Person,
}

#[derive(Clone, Hash)]
pub(super) struct Invitation {
    id: Name,
    code: Name,
    by: Option<Name>,
    vouched: bool,
    pub expires_at: Timestamp,
    redeemed: Option<Redemption>,
}

#[derive(Clone, Hash)]
struct Redemption {
    member: Name,
    request_id: Option<RequestId>,
    tokens: Tokens,
}

pub(super) fn owner() -> Name {
    MemberId::owner().as_str().into()
}

impl Default for Members {
    fn default() -> Self {
        let founder = Member { role: Role::Owner, ..Member::default() };
        Self { all: [(owner(), founder)].into(), invitations: Vec::new() }
    }
}

impl Members {
    pub(super) fn get(&self, id: &Name) -> Result<&Member, ErrorCode> {
        self.all.get(id).ok_or(NotFound)
    }

    fn get_mut(&mut self, id: &Name) -> Result<&mut Member, ErrorCode> {
        self.all.get_mut(id).ok_or(NotFound)
    }

    fn named(&self, name: &str) -> Option<Name> {
        let is_it = |member: &Member| !member.revoked && member.name.as_deref() == Some(name);
        self.all.iter().find(|(_, member)| is_it(member)).map(|(id, _)| id.clone())
    }

    pub(super) fn view(&self, id: &Name) -> Value {
        let Ok(member) = self.get(id) else { return Value::Null };
        let unconfirmed = member.unconfirmed.then_some(true);
        let mut view = json!({
            "id": id, "role": member.role, "revoked": member.revoked, "unconfirmed": unconfirmed,
        });
        if let Some(name) = &member.name {
            view["name"] = json!(name);
        }
        view
    }

    pub(super) fn list(&self) -> Value {
        json!({"members": pattern::in_any_order(self.all.keys().map(|id| self.view(id)))})
    }

    fn join(&mut self, name: &str, role: Role, now: &Now<'_>) -> Result<Name, ErrorCode> {
        if self.named(name).is_some() {
            return Err(Conflict);
        }
        let member = Member { name: Some(name.to_owned()), role, ..Member::default() };
        self.all.insert(now.name('u'), member);
        Ok(now.name('u'))
    }

    /// Gives a member two new tokens, in place of any that it had.
    fn issue(&mut self, id: &Name, now: &Now<'_>) -> Outcome {
        let member = self.get_mut(id)?;
        if member.revoked {
            return Err(Forbidden);
        }
        let agent = now.name('a');
        let person = now.name('p');
        member.tokens = Tokens { agent: Some(agent.clone()), person: Some(person.clone()) };
        Ok(json!({"member": self.view(id), "agent_token": agent, "person_token": person}))
    }

    /// The workload always asks for tokens.
    pub(super) fn enrol(&mut self, enrol: &Enrol, now: &Now<'_>) -> Outcome {
        let id = match (self.named(&enrol.name), enrol.role) {
            (Some(id), role) if self.get_mut(&id)?.role != role => return Err(Conflict),
            (Some(id), role) if enrol.or_existing || role == Role::Owner => id,
            (Some(_), _) => return Err(Conflict),
            (None, Role::Owner) => owner(),
            (None, role) => self.join(&enrol.name, role, now)?,
        };
        let member = self.get_mut(&id)?;
        member.name = Some(enrol.name.clone());
        member.unconfirmed = false;
        self.issue(&id, now)
    }

    pub(super) fn enrol_again(&mut self, first_reply: &Value, now: &Now<'_>) -> Outcome {
        self.issue(&first_reply["member"]["id"].as_str().unwrap_or_default().into(), now)
    }

    pub(super) fn invite(&mut self, actor: &Actor, now: &Now<'_>) -> Value {
        let expires_at = now.after(now.limits.invitation_seconds);
        self.invitations.push(Invitation {
            id: now.name('i'),
            code: now.name('c'),
            by: actor.member.clone(),
            vouched: actor.is_host() || actor.verified,
            expires_at,
            redeemed: None,
        });
        json!({"id": now.name('i'), "code": now.name('c'), "expires_at": expires_at})
    }

    /// A retry gets a new code, and the first stops working.
    pub(super) fn invite_again(&mut self, first_reply: &Value, now: &Now<'_>) -> Outcome {
        let mut unused = self.invitations.iter_mut().filter(|it| it.redeemed.is_none());
        let invitation = unused.find(|it| first_reply["id"] == *it.id).ok_or(Conflict)?;
        invitation.code = now.name('c');
        Ok(json!({"id": invitation.id, "code": invitation.code}))
    }
}

impl Model {
    /// Whose token this is, if it still works.
    pub(super) fn holder_of(&self, token: &Secret) -> Result<(Name, Holder), ErrorCode> {
        let token = Some(self.names.of(token.expose()));
        let holds = |(id, member): (&Name, &Member)| match &member.tokens {
            tokens if tokens.agent == token => Some((id.clone(), Holder::Agent)),
            tokens if tokens.person == token => Some((id.clone(), Holder::Person)),
            _ => None,
        };
        self.members.all.iter().find_map(holds).ok_or(Unauthenticated)
    }

    pub(super) fn redeem(&mut self, redeem: &Redeem, now: &Now<'_>) -> Outcome {
        let code = self.names.of(redeem.code.expose());
        let members = &mut self.members;
        let at = members.invitations.iter().position(|it| it.code == code);
        let at = at.ok_or(Unauthenticated)?;
        let invitation = members.invitations[at].clone();
        let id = if let Some(first) = invitation.redeemed {
            let member = members.get(&first.member)?;
            let is_retry = first.request_id.is_some()
                && first.request_id == redeem.request_id
                && member.name.as_ref() == Some(&redeem.name);
            // Whoever has been put out by new tokens does not get back in by asking again.
            if !is_retry || member.tokens != first.tokens {
                return Err(Unauthenticated);
            }
            first.member
        } else {
            let inviter = invitation.by.as_ref().map(|by| members.get(by)).transpose()?;
            if inviter.is_some_and(|inviter| inviter.revoked || inviter.role < Role::Admin) {
                return Err(Unauthenticated);
            }
            let id = members.join(&redeem.name, Role::Member, now)?;
            members.get_mut(&id)?.unconfirmed = !invitation.vouched;
            id
        };
        let enrolled = members.issue(&id, now)?;
        let tokens = members.get(&id)?.tokens.clone();
        let request_id = redeem.request_id.clone();
        members.invitations[at].redeemed = Some(Redemption { member: id, request_id, tokens });
        Ok(enrolled)
    }

    pub(super) fn set_role(&mut self, set: &SetRole) -> Outcome {
        let id = self.names.of(&set.member_id);
        let member = self.members.get_mut(&id)?;
        if member.role == Role::Owner || member.revoked {
            return Err(Forbidden);
        }
        member.unconfirmed &= member.role == set.role;
        member.role = set.role;
        Ok(self.members.view(&id))
    }

    pub(super) fn confirm(&mut self, member_id: &MemberId) -> Outcome {
        let id = self.names.of(member_id);
        let member = self.members.get_mut(&id)?;
        if member.revoked {
            return Err(Forbidden);
        }
        member.unconfirmed = false;
        Ok(self.members.view(&id))
    }

    pub(super) fn issue_tokens(
        &mut self,
        actor: &Actor,
        issue: &IssueTokens,
        now: &Now<'_>,
    ) -> Outcome {
        let id = self.names.of(&issue.member_id);
        let member = self.members.get_mut(&id)?;
        let is_own = actor.in_person && actor.member.as_ref() == Some(&id);
        let is_over = actor.is_host() || actor.verified && actor.role > member.role;
        if member.revoked || !is_own && !is_over {
            return Err(Forbidden);
        }
        if !issue.agent_only {
            member.unconfirmed &= !is_over;
            return self.members.issue(&id, now);
        }
        member.tokens.agent = Some(now.name('a'));
        let member = self.members.view(&id);
        Ok(json!({"member": member, "agent_token": now.name('a'), "person_token": null}))
    }

    pub(super) fn revoke(&mut self, actor: &Actor, member_id: &MemberId, now: &Now<'_>) -> Outcome {
        let id = self.names.of(member_id);
        let member = self.members.get_mut(&id)?;
        if member.role >= actor.role {
            return Err(Forbidden);
        }
        member.revoked = true;
        member.tokens = Tokens::default();
        for session in self.sessions.of_member(&id) {
            self.end_session(&session)?;
            self.lose_work(&session, Loss::Left, now);
        }
        Ok(self.members.view(&id))
    }
}
