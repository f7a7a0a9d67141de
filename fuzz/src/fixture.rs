//! A small workspace with something of every kind in it, for targets to start from.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use relay_core::{
    blocking::{Relay, SessionClient, Workspace},
    host::{Liveness, ManualClock, SeededRandom},
    port::{
        Access, Read, Revision, Row, Schema, Store, StoreError, Table, Transaction, WorkspaceQuery,
        async_trait, block_on,
    },
    *,
};
use relay_store_memory::MemoryStore;

/// A memory store that keeps the schema, which the core tells only to stores.
#[derive(Clone, Default)]
pub struct SchemaKeeper(MemoryStore, Arc<OnceLock<Schema>>);

#[async_trait]
impl Store for SchemaKeeper {
    async fn prepare(&self, schema: &Schema) -> Result<(), StoreError> {
        self.0.prepare(self.1.get_or_init(|| *schema)).await
    }

    async fn begin(
        &self,
        id: &WorkspaceId,
        access: Access,
    ) -> Result<Box<dyn Transaction>, StoreError> {
        self.0.begin(id, access).await
    }

    async fn workspaces(
        &self,
        query: &WorkspaceQuery,
    ) -> Result<Vec<(WorkspaceId, Option<Timestamp>)>, StoreError> {
        self.0.workspaces(query).await
    }

    async fn changed(&self, id: &WorkspaceId, seen: Revision) -> Result<(), StoreError> {
        self.0.changed(id, seen).await
    }
}

pub struct Fixture {
    pub store: SchemaKeeper,
    pub relay: Relay,
    pub team: Workspace,
    pub agents: [SessionClient; 2],
    pub key: Secret,
    /// Ids and words that mean something in it.
    pub known: Vec<String>,
    clock: ManualClock,
    question: MessageId,
    task: Task,
}

impl Fixture {
    pub const WORKSPACE: &str = "shop";

    #[expect(clippy::new_without_default, reason = "it does a good deal")]
    pub fn new() -> Self {
        let store = SchemaKeeper::default();
        let clock = ManualClock::new("2027-01-04T09:00:00Z".parse().unwrap());
        let builder = relay_core::Relay::builder(store.clone()).clock(clock.clone());
        let builder =
            builder.random(SeededRandom::new(1)).process_probe(|_: &Process| Liveness::Unknown);
        let relay = Relay::from(builder.build());
        let team = relay.workspace(Self::WORKSPACE).unwrap();
        let open = |name| team.open(Open::new("fuzz", name).handle(name).keyed(true)).unwrap();
        let agents = ["ana", "ben"].map(open);
        let [ana, ben] = &agents;

        ben.call(HoldWaker::new()).unwrap();
        ben.call(SetIntent::new("Reading")).unwrap();
        ben.call(AcquireClaim::new("src/**")).unwrap();
        ana.call(Select::new("ben")).unwrap();
        team.call(Invite::new()).unwrap();
        let ask = Ask::new("ben", "Why?").ttl_seconds(60).request_id("1");
        let question = ana.call(ask).unwrap().message_id;
        let first = ana.call(Post::decision("Tabs")).unwrap().message_id;
        let decision = ben.call(Post::decision("Spaces").supersedes([first])).unwrap().message_id;
        let task = ana.call(CreateTask::new("ben", "Fix it", "It works", "Thanks")).unwrap().task;

        let key = ana.opened().session_key.clone().unwrap();
        let ids = [
            ana.id().as_str(),
            ben.id().as_str(),
            question.as_str(),
            decision.as_str(),
            task.id.as_str(),
        ];
        let words = [
            "ana",
            "ben",
            "mem_owner",
            "1",
            "src/a.rs",
            "closed",
            "2027-01-04T09:30:00Z",
            key.expose(),
        ];
        let known = ids.into_iter().chain(words).map(str::to_owned).collect();
        Self { store, relay, team, agents, key, known, clock, question, task }
    }

    /// Lets no time pass, or a minute and a half, or two and a quarter hours, or eight days.
    pub fn advance(&self, scale: u32) {
        self.clock.advance(Duration::from_secs(90u64.pow(scale) - 1));
    }

    pub fn rows(&self) -> Vec<(&'static Table, Row)> {
        let workspace = Self::WORKSPACE.parse().unwrap();
        let mut snapshot = block_on(self.store.begin(&workspace, Access::Snapshot)).unwrap();
        let mut rows = Vec::new();
        for &table in self.store.1.get().unwrap().tables {
            let all = [Read::scan(table, &table.key, Vec::new(), 1_000)];
            rows.extend(
                block_on(snapshot.load(&all)).unwrap().concat().into_iter().map(|row| (table, row)),
            );
        }
        rows
    }

    /// Reads and changes a little of everything, whatever comes of it.
    pub fn exercise(&self) {
        let question = &self.question;
        let task = &self.task;
        let requests: [Request; _] = [
            NextTurn::new().into(),
            Check::new().into(),
            Check::new().after(0).into(),
            Discover::new().include_closed(true).into(),
            ListMessages::new().into(),
            ReadEvents::new().into(),
            LeaseEffects::new().into(),
            Poll::new().question_id(question).into(),
            Ask::new("ben", "Why?").ttl_seconds(60).request_id("1").into(),
            Answer::new(question, "Because").into(),
            Withdraw::new(question).into(),
            Post::decision("Both").supersedes([self.known[3].as_str()]).into(),
            AcquireClaim::new("src/a.rs").into(),
            ListClaims::new().into(),
            task.step(Step::Accept, "On it").into(),
            ReadTask::new(&task.id).into(),
            Open::new("fuzz", "heir").handover(Handover::new("ben", 0)).into(),
            Handoff::new("All").close(true).into(),
        ];
        for request in requests {
            self.agents.iter().for_each(|agent| _ = agent.call(request.clone()));
        }
        self.advance(3);
        _ = self.relay.tick();
    }
}
