//! A caller that has been identified.

use relay_protocol::{Error, ErrorCode, MemberId, PairLevel, Role, SessionId};

use super::tx::Tx;
use crate::{
    Result,
    features::sessions::records::{Fence, SessionRecord},
};

/// A caller that has been identified.
pub(crate) struct Actor {
    /// `None` for the host.
    pub member: Option<MemberId>,
    pub role: Role,
    /// Whether the host vouches for the caller, as opposed to a token.
    pub trusted: bool,
    /// Whether it is a verified person.
    pub verified: bool,
    /// Whether it would be one, had anyone confirmed its member.
    pub unconfirmed: bool,
    pub fence: Option<Fence>,
    /// Whether it is on a paired relay that has the rights of the owner's agents.
    pub fully_paired: bool,
}

impl Actor {
    /// A session of a paired relay, which is never taken for a person.
    pub(crate) fn visiting(stand_in: &SessionRecord, level: PairLevel) -> Self {
        Self {
            member: Some(stand_in.member.clone()),
            role: Role::Member,
            trusted: false,
            verified: false,
            unconfirmed: false,
            fence: Some(stand_in.fence()),
            fully_paired: level == PairLevel::Full,
        }
    }

    pub(crate) fn is_host(&self) -> bool {
        self.member.is_none()
    }

    /// The host acts as the owner where a member is needed.
    pub(crate) fn member_or_owner(&self) -> MemberId {
        self.member.clone().unwrap_or_else(MemberId::owner)
    }

    pub(crate) fn session_id(&self) -> Option<&SessionId> {
        self.fence.as_ref().map(|fence| &fence.session)
    }

    pub(crate) fn own_id(&self) -> Result<&SessionId> {
        self.session_id().ok_or_else(|| forbidden("this needs a session; open one first"))
    }

    pub(crate) async fn session(&self, tx: &mut Tx<'_>) -> Result<SessionRecord> {
        tx.need(self.own_id()?).await
    }

    /// Whether the caller is the host, or a verified person with at least this role.
    pub(crate) fn administers(&self, role: Role) -> bool {
        self.is_host() || self.verified && self.role >= role
    }

    /// Whether the caller may look into, and decide for, the sessions of this member.
    pub(crate) fn oversees(&self, member: &MemberId) -> bool {
        self.administers(Role::Admin) || self.verified && self.member.as_ref() == Some(member)
    }

    /// Whether a session is of the caller's own member, or of one that the caller oversees.
    pub(crate) fn shares_member_with(&self, session: &SessionRecord) -> bool {
        self.member.as_ref() == Some(&session.member)
            || self.oversees(&session.member)
            || self.fully_paired && session.member == MemberId::owner()
    }

    /// Whose request ids these are.
    pub(crate) fn request_scope(&self) -> (&str, i64) {
        match (&self.fence, &self.member) {
            (Some(fence), _) => (fence.session.as_str(), fence.nonce),
            (None, Some(member)) => (member.as_str(), 0),
            (None, None) => ("#host", 0),
        }
    }
}

pub(crate) fn forbidden(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::Forbidden, message)
}
