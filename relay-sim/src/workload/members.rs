//! Members, roles, tokens and invitations, and calls that only some of them may make.

use proptest::{prelude::*, sample::select};
use relay_core::{
    AnnounceRestart, AnswerUserQuestion, Archive, ArrangeGroup, Configure, ConfirmMember,
    DismissUserQuestion, Enrol, Identify, Invite, IssueTokens, ListMembers, ListPairs, MemberId,
    Prune, PublishCatalog, ReadUsage, Redeem, RenameMachine, ReportExit, Request, Response, Revoke,
    RevokePair, Role, Secret, SetRole, SettleApproval, Sweep,
};
use serde::{Deserialize, Serialize};

use super::{Agent, pick};
use crate::history::{Caller, Source};

const NAMES: [&str; 5] = ["Olga", "Al", "Bea", "Cy", "Di"];

/// Who makes a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum By {
    Host,
    /// The owner in person, on the host's word.
    Owner,
    /// Whoever holds a token, from the newest back.
    Token(u8),
    /// The agent's own session.
    Session,
}

/// Members and invitations are named from the newest back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum MemberOp {
    /// Calls with this token from now on, or with none.
    Hold(Option<u8>),
    Enrol {
        by: By,
        name: u8,
        role: Role,
    },
    Invite(By),
    /// Its request id follows from the name, so a second time is a retry.
    Redeem {
        invitation: u8,
        name: u8,
    },
    SetRole {
        by: By,
        member: u8,
        admin: bool,
    },
    Confirm(By, u8),
    Issue {
        by: By,
        member: u8,
        agent_only: bool,
    },
    Revoke(By, u8),
    List(By),
    Identify(By),
    Archive(By, u8),
    /// Makes one of the calls that need a rank.
    Overreach(By, u8),
}

#[derive(Default)]
pub(super) struct Seen {
    members: Vec<MemberId>,
    tokens: Vec<Secret>,
    codes: Vec<Secret>,
}

impl By {
    fn strategy() -> impl Strategy<Value = Self> {
        (0..16u8).prop_map(|nth| match nth {
            0 => Self::Host,
            1..=3 => Self::Owner,
            4..=7 => Self::Session,
            _ => Self::Token(nth - 8),
        })
    }

    async fn send(self, agent: &Agent<'_>, request: impl Into<Request>) {
        let caller = match self {
            Self::Host => Caller::Host,
            Self::Owner => Caller::Person,
            Self::Token(nth) => {
                token(agent, nth).map_or(Caller::Agents, |token| Caller::Token(token, Source::None))
            }
            Self::Session => agent.caller(),
        };
        agent.send_as(caller, request).await;
    }
}

fn token(agent: &Agent<'_>, nth: u8) -> Option<Secret> {
    pick(agent.knowledge().members.tokens.iter().rev(), nth).cloned()
}

fn member_id(agent: &Agent<'_>, nth: u8) -> MemberId {
    let known = pick(agent.knowledge().members.members.iter().rev(), nth).cloned();
    known.unwrap_or_else(|| "mem_nobody".into())
}

fn name_of(nth: u8) -> &'static str {
    pick(NAMES, nth).unwrap_or_default()
}

fn ranked_call(nth: u8) -> Option<Request> {
    let calls: [Request; 14] = [
        AnnounceRestart::new().into(),
        AnswerUserQuestion::new("none").text("Yes").into(),
        ArrangeGroup::new("none").into(),
        Configure::new().spawning(true).into(),
        DismissUserQuestion::new("none").into(),
        ListPairs::new().into(),
        Prune::new(86_400).dry_run(true).into(),
        PublishCatalog::new().into(),
        ReadUsage::new().into(),
        RenameMachine::new("nowhere", "elsewhere").into(),
        ReportExit::new("nobody").into(),
        RevokePair::new("far").into(),
        SettleApproval::new("none", true).into(),
        Sweep::new().into(),
    ];
    pick(calls, nth)
}

impl MemberOp {
    /// An owner, an admin and a plain member, with their tokens.
    pub(super) fn founding() -> [Self; 3] {
        [(0, Role::Owner), (1, Role::Admin), (2, Role::Member)].map(|(name, role)| Self::Enrol {
            by: By::Host,
            name,
            role,
        })
    }

    pub(super) fn strategy() -> impl Strategy<Value = Self> {
        let parts = (0..32u8, By::strategy(), 0..28u8, select(Role::ALL), any::<bool>());
        parts.prop_map(|(kind, by, nth, role, flag)| {
            let member = nth % 4;
            match kind {
                0 | 1 => Self::Identify(by),
                2 => Self::List(by),
                3..=5 => Self::Hold((nth < 24).then_some(nth % 8)),
                6 => Self::Enrol { by: if flag { By::Host } else { by }, name: nth % 5, role },
                7..=9 => Self::Invite(by),
                10..=13 => Self::Redeem { invitation: nth / 24, name: 3 + nth % 2 },
                14 | 15 => Self::SetRole { by, member, admin: flag },
                16 => Self::Confirm(by, member),
                17..=20 => Self::Issue { by, member: member / 2, agent_only: nth < 8 },
                21 | 22 => Self::Revoke(by, member),
                23 | 24 => Self::Archive(by, member),
                _ => Self::Overreach(by, nth),
            }
        })
    }

    pub(super) async fn perform(&self, agent: &Agent<'_>) {
        match *self {
            Self::Hold(nth) => agent.own().token = nth.and_then(|nth| token(agent, nth)),
            Self::Enrol { by, name, role } => {
                let mut enrol =
                    Enrol::new(name_of(name)).role(role).or_existing(name != 4).tokens(true);
                enrol.request_id = agent.request_id();
                by.send(agent, enrol).await;
            }
            Self::Invite(by) => {
                let mut invite = Invite::new();
                invite.request_id = agent.request_id();
                by.send(agent, invite).await;
            }
            Self::Redeem { invitation, name } => {
                let code = pick(agent.knowledge().members.codes.iter().rev(), invitation).cloned();
                let Some(code) = code else { return };
                let mut redeem = Redeem::new(code, name_of(name));
                redeem.request_id = agent.request_id().map(|_| name_of(name).into());
                By::Host.send(agent, redeem).await;
            }
            Self::SetRole { by, member, admin } => {
                let role = if admin { Role::Admin } else { Role::Member };
                by.send(agent, SetRole::new(member_id(agent, member), role)).await;
            }
            Self::Confirm(by, member) => {
                by.send(agent, ConfirmMember::new(member_id(agent, member))).await;
            }
            Self::Issue { by, member, agent_only } => {
                let issue = IssueTokens::new(member_id(agent, member)).agent_only(agent_only);
                by.send(agent, issue).await;
            }
            Self::Revoke(by, member) => by.send(agent, Revoke::new(member_id(agent, member))).await,
            Self::List(by) => by.send(agent, ListMembers::new()).await,
            Self::Identify(by) => by.send(agent, Identify::new()).await,
            Self::Archive(by, nth) => by.send(agent, Archive::new(agent.session(nth).0)).await,
            Self::Overreach(by, nth) => {
                let Some(request) = ranked_call(nth) else { return };
                by.send(agent, request).await;
            }
        }
    }
}

pub(super) fn learn(agent: &Agent<'_>, response: &Response) {
    let seen = &mut agent.knowledge().members;
    match response {
        Response::Enrol(enrolled)
        | Response::Redeem(enrolled)
        | Response::IssueTokens(enrolled) => {
            if !seen.members.contains(&enrolled.member.id) {
                seen.members.push(enrolled.member.id.clone());
            }
            seen.tokens.extend(enrolled.agent_token.iter().chain(&enrolled.person_token).cloned());
        }
        Response::Invite(invitation) => seen.codes.push(invitation.code.clone()),
        _ => {}
    }
}
