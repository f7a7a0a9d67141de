//! Who is calling, and which commands they may call at all.

use relay_core::{
    ErrorCode::{self, Forbidden, NotFound, Unauthenticated},
    Request, Role,
};
use serde_json::{Value, json};

use super::{
    Model, Name, Outcome,
    members::{Holder, owner},
    sessions::Fence,
};
use crate::history::{Caller, Source};

#[derive(Clone)]
pub(super) struct Actor {
    /// `None` for the host.
    pub member: Option<Name>,
    pub role: Role,
    /// Without one, the host vouches for it.
    pub has_token: bool,
    /// Whether it speaks as the person, and not through an agent's session.
    pub in_person: bool,
    /// Whether it is in person, and confirmed.
    pub verified: bool,
    pub fence: Option<Fence>,
}

/// Whose request ids are whose.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum RequestScope {
    Generation(Fence),
    Person(Option<Name>),
    Sessionless(Option<Name>),
}

impl Actor {
    pub(super) fn is_host(&self) -> bool {
        self.member.is_none()
    }

    pub(super) fn member_or_owner(&self) -> Name {
        self.member.clone().unwrap_or_else(owner)
    }

    pub(super) fn request_scope(&self) -> RequestScope {
        match &self.fence {
            Some(fence) => RequestScope::Generation(fence.clone()),
            None if self.in_person => RequestScope::Person(self.member.clone()),
            None => RequestScope::Sessionless(self.member.clone()),
        }
    }

    fn is_at_least(&self, role: Role) -> bool {
        self.is_host() || self.verified && self.role >= role
    }

    /// Whether it may steer the sessions of this member.
    pub(super) fn may_steer(&self, member: &Name) -> bool {
        self.is_at_least(Role::Admin) || self.member.as_ref() == Some(member)
    }

    pub(super) fn must_have_rank_for(&self, request: &Request) -> Result<(), ErrorCode> {
        use Request::*;
        let allowed = match request {
            Enrol(_) | ReportExit(_) | PublishCatalog(_) | AnnounceRestart(_) => self.is_host(),
            SettleApproval(_) | AnswerUserQuestion(_) | DismissUserQuestion(_) => self.verified,
            SetRole(_) | Configure(_) | Prune(_) | RevokePair(_) => self.is_at_least(Role::Owner),
            ConfirmMember(_) | Revoke(_) | RenameMachine(_) | ReadUsage(_) => {
                self.is_at_least(Role::Admin)
            }
            Sweep(_) | ArrangeGroup(_) | ListPairs(_) => self.is_at_least(Role::Member),
            Invite(_) => self.role >= Role::Admin,
            _ => true,
        };
        if allowed { Ok(()) } else { Err(Forbidden) }
    }
}

/// The outcome of a command of which the model knows only who may call it. The workload gives
/// those arguments that name nothing, or that change nothing which the model holds.
pub(super) fn outcome_by_rank_alone(request: &Request) -> Option<Outcome> {
    use Request::*;
    match request {
        PublishCatalog(_) | AnnounceRestart(_) | Prune(_) | RenameMachine(_) | ReadUsage(_)
        | ListPairs(_) => Some(Ok(json!({}))),
        ReportExit(_) | DismissUserQuestion(_) | RevokePair(_) | ArrangeGroup(_) => {
            Some(Err(NotFound))
        }
        _ => None,
    }
}

impl Model {
    pub(super) fn identify(&self, caller: &Caller) -> Result<Actor, ErrorCode> {
        let (id, holder) = match caller {
            Caller::Token(token, _) => self.holder_of(token)?,
            Caller::Person => (owner(), Holder::Person),
            _ => (owner(), Holder::Agent),
        };
        let fence = match caller {
            Caller::Conversation(native_id) | Caller::Token(_, Source::Conversation(native_id)) => {
                self.sessions.bound(&id, native_id).cloned()
            }
            Caller::Session { opened_by, keyed: false, .. } => {
                Some(self.clients.get(opened_by).ok_or(Unauthenticated)?.clone())
            }
            Caller::Session { opened_by, .. } | Caller::Token(_, Source::Key(opened_by)) => {
                Some(self.sessions.keyed(&id, *opened_by).ok_or(Unauthenticated)?.clone())
            }
            _ => None,
        };
        let member = self.members.get(&id)?;
        let in_person = holder == Holder::Person
            && matches!(caller, Caller::Person | Caller::Token(_, Source::None));
        Ok(Actor {
            role: member.role,
            has_token: matches!(caller, Caller::Token(..)),
            in_person,
            verified: in_person && !member.unconfirmed,
            member: (*caller != Caller::Host).then_some(id),
            fence,
        })
    }

    pub(super) fn identity(&self, actor: &Actor) -> Value {
        let member = actor.member.as_ref().map(|id| self.members.view(id));
        let mut identity = json!({"member": member, "verified": actor.verified});
        if !actor.in_person {
            identity["session_id"] = json!(actor.fence.as_ref().map(|fence| &fence.session));
        }
        identity
    }
}
