//! One workspace on a fresh store, with a clock, chance and processes that the test controls.

use std::{
    any::Any,
    collections::BTreeSet,
    fmt::Debug,
    sync::{Arc, Mutex},
    time::Duration,
};

use relay_core::{
    blocking::{Client, Relay, SessionClient, Workspace},
    host::{Clock, Liveness, ManualClock, SeededRandom},
    port::Store,
    *,
};

/// Runs each function, which takes a [`World`], as one test for each store.
macro_rules! on_every_store {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            use crate::world::World;

            #[test]
            fn memory() {
                World::memory().run(super::$name);
            }

            #[test]
            fn sqlite() {
                World::sqlite().run(super::$name);
            }

            #[test]
            fn postgres() {
                if let Some(world) = World::postgres() {
                    world.run(super::$name);
                }
            }
        }
    )*};
}

pub(crate) const MINUTE: u64 = 60;
pub(crate) const HOUR: u64 = 60 * MINUTE;
pub(crate) const DAY: u64 = 24 * HOUR;

pub(crate) struct World {
    pub relay: Relay,
    pub team: Workspace,
    pub clock: ManualClock,
    pub store: Arc<dyn Store>,
    random: SeededRandom,
    dead: Arc<Mutex<BTreeSet<u32>>>,
    /// The folder or the schema, which goes when the test ends.
    _home: Arc<dyn Any + Send + Sync>,
}

impl World {
    pub(crate) fn memory() -> Self {
        Self::new(relay_store_memory::MemoryStore::new(), ())
    }

    pub(crate) fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self::new(
            relay_store_sqlite::SqliteStore::open(folder.path().join("relay.db")).unwrap(),
            folder,
        )
    }

    pub(crate) fn postgres() -> Option<Self> {
        let schema = relay_test_postgres::fresh_schema()?;
        Some(Self::new(relay_store_postgres::PostgresStore::open(schema.url()).unwrap(), schema))
    }

    fn new(store: impl Store, home: impl Any + Send + Sync) -> Self {
        let store: Arc<dyn Store> = Arc::new(store);
        let relay = Relay::new(store.clone());
        let unconfigured = Self {
            team: relay.workspace("shop").unwrap(),
            relay,
            clock: ManualClock::new("2027-01-04T09:00:00Z".parse().unwrap()),
            store,
            random: SeededRandom::new(1),
            dead: Arc::default(),
            _home: Arc::new(home),
        };
        unconfigured.restarted()
    }

    /// Another relay on the same store, clock and processes, configured by `change`.
    pub(crate) fn with(&self, change: impl FnOnce(RelayBuilder) -> RelayBuilder) -> Self {
        self.through(self.store.clone(), change)
    }

    /// The same, reaching the store through a wrapper.
    pub(crate) fn through(
        &self,
        store: impl Store,
        change: impl FnOnce(RelayBuilder) -> RelayBuilder,
    ) -> Self {
        let dead = self.dead.clone();
        let probe = move |process: &Process| match dead.lock().unwrap().contains(&process.pid) {
            _ if process.machine != "here" => Liveness::Unknown,
            true => Liveness::Dead,
            false => Liveness::Alive,
        };
        let builder = relay_core::Relay::builder(store).clock(self.clock.clone());
        let relay =
            Relay::from(change(builder.random(self.random.clone()).process_probe(probe)).build());
        Self {
            team: relay.workspace("shop").unwrap(),
            relay,
            clock: self.clock.clone(),
            store: self.store.clone(),
            random: self.random.clone(),
            dead: self.dead.clone(),
            _home: self._home.clone(),
        }
    }

    /// Another relay that has only the store in common, as after a restart or in another process.
    pub(crate) fn restarted(&self) -> Self {
        self.with(|builder| builder)
    }

    pub(crate) fn with_limits(&self, change: impl FnOnce(&mut Limits)) -> Self {
        let mut limits = self.relay.as_async().limits().clone();
        change(&mut limits);
        self.with(|builder| builder.limits(limits))
    }

    /// Opens one of the owner's sessions, with `name` as its handle and its native id.
    pub(crate) fn agent(&self, name: &str) -> SessionClient {
        self.team.open(conversation(name)).unwrap()
    }

    pub(crate) fn agents<const N: usize>(&self, names: [&str; N]) -> [SessionClient; N] {
        names.map(|name| self.agent(name))
    }

    /// The owner in person.
    pub(crate) fn owner(&self) -> Client {
        self.team.person(MemberId::owner())
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// Lets time pass with no relay running.
    pub(crate) fn advance(&self, seconds: u64) {
        self.clock.advance(Duration::from_secs(seconds));
    }

    /// Lets time pass, running each timer at its own time.
    pub(crate) fn run_for(&self, seconds: u64) {
        let end = self.now() + Duration::from_secs(seconds);
        while let Some(next) = self.relay.tick().unwrap().filter(|&next| next <= end) {
            self.clock.set(next);
        }
        self.clock.set(end);
    }

    /// Ends the process that [`process`] names.
    pub(crate) fn kill(&self, pid: u32) {
        self.dead.lock().unwrap().insert(pid);
    }

    pub(crate) fn exists(&self) -> bool {
        let all = blocking::block_on(self.relay.as_async().workspaces(None, 100)).unwrap();
        all.contains(self.team.as_async().id())
    }

    pub(crate) fn events(&self) -> Vec<Event> {
        self.team.call(ReadEvents::new().limit(1_000)).unwrap().events
    }

    /// The wire name of each event so far.
    pub(crate) fn event_types(&self) -> Vec<String> {
        let name = |event| serde_json::json!(event)["type"].as_str().unwrap().to_owned();
        self.events().into_iter().map(name).collect()
    }
}

pub(crate) fn conversation(name: &str) -> Open {
    Open::new("test", name).handle(name).focus(format!("The work of {name}"))
}

pub(crate) fn process(pid: u32) -> Process {
    Process::new("here", pid, 1)
}

/// The code of a call that must fail.
#[track_caller]
pub(crate) fn code<T: Debug>(result: Result<T>) -> ErrorCode {
    result.unwrap_err().code()
}

/// What is pending for a session, without moving any receipt.
pub(crate) fn peek(client: &Client) -> Vec<Message> {
    client.call(Check::new().peek(true)).unwrap().inbox.messages
}
