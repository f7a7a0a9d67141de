//! A relay, or a client of one of its workspaces, as a binding holds it.

use std::{
    any::Any,
    ffi::OsStr,
    panic::{AssertUnwindSafe, catch_unwind},
    process,
    sync::{Arc, OnceLock},
};

use futures_lite::FutureExt;
use relay_core::{
    Client, Error, ErrorCode, Limits, Relay, RelayBuilder, Result, Timestamp, blocking,
    host::{ManualClock, SeededRandom},
};
use relay_store_memory::MemoryStore;
use relay_store_postgres::PostgresStore;
use relay_store_sqlite::SqliteStore;
use serde::Deserialize;

use crate::{
    Reply, Style,
    json::{self, Success},
    operations,
};

/// The process that first opened a relay. A child of a fork has its memory but not its threads, and
/// must not touch the SQLite connections that it has inherited.
static OPENED_IN: OnceLock<u32> = OnceLock::new();

fn is_forked() -> bool {
    OPENED_IN.get().is_some_and(|opener| *opener != process::id())
}

fn check_process() -> Result<()> {
    if is_forked() {
        let message = "this process was forked after a relay was opened, and cannot use one; open \
                       relays only after the fork, or start the process with spawn";
        return Err(Error::new(ErrorCode::Invalid, message));
    }
    Ok(())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    virtual_time: Option<Timestamp>,
    seed: Option<u64>,
    limits: Option<Limits>,
    owner_name: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Engine {
    pub relay: Relay,
    pub clock: Option<ManualClock>,
    pub style: Style,
}

/// A relay, or a client of one of its workspaces.
#[derive(Clone, Debug)]
pub struct Handle {
    pub(crate) engine: Arc<Engine>,
    /// Who calls, and who opens sessions: for the host, that is the owner's agents.
    clients: Option<(Client, Client)>,
}

fn builder(store: &OsStr) -> Result<RelayBuilder> {
    let text = store.to_str().unwrap_or_default();
    Ok(match text.split_once("://") {
        Some(("postgres" | "postgresql", _)) => Relay::builder(PostgresStore::open(text)?),
        Some(_) => {
            return Err(Error::invalid("store", "takes a path, :memory: or a postgres:// URL"));
        }
        None if text == ":memory:" => Relay::builder(MemoryStore::new()),
        None => Relay::builder(SqliteStore::open(store)?),
    })
}

fn open(style: Style, store: &OsStr, options: &str) -> Result<Success> {
    check_process()?;
    let options: Options = json::read(style, style.to_wire(json::parse(options)?))?;
    OPENED_IN.get_or_init(process::id);
    let mut builder = builder(store)?.limits(options.limits.unwrap_or_default());
    let clock = options.virtual_time.map(ManualClock::new);
    if let Some(clock) = &clock {
        builder = builder.clock(clock.clone());
    }
    if let Some(seed) = options.seed {
        builder = builder.random(SeededRandom::new(seed));
    }
    if let Some(name) = &options.owner_name {
        builder = builder.owner_name(name);
    }
    let relay = builder.build();
    blocking::block_on(relay.prepare())?;
    Ok(Success::handle(Handle { engine: Arc::new(Engine { relay, clock, style }), clients: None }))
}

/// A panic may have come after a commit, so the caller is told to do as after a lost reply.
fn panicked(payload: Box<dyn Any + Send>) -> Result<Success> {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    let cause = owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no cause given");
    let message =
        format!("Relay panicked, which is a bug ({cause}); retry with the same request id");
    Err(Error::new(ErrorCode::OutcomeUnknown, message))
}

fn catching_panics(style: Style, work: impl FnOnce() -> Result<Success>) -> Reply {
    Reply::new(style, catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(panicked))
}

impl Handle {
    /// Opens a relay on a path, a `postgres://` URL or `:memory:`, and sets its store up. It blocks.
    pub fn open(style: Style, store: &OsStr, options: &str) -> Reply {
        catching_panics(style, || open(style, store, options))
    }

    /// Runs an operation that does not touch the store.
    pub fn run_now(&self, operation: &str, arguments: &str) -> Reply {
        catching_panics(self.engine.style, || {
            check_process()?;
            operations::run_now(self, operation, json::parse(arguments)?)
        })
    }

    /// Runs a command, a wait or a tool. The future is safe to drop.
    pub async fn run(self, operation: String, arguments: String) -> Reply {
        let work = async {
            check_process()?;
            operations::run(&self, &operation, json::parse(&arguments)?).await
        };
        Reply::new(
            self.engine.style,
            AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(panicked),
        )
    }

    /// Why nothing can be run in this process, if that is so.
    pub fn refusal(&self) -> Option<Reply> {
        check_process().err().map(|error| Reply::new(self.engine.style, Err(error)))
    }

    pub(crate) fn with_clients(&self, caller: Client, opener: Client) -> Self {
        Self { engine: self.engine.clone(), clients: Some((caller, opener)) }
    }

    pub(crate) fn with_client(&self, client: Client) -> Self {
        self.with_clients(client.clone(), client)
    }

    fn clients(&self) -> Result<&(Client, Client)> {
        self.clients.as_ref().ok_or_else(|| Error::invalid("workspace", "must be chosen first"))
    }

    pub(crate) fn client(&self) -> Result<&Client> {
        Ok(&self.clients()?.0)
    }

    pub(crate) fn opener(&self) -> Result<&Client> {
        Ok(&self.clients()?.1)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if is_forked() {
            std::mem::forget(self.engine.clone());
        }
    }
}
