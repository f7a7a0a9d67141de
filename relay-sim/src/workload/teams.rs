//! Links, scopes, handles, groups, spawns and approvals.

use proptest::prelude::*;
use relay_core::{
    ApprovalId, Archive, Configure, EffectKind, Error, LeaseEffects, Link, Open, Preset, Rename,
    Response, Secret, SetScope, SetStatus, SettleApproval, Spawn, Unlink, UpdateSession, WorkState,
};
use serde::{Deserialize, Serialize};

use super::{Agent, pick};
use crate::history::Caller;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum TeamOp {
    /// Puts its own session under a peer.
    Link(u8),
    Unlink(u8),
    Scope(Preset),
    /// Takes one of a few handles.
    Rename(u8),
    /// Moves a session into one of a few groups, or out of any, as the host.
    Regroup {
        session: u8,
        group: Option<u8>,
    },
    AllowSpawning,
    Spawn,
    /// Leases the launches that are due, as the host.
    Launch,
    /// Becomes a launched agent, with a grant from the newest back.
    Join(u8),
    Status {
        working: bool,
    },
    /// Archives a session, from the newest back.
    Archive(u8),
    /// Settles an approval, from the newest back, as the owner.
    SettleApproval {
        approval: u8,
        approve: bool,
    },
}

#[derive(Default)]
pub(super) struct Seen {
    grants: Vec<Secret>,
    approvals: Vec<ApprovalId>,
}

impl TeamOp {
    pub(super) fn links() -> impl Strategy<Value = Self> {
        (any::<bool>(), 0..4u8)
            .prop_map(|(link, nth)| if link { Self::Link(nth) } else { Self::Unlink(nth) })
    }

    pub(super) fn names() -> impl Strategy<Value = Self> {
        (0..8u8, 0..6u8).prop_map(|(kind, nth)| match kind {
            0..=2 => Self::Rename(nth % 2),
            3..=5 => Self::Regroup { session: nth, group: kind.checked_sub(4) },
            _ => Self::Spawn,
        })
    }

    pub(super) fn spawns() -> impl Strategy<Value = Self> {
        (0..23u8, 0..8u8).prop_map(|(kind, nth)| match kind {
            0..=8 => Self::Spawn,
            9 | 10 => Self::Launch,
            11 | 12 => Self::Join(nth % 2),
            13 => Self::Status { working: nth < 2 },
            14..=17 => Self::Archive(nth / 5),
            _ => Self::SettleApproval { approval: nth % 2, approve: kind < 20 },
        })
    }

    pub(super) async fn perform(&self, agent: &Agent<'_>) {
        match *self {
            Self::Link(nth) => agent.send(Link::new(agent.peer(nth))).await,
            Self::Unlink(nth) => {
                agent.send_as(Caller::Host, Unlink::new().session(agent.session(nth).0)).await;
            }
            Self::Scope(preset) => agent.send(SetScope::new().preset(preset)).await,
            Self::Rename(nth) => {
                agent.send(Rename::new(format!("name-{nth}"))).await;
            }
            Self::Regroup { session, group } => {
                let group = group.map_or("none".to_owned(), |nth| format!("group {nth}"));
                let update = UpdateSession::new(agent.session(session).0).group(group);
                agent.send_as(Caller::Host, update).await;
            }
            Self::AllowSpawning => {
                agent.send_as(Caller::Host, Configure::new().spawning(true)).await;
            }
            Self::Spawn => {
                let mut spawn = Spawn::new(format!("prompt {}", agent.label()));
                spawn.request_id = agent.request_id();
                agent.send(spawn).await;
            }
            Self::Launch => {
                agent.send_as(Caller::Host, LeaseEffects::new().kinds([EffectKind::Launch])).await;
            }
            Self::Join(nth) => {
                let grant = pick(agent.knowledge().teams.grants.iter().rev(), nth).cloned();
                let open = Open::new("sim", format!("c{}", 100 + agent.label())).keyed(true);
                let Some(grant) = grant else { return };
                agent.send_as(Caller::Agents, open.grant(grant)).await;
            }
            Self::Status { working } => {
                agent
                    .send(SetStatus::new(if working {
                        WorkState::Working
                    } else {
                        WorkState::Done
                    }))
                    .await;
            }
            Self::Archive(nth) => {
                let session = pick(agent.knowledge().sessions.iter().rev(), nth).cloned();
                let Some((id, _)) = session else { return };
                agent.send_as(Caller::Host, Archive::new(id)).await;
            }
            Self::SettleApproval { approval, approve } => {
                let id = pick(agent.knowledge().teams.approvals.iter().rev(), approval).cloned();
                let Some(id) = id else { return };
                agent.send_as(Caller::Person, SettleApproval::new(id, approve)).await;
            }
        }
    }
}

pub(super) fn learn(agent: &Agent<'_>, response: &Response) {
    let mut knowledge = agent.knowledge();
    match response {
        Response::Spawn(spawned)
            if knowledge.sessions.iter().all(|(id, _)| *id != spawned.session_id) =>
        {
            knowledge.sessions.push((spawned.session_id.clone(), 0));
        }
        Response::LeaseEffects(leased) => {
            let launches = leased.effects.iter().filter_map(|effect| effect.launch.as_ref());
            knowledge.teams.grants.extend(launches.map(|launch| launch.grant.clone()));
        }
        _ => {}
    }
}

pub(super) fn learn_from_refusal(agent: &Agent<'_>, error: &Error) {
    agent.knowledge().teams.approvals.extend(error.details().approval_id.clone());
}
