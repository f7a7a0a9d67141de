//! The races that the rules name, small enough to run in every order.

use relay_core::{JobDecision, Step};

use crate::{
    Conditions, Exploration, Failure, Fault, Plan, StoreKind,
    explore::{Callers, explore_with},
    plan::Script,
    workload::{
        AuthorOp, Change, ClaimOp, JobOp, Knowledge, MailOp, Naming, Op, SessionOp, TaskOp, TeamOp,
        Via, WakeOp,
    },
};

/// A few agents that each make one call at the same moment, each on an engine of its own.
#[derive(Clone, Debug)]
pub struct Race {
    name: &'static str,
    /// What each agent does first, and its move in the race.
    agents: [(Vec<Op>, Op); 3],
    faults: Vec<(u32, Fault)>,
}

const OPEN: Op = Op::Session(SessionOp::OPEN);
const CLOSE: Op = Op::Session(SessionOp::Close);
const INTEND: Op = Op::Session(SessionOp::SetIntent);
const TAKE_OVER: Op =
    Op::Session(SessionOp::TakeOver { session: 0, conversation: None, keyed: false, stale: false });
const AS_LEAD: Op = Op::Session(SessionOp::Open { conversation: None, keyed: false, named: true });
const ASK: Op = Op::Mail(MailOp::Ask { to: Some(0), expires: false });
const ANSWER: Op = Op::Mail(MailOp::Answer { question: 0, last: true });
const SPAWN: Op = Op::Team(TeamOp::Spawn);
const TAKE: Op = Op::Job(JobOp::Take(None));
const JOIN: Op = Op::Team(TeamOp::Join(0));
/// Calls as the first agent's conversation, as its hook would.
const AS_FIRST: Op = Op::Use(Via::Conversation(0));

impl Race {
    /// Every race.
    pub fn all() -> Vec<Self> {
        let race = |name, agents| Self { name, agents, faults: Vec::new() };
        let opens = |op| (vec![OPEN], op);
        let only = |op| (vec![], op);
        let claim =
            |resource| Op::Claim(ClaimOp::Acquire { resource, shared: false, brief: false });
        let select = |target| Op::Session(SessionOp::Select { target, expected: None });
        let open = |nth| {
            Op::Session(SessionOp::Open { conversation: Some(nth), keyed: false, named: false })
        };
        let step = |step| Op::Task(TaskOp::Step { task: 0, step: Some(step), stale: false });
        let leave = Op::Session(SessionOp::Leave);
        let heartbeat = Op::Session(SessionOp::Heartbeat);
        let die = Op::Session(SessionOp::Die);
        let withdraw = Op::Mail(MailOp::Withdraw(0));
        let create = Op::Task(TaskOp::Create { peer: 0, brief: true });
        let hold = Op::Wake(WakeOp::Hold(60));
        let lease = Op::Wake(WakeOp::Lease);
        let link = |peer| Op::Team(TeamOp::Link(peer));
        let add = |resource| {
            Op::Job(JobOp::Add { after: 0, resource: Some(resource), priority: 2, review: false })
        };
        let reviewed = Op::Job(JobOp::Add { after: 0, resource: None, priority: 2, review: true });
        let edit = |job, after| {
            Op::Author(AuthorOp::Edit { job, change: Change::After(Some(after)), as_host: true })
        };
        let decide = |decision| {
            Op::Author(AuthorOp::Decide {
                job: 0,
                decision: Some(decision),
                naming: Naming::Submission,
                as_host: true,
            })
        };
        let team = Op::Team;
        let allow = team(TeamOp::AllowSpawning);
        vec![
            race("competing handovers", [opens(TAKE_OVER), only(TAKE_OVER), only(TAKE_OVER)]),
            race(
                "a handover, a late heartbeat and a late intent",
                [(vec![OPEN, leave], heartbeat.clone()), only(TAKE_OVER), (vec![AS_FIRST], INTEND)],
            ),
            race(
                "a late close and two handovers",
                [(vec![OPEN, INTEND], CLOSE), opens(TAKE_OVER), only(TAKE_OVER)],
            ),
            race(
                "replacing a dead session",
                [(vec![AS_LEAD, die], TAKE_OVER), only(AS_LEAD), only(AS_LEAD)],
            ),
            race("first opens", [only(OPEN), only(OPEN), only(OPEN)]),
            race(
                "promotion, purge and an intent",
                [opens(CLOSE), only(OPEN), (vec![AS_FIRST], INTEND)],
            ),
            race("overlapping claims", [opens(claim(0)), opens(claim(1)), opens(claim(2))]),
            race(
                "choosing a selection",
                [
                    (vec![open(7), open(8), open(0)], select(0)),
                    (vec![AS_FIRST], select(1)),
                    (vec![Op::Use(Via::Conversation(7))], CLOSE),
                ],
            ),
            race("one request id", [opens(ASK), (vec![OPEN], Op::Repeat(0)), only(Op::Repeat(0))]),
            race(
                "two answers and a withdrawal",
                [opens(ANSWER), (vec![OPEN, ASK], withdraw), (vec![AS_FIRST], ANSWER)],
            ),
            race("mail for a closing session", [opens(CLOSE), opens(ASK), opens(ASK)]),
            race(
                "mail for a waiting session",
                [opens(Op::Mail(MailOp::Wait)), opens(ASK), only(Op::Session(SessionOp::Read(0)))],
            ),
            race(
                "hosts leasing one wake",
                [(vec![OPEN, hold], lease.clone()), (vec![OPEN, ASK], lease), opens(ASK)],
            ),
            race("links that would form a cycle", [opens(link(0)), opens(link(0)), opens(link(0))]),
            race(
                "spawns for the last slot",
                [
                    (vec![allow.clone(), OPEN, SPAWN], SPAWN),
                    (vec![AS_FIRST], SPAWN),
                    (vec![AS_FIRST], SPAWN),
                ],
            ),
            race(
                "joining with one grant",
                [
                    (vec![allow, OPEN, SPAWN, team(TeamOp::Launch)], JOIN),
                    only(JOIN),
                    only(team(TeamOp::Archive(0))),
                ],
            ),
            race("racing takes", [(vec![OPEN, add(0)], TAKE), opens(TAKE), opens(TAKE)]),
            race(
                "takes of colliding jobs",
                [(vec![OPEN, add(0), add(1)], TAKE), opens(TAKE), opens(claim(2))],
            ),
            race(
                "a job for one who is about to sleep",
                [opens(Op::Job(JobOp::Seek)), opens(add(0)), opens(TAKE)],
            ),
            race(
                "edits that would form a cycle",
                [(vec![OPEN, add(0), add(3)], edit(0, 1)), opens(edit(1, 0)), opens(TAKE)],
            ),
            race(
                "a verdict against a second submission",
                [
                    (vec![OPEN, reviewed], decide(JobDecision::Accept)),
                    (
                        vec![OPEN, TAKE, Op::Job(JobOp::SUBMIT), decide(JobDecision::Revise)],
                        Op::Job(JobOp::SUBMIT),
                    ),
                    opens(decide(JobDecision::Cancel)),
                ],
            ),
            Self {
                // By the first engine's clock the attempt's time is up.
                faults: vec![(0, Fault::Skew(22_000))],
                ..race(
                    "a take against a late submission",
                    [opens(TAKE), (vec![OPEN, add(0), TAKE], Op::Job(JobOp::SUBMIT)), opens(TAKE)],
                )
            },
            Self {
                // The first engine's clock runs ahead, so any call of its own finds the deadline passed.
                faults: vec![(0, Fault::Skew(900))],
                ..race(
                    "a task's endings",
                    [
                        opens(heartbeat),
                        (vec![OPEN, create], step(Step::Cancel)),
                        (vec![AS_FIRST], step(Step::Block)),
                    ],
                )
            },
        ]
    }

    /// What races.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Runs it with the first two or all three of its agents, in every order, up to `limit` orders.
    /// Each run is held to the invariants and to the model.
    pub fn explore(
        &self,
        agents: u8,
        store_kind: StoreKind,
        limit: u64,
    ) -> Result<Exploration, Failure> {
        let script = |(engine, (before, op)): (u8, &(Vec<Op>, Op))| Script {
            engine,
            before: before.clone(),
            ops: vec![op.clone()],
        };
        let conditions =
            Conditions { faults: self.faults.clone(), ..Conditions::calm(agents, store_kind) };
        let scripts = (0..agents).zip(&self.agents).map(script).collect();
        let plan = Plan { conditions, agents: scripts, ..Plan::default() };
        let knowledge = Knowledge::new(&plan);
        let build = || {
            knowledge.swap(&Knowledge::new(&plan));
            plan.simulation(&knowledge)
        };
        explore_with(limit, Callers::OnePerEngine, build, |report| plan.judge(report))
    }
}
