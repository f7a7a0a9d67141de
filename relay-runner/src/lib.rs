//! Runs coding agents on a relay's backlog, and lands their checked work in a git branch.
//!
//! Each job gets a branch and a worktree of its own. When its agent says that it is done, its work is
//! merged with the target and checked, and only then does the target move and is the job done.
//! Anything may be killed at any moment, and the next runner goes on. `relay work` is this crate.
//!
//! ```no_run
//! use relay_core::{MemberId, Workspace};
//! use relay_runner::{Agent, Runner, Settings};
//!
//! # async fn run(team: Workspace) -> Result<(), relay_runner::Error> {
//! let mut settings = Settings::new("/srv/shop", "/var/lib/shop-work", "/usr/local/bin/relay");
//! settings.agents = Vec::from_iter(Agent::known("claude"));
//! settings.check = Some("cargo test".to_owned());
//! // How the agents' tools reach the same workspace.
//! settings.variables = vec![
//!     ("RELAY_STORE".into(), "/var/lib/relay.db".into()),
//!     ("RELAY_WORKSPACE".into(), "shop".into()),
//! ];
//!
//! let agents = team.agents_of(MemberId::owner());
//! let runner = Runner::new(settings, move |open| agents.attach(open), |event| println!("{event:?}"));
//! println!("{} jobs are done", runner.run().await?.done);
//! # Ok(()) }
//! ```
//!
//! It needs a Tokio runtime with I/O and time enabled, and git 2.38 or later.

mod agents;
mod attempt;
mod brief;
mod error;
mod event;
mod git;
mod idle;
pub mod keeper;
pub mod landing;
mod lock;
mod log;
mod mail;
mod process;
mod runner;
mod settings;
mod shop;
mod showing;
pub mod spawned;
mod station;

pub use error::Error;
pub use event::{Event, Happening};
pub use runner::Runner;
pub use settings::{Agent, Protocol, Settings};

/// The harness of every worker's session.
pub const HARNESS: &str = "runner";

/// The variable that gives an agent's processes the native id of their worker's session.
pub const SESSION_VARIABLE: &str = "RELAY_RUNNER_SESSION";

/// The conversation of a session whose agent this process speaks to.
fn conversation(native_id: String) -> relay_core::Open {
    let mut open = relay_core::Open::new(HARNESS, native_id).takes_own_stops(true);
    open.process = relay_core::host::SystemProbe::default().process(std::process::id());
    open
}

type Result<T, E = Error> = std::result::Result<T, E>;
