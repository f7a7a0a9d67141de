//! Runs Relay, and agents built on it, on a virtual clock with seeded races and faults.
//!
//! Actors are ordinary async functions that use real engines on one store. Every storage call waits
//! for a scheduler, so one seed decides every race and every fault, and gives the same run again.
//!
//! ```
//! use relay_core::{AcquireClaim, ErrorCode, EventKind, Open};
//! use relay_sim::{ActorResult, Conditions, Node, Simulation};
//!
//! async fn claim(node: Node, name: &str) -> ActorResult {
//!     let me = node.relay().workspace("shop")?.attach(Open::new("my-harness", name))?;
//!     loop {
//!         match me.call(AcquireClaim::new("src/**").request_id("mine")).await {
//!             Err(error) if error.is_retryable() => {}
//!             Err(error) if error.code() != ErrorCode::Conflict => return Err(error.into()),
//!             _ => return Ok(()),
//!         }
//!     }
//! }
//!
//! for seed in 0..20 {
//!     let mut held = false;
//!     Simulation::new(Conditions::seeded(seed).faults_within(20))
//!         .actor("ana", async |node| claim(node, "ana").await)
//!         .actor("ben", async |node| claim(node, "ben").await)
//!         .invariant("one holder", |commit| {
//!             commit.events().iter().try_for_each(|event| match event.kind {
//!                 EventKind::ClaimAcquired { .. } if held => Err("claimed twice".to_owned()),
//!                 EventKind::ClaimAcquired { .. } => Ok(held = true),
//!                 EventKind::ClaimEnded { .. } => Ok(held = false),
//!                 _ => Ok(()),
//!             })
//!         })
//!         .run()
//!         .unwrap();
//! }
//! ```
//!
//! | To | See |
//! |---|---|
//! | run your own actors and invariants | [`Simulation`], [`Conditions`] |
//! | run many seeds and shrink a failure, or check that one repeats | [`sweep`], [`twice`] |
//! | spawn, time out and draw numbers in an actor | [`Node::spawn`], [`Node::timeout`], [`Node::random`] |
//! | write your own rows in a call's commit | [`HostTable`] |
//! | try every order of a small race | [`explore()`] |

mod conditions;
mod drive;
mod executor;
mod explore;
mod history;
mod host_table;
mod invariants;
mod model;
mod pairs;
mod plan;
mod races;
mod recording;
mod replay;
mod shrink;
mod simulation;
mod tasks;
#[cfg(test)]
#[cfg(feature = "sqlite")]
mod upkeep_tests;
mod workload;
mod world;

pub use conditions::{Conditions, Fault, StoreKind};
#[doc(hidden)]
pub use drive::Driver;
pub use explore::{Exploration, explore};
pub use history::{Commit, Coverage};
pub use host_table::HostTable;
#[doc(hidden)]
pub use plan::Plan;
#[doc(hidden)]
pub use races::Race;
#[doc(hidden)]
pub use recording::Recording;
pub use replay::{sweep, twice};
pub use simulation::{ActorResult, Failure, Node, Run, Simulation};
pub use tasks::Spawned;
