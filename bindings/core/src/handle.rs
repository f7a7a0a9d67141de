//! A relay, a client, a worker or a job, as a binding holds it.

use std::{
    any::Any,
    ffi::OsStr,
    panic::{AssertUnwindSafe, catch_unwind},
    process,
    sync::{Arc, OnceLock},
};

use futures_lite::FutureExt;
use relay_core::{Client, Error, ErrorCode, Relay, Result, host::ManualClock, worker::Assignment};

use crate::{
    Reply, Style,
    family::{self, Family, Slot},
    json::{self, Success},
    opening, operations,
    simulation::{self, Life, Sweep},
    sql::{Dialect, Statement},
    working::Working,
};

/// The process that first opened a relay. A child of a fork has its memory but not its threads, and
/// must not touch the SQLite connections that it has inherited.
static OPENED_IN: OnceLock<u32> = OnceLock::new();

fn is_forked() -> bool {
    OPENED_IN.get().is_some_and(|opener| *opener != process::id())
}

fn check_process() -> Result<()> {
    if is_forked() {
        let message = "this process was forked after a relay was opened or simulated, and cannot use \
                       one; fork first, or start the process with spawn";
        return Err(Error::new(ErrorCode::Invalid, message));
    }
    Ok(())
}

#[derive(Debug)]
pub(crate) struct Engine {
    pub relay: Relay,
    pub clock: Option<ManualClock>,
    /// The SQL that its store speaks, if any.
    pub dialect: Option<Dialect>,
    /// The actor whose engine it is, in a simulation.
    pub life: Option<Life>,
}

/// What a handle stands for.
#[derive(Clone, Debug)]
pub(crate) enum Target {
    Relay(Arc<Engine>),
    Client(Arc<Caller>),
    Worker(Arc<Working>),
    Job(Arc<Engine>, Assignment),
    Sweep(Arc<Sweep>),
}

#[derive(Clone, Debug)]
pub(crate) struct Caller {
    pub engine: Arc<Engine>,
    pub client: Client,
    /// Who opens sessions: for the host, that is the owner's agents.
    pub opener: Client,
    /// The host's own statements, which are committed with each command.
    pub sql: Arc<[Statement]>,
}

impl Caller {
    pub(crate) fn with_client(&self, client: Client) -> Target {
        let engine = self.engine.clone();
        Target::Client(Arc::new(Self {
            engine,
            opener: client.clone(),
            client,
            sql: self.sql.clone(),
        }))
    }
}

/// A relay, a client of one of its workspaces, a worker, a job in its hands, or a sweep of seeds.
#[derive(Clone, Debug)]
pub struct Handle {
    pub(crate) style: Style,
    pub(crate) family: Arc<Family>,
    slot: Arc<Slot>,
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
    /// The first of a family.
    pub(crate) fn found(style: Style, family: Family, target: Target) -> Result<Self> {
        let slot = family.adopt(target)?;
        Ok(Self { style, family: Arc::new(family), slot })
    }

    /// A success that also gives the caller a new handle of this family.
    pub(crate) fn making(&self, Success(value, _): Success, target: Target) -> Result<Success> {
        let slot = self.family.adopt(target)?;
        Ok(Success(value, Some(Self { style: self.style, family: self.family.clone(), slot })))
    }

    pub(crate) fn target(&self) -> Result<Target> {
        self.slot.lock().clone().ok_or_else(family::closed)
    }

    /// Opens a relay on a path, a `postgres://` URL or `:memory:`, and sets its store up. It blocks.
    pub fn open(style: Style, store: &OsStr, options: &str) -> Reply {
        catching_panics(style, || {
            check_process()?;
            let options = json::read(style, style.to_wire(json::parse(options)?))?;
            OPENED_IN.get_or_init(process::id);
            crate::logging::start();
            let relay = Target::Relay(Arc::new(opening::open(store, options)?));
            Ok(Success::handle(Self::found(style, Family::default(), relay)?))
        })
    }

    /// Begins to run a simulation under each of some seeds. The binding supplies its actors.
    pub fn sweep(style: Style, options: &str) -> Reply {
        catching_panics(style, || {
            check_process()?;
            OPENED_IN.get_or_init(process::id);
            let sweep =
                Sweep::start(style, json::read(style, style.to_wire(json::parse(options)?))?)?;
            Ok(Success::handle(Self::found(
                style,
                Family::default(),
                Target::Sweep(Arc::new(sweep)),
            )?))
        })
    }

    /// Runs an operation that does not touch the store.
    pub fn run_now(&self, operation: &str, arguments: &str) -> Reply {
        catching_panics(self.style, || {
            check_process()?;
            operations::run_now(self, operation, json::parse(arguments)?)
        })
    }

    /// Runs a command, a wait or a tool. The future is safe to drop.
    pub async fn run(self, operation: String, arguments: String) -> Reply {
        match self.family.simulator.clone() {
            Some(calls) => simulation::ask(&calls, self, operation, arguments).await,
            None => self.run_here(&operation, &arguments).await,
        }
    }

    pub(crate) async fn run_here(&self, operation: &str, arguments: &str) -> Reply {
        let work = async {
            check_process()?;
            operations::run(self, operation, json::parse(arguments)?).await
        };
        Reply::new(self.style, AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(panicked))
    }

    /// Why nothing can be run in this process, if that is so.
    pub fn refusal(&self) -> Option<Reply> {
        check_process().err().map(|error| Reply::new(self.style, Err(error)))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if is_forked() {
            std::mem::forget(self.slot.clone());
        }
    }
}
