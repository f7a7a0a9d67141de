//! One caller, whether its relay is in this process or behind a server.

use std::time::Duration;

use relay_core::{
    Client, Command, Effects, Error, EventPage, JobResults, LeaseEffects, MessageId, Open,
    PollJobs, ReadEvents, Request, Response, Result, Secret, SessionClient, TakeJob, Taken, Waited,
    host::{Clock, Random},
    tools::{Tool, ToolOutput, ToolSet},
    worker::Connection,
};
use serde_json::Value;

/// A client of a relay, for code that should not care where the relay is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Caller {
    /// A client over a store that this process opened.
    Local(Client),
    /// A client of a server.
    #[cfg(feature = "client")]
    Remote(crate::Remote),
}

impl Caller {
    /// See [`Client::call`].
    pub async fn call<C: Command>(&self, command: C) -> Result<C::Reply> {
        match self {
            Self::Local(client) => client.call(command).await,
            #[cfg(feature = "client")]
            Self::Remote(remote) => remote.call(command).await,
        }
    }

    /// See [`Client::wait`].
    pub async fn wait(&self, timeout: Duration) -> Result<Waited> {
        match self {
            Self::Local(client) => client.wait(timeout).await,
            #[cfg(feature = "client")]
            Self::Remote(remote) => remote.wait(timeout).await,
        }
    }

    /// See [`Client::wait_for_answer`].
    pub async fn wait_for_answer(
        &self,
        question: impl Into<MessageId>,
        timeout: Duration,
    ) -> Result<Waited> {
        match self {
            Self::Local(client) => client.wait_for_answer(question, timeout).await,
            #[cfg(feature = "client")]
            Self::Remote(remote) => remote.wait_for_answer(question, timeout).await,
        }
    }

    /// See [`Client::wait_for`].
    pub async fn wait_for(&self, poll: relay_core::Poll, timeout: Duration) -> Result<Waited> {
        match self {
            Self::Local(client) => client.wait_for(poll, timeout).await,
            #[cfg(feature = "client")]
            Self::Remote(remote) => remote.wait_for(poll, timeout).await,
        }
    }

    /// See [`Client::wait_for_job`].
    pub async fn wait_for_job(&self, take: TakeJob, timeout: Duration) -> Result<Taken> {
        match self {
            Self::Local(client) => client.wait_for_job(take, timeout).await,
            #[cfg(feature = "client")]
            Self::Remote(remote) => remote.wait_for_job(take, timeout).await,
        }
    }

    /// See [`Client::wait_for_jobs`].
    pub async fn wait_for_jobs(&self, poll: PollJobs, timeout: Duration) -> Result<JobResults> {
        match self {
            Self::Local(client) => client.wait_for_jobs(poll, timeout).await,
            #[cfg(feature = "client")]
            Self::Remote(remote) => remote.wait_for_jobs(poll, timeout).await,
        }
    }

    /// See [`Client::wait_for_events`].
    pub async fn wait_for_events(&self, read: ReadEvents, timeout: Duration) -> Result<EventPage> {
        match self {
            Self::Local(client) => client.wait_for_events(read, timeout).await,
            #[cfg(feature = "client")]
            Self::Remote(remote) => remote.wait_for_events(read, timeout).await,
        }
    }

    /// See [`Client::wait_for_effects`].
    pub async fn wait_for_effects(
        &self,
        lease: LeaseEffects,
        timeout: Duration,
    ) -> Result<Effects> {
        match self {
            Self::Local(client) => client.wait_for_effects(lease, timeout).await,
            #[cfg(feature = "client")]
            Self::Remote(remote) => remote.wait_for_effects(lease, timeout).await,
        }
    }

    /// See [`Client::attach`].
    pub fn attach(&self, conversation: Open) -> Result<Self> {
        match self {
            Self::Local(client) => {
                client.attach(conversation).map(Self::Local).map_err(Error::for_the_wire)
            }
            #[cfg(feature = "client")]
            Self::Remote(remote) => Ok(Self::Remote(remote.attach(conversation))),
        }
    }

    /// See [`Client::with_key`].
    pub fn with_key(&self, key: impl Into<Secret>) -> Self {
        match self {
            Self::Local(client) => Self::Local(client.with_key(key)),
            #[cfg(feature = "client")]
            Self::Remote(remote) => Self::Remote(remote.with_key(key)),
        }
    }

    /// See [`Client::with_tools`].
    pub fn with_tools(&self, sets: impl IntoIterator<Item = ToolSet>) -> Self {
        match self {
            Self::Local(client) => Self::Local(client.with_tools(sets)),
            #[cfg(feature = "client")]
            Self::Remote(remote) => Self::Remote(remote.with_tools(sets)),
        }
    }

    /// See [`Client::tools`].
    pub async fn tools(&self) -> Result<Vec<Tool>> {
        match self {
            Self::Local(client) => Ok(client.tools().await),
            #[cfg(feature = "client")]
            Self::Remote(remote) => remote.tools().await,
        }
    }

    /// See [`Client::call_tool`].
    pub async fn call_tool(&self, name: &str, arguments: Value) -> ToolOutput {
        match self {
            Self::Local(client) => client.call_tool(name, arguments).await,
            #[cfg(feature = "client")]
            Self::Remote(remote) => remote.call_tool(name, arguments).await,
        }
    }
}

/// What a [`Worker`](relay_core::worker::Worker) takes, as in `Worker::new(Caller::from(remote), take)`.
#[async_trait::async_trait]
impl Connection for Caller {
    async fn request(&self, request: Request) -> Result<Response> {
        self.call(request).await
    }

    async fn wait_for_job(&self, take: TakeJob, timeout: Duration) -> Result<Taken> {
        Self::wait_for_job(self, take, timeout).await
    }

    async fn wait_for_jobs(&self, poll: PollJobs, timeout: Duration) -> Result<JobResults> {
        Self::wait_for_jobs(self, poll, timeout).await
    }

    async fn wait_for_effects(&self, lease: LeaseEffects, timeout: Duration) -> Result<Effects> {
        Self::wait_for_effects(self, lease, timeout).await
    }

    fn clock(&self) -> &dyn Clock {
        match self {
            Self::Local(client) => client.clock(),
            #[cfg(feature = "client")]
            Self::Remote(_) => &relay_core::host::SystemClock,
        }
    }

    fn random(&self) -> &dyn Random {
        match self {
            Self::Local(client) => client.random(),
            #[cfg(feature = "client")]
            Self::Remote(_) => &relay_core::host::SystemRandom,
        }
    }
}

impl From<Client> for Caller {
    fn from(client: Client) -> Self {
        Self::Local(client)
    }
}

impl From<SessionClient> for Caller {
    fn from(session: SessionClient) -> Self {
        Self::Local(session.into())
    }
}

#[cfg(feature = "client")]
impl From<crate::Remote> for Caller {
    fn from(remote: crate::Remote) -> Self {
        Self::Remote(remote)
    }
}
