//! Clients: the objects through which a host calls.

use std::{
    fmt,
    ops::Deref,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use relay_protocol::*;

use crate::{
    Relay, Result,
    engine::WaitTopic,
    frame::{Input, Rule},
    port::Alongside,
    retry,
    run::{Call, Caller, Outcome, SessionSource, Who},
    secrets::Digest,
    tools::ToolSet,
};

/// One caller in one workspace: the host, a member, a person or a session.
///
/// A client holds no lock and no connection. Who it is, and whether its session is still its own,
/// is checked again inside every transaction.
///
/// Every future here is safe to drop. A dropped call takes effect whole or not at all, and which
/// is settled before this relay's next call to the workspace returns.
#[derive(Clone)]
pub struct Client {
    relay: Relay,
    workspace: WorkspaceId,
    who: Who,
    /// Shared by clones, since an open or a close through the tools moves all of them.
    source: Arc<Mutex<SessionSource>>,
    /// The conversation that the host knows this client to be.
    pub(crate) conversation: Option<Arc<Open>>,
    /// `None` until someone chooses.
    pub(crate) tool_sets: Option<Arc<[ToolSet]>>,
    pub(crate) tool_names: Option<Arc<[&'static str]>>,
}

impl Client {
    pub(crate) fn new(relay: Relay, workspace: WorkspaceId, who: Who) -> Self {
        let source = Arc::new(Mutex::new(SessionSource::None));
        Self {
            relay,
            workspace,
            who,
            source,
            conversation: None,
            tool_sets: None,
            tool_names: None,
        }
    }

    pub(crate) fn acting_as(&self, who: Who) -> Self {
        Self { who, ..self.with_source(SessionSource::None, None) }
    }

    pub(crate) fn with_source(
        &self,
        source: SessionSource,
        conversation: Option<Arc<Open>>,
    ) -> Self {
        Self { source: Arc::new(Mutex::new(source)), conversation, ..self.clone() }
    }

    pub(crate) fn source(&self) -> MutexGuard<'_, SessionSource> {
        self.source.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn relay(&self) -> &Relay {
        &self.relay
    }

    pub(crate) fn limits(&self) -> crate::host::LimitsIn<'_> {
        self.relay.engine.host.limits_in(&self.workspace)
    }

    /// The workspace that it is in.
    pub fn workspace_id(&self) -> &WorkspaceId {
        &self.workspace
    }

    /// Equal for clients that [`Identify`] would answer alike, unless they are in a session. It holds
    /// no secret.
    #[doc(hidden)]
    pub fn identity_key(&self) -> Option<String> {
        let is_member = matches!(*self.source(), SessionSource::None);
        is_member.then(|| format!("{} {:?}", self.workspace, self.who))
    }

    /// The same for all clients of one session that were made in the same way.
    pub(crate) fn caller_key(&self) -> String {
        let session = match &*self.source() {
            SessionSource::None => String::new(),
            SessionSource::Fenced(fence) => fence.session.to_string(),
            SessionSource::Key(digest) => format!("{digest:?}"),
            SessionSource::Conversation { open, .. } => {
                format!("{:?} {:?}", open.harness, open.native_id)
            }
        };
        format!("{} {:?} {session}", self.workspace, self.who)
    }

    /// Whether it acts on the host's word, and not by a token.
    #[doc(hidden)]
    pub fn is_vouched_for(&self) -> bool {
        !matches!(self.who, Who::Token(_))
    }

    /// Runs a command. It returns only once whatever the command changed is durable.
    ///
    /// A command that takes a request id and has none is given one, and is made again for up to ten
    /// seconds while its outcome is unknown. With an id of your own, trying again is left to you.
    pub async fn call<C: Command>(&self, command: C) -> Result<C::Reply> {
        reply::<C>(self.run_typed(command, |call| call).await?.response)
    }

    /// Runs a command just as it is, with no request id added and no second try.
    pub async fn call_once<C: Command>(&self, command: C) -> Result<C::Reply> {
        let request = command.into();
        let name = request.name();
        let outcome = async { self.run(self.admit(request)?).await }.await;
        reply::<C>(outcome.map_err(|error| error.for_caller_of::<C>(name))?.response)
    }

    /// Runs a command and the host's own writes to the same database in one transaction, so that
    /// both take effect or neither does. `alongside` comes from the store's crate, which has an example.
    ///
    /// The work runs after the command has been decided, and is given its reply. It does not run if
    /// the command is refused, or if this is a retry whose first attempt was stored. It may run again
    /// after its transaction has been rolled back, so it should change nothing but the database.
    pub async fn call_with<C: Command>(
        &self,
        command: C,
        alongside: Alongside<C::Reply>,
    ) -> Result<C::Reply> {
        let work = Arc::new(move |response| C::reply(response).map(&*alongside.0));
        reply::<C>(self.run_typed(command, |call| call.with_work(work)).await?.response)
    }

    async fn run_typed<C: Command>(
        &self,
        command: C,
        adjust: impl FnOnce(Call) -> Call,
    ) -> Result<Outcome> {
        let request = command.into();
        let name = request.name();
        self.run_safely(request, adjust).await.map_err(|error| error.for_caller_of::<C>(name))
    }

    /// Admits a request and runs it. One that lacks its request id gets one, and is tried again.
    pub(crate) async fn run_safely(
        &self,
        mut request: Request,
        adjust: impl FnOnce(Call) -> Call,
    ) -> Result<Outcome> {
        let host = &self.relay.engine.host;
        let given_id = retry::give_id(&mut request, &*host.random);
        let call = adjust(self.admit(request)?);
        match given_id {
            Some(id) => {
                Box::pin(retry::until_known(&id, &*host.clock, || self.run(call.clone()))).await
            }
            None => self.run(call).await,
        }
    }

    /// Opens a session for this client's member, and returns a client for that generation of it.
    ///
    /// Opening the same conversation again gives the same session, and earlier clients keep working.
    pub async fn open(&self, open: Open) -> Result<SessionClient> {
        let outcome = self.run_typed(open.clone(), |call| call).await?;
        let source = outcome.fence.map_or(SessionSource::None, SessionSource::Fenced);
        let client = self.with_source(source, Some(Arc::new(open)));
        Ok(SessionClient { client, opened: Arc::new(reply::<Open>(outcome.response)?) })
    }

    /// A client for whichever session a native conversation has, without touching the store.
    ///
    /// Its first call opens the session if the conversation never had one. A conversation that was
    /// closed or handed over gets an error instead, until it is opened on purpose. This is what
    /// hooks and tool servers want.
    pub fn attach(&self, mut conversation: Open) -> Result<Self> {
        let rename = |error: Error| error.for_caller_of::<Open>("open");
        conversation
            .admit(&mut Input::new(&self.relay.engine.host, &self.limits()))
            .map_err(rename)?;
        if conversation.native_id.is_none() {
            return Err(rename(Error::invalid("native_session_id", "is needed to attach")));
        }
        if conversation.handover.is_some() {
            return Err(Error::invalid("handover", "is for opening, not for attaching"));
        }
        let open = Arc::new(conversation);
        Ok(self.with_source(
            SessionSource::Conversation { open: open.clone(), closed: None },
            Some(open),
        ))
    }

    /// The session that this key opens, which must be one of this client's member.
    pub fn with_key(&self, key: impl Into<Secret>) -> Self {
        self.with_source(SessionSource::Key(Digest::of(&key.into())), None)
    }

    /// Waits until a message is queued for the session, from any process. It consumes nothing.
    pub async fn wait(&self, timeout: Duration) -> Result<Waited> {
        self.wait_for(Poll::new(), timeout).await
    }

    /// Checks for mail, first waiting until some is new. It costs the store one transaction less than a
    /// [`wait`](Self::wait) and then a [`Check`].
    ///
    /// If this is dropped just as a note comes, that is retrieved unseen, and stays in the history.
    pub async fn wait_for_mail(&self, check: Check, timeout: Duration) -> Result<Checked> {
        let has_mail = |checked: &Checked| !checked.inbox.messages.is_empty();
        self.until(check.if_new(true), None, has_mail, timeout).await
    }

    /// Waits like [`wait`](Self::wait), or until this question is answered or no longer can be.
    /// The reply has the [answer](Waited::answers).
    pub async fn wait_for_answer(
        &self,
        question: impl Into<MessageId>,
        timeout: Duration,
    ) -> Result<Waited> {
        self.wait_for(Poll::new().question_id(question).answers(true), timeout).await
    }

    /// Waits until `poll` has a reason to end, such as the answers to several questions.
    pub async fn wait_for(&self, poll: Poll, timeout: Duration) -> Result<Waited> {
        let awaits_answers = poll.question_id.is_some() || !poll.question_ids.is_empty();
        let also = awaits_answers.then_some(WaitTopic::Departure);
        self.until(poll, also, |waited| !waited.timed_out, timeout).await
    }

    /// Takes a job, first waiting until there is one. With [`until_done`](TakeJob::until_done()), the
    /// wait also ends once no job can move without a person.
    ///
    /// If this is dropped just as it takes one, the session holds that job without knowing. Give the
    /// take a request id and make it again to find out.
    pub async fn wait_for_job(&self, take: TakeJob, timeout: Duration) -> Result<Taken> {
        let take = take.waiting(timeout);
        self.until(take.clone(), None, |taken| take.is_settled_by(taken), timeout).await
    }

    /// Waits until the named jobs have ended or are stuck or, with none named, nothing more can move.
    pub async fn wait_for_jobs(&self, poll: PollJobs, timeout: Duration) -> Result<JobResults> {
        self.until(poll, Some(WaitTopic::Anything), |results| results.is_over, timeout).await
    }

    /// Reads the event log, first waiting until it has grown past the cursor.
    pub async fn wait_for_events(&self, read: ReadEvents, timeout: Duration) -> Result<EventPage> {
        let after = read.after;
        let moved = move |page: &EventPage| page.next_cursor != after;
        self.until(read, Some(WaitTopic::Anything), moved, timeout).await
    }

    /// Leases effects, first waiting until there are some.
    ///
    /// If this is dropped just as it takes one, that effect's lease runs out unreported.
    pub async fn wait_for_effects(
        &self,
        lease: LeaseEffects,
        timeout: Duration,
    ) -> Result<Effects> {
        let also = matches!(self.who, Who::Host).then_some(WaitTopic::Anything);
        self.until(lease, also, |leased| !leased.effects.is_empty(), timeout).await
    }

    /// Makes the wait that goes with a request, for a host that has it from the wire.
    pub async fn wait_for_reply(&self, request: Request, timeout: Duration) -> Result<Response> {
        match request {
            Request::Poll(poll) => self.wait_for(poll, timeout).await.map(Response::Poll),
            Request::Check(check) => self.wait_for_mail(check, timeout).await.map(Response::Check),
            Request::TakeJob(take) => self.wait_for_job(take, timeout).await.map(Response::TakeJob),
            Request::PollJobs(poll) => {
                self.wait_for_jobs(poll, timeout).await.map(Response::PollJobs)
            }
            Request::ReadEvents(read) => {
                self.wait_for_events(read, timeout).await.map(Response::ReadEvents)
            }
            Request::LeaseEffects(lease) => {
                self.wait_for_effects(lease, timeout).await.map(Response::LeaseEffects)
            }
            _ => Err(Error::invalid(
                "wait_seconds",
                format_args!("is only for {}", Self::WAITS.join(", ")),
            )),
        }
    }

    /// The commands that [`wait_for_reply`](Self::wait_for_reply) takes.
    pub const WAITS: [&str; 6] =
        ["poll", "check", "take_job", "poll_jobs", "read_events", "lease_effects"];

    pub(crate) async fn until<C: Command>(
        &self,
        command: C,
        also: Option<WaitTopic>,
        done: impl Fn(&C::Reply) -> bool + Sync,
        timeout: Duration,
    ) -> Result<C::Reply> {
        let mut request = command.into();
        let name = request.name();
        // A wait goes on past a lost reply, and a take must not then take a second job.
        retry::give_id(&mut request, &*self.relay.engine.host.random);
        let call = self.admit(request).map_err(|error| error.for_caller_of::<C>(name))?;
        let done =
            |response: &Response| C::reply(response.clone()).is_none_or(|reply| done(&reply));
        let tell = self.observe(call.request());
        let outcome = self.relay.engine.wait(&self.workspace, call, also, &done, timeout).await;
        tell(outcome.as_ref());
        reply::<C>(outcome?.response)
    }

    pub(crate) fn admit(&self, request: Request) -> Result<Call> {
        let caller = Caller { who: self.who.clone(), source: self.source().clone() };
        let host = &self.relay.engine.host;
        let observed = host.observer.as_ref().map(|_| request.clone());
        let admitted = Call::admit(host, &self.limits(), caller, request);
        if let (Some(request), Err(refusal)) = (observed, &admitted) {
            self.observe(&request)(Err(refusal));
        }
        admitted
    }

    /// Shows the observer a call, and returns what shows it the end.
    fn observe<'a>(&'a self, request: &Request) -> impl FnOnce(Result<&Outcome, &Error>) + use<'a> {
        let observer = self.relay.engine.host.observer.as_deref();
        let begun = observer.map(|observer| (observer, observer.begins(request)));
        move |outcome| {
            if let Some((observer, call)) = begun {
                observer.ends(call, outcome.map(|outcome| &outcome.response));
            }
        }
    }

    pub(crate) async fn run(&self, call: Call) -> Result<Outcome> {
        let tell = self.observe(call.request());
        let outcome = self.relay.engine.call(&self.workspace, call).await;
        tell(outcome.as_ref());
        let outcome = outcome?;
        if let Response::Close(_) = outcome.response
            && let SessionSource::Conversation { closed, .. } = &mut *self.source()
        {
            closed.clone_from(&outcome.fence);
        }
        Ok(outcome)
    }
}

pub(crate) fn reply<C: Command>(response: Response) -> Result<C::Reply> {
    C::reply(response)
        .ok_or_else(|| Error::new(ErrorCode::Corrupt, "the reply is another command's"))
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("workspace", &self.workspace).finish_non_exhaustive()
    }
}

/// A [`Client`] that came from opening a session, and so knows which.
#[derive(Clone, Debug)]
pub struct SessionClient {
    client: Client,
    opened: Arc<Opened>,
}

impl SessionClient {
    /// The session's address.
    pub fn id(&self) -> &SessionId {
        &self.opened.session_id
    }

    /// What opening it returned.
    pub fn opened(&self) -> &Opened {
        &self.opened
    }
}

impl Deref for SessionClient {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl From<SessionClient> for Client {
    fn from(session: SessionClient) -> Self {
        session.client
    }
}
