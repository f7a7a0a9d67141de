//! Launching the sessions that agents [spawn](relay_core::Spawn). `relay serve` does it with this.
//!
//! A [`Launcher`] starts one attendant for each launch: the `relay` program, with [`WORD`] and a
//! folder as its arguments, which calls [`attend`]. The attendant runs the agent under a
//! [keeper](crate::keeper), and keeps its output. The two speak only through that folder, so the
//! attendant outlives its launcher, and a later launcher can stop it and report its exit.

mod attendant;
mod home;
mod launcher;
mod usage;
mod worktree;

pub use attendant::attend;
pub use launcher::{Launcher, Plan, Recipes};

/// The first argument that makes a program an attendant.
pub const WORD: &str = "attend-for-launcher";

/// The variable that gives a launched process its grant.
const GRANT_VARIABLE: &str = "RELAY_GRANT";
