//! The entry point: a relay over one store, and its workspaces.

use std::{collections::BTreeMap, error::Error as _, fmt, sync::Arc};

use relay_protocol::{
    Command, JobCounts, MemberId, Open, ReadBacklog, Secret, Timestamp, WorkspaceId,
};

use crate::{
    Client, Limits, Policy, Result, SessionClient,
    engine::{Counters, Engine},
    host::{Clock, Guard, Host, ProcessProbe, Random, Redactor},
    port::{Store, WorkspaceQuery},
    run::Who,
    secrets::Digest,
};

/// The rules, running over one store. Clones are cheap and share one engine.
///
/// A relay does nothing between calls. Any number of them, in any number of
/// processes, may share a store.
#[derive(Clone)]
pub struct Relay {
    pub(crate) engine: Arc<Engine>,
    pub(crate) repeats: Arc<crate::tools::small::Repeats>,
}

impl Relay {
    /// A relay with the system's clock, randomness and processes, and the default limits.
    #[cfg(feature = "system")]
    pub fn new(store: impl Store) -> Self {
        Self::builder(store).build()
    }

    /// A relay with some of those replaced.
    #[cfg(feature = "system")]
    pub fn builder(store: impl Store) -> RelayBuilder {
        RelayBuilder { store: Box::new(store), host: Host::default() }
    }

    /// A relay that takes nothing from an operating system, as in WebAssembly. It sees no process.
    pub fn builder_with(store: impl Store, clock: impl Clock, random: impl Random) -> RelayBuilder {
        RelayBuilder { store: Box::new(store), host: Host::new(clock, random) }
    }

    /// The workspace with this name. It need not exist, and naming it creates nothing.
    pub fn workspace(&self, name: impl AsRef<str>) -> Result<Workspace> {
        let id = WorkspaceId::new(name.as_ref())?;
        Ok(Workspace { host: Client::new(self.clone(), id, Who::Host) })
    }

    /// Up to `limit` of the workspaces that exist, in order, from the one that follows `after`.
    pub async fn workspaces(
        &self,
        after: Option<WorkspaceId>,
        limit: usize,
    ) -> Result<Vec<WorkspaceId>> {
        self.engine.prepare().await?;
        let query = WorkspaceQuery::ById { after, limit: limit.min(10_000) };
        Ok(self.engine.store.workspaces(&query).await?.into_iter().map(|(id, _)| id).collect())
    }

    /// [Checks the limits](Limits::check) and sets the store up now, to fail early. Otherwise the
    /// first call sets it up.
    pub async fn prepare(&self) -> Result<()> {
        self.limits().check()?;
        Ok(self.engine.prepare().await?)
    }

    /// Fails if a write could not get through now, as behind a process that is suspended with the
    /// store's lock, on a standby, or on a full disk. It changes no workspace.
    pub async fn check_health(&self) -> Result<()> {
        self.engine.check_health().await
    }

    /// Runs the timers that are due in every workspace, and returns when the next one is.
    ///
    /// Every call and every wait does this for its own workspace, so no result depends on ticking.
    /// It matters where something should happen while no one is calling. A workspace that cannot
    /// be settled is logged, and counted as due again in 30 seconds.
    pub async fn tick(&self) -> Result<Option<Timestamp>> {
        self.engine.tick().await
    }

    /// The jobs of each queue that has unfinished ones, summed over all workspaces. It reads each of those.
    pub async fn queue_depths(&self) -> Result<BTreeMap<String, JobCounts>> {
        let mut depths = BTreeMap::<_, JobCounts>::new();
        let mut after = None;
        loop {
            let mut page = self.workspaces(after, 256).await?;
            for id in &page {
                let read = ReadBacklog::new().without_workers(true);
                let backlog = match self.workspace(id)?.call(read).await {
                    Ok(backlog) => backlog,
                    Err(error) if error.is_retryable() && error.source().is_some() => {
                        return Err(error);
                    }
                    // One that is frozen, damaged or being restored says so to its own callers.
                    Err(_) => continue,
                };
                for queue in
                    backlog.queues.into_iter().filter(|queue| queue.counts.unfinished() > 0)
                {
                    *depths.entry(queue.name).or_default() += queue.counts;
                }
            }
            let Some(last) = page.pop() else { return Ok(depths) };
            after = Some(last);
        }
    }

    /// What this relay has done since it was built.
    pub fn counters(&self) -> Counters {
        self.engine.meters.read()
    }

    /// The limits in force, except in workspaces that have [their own](RelayBuilder::limits_of).
    pub fn limits(&self) -> &Limits {
        &self.engine.host.limits
    }

    /// The clock in use.
    pub fn clock(&self) -> &dyn Clock {
        &*self.engine.host.clock
    }
}

impl fmt::Debug for Relay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Relay").finish_non_exhaustive()
    }
}

/// Replaces what a [`Relay`] takes from its surroundings.
#[must_use]
pub struct RelayBuilder {
    store: Box<dyn Store>,
    host: Host,
}

impl RelayBuilder {
    /// Replaces the system's clock.
    pub fn clock(mut self, clock: impl Clock) -> Self {
        self.host.clock = Arc::new(clock);
        self
    }

    /// Replaces the system's randomness.
    pub fn random(mut self, random: impl Random) -> Self {
        self.host.random = Arc::new(random);
        self
    }

    /// Replaces the probe of this machine's processes.
    pub fn process_probe(mut self, probe: impl ProcessProbe) -> Self {
        self.host.probe = Arc::new(probe);
        self
    }

    /// Replaces the standard redactor.
    pub fn redactor(mut self, redactor: impl Redactor) -> Self {
        self.host.redactor = Arc::new(redactor);
        self
    }

    /// Replaces the default limits.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.host.limits = limits;
        self
    }

    /// Gives some workspaces limits and quotas of their own, as a server does its tenants.
    ///
    /// `limits_of` is asked at every call, so it must be quick, and a change takes effect at once.
    /// With `None` the relay's limits hold. The limits that only tune the engine are always the relay's.
    ///
    /// ```
    /// use std::sync::Arc;
    ///
    /// use relay_core::{ErrorCode, Limits, Open, Post, ReadUsage, Relay, blocking};
    /// use relay_store_memory::MemoryStore;
    ///
    /// let mut trial = Limits::default();
    /// trial.quota_messages = 1;
    /// let trial = Arc::new(trial);
    /// let builder = Relay::builder(MemoryStore::new())
    ///     .limits_of(move |workspace| workspace.as_str().starts_with("trial-").then(|| trial.clone()));
    /// let tenant = blocking::Relay::from(builder.build()).workspace("trial-acme")?;
    ///
    /// let me = tenant.open(Open::new("my-harness", "c1"))?;
    /// me.call(Post::note("First"))?;
    /// assert_eq!(me.call(Post::note("Second")).unwrap_err().code(), ErrorCode::Limit);
    /// assert_eq!(tenant.call(ReadUsage::new())?.messages, 1);
    ///
    /// tenant.delete()?;
    /// assert_eq!(tenant.call(ReadUsage::new())?.messages, 0);
    /// # Ok::<(), relay_core::Error>(())
    /// ```
    pub fn limits_of(
        mut self,
        limits_of: impl Fn(&WorkspaceId) -> Option<Arc<Limits>> + Send + Sync + 'static,
    ) -> Self {
        self.host.limits_of = Some(Box::new(limits_of));
        self
    }

    /// Has every message, task, job, claim and spawn put to this guard first.
    pub fn guard(mut self, guard: impl Guard) -> Self {
        self.host.guard = Some(Box::new(guard));
        self
    }

    /// Shows this observer every call.
    #[doc(hidden)]
    pub fn observer(mut self, observer: impl crate::host::Observer) -> Self {
        self.host.observer = Some(Box::new(observer));
        self
    }

    /// Replaces the default policy, under which every session may message every other.
    pub fn policy(mut self, policy: Policy) -> Self {
        self.host.policy = policy;
        self
    }

    /// Names the owner of workspaces that this relay creates. The default is `owner`.
    pub fn owner_name(mut self, name: &str) -> Self {
        let name = crate::text::one_line(&name.replace(char::is_control, " "), 100);
        if !name.is_empty() {
            self.host.owner_name = name;
        }
        self
    }

    /// The relay. The store is not touched until the first call.
    pub fn build(self) -> Relay {
        Relay { engine: Arc::new(Engine::new(self.store, self.host)), repeats: Arc::default() }
    }
}

impl fmt::Debug for RelayBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RelayBuilder").finish_non_exhaustive()
    }
}

/// One team's shared space, in the hands of the host.
///
/// The host is trusted: it needs no credential and may act as any member. Give callers that you do
/// not trust only what [`with_token`](Self::with_token) returns.
#[derive(Clone, Debug)]
pub struct Workspace {
    pub(crate) host: Client,
}

impl Workspace {
    /// The workspace's name.
    pub fn id(&self) -> &WorkspaceId {
        self.host.workspace_id()
    }

    pub(crate) fn engine(&self) -> &Arc<Engine> {
        &self.host.relay().engine
    }

    /// Runs a command as the host, which has every right and no session.
    pub async fn call<C: Command>(&self, command: C) -> Result<C::Reply> {
        self.host.call(command).await
    }

    /// Opens one of the owner's sessions. See [`Client::open`].
    pub async fn open(&self, open: Open) -> Result<SessionClient> {
        self.agents_of(MemberId::owner()).open(open).await
    }

    /// A client for one of the owner's conversations. See [`Client::attach`].
    pub fn attach(&self, conversation: Open) -> Result<Client> {
        self.agents_of(MemberId::owner()).attach(conversation)
    }

    /// The host, for code that takes any client.
    pub fn as_host(&self) -> Client {
        self.host.clone()
    }

    /// A client that opens sessions for this member's agents.
    pub fn agents_of(&self, member: impl Into<MemberId>) -> Client {
        self.host.acting_as(Who::Agents(member.into()))
    }

    /// This member in person, on the host's word. Its calls go through the person's own session.
    pub fn person(&self, member: impl Into<MemberId>) -> Client {
        self.host.acting_as(Who::Person { member: member.into(), verified: true })
    }

    /// Someone using this member's own session who may not be the person, such as a script. It can
    /// read and write as an agent can, and cannot answer for the person, approve or administer.
    pub fn unverified_person(&self, member: impl Into<MemberId>) -> Client {
        self.host.acting_as(Who::Person { member: member.into(), verified: false })
    }

    /// Whoever holds this token: a member's agents, or the person. It is checked at every call.
    pub fn with_token(&self, token: impl Into<Secret>) -> Client {
        self.host.acting_as(Who::Token(Digest::of(&token.into())))
    }
}
