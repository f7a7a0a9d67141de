//! The same API for callers with no executor. Each call runs on the caller's own thread.
//!
//! ```
//! use relay_core::{Check, Open, Post, blocking::Relay};
//! use relay_store_memory::MemoryStore;
//!
//! let team = Relay::new(MemoryStore::new()).workspace("shop")?;
//! let auth = team.open(Open::new("my-harness", "conversation-1"))?;
//! let schema = team.open(Open::new("my-harness", "conversation-2"))?;
//!
//! auth.call(Post::note("I moved the login handler.").to([schema.id()]))?;
//! assert_eq!(schema.call(Check::new())?.inbox.pending, 1);
//! # Ok::<(), relay_core::Error>(())
//! ```
//!
//! For anything else that is `async`, there is [`block_on`].

use std::{ops::Deref, time::Duration};

use relay_protocol::*;
use serde_json::Value;

use crate::{
    Result,
    port::Alongside,
    tools::{Tool, ToolOutput, ToolSet},
};
pub use crate::{
    port::block_on,
    worker::blocking::{Assignment, Worker},
};

/// Declares a blocking twin, which converts from its async original and lends it.
macro_rules! twins {
    ($($name:ident),*) => {$(
        #[doc = concat!("The blocking twin of [`crate::", stringify!($name), "`], made with `From`.")]
        #[derive(Clone, Debug)]
        pub struct $name(crate::$name);

        impl From<crate::$name> for $name {
            fn from(original: crate::$name) -> Self {
                Self(original)
            }
        }

        impl $name {
            /// The async original.
            pub fn as_async(&self) -> &crate::$name {
                &self.0
            }
        }
    )*};
}

twins!(Relay, Workspace, Client);

impl Relay {
    /// See [`crate::Relay::new`]. For other settings, convert what the builder makes.
    #[cfg(feature = "system")]
    pub fn new(store: impl crate::port::Store) -> Self {
        crate::Relay::new(store).into()
    }

    /// See [`crate::Relay::workspace`].
    pub fn workspace(&self, name: impl AsRef<str>) -> Result<Workspace> {
        self.0.workspace(name).map(Workspace)
    }

    /// See [`crate::Relay::workspaces`].
    pub fn workspaces(&self, after: Option<WorkspaceId>, limit: usize) -> Result<Vec<WorkspaceId>> {
        block_on(self.0.workspaces(after, limit))
    }

    /// See [`crate::Relay::prepare`].
    pub fn prepare(&self) -> Result<()> {
        block_on(self.0.prepare())
    }

    /// See [`crate::Relay::counters`].
    pub fn counters(&self) -> crate::Counters {
        self.0.counters()
    }

    /// See [`crate::Relay::tick`].
    pub fn tick(&self) -> Result<Option<Timestamp>> {
        block_on(self.0.tick())
    }
}

impl Workspace {
    /// See [`crate::Workspace::id`].
    pub fn id(&self) -> &WorkspaceId {
        self.0.id()
    }

    /// See [`crate::Workspace::call`].
    pub fn call<C: Command>(&self, command: C) -> Result<C::Reply> {
        block_on(self.0.call(command))
    }

    /// See [`crate::Workspace::open`].
    pub fn open(&self, open: Open) -> Result<SessionClient> {
        block_on(self.0.open(open)).map(Into::into)
    }

    /// See [`crate::Workspace::attach`].
    pub fn attach(&self, conversation: Open) -> Result<Client> {
        self.0.attach(conversation).map(Client)
    }

    /// See [`crate::Workspace::as_host`].
    pub fn as_host(&self) -> Client {
        self.0.as_host().into()
    }

    /// See [`crate::Workspace::agents_of`].
    pub fn agents_of(&self, member: impl Into<MemberId>) -> Client {
        self.0.agents_of(member).into()
    }

    /// See [`crate::Workspace::person`].
    pub fn person(&self, member: impl Into<MemberId>) -> Client {
        self.0.person(member).into()
    }

    /// See [`crate::Workspace::unverified_person`].
    pub fn unverified_person(&self, member: impl Into<MemberId>) -> Client {
        self.0.unverified_person(member).into()
    }

    /// See [`crate::Workspace::with_token`].
    pub fn with_token(&self, token: impl Into<Secret>) -> Client {
        self.0.with_token(token).into()
    }
}

impl Client {
    /// See [`crate::Client::workspace_id`].
    pub fn workspace_id(&self) -> &WorkspaceId {
        self.0.workspace_id()
    }

    /// See [`crate::Client::call`].
    pub fn call<C: Command>(&self, command: C) -> Result<C::Reply> {
        block_on(self.0.call(command))
    }

    /// See [`crate::Client::call_once`].
    pub fn call_once<C: Command>(&self, command: C) -> Result<C::Reply> {
        block_on(self.0.call_once(command))
    }

    /// See [`crate::Client::call_with`].
    pub fn call_with<C: Command>(
        &self,
        command: C,
        alongside: Alongside<C::Reply>,
    ) -> Result<C::Reply> {
        block_on(self.0.call_with(command, alongside))
    }

    /// See [`crate::Client::open`].
    pub fn open(&self, open: Open) -> Result<SessionClient> {
        block_on(self.0.open(open)).map(Into::into)
    }

    /// See [`crate::Client::attach`].
    pub fn attach(&self, conversation: Open) -> Result<Self> {
        self.0.attach(conversation).map(Self)
    }

    /// See [`crate::Client::with_key`].
    pub fn with_key(&self, key: impl Into<Secret>) -> Self {
        self.0.with_key(key).into()
    }

    /// See [`crate::Client::wait`].
    pub fn wait(&self, timeout: Duration) -> Result<Waited> {
        block_on(self.0.wait(timeout))
    }

    /// See [`crate::Client::wait_for_answer`].
    pub fn wait_for_answer(
        &self,
        question: impl Into<MessageId>,
        timeout: Duration,
    ) -> Result<Waited> {
        block_on(self.0.wait_for_answer(question, timeout))
    }

    /// See [`crate::Client::wait_for`].
    pub fn wait_for(&self, poll: relay_protocol::Poll, timeout: Duration) -> Result<Waited> {
        block_on(self.0.wait_for(poll, timeout))
    }

    /// See [`crate::Client::wait_for_job`].
    pub fn wait_for_job(&self, take: TakeJob, timeout: Duration) -> Result<Taken> {
        block_on(self.0.wait_for_job(take, timeout))
    }

    /// See [`crate::Client::wait_for_jobs`].
    pub fn wait_for_jobs(&self, poll: PollJobs, timeout: Duration) -> Result<JobResults> {
        block_on(self.0.wait_for_jobs(poll, timeout))
    }

    /// See [`crate::Client::wait_for_mail`].
    pub fn wait_for_mail(&self, check: Check, timeout: Duration) -> Result<Checked> {
        block_on(self.0.wait_for_mail(check, timeout))
    }

    /// See [`crate::Client::wait_for_events`].
    pub fn wait_for_events(&self, read: ReadEvents, timeout: Duration) -> Result<EventPage> {
        block_on(self.0.wait_for_events(read, timeout))
    }

    /// See [`crate::Client::wait_for_effects`].
    pub fn wait_for_effects(&self, lease: LeaseEffects, timeout: Duration) -> Result<Effects> {
        block_on(self.0.wait_for_effects(lease, timeout))
    }

    /// See [`crate::Client::with_tools`].
    pub fn with_tools(&self, sets: impl IntoIterator<Item = ToolSet>) -> Self {
        self.0.with_tools(sets).into()
    }

    /// See [`crate::Client::only_tools`].
    pub fn only_tools(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        self.0.only_tools(names).map(Self::from)
    }

    /// See [`crate::Client::instructions`].
    pub fn instructions(&self) -> String {
        self.0.instructions()
    }

    /// See [`crate::Client::search`].
    pub fn search(
        &self,
        search: relay_protocol::SearchMessages,
    ) -> Result<relay_protocol::Matches> {
        block_on(self.0.search(search))
    }

    /// See [`crate::Client::tools`].
    pub fn tools(&self) -> Vec<Tool> {
        block_on(self.0.tools())
    }

    /// See [`crate::Client::call_tool`].
    pub fn call_tool(&self, name: &str, arguments: Value) -> ToolOutput {
        block_on(self.0.call_tool(name, arguments))
    }
}

/// The blocking twin of [`crate::SessionClient`], made with `From`.
#[derive(Clone, Debug)]
pub struct SessionClient {
    client: Client,
    session: crate::SessionClient,
}

impl SessionClient {
    /// The session's address.
    pub fn id(&self) -> &SessionId {
        self.session.id()
    }

    /// What opening it returned.
    pub fn opened(&self) -> &Opened {
        self.session.opened()
    }
}

impl From<crate::SessionClient> for SessionClient {
    fn from(session: crate::SessionClient) -> Self {
        Self { client: Client(session.clone().into()), session }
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
