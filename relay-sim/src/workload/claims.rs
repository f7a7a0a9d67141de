//! Claims on a few resources that overlap.

use proptest::prelude::*;
use relay_core::{AcquireClaim, ClaimMode, ListClaims, ReleaseClaim};
use serde::{Deserialize, Serialize};

use super::{Agent, pick};
use crate::history::Caller;

pub(super) const RESOURCES: [&str; 5] =
    ["file:src/auth/a.rs", "file:src/auth/**", "file:src/**", "file:src/db.rs", "file:src2/a.rs"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum ClaimOp {
    /// A brief one lasts a minute or two.
    Acquire {
        resource: u8,
        shared: bool,
        brief: bool,
    },
    /// Claims with no lease, for as long as it is there.
    Keep(u8),
    Release(u8),
    /// Frees a session's claim, as the host.
    Free {
        holder: u8,
        resource: u8,
    },
    List,
}

impl ClaimOp {
    pub(super) fn strategy() -> impl Strategy<Value = Self> {
        (0..8u8, 0..5u8, any::<bool>()).prop_map(|(kind, resource, brief)| match kind {
            0 => Self::List,
            1 | 2 => Self::Release(resource),
            _ => Self::Acquire { resource, shared: kind > 5, brief },
        })
    }

    /// Those whose notices the model does not follow.
    pub(super) fn holds() -> impl Strategy<Value = Self> {
        (0..8u8, 0..5u8).prop_map(|(kind, resource)| match kind {
            0..=2 => Self::Free { holder: kind, resource },
            _ => Self::Keep(resource),
        })
    }

    pub(super) async fn perform(&self, agent: &Agent<'_>) {
        let spell = |nth| pick(RESOURCES, nth).unwrap_or_default();
        match *self {
            Self::Acquire { resource, shared, brief } => {
                let mode = if shared { ClaimMode::Shared } else { ClaimMode::Exclusive };
                let seconds = agent.label() + if brief { 60 } else { 1_800 };
                let mut claim =
                    AcquireClaim::new(spell(resource)).mode(mode).lease_seconds(seconds);
                claim.request_id = agent.request_id();
                agent.send(claim).await;
            }
            Self::Release(resource) => agent.send(ReleaseClaim::new(spell(resource))).await,
            Self::Keep(resource) => {
                let mut claim = AcquireClaim::new(spell(resource));
                claim.request_id = agent.request_id();
                agent.send(claim).await;
            }
            Self::Free { holder, resource } => {
                let free = ReleaseClaim::new(spell(resource)).holder(agent.session(holder).0);
                agent.send_as(Caller::Host, free).await;
            }
            Self::List => agent.send_as(Caller::Host, ListClaims::new()).await,
        }
    }
}
