//! Members, and what proves that a caller is one.

use relay_protocol::{InvitationId, MemberId, RequestId, Role, SessionId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    features::{
        pairs::records::PairRecord,
        sessions::records::{Fence, SessionRecord},
    },
    port::{Column, Index, Key, Table},
    secrets::Digest,
    view::{DueAt, Findings, HeadState, IntoKey, Record, is_default},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct MemberRecord {
    pub id: MemberId,
    pub name: String,
    pub role: Role,
    /// The session through which the person reads and writes.
    pub session: SessionId,
    /// How many of the member's agent sessions are not closed.
    pub agents: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tokens: Vec<Digest>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub revoked: bool,
    /// Whether it only owns a pair's stand-ins, and so is not listed and cannot be named.
    #[serde(default, skip_serializing_if = "is_default")]
    pub paired: bool,
    /// Whether an agent invited them, and no person has vouched for them since.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unconfirmed: bool,
}

impl MemberRecord {
    pub(crate) const BY_NAME: &Index = &Self::TABLE.indexes[0];
}

impl Record for MemberRecord {
    const TABLE: &'static Table = &Table::new(
        "members",
        &[Column::text("id"), Column::text("name")],
        1,
        &[Index::new("by_name", &[1, 0])],
    );

    fn cells(&self) -> Key {
        (&self.id, &self.name.to_lowercase()).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.needs(SessionRecord::at(&self.session));
        for token in &self.tokens {
            it.needs(Credential::at(token));
        }
        if self.role == Role::Owner {
            it.is_one_of("owners", HeadState::NAME);
        }
        it.counts("agent sessions", self.id.as_str(), self.agents);
        let is_being_closed = it.head.next_timer == Some(Timestamp::default());
        it.require(
            !self.revoked || self.agents == 0 || is_being_closed,
            "is revoked, but has sessions that are not closed",
        );
    }
}

/// What the holder of one secret may do.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Credential {
    pub digest: Digest,
    pub grants: Grants,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Grants {
    Agents(MemberId),
    Person(MemberId),
    /// Outlives its generation, so that its holder can be told that it was fenced.
    Session(MemberId, Fence),
    Invitation(InvitationId),
    /// Opens this starting session, once.
    Spawn(SessionId),
    /// Outlives its pair, so that its holder can be told that it was revoked.
    Pair {
        relay: String,
        id: String,
    },
}

impl Record for Credential {
    const TABLE: &'static Table = &Table::new("credentials", &[Column::text("digest")], 1, &[]);

    fn cells(&self) -> Key {
        (&self.digest).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        match &self.grants {
            Grants::Agents(member) | Grants::Person(member) => it.needs(MemberRecord::at(member)),
            Grants::Session(_, fence) => it.needs_unless_pruned(SessionRecord::at(&fence.session)),
            Grants::Spawn(session) => it.needs(SessionRecord::at(session)),
            Grants::Invitation(id) => it.needs(InvitationRecord::at(id)),
            Grants::Pair { relay, .. } => it.needs(PairRecord::at(relay)),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct InvitationRecord {
    pub id: InvitationId,
    pub code: Digest,
    /// `None` for the host.
    pub by: Option<MemberId>,
    /// Whether the host or a verified person made it, and not an agent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub vouched: bool,
    pub expires_at: Timestamp,
    /// The member whose tokens it replaces, if it admits no one new.
    #[serde(default, skip_serializing_if = "is_default")]
    pub renews: Option<MemberId>,
    /// Who joined with it, and by which request.
    pub redeemed: Option<(MemberId, Option<RequestId>)>,
    /// The tokens that it last gave, or is to replace. Format 1 did not record them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub issued: Vec<Digest>,
}

impl InvitationRecord {
    /// Whether it would admit someone new.
    pub(crate) fn is_open(&self) -> bool {
        self.redeemed.is_none() && self.renews.is_none()
    }
}

impl Record for InvitationRecord {
    const TABLE: &'static Table = &Table::new("invitations", &[Column::text("id")], 1, &[]);
    const DUE_AT: Option<DueAt<Self>> = Some(|invitation| Some(invitation.expires_at));

    fn cells(&self) -> Key {
        (&self.id).key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.needs(Credential::at(&self.code));
    }
}
