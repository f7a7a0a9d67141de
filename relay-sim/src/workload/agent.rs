//! A scripted agent: how it calls, what it remembers, and how its calls get into the history.

use std::{
    cell::{RefCell, RefMut},
    time::Duration,
};

use relay_core::{
    Check, Client, Error, ListClaims, MemberId, Open, Process, Request, RequestId, Response,
    Secret, SessionId, TakeJob, Timestamp, Workspace,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Op, pick};
use crate::{
    Node, Plan,
    history::{Action, Call, Caller, Source},
    world::Purpose,
};

pub(crate) const WORKSPACE: &str = "shop";
/// How often a request is sent before its agent gives up on a failing store.
const ATTEMPTS: u8 = 3;

/// Through what an agent calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Via {
    /// One of the clients that it opened, from the newest back. With none, its conversation.
    Client(u8),
    /// Anyone's session key, from the newest back.
    Key(u8),
    /// A conversation, as a hook would.
    Conversation(u8),
}

impl Default for Via {
    fn default() -> Self {
        Self::Client(0)
    }
}

#[derive(Clone, Copy, Default)]
pub(super) enum NextRequestId {
    #[default]
    Fresh,
    Reuse,
    Omit,
}

/// What agents know. It survives crashes, as their transcripts would.
#[derive(Default)]
pub(crate) struct Knowledge {
    agents: Vec<AgentState>,
    eager: bool,
    careless: bool,
    /// When those who are asleep will wake.
    alarm: Timestamp,
    labels: u32,
    opens: Vec<OpenedSession>,
    /// Each with its latest known generation, in the order in which they were first seen.
    pub(super) sessions: Vec<(SessionId, u64)>,
    pub(super) members: super::members::Seen,
    pub(super) mail: super::mail::Seen,
    pub(super) tasks: super::tasks::Seen,
    pub(super) jobs: super::jobs::Seen,
    pub(super) teams: super::teams::Seen,
    pub(super) schedules: super::schedules::Seen,
    pub(super) effects: Vec<relay_core::Effect>,
    pub(super) ids: super::unstructured::Seen,
}

/// What one agent keeps to itself.
#[derive(Default)]
pub(super) struct AgentState {
    next_op: usize,
    pub via: Via,
    pub next_request_id: NextRequestId,
    last_id: Option<RequestId>,
    last: Option<(Caller, Request)>,
    /// How many more times `last` is to be sent, if it gets no verdict.
    attempts: u8,
    pub conversation: Option<String>,
    pub session: Option<SessionId>,
    pub process: Option<Process>,
    pub member: Option<MemberId>,
    /// What it calls with, in place of the host's word.
    pub token: Option<Secret>,
}

/// What an open gave.
struct OpenedSession {
    agent: usize,
    /// The engine that the client belongs to, and that engine's life. One that holds a token has
    /// none, and is never used.
    home: Option<(usize, u32)>,
    client: Client,
    key: Option<Secret>,
    session: (SessionId, u64),
    opened_by: usize,
}

impl OpenedSession {
    fn by_client(&self) -> Caller {
        let (id, generation) = self.session.clone();
        Caller::Session { id, generation, opened_by: self.opened_by, keyed: false }
    }

    fn by_key(&self) -> Caller {
        let (id, generation) = self.session.clone();
        Caller::Session { id, generation, opened_by: self.opened_by, keyed: true }
    }
}

impl Knowledge {
    pub(crate) fn new(plan: &Plan) -> RefCell<Self> {
        RefCell::new(Self {
            agents: plan.agents.iter().map(|_| AgentState::default()).collect(),
            eager: plan.eager,
            careless: plan.careless,
            ..Self::default()
        })
    }

    pub(super) fn newest_key(&self) -> Option<&Secret> {
        self.opens.iter().rev().find_map(|opened| opened.key.as_ref())
    }
}

pub(crate) struct Agent<'a> {
    pub(super) index: usize,
    pub(super) node: Node,
    workspace: Workspace,
    knowledge: &'a RefCell<Knowledge>,
}

impl<'a> Agent<'a> {
    pub(crate) fn new(
        index: usize,
        node: Node,
        knowledge: &'a RefCell<Knowledge>,
    ) -> Result<Self, Error> {
        Ok(Self { index, workspace: node.relay().workspace(WORKSPACE)?, node, knowledge })
    }

    pub(super) fn knowledge(&self) -> RefMut<'a, Knowledge> {
        self.knowledge.borrow_mut()
    }

    pub(super) fn own(&self) -> RefMut<'a, AgentState> {
        RefMut::map(self.knowledge(), |knowledge| &mut knowledge.agents[self.index])
    }

    /// Performs ops from wherever it was dropped, first retrying the request that it was making.
    pub(crate) async fn follow(&self, ops: &[Op]) {
        // With no request id to rely on, it looks around before it tries again.
        let was_dropped = self.own().next_op > 0;
        if was_dropped && self.knowledge().careless {
            _ = self.call(Caller::Host, ListClaims::new().into()).await;
        }
        self.send_until_verdict().await;
        loop {
            let next = self.own().next_op;
            let Some(op) = ops.get(next) else { break };
            self.own().next_op += 1;
            op.perform(self).await;
        }
        self.own().next_op = 0;
    }

    /// Reads back all that it can name, so that the model sees how the run left things.
    pub(crate) async fn audit(&self) -> Result<(), Error> {
        use relay_core::{ListMembers, ReadEvents, ReadJob, ReadSession, ReadTask};

        let mut reads = vec![(self.caller(), Check::new().peek(true).into())];
        if self.index == 0 {
            let knowledge = self.knowledge();
            let sessions = knowledge.sessions.iter().map(|(id, _)| ReadSession::new(id).into());
            let tasks = knowledge.tasks.ids().map(|id| ReadTask::new(id).into());
            let jobs = knowledge.jobs.ids().map(|id| ReadJob::new(id).into());
            let whole = [
                ListMembers::new().into(),
                ListClaims::new().into(),
                ReadEvents::new().limit(1).into(),
            ];
            reads.extend(
                sessions
                    .chain(tasks)
                    .chain(jobs)
                    .chain(whole)
                    .map(|read: Request| (Caller::Host, read)),
            );
        }
        for (caller, read) in reads {
            match self.call(caller, read).await {
                Err(error) if error.is_retryable() => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }

    /// Sleeps, or joins those who already do, so that agents wake together and go on racing.
    pub(super) async fn sleep(&self, seconds: u32) {
        let now = self.node.world.state().now;
        if self.knowledge().alarm <= now {
            self.knowledge().alarm = now + Duration::from_secs(seconds.into());
        }
        let span = self.knowledge().alarm.since(now);
        self.node.sleep(span).await;
    }

    /// A number that nothing else in the run has.
    pub(super) fn label(&self) -> u32 {
        let mut knowledge = self.knowledge();
        knowledge.labels += 1;
        knowledge.labels
    }

    pub(super) fn request_id(&self) -> Option<RequestId> {
        if self.knowledge().careless {
            return None;
        }
        let fresh = format!("r{}", self.label());
        let mut own = self.own();
        match std::mem::take(&mut own.next_request_id) {
            NextRequestId::Omit => None,
            NextRequestId::Reuse if own.last_id.is_some() => own.last_id.clone(),
            _ => Some(own.last_id.insert(fresh.into()).clone()),
        }
    }

    /// Its own conversation's native id.
    pub(super) fn conversation(&self) -> String {
        self.own().conversation.clone().unwrap_or_else(|| format!("c{}", self.index))
    }

    /// One of the sessions seen so far.
    pub(super) fn session(&self, nth: u8) -> (SessionId, u64) {
        pick(self.knowledge().sessions.iter().cloned(), nth).unwrap_or_else(|| ("nobody".into(), 0))
    }

    /// One of the sessions seen so far, other than its own.
    pub(super) fn peer(&self, nth: u8) -> SessionId {
        let own = self.own().session.clone();
        let knowledge = self.knowledge();
        let others =
            knowledge.sessions.iter().map(|(id, _)| id).filter(|id| Some(*id) != own.as_ref());
        pick(others, nth).cloned().unwrap_or_else(|| "nobody".into())
    }

    pub(super) fn caller(&self) -> Caller {
        let via = self.own().via;
        let token = self.own().token.clone();
        if let Some(token) = token {
            return Caller::Token(token, self.source(via));
        }
        let fallback = Caller::Conversation(self.conversation());
        let knowledge = self.knowledge();
        let opens = knowledge.opens.iter().rev();
        let caller = match via {
            Via::Client(nth) => {
                let own = opens.filter(|opened| opened.agent == self.index && self.can_use(opened));
                pick(own, nth).map(OpenedSession::by_client)
            }
            Via::Key(nth) => {
                pick(opens.filter(|opened| opened.key.is_some()), nth).map(OpenedSession::by_key)
            }
            Via::Conversation(nth) => Some(Caller::Conversation(format!("c{nth}"))),
        };
        caller.unwrap_or(fallback)
    }

    fn source(&self, via: Via) -> Source {
        let own = Source::Conversation(self.conversation());
        let knowledge = self.knowledge();
        let keyed = knowledge.opens.iter().rev().filter(|opened| opened.key.is_some());
        match via {
            Via::Client(_) => own,
            Via::Key(nth) => pick(keyed, nth).map_or(own, |opened| Source::Key(opened.opened_by)),
            Via::Conversation(nth) => Source::Conversation(format!("c{nth}")),
        }
    }

    /// What it opens a session with.
    pub(super) fn sessionless(&self) -> Caller {
        self.own().token.clone().map_or(Caller::Agents, |token| Caller::Token(token, Source::None))
    }

    fn can_use(&self, opened: &OpenedSession) -> bool {
        opened.home == Some((self.node.engine, self.node.life))
    }

    /// The client for a caller, and the caller that it really is: a client dies with its engine, and
    /// then the session's key stands in for it, or else the agent's conversation.
    pub(super) fn client(&self, caller: Caller) -> Result<(Client, Caller), Error> {
        let member = self.own().member.clone().unwrap_or_else(MemberId::owner);
        let agents = self.workspace.agents_of(member);
        let client = match &caller {
            Caller::Host => self.workspace.as_host(),
            Caller::Agents => agents,
            Caller::Person => self.workspace.person(MemberId::owner()),
            Caller::Conversation(id) => agents.attach(Open::new("sim", id))?,
            Caller::Token(token, source) => {
                let holder = self.workspace.with_token(token.clone());
                match source {
                    Source::None => holder,
                    Source::Conversation(id) => holder.attach(Open::new("sim", id))?,
                    Source::Key(opened_by) => {
                        let knowledge = self.knowledge();
                        let opened = knowledge.opens.iter().find(|it| it.opened_by == *opened_by);
                        holder.with_key(opened.and_then(|it| it.key.clone()).unwrap_or_default())
                    }
                }
            }
            Caller::Session { opened_by, keyed, .. } => {
                let knowledge = self.knowledge();
                let opened = knowledge.opens.iter().find(|opened| opened.opened_by == *opened_by);
                match opened.map(|opened| (opened, &opened.key)) {
                    Some((opened, _)) if !keyed && self.can_use(opened) => opened.client.clone(),
                    Some((opened, Some(key))) => {
                        return Ok((agents.with_key(key), opened.by_key()));
                    }
                    _ => {
                        drop(knowledge);
                        return self.client(Caller::Conversation(self.conversation()));
                    }
                }
            }
        };
        Ok((client, caller))
    }

    /// Sends a request from its session.
    pub(super) async fn send(&self, request: impl Into<Request>) {
        self.send_as(self.caller(), request).await;
    }

    /// Sends a request, and again after a fault, as a careful caller would.
    pub(super) async fn send_as(&self, caller: Caller, request: impl Into<Request>) {
        {
            let mut own = self.own();
            own.last = Some((caller, request.into()));
            own.attempts = ATTEMPTS;
        }
        self.send_until_verdict().await;
    }

    pub(super) async fn repeat(&self, whose: u8) {
        let last = pick(&self.knowledge().agents, whose).and_then(|other| other.last.clone());
        if let Some((caller, request)) = last {
            self.send_as(caller, request).await;
        }
    }

    async fn send_until_verdict(&self) {
        while self.own().attempts > 0 {
            self.own().attempts -= 1;
            let Some((caller, request)) = self.own().last.clone() else { return };
            // Boxed, or every op would have a copy for each of its calls on an unoptimised stack.
            if !Box::pin(self.call(caller, request)).await.is_err_and(|error| error.is_retryable())
            {
                self.own().attempts = 0;
            }
        }
    }

    /// Waits its turn, and puts the start of a call in the history.
    pub(super) async fn begin(&self, caller: Caller, action: Action) -> usize {
        let Node { world, engine, life, .. } = &self.node;
        if !self.knowledge().eager {
            world.turn(*engine, Purpose::Call).await;
        }
        let mut state = world.state();
        let actor = self.index;
        let engine = *engine;
        let life = *life;
        let began = state.history.moment();
        let call = Call { actor, engine, life, caller, action, began, ending: None };
        let what = state.history.add_call(call);
        state.record(engine, what);
        state.history.calls.len() - 1
    }

    pub(super) fn end(&self, call: usize, result: Result<Value, Error>) {
        let mut state = self.node.world.state();
        let what = state.history.end_call(call, result);
        state.record(self.node.engine, what);
    }

    pub(super) async fn call(&self, caller: Caller, request: Request) -> Result<Response, Error> {
        let (client, caller) = self.client(caller)?;
        let home = (caller == Caller::Agents).then_some((self.node.engine, self.node.life));
        let call = self.begin(caller, Action::Command(request.clone())).await;
        let result = match request {
            Request::Open(open) => self.open(&client, open, call, home).await,
            Request::TakeJob(take @ TakeJob { wait_seconds: Some(seconds), .. }) => {
                let timeout = Duration::from_secs(seconds.into());
                client.wait_for_job(take, timeout).await.map(Response::TakeJob)
            }
            request => client.call_once(request).await,
        };
        self.end(call, result.as_ref().map(|response| json!(response)).map_err(Error::clone));
        result
            .inspect(|response| self.learn(response))
            .inspect_err(|error| super::teams::learn_from_refusal(self, error))
    }

    async fn open(
        &self,
        agents: &Client,
        open: Open,
        call: usize,
        home: Option<(usize, u32)>,
    ) -> Result<Response, Error> {
        let conversation = open.native_id.clone();
        // With no id the client would try again by itself, and one call would be several.
        let session = agents.open(open.request_id(format!("open {call}"))).await?;
        let opened = session.opened().clone();
        self.knowledge().opens.push(OpenedSession {
            agent: self.index,
            home,
            client: session.into(),
            key: opened.session_key.clone(),
            session: (opened.session_id.clone(), opened.generation),
            opened_by: call,
        });
        self.own().conversation = conversation;
        Ok(Response::Open(opened))
    }

    /// Takes ids only from fields that the model checks, so that it knows whatever is named later.
    fn learn(&self, response: &Response) {
        super::members::learn(self, response);
        super::sessions::learn(self, response);
        super::mail::learn(self, response);
        super::tasks::learn(self, response);
        super::jobs::learn(self, response);
        super::wakes::learn(self, response);
        super::teams::learn(self, response);
        super::schedules::learn(self, response);
    }
}
