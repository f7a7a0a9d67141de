//! Members, and what proves that a caller is one.

use relay_protocol::{InvitationId, MemberId, RequestId, Role, SessionId, Settings, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Fence, is_default};
use crate::{
    port::{Column, Index, Key, Table},
    secrets::Digest,
    view::{IntoKey, Record},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct SettingsRecord(pub Settings);

impl SettingsRecord {
    pub(crate) const KEY: &str = "workspace";
}

impl Record for SettingsRecord {
    const TABLE: &'static Table = &Table::new("settings", &[Column::text("name")], 1, &[]);

    fn cells(&self) -> Key {
        Self::KEY.key()
    }
}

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
    /// Who joined with it, and by which request.
    pub redeemed: Option<(MemberId, Option<RequestId>)>,
    /// The tokens that it last gave. Format 1 did not record them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub issued: Vec<Digest>,
}

impl Record for InvitationRecord {
    const TABLE: &'static Table = &Table::new("invitations", &[Column::text("id")], 1, &[]);

    fn cells(&self) -> Key {
        (&self.id).key()
    }
}
