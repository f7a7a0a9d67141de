//! A client of a relay server.

mod endpoint;
mod pair;

use std::{fmt, sync::Arc, time::Duration};

use endpoint::Endpoint;
use hyper::header::HeaderName;
pub use pair::HttpTransport;
use relay_core::{
    Command, Effects, Enrolled, Error, ErrorCode, EventPage, JobResults, LeaseEffects, MessageId,
    Open, Opened, Poll, PollJobs, ReadEvents, Redeem, Request, RequestId, Result, Secret, TakeJob,
    Taken, Waited,
    host::{SystemClock, SystemRandom},
    retry,
    tools::{Tool, ToolOutput, ToolSet},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::{
    mcp::JOIN_FRAGMENT,
    wire::{CallBody, MAX_WAIT_SECONDS, ToolBody, ToolList, web_address},
};

/// How long a wait leaves a failing server alone.
const BACKOFF: Duration = Duration::from_millis(500);

/// A token's holder in one workspace of a server: a [`Client`](relay_core::Client) over HTTP.
///
/// Making one does no I/O, and certificates are read only at the first `https` request. Calls need
/// a Tokio runtime with I/O and time enabled; one thread is enough. Clones share connections.
///
/// A call that never reached the server is `unavailable`. One whose reply stays lost is
/// `outcome_unknown`, and is safe to repeat with the same request id.
///
/// ```no_run
/// use relay_core::{Check, Open};
/// use relay_server::Remote;
///
/// # async fn run(token: &str) -> relay_core::Result<()> {
/// let agents = Remote::new("https://relay.example.com/workspaces/shop", token)?;
/// let me = agents.attach(Open::new("my-harness", "conversation-1"));
/// println!("{} waiting", me.call(Check::new()).await?.inbox.pending);
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Remote {
    endpoint: Endpoint,
    conversation: Option<Arc<Open>>,
    sets: Option<Vec<String>>,
}

impl Remote {
    /// A client for the workspace at `url`, which ends in `/workspaces/{id}`.
    pub fn new(url: &str, token: impl Into<Secret>) -> Result<Self> {
        let endpoint = Endpoint::new(web_address("server", url)?, Some(token.into()))?;
        Ok(Self { endpoint, conversation: None, sets: None })
    }

    /// Redeems an invitation's link as a new member with this name, and returns their tokens.
    ///
    /// After `outcome_unknown`, repeat it with the same `request_id`. Make that hard to guess:
    /// with the link and the name, it is enough to have the tokens issued again.
    pub async fn join(
        join_url: &str,
        name: &str,
        request_id: impl Into<RequestId>,
    ) -> Result<Enrolled> {
        let url = web_address("join_url", join_url)?;
        let code = url.fragment().and_then(|fragment| fragment.strip_prefix(JOIN_FRAGMENT));
        let code = code.ok_or_else(|| Error::invalid("join_url", "must end in #join=CODE"))?;
        let redeem = Redeem::new(code, name).request_id(request_id);
        parse(&Endpoint::new(url, None)?.post("join", &redeem, Duration::ZERO).await?)
    }

    /// Opens a session now, and returns a client for that generation of it, by its key.
    pub async fn open(&self, open: Open) -> Result<(Self, Opened)> {
        let opened = self.call(open.keyed(true)).await?;
        let key = opened.session_key.as_ref().ok_or_else(|| unreadable("it has no key"))?;
        Ok((self.with_key(key), opened))
    }

    /// A client for whichever session a native conversation has. See [`relay_core::Client::attach`].
    pub fn attach(&self, conversation: Open) -> Self {
        let mut remote = Self { conversation: Some(Arc::new(conversation)), ..self.clone() };
        remote.endpoint.key = None;
        remote
    }

    /// The session that this key opens.
    pub fn with_key(&self, key: impl Into<Secret>) -> Self {
        let mut remote = Self { conversation: None, ..self.clone() };
        remote.endpoint.key = Some(key.into());
        remote
    }

    /// The same client, offering these sets of tools in place of the server's.
    pub fn with_tools(&self, sets: impl IntoIterator<Item = ToolSet>) -> Self {
        let names = sets.into_iter().map(|set| set.as_str().to_owned());
        Self { sets: Some(names.collect()), ..self.clone() }
    }

    /// The same client, giving up on a request after this long, beyond any wait. The default is 30 s.
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        let mut remote = self.clone();
        remote.endpoint.timeout = timeout;
        remote
    }

    /// The same client, also sending this header, as a server's own authenticator may want. An
    /// empty token is then not sent.
    pub fn with_header(&self, name: &str, value: impl Into<Secret>) -> Result<Self> {
        let name = HeaderName::try_from(name)
            .map_err(|_| Error::invalid("name", "takes a header's name"))?;
        let mut remote = self.clone();
        remote.endpoint.headers.insert(name, endpoint::secret_header("value", "", &value.into())?);
        Ok(remote)
    }

    /// The same client, trusting these PEM certificates in place of the system's.
    pub fn with_roots(&self, pem: &[u8]) -> Result<Self> {
        Ok(Self { endpoint: self.endpoint.trusting(pem)?, ..self.clone() })
    }

    /// Runs a command. Like [`relay_core::Client::call`], it gives a request id to one that has
    /// none, and tries again while its outcome is unknown.
    pub async fn call<C: Command>(&self, command: C) -> Result<C::Reply> {
        let mut request = command.into();
        let given_id = retry::give_id(&mut request, &SystemRandom);
        let send = || self.send::<C>(&request, None);
        match given_id {
            Some(id) => retry::until_known(&id, &SystemClock, send).await,
            None => send().await,
        }
    }

    /// Waits until a message is queued for the session. It consumes nothing.
    ///
    /// A wait that has begun outlasts a restart of the server. It is renewed every 50 seconds, and
    /// each renewal counts as the session's activity.
    pub async fn wait(&self, timeout: Duration) -> Result<Waited> {
        self.until(Poll::new(), |waited| !waited.timed_out, timeout).await
    }

    /// Waits like [`wait`](Self::wait), or until this question is answered or no longer can be.
    pub async fn wait_for_answer(
        &self,
        question: impl Into<MessageId>,
        timeout: Duration,
    ) -> Result<Waited> {
        self.wait_for(Poll::new().question_id(question).answers(true), timeout).await
    }

    /// Waits until `poll` has a reason to end, such as the answers to several questions.
    pub async fn wait_for(&self, poll: Poll, timeout: Duration) -> Result<Waited> {
        self.until(poll, |waited| !waited.timed_out, timeout).await
    }

    /// Takes a job, first waiting until there is one. See [`relay_core::Client::wait_for_job`].
    pub async fn wait_for_job(&self, take: TakeJob, timeout: Duration) -> Result<Taken> {
        let take = take.waiting(timeout);
        self.until(take.clone(), |taken| take.is_settled_by(taken), timeout).await
    }

    /// Waits until the named jobs have ended or are stuck or, with none named, nothing more can move.
    pub async fn wait_for_jobs(&self, poll: PollJobs, timeout: Duration) -> Result<JobResults> {
        self.until(poll, |results| results.is_over, timeout).await
    }

    /// Reads the event log, first waiting until it has grown past the cursor.
    pub async fn wait_for_events(&self, read: ReadEvents, timeout: Duration) -> Result<EventPage> {
        let after = read.after;
        self.until(read, |page| page.next_cursor != after, timeout).await
    }

    /// Leases effects, first waiting until there are some.
    pub async fn wait_for_effects(
        &self,
        lease: LeaseEffects,
        timeout: Duration,
    ) -> Result<Effects> {
        self.until(lease, |leased| !leased.effects.is_empty(), timeout).await
    }

    /// The tools to show a model.
    pub async fn tools(&self) -> Result<Vec<Tool>> {
        Ok(self.tool::<ToolList>(None, Value::Null).await?.tools)
    }

    /// Runs a tool.
    pub async fn call_tool(&self, name: &str, arguments: Value) -> ToolOutput {
        self.tool(Some(name), arguments).await.into()
    }

    async fn tool<T: DeserializeOwned>(&self, name: Option<&str>, arguments: Value) -> Result<T> {
        // A host may allow a longer wait than the JSON API does.
        let asked = arguments["timeout_seconds"].as_f64().unwrap_or(0.0);
        let may_wait = name.is_some_and(|name| relay_core::tools::may_wait(name, &arguments));
        let wait = if may_wait { asked.clamp(MAX_WAIT_SECONDS, 3_600.0) } else { 0.0 };
        let conversation = self.conversation.as_deref().cloned();
        let sets = self.sets.clone();
        let body = ToolBody { name: name.map(str::to_owned), arguments, conversation, sets };
        parse(&self.endpoint.post("tools", &body, Duration::from_secs_f64(wait)).await?)
    }

    async fn send<C: Command>(
        &self,
        request: &Request,
        wait: Option<Duration>,
    ) -> Result<C::Reply> {
        let body = CallBody {
            command: request.name().to_owned(),
            arguments: json!(request).get_mut("arguments").map(Value::take),
            conversation: self.conversation.as_deref().cloned(),
            wait_seconds: wait.map(|span| span.as_secs_f64()),
        };
        let reply = self.endpoint.post("call", &body, wait.unwrap_or_default()).await;
        let reply = reply.map_err(|error| error.for_caller_of::<C>(request.name()))?;
        let response =
            request.parse_response(&reply).map_err(unreadable).map_err(|error| match request {
                // Nothing is in doubt, and a follower that tried again would never get further.
                Request::ReadEvents(_) | Request::Poll(_) => {
                    Error::new(ErrorCode::Invalid, error.message())
                }
                _ => error,
            })?;
        C::reply(response).ok_or_else(|| unreadable("it is another command's"))
    }

    async fn until<C: Command>(
        &self,
        command: C,
        done: impl Fn(&C::Reply) -> bool,
        timeout: Duration,
    ) -> Result<C::Reply> {
        let mut request = command.into();
        // A wait goes on past a lost reply, and a take must not then take a second job.
        retry::give_id(&mut request, &SystemRandom);
        let started = Instant::now();
        // The first look does not wait, so that a server which is not there is reported at once.
        let mut latest = self.send::<C>(&request, None).await;
        loop {
            let left = timeout.saturating_sub(started.elapsed());
            if left.is_zero() || done(latest.as_ref().map_err(Clone::clone)?) {
                return latest;
            }
            let span = left.min(Duration::from_secs_f64(MAX_WAIT_SECONDS));
            match self.send::<C>(&request, Some(span)).await {
                Err(error) if error.is_retryable() && started.elapsed() + BACKOFF < timeout => {
                    sleep(BACKOFF).await;
                }
                outcome => latest = outcome,
            }
        }
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Remote").field("url", &self.endpoint.base).finish_non_exhaustive()
    }
}

fn parse<T: DeserializeOwned>(reply: &str) -> Result<T> {
    serde_json::from_str(reply).map_err(unreadable)
}

fn unreadable(cause: impl fmt::Display) -> Error {
    let message = format!("the server's reply cannot be read ({cause}); check its URL and version");
    Error::new(ErrorCode::OutcomeUnknown, message)
}
