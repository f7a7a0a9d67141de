//! The built-in workload: what scripted agents do, one module for each noun.
//!
//! An op names things by their place among those seen so far, counted around. So any list of ops
//! means something, and one with ops taken out still does.

mod agent;
mod authors;
mod claims;
mod jobs;
mod mail;
mod members;
mod schedules;
mod sessions;
mod tasks;
mod teams;
mod unmodelled;
mod unstructured;
mod wakes;
mod watching;
mod workers;

use std::ops::RangeInclusive;

pub(crate) use agent::{Agent, Knowledge, Via, WORKSPACE};
pub(crate) use authors::{AuthorOp, Change, Naming};
pub(crate) use claims::ClaimOp;
pub(crate) use jobs::JobOp;
pub(crate) use mail::MailOp;
pub(crate) use members::MemberOp;
use proptest::{prelude::*, sample::select, strategy::Union};
use relay_core::{Close, Open, Preset};
pub(crate) use schedules::ScheduleOp;
use serde::{Deserialize, Serialize};
pub(crate) use sessions::SessionOp;
pub(crate) use tasks::TaskOp;
pub(crate) use teams::TeamOp;
pub(crate) use unstructured::FreeOp;
pub(crate) use wakes::WakeOp;
pub(crate) use watching::{RESTLESS_TURNS, WatchOp};
pub(crate) use workers::{Conduct, Shift};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Op {
    Member(MemberOp),
    Session(SessionOp),
    Claim(ClaimOp),
    Mail(MailOp),
    Task(TaskOp),
    Job(JobOp),
    Author(AuthorOp),
    Shift(Shift),
    Wake(WakeOp),
    Team(TeamOp),
    Schedule(ScheduleOp),
    Watch(WatchOp),
    Free(FreeOp),
    /// Calls through something else from now on.
    Use(Via),
    /// Sends this agent's latest request again, as it was.
    Repeat(u8),
    /// Gives the next request the id of the one before.
    ReuseRequestId,
    /// Gives the next request no id, so that the engine alone stands between it and a double.
    OmitRequestId,
    /// Sleeps for this many seconds, or for as long as others who are asleep.
    Sleep(u32),
    Tick,
    /// Creates and purges another workspace, which moves the revision of absence.
    Neighbour,
}

/// The nouns that a plan dwells on. Narrow plans reach states that an even mix dilutes away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Theme {
    /// A workspace that is created, promoted and purged.
    Beginnings,
    Members,
    Sessions,
    Claims,
    Mail,
    Tasks,
    Jobs,
    /// Plans, edits and reviews, beside the work on them.
    Plans,
    /// A plan, and workers that wait for its jobs. Not all of them are sound.
    Night,
    Wakes,
    Trees,
    /// Renames, groups, and mail under a rate guard.
    Groups,
    Spawns,
    Schedules,
    Watching,
    Everything,
    Unstructured,
}

/// How far a plan's opening goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Start {
    Plain,
    /// It leaves something to race for from the first step.
    Primed,
}

/// How a plan starts.
pub(crate) struct Opening {
    /// What each agent does before the race, and what the first does after that.
    pub everyone: Vec<Op>,
    pub first: Vec<Op>,
    pub agents: RangeInclusive<usize>,
}

impl Theme {
    /// Beginnings weigh double, since no other theme stays provisional, and so do the themes with
    /// twice the rules. Unstructured plans weigh little, since the model cannot follow them.
    pub(crate) const WEIGHTS: &[(Self, u32)] = &[
        (Self::Beginnings, 6),
        (Self::Members, 6),
        (Self::Sessions, 3),
        (Self::Claims, 3),
        (Self::Mail, 3),
        (Self::Tasks, 3),
        (Self::Jobs, 6),
        (Self::Plans, 6),
        (Self::Night, 4),
        (Self::Wakes, 3),
        (Self::Trees, 3),
        (Self::Groups, 3),
        (Self::Spawns, 3),
        (Self::Schedules, 3),
        (Self::Watching, 3),
        (Self::Everything, 3),
        (Self::Unstructured, 1),
    ];

    pub(crate) fn opening(self, start: Start) -> Opening {
        let primed = start == Start::Primed;
        let open = Op::Session(SessionOp::OPEN);
        let allow = Op::Team(TeamOp::AllowSpawning);
        let shared = Op::Use(Via::Conversation(0));
        let (everyone, agents) = match self {
            Self::Beginnings if primed => {
                let lead = SessionOp::Open { conversation: Some(0), keyed: false, named: true };
                (vec![Op::Session(lead)], 2..=4)
            }
            Self::Beginnings => (vec![shared], 3..=4),
            Self::Wakes => {
                let ask = Op::Mail(MailOp::Ask { to: Some(0), expires: false });
                (vec![open, Op::Wake(WakeOp::Hold(60)), ask], 2..=3)
            }
            Self::Tasks if primed => {
                (vec![open, Op::Task(TaskOp::Create { peer: 0, brief: false })], 2..=3)
            }
            Self::Jobs if primed => {
                (vec![open, Op::Job(JobOp::ADD), Op::Job(JobOp::Take(None))], 2..=3)
            }
            Self::Plans => (vec![open], 2..=3),
            Self::Sessions | Self::Trees if primed => (vec![open], 2..=2),
            Self::Tasks | Self::Trees | Self::Schedules => (vec![open], 2..=3),
            // They share a conversation, and so its slots, which each opens at its first call.
            Self::Spawns => (vec![allow, shared], 3..=4),
            Self::Watching => {
                let watch = WatchOp::Subscribe { peer: None, digest: false, quiet: primed };
                (vec![open, Op::Watch(watch)], 2..=3)
            }
            Self::Groups | Self::Unstructured => (vec![allow, open], 2..=4),
            _ => (vec![open], 2..=4),
        };
        let first = match self {
            Self::Spawns if primed => [TeamOp::Spawn, TeamOp::Launch].map(Op::Team).into(),
            Self::Plans | Self::Night => vec![Op::Author(AuthorOp::first_plan(primed))],
            Self::Members => {
                let invite = [MemberOp::Invite(members::By::Session)];
                let founding = MemberOp::founding().into_iter();
                founding.chain(invite.into_iter().filter(|_| primed)).map(Op::Member).collect()
            }
            _ => Vec::new(),
        };
        Opening { everyone, first, agents }
    }

    pub(crate) fn ops(self, start: Start) -> BoxedStrategy<Op> {
        let primed = start == Start::Primed;
        let sessions = SessionOp::strategy().prop_map(Op::Session).boxed();
        let claims = ClaimOp::strategy().prop_map(Op::Claim).boxed();
        let mail = MailOp::strategy().prop_map(Op::Mail).boxed();
        let tasks = TaskOp::strategy().prop_map(Op::Task).boxed();
        let jobs = JobOp::strategy().prop_map(Op::Job).boxed();
        let holds = ClaimOp::holds().prop_map(Op::Claim).boxed();
        let authors = AuthorOp::strategy().prop_map(Op::Author).boxed();
        let tend = Just(Op::Author(AuthorOp::Tend)).boxed();
        let shifts = |waits| Shift::strategy(waits).prop_map(Op::Shift).boxed();
        let wakes = WakeOp::strategy().prop_map(Op::Wake).boxed();
        let links = TeamOp::links().prop_map(Op::Team).boxed();
        let scopes = select(Preset::ALL).prop_map(|preset| Op::Team(TeamOp::Scope(preset))).boxed();
        let names = TeamOp::names().prop_map(Op::Team).boxed();
        let spawns = TeamOp::spawns().prop_map(Op::Team).boxed();
        let schedules = ScheduleOp::strategy().prop_map(Op::Schedule).boxed();
        let watching = WatchOp::strategy().prop_map(Op::Watch).boxed();
        let downtime = (30..1_200u32).prop_map(Op::Sleep).boxed();
        let ask = Just(Op::Mail(MailOp::Ask { to: Some(0), expires: false })).boxed();
        let check = Just(Op::Mail(MailOp::Check)).boxed();
        let mut mix = match self {
            Self::Beginnings => return SessionOp::lone().boxed(),
            Self::Members => vec![
                (24, MemberOp::strategy().prop_map(Op::Member).boxed()),
                (8, SessionOp::of_any_member().prop_map(Op::Session).boxed()),
                (2, ask),
                (1, check),
                (1, claims),
                // Past the end of an invitation.
                (u32::from(!primed), Just(Op::Sleep(90_000)).boxed()),
            ],
            Self::Sessions if primed => vec![
                (16, SessionOp::contested().prop_map(Op::Session).boxed()),
                (3, ask),
                (1, sessions),
            ],
            Self::Sessions => vec![(12, sessions), (2, ask), (1, mail)],
            Self::Claims => vec![(8, claims), (3 * u32::from(primed), holds), (2, sessions)],
            Self::Mail => vec![(10, mail), (1, sessions)],
            Self::Tasks => {
                let waver = Just(Op::Session(SessionOp::Waver)).boxed();
                vec![(20, tasks), (4, mail), (3, sessions), (1, waver)]
            }
            Self::Jobs if primed => {
                vec![
                    (24, jobs),
                    (4, shifts(false)),
                    (2, Just(Op::Sleep(1_000)).boxed()),
                    (2, sessions),
                    (1, claims),
                ]
            }
            Self::Jobs => vec![(24, jobs), (4, claims), (2, holds), (2, sessions)],
            Self::Plans => vec![
                (12, authors),
                (5, tend),
                (12, jobs),
                (6, shifts(false)),
                (1, holds),
                (1, sessions),
            ],
            Self::Night => {
                let cut_off =
                    Just(Op::Shift(Shift { conduct: Some(Conduct::IsCutOff), waits: true }))
                        .boxed();
                vec![
                    (28, shifts(true)),
                    (6, tend),
                    (3, authors),
                    (2, jobs),
                    (1, claims),
                    (u32::from(primed), cut_off),
                ]
            }
            Self::Wakes => vec![(8, wakes), (3, mail), (1, sessions)],
            Self::Trees if primed => vec![(20, links), (1, sessions)],
            Self::Trees => vec![(8, links), (3, scopes), (5, mail), (1, sessions)],
            Self::Groups => {
                vec![(8, names), (6, ask), (3, mail), (2, downtime), (1, links), (1, sessions)]
            }
            Self::Schedules => vec![(8, schedules), (4, downtime), (4, check), (1, sessions)],
            Self::Watching if primed => vec![(12, watching), (5, downtime), (1, sessions)],
            Self::Watching => vec![(24, watching), (1, sessions)],
            Self::Spawns => vec![(24, spawns), (2, mail), (1, sessions)],
            Self::Everything => {
                vec![
                    (3, sessions),
                    (2, claims),
                    (3, mail),
                    (2, tasks),
                    (1, wakes),
                    (1, links),
                    (1, scopes),
                ]
            }
            Self::Unstructured => {
                vec![
                    (12, FreeOp::strategy().prop_map(Op::Free).boxed()),
                    (1, sessions),
                    (1, wakes),
                    (1, spawns),
                ]
            }
        };
        mix.push((3, Op::any_theme().boxed()));
        mix.retain(|(weight, _)| *weight > 0);
        Union::new_weighted(mix).boxed()
    }
}

impl Op {
    fn any_theme() -> impl Strategy<Value = Self> {
        let seconds = select(&[1u32, 10, 70, 200, 700, 2_000][..]);
        (0..12u8, 0..4u8, seconds).prop_map(|(kind, nth, seconds)| match kind {
            0 => Self::Tick,
            1..=3 => Self::Sleep(seconds),
            4 | 5 => Self::Repeat(nth),
            6 => Self::ReuseRequestId,
            7 | 8 => Self::OmitRequestId,
            9 => Self::Use(Via::Client(nth)),
            10 => Self::Use(Via::Key(nth)),
            _ => Self::Use(Via::Conversation(nth)),
        })
    }

    /// Whether the model can follow a run of these ops. It knows no tool, nor in what order the
    /// deaths of spawned sessions are reported.
    pub(crate) fn are_modelled<'a>(ops: impl Iterator<Item = &'a Self> + Clone) -> bool {
        let has = |wanted: fn(&Self) -> bool| ops.clone().any(wanted);
        let spawn_may_die = has(|op| *op == Self::Team(TeamOp::Spawn))
            && has(|op| *op == Self::Session(SessionOp::Die));
        // Nor the notices of the backlog or of subscriptions, and so what is in an inbox beside them.
        let mail_beside_notices = has(|op| {
            matches!(
                op,
                Self::Job(_)
                    | Self::Author(_)
                    | Self::Shift(_)
                    | Self::Watch(_)
                    | Self::Claim(ClaimOp::Keep(_) | ClaimOp::Free { .. })
            )
        }) && has(|op| matches!(op, Self::Mail(_) | Self::Task(_)));
        // Nor the lease by which a process on another machine shows that it runs.
        let is_cut_off =
            has(|op| matches!(op, Self::Shift(Shift { conduct: Some(Conduct::IsCutOff), .. })));
        !spawn_may_die
            && !mail_beside_notices
            && !is_cut_off
            && !has(|op| matches!(op, Self::Free(_)))
    }

    async fn perform(&self, agent: &Agent<'_>) {
        match self {
            Self::Member(op) => op.perform(agent).await,
            Self::Session(op) => op.perform(agent).await,
            Self::Claim(op) => op.perform(agent).await,
            Self::Mail(op) => op.perform(agent).await,
            Self::Task(op) => op.perform(agent).await,
            Self::Job(op) => op.perform(agent).await,
            Self::Author(op) => op.perform(agent).await,
            Self::Shift(shift) => shift.perform(agent).await,
            Self::Wake(op) => op.perform(agent).await,
            Self::Team(op) => op.perform(agent).await,
            Self::Schedule(op) => op.perform(agent).await,
            Self::Watch(op) => op.perform(agent).await,
            Self::Free(op) => op.perform(agent).await,
            Self::Use(via) => agent.own().via = *via,
            Self::Repeat(whose) => agent.repeat(*whose).await,
            Self::ReuseRequestId => agent.own().next_request_id = agent::NextRequestId::Reuse,
            Self::OmitRequestId => agent.own().next_request_id = agent::NextRequestId::Omit,
            Self::Sleep(seconds) => agent.sleep(*seconds).await,
            Self::Tick => drop(agent.node.relay().tick().await),
            Self::Neighbour => {
                let Ok(next_door) = agent.node.relay().workspace("next-door") else { return };
                if let Ok(session) = next_door.open(Open::new("sim", "passer-by")).await {
                    _ = session.call(Close::new()).await;
                }
            }
        }
    }
}

/// The `nth` of some things, counted around.
fn pick<T: Clone>(things: impl IntoIterator<Item = T>, nth: u8) -> Option<T> {
    let things: Vec<_> = things.into_iter().collect();
    things.get(usize::from(nth).checked_rem(things.len())?).cloned()
}
