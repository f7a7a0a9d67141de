//! Links, scopes, spawns and approvals.

use proptest::{prelude::*, sample::select};
use relay_core::{
    ApprovalId, Archive, Configure, Decide, EffectKind, Error, LeaseEffects, Link, Open, Preset,
    Response, Secret, SetScope, SetStatus, Spawn, Unlink, WorkState,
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
    AllowSpawning,
    Spawn,
    /// Leases the launches that are due, as the host.
    Launch,
    /// Becomes a launched agent, with a grant from the newest back.
    Join(u8),
    Status {
        working: bool,
    },
    Archive(u8),
    /// Settles an approval, from the newest back, as the owner.
    Decide {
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
        (0..10u8, 0..4u8, select(Preset::ALL)).prop_map(|(kind, nth, preset)| match kind {
            0..=4 => Self::Link(nth),
            5..=7 => Self::Unlink(nth),
            _ => Self::Scope(preset),
        })
    }

    pub(super) fn spawns() -> impl Strategy<Value = Self> {
        (0..16u8, 0..8u8).prop_map(|(kind, nth)| match kind {
            0..=5 => Self::Spawn,
            6..=8 => Self::Launch,
            9 | 10 => Self::Join(nth % 2),
            11 => Self::Status { working: nth < 2 },
            12 => Self::Archive(nth),
            _ => Self::Decide { approval: nth % 2, approve: kind < 15 },
        })
    }

    pub(super) async fn perform(&self, agent: &Agent<'_>) {
        match *self {
            Self::Link(nth) => agent.send(Link::new(agent.peer(nth))).await,
            Self::Unlink(nth) => {
                agent.send_as(Caller::Host, Unlink::new().session(agent.session(nth).0)).await;
            }
            Self::Scope(preset) => agent.send(SetScope::new().preset(preset)).await,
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
                let grant = pick(agent.memory().teams.grants.iter().rev(), nth).cloned();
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
                agent.send_as(Caller::Host, Archive::new(agent.session(nth).0)).await;
            }
            Self::Decide { approval, approve } => {
                let id = pick(agent.memory().teams.approvals.iter().rev(), approval).cloned();
                let Some(id) = id else { return };
                agent.send_as(Caller::Person, Decide::new(id, approve)).await;
            }
        }
    }
}

pub(super) fn learn(agent: &Agent<'_>, response: &Response) {
    let mut memory = agent.memory();
    match response {
        Response::Spawn(spawned)
            if memory.sessions.iter().all(|(id, _)| *id != spawned.session_id) =>
        {
            memory.sessions.push((spawned.session_id.clone(), 0));
        }
        Response::LeaseEffects(leased) => {
            let launches = leased.effects.iter().filter_map(|effect| effect.launch.as_ref());
            memory.teams.grants.extend(launches.map(|launch| launch.grant.clone()));
        }
        _ => {}
    }
}

pub(super) fn learn_from_refusal(agent: &Agent<'_>, error: &Error) {
    agent.memory().teams.approvals.extend(error.details().approval_id.clone());
}
