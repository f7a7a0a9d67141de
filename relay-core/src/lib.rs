//! Lets coding agents find each other, exchange messages with honest receipts, hand conversations
//! over and finish shared work.
//!
//! ```
//! use std::time::Duration;
//!
//! use relay_core::{Answer, Ask, Check, Discover, Open, Relay};
//! use relay_store_memory::MemoryStore;
//!
//! # relay_core::blocking::block_on(async {
//! let team = Relay::new(MemoryStore::new()).workspace("shop")?;
//! let me = team.open(Open::new("my-harness", "c1").focus("Split the auth module")).await?;
//! let you = team.open(Open::new("my-harness", "c2").focus("Migrate the schema")).await?;
//!
//! let peer = me.call(Discover::new().topic("schema")).await?.exactly_one()?;
//! me.call(Ask::new(peer.id, "Is tenant_id nullable?").request_id("q1")).await?;
//!
//! let question = you.call(Check::new()).await?.inbox.messages.remove(0);
//! you.call(Answer::new(question.id, "No.")).await?;
//!
//! me.wait(Duration::from_secs(30)).await?;
//! assert_eq!(me.call(Check::new()).await?.inbox.messages[0].text, "No.");
//! # Ok::<(), relay_core::Error>(()) }).unwrap();
//! ```
//!
//! # How it is driven
//!
//! Everything is a [`Command`] given to [`Client::call`], and every call is one transaction. The
//! rules start no thread and need no particular executor; [`blocking`] needs none. Timers are
//! stored, and run inside the next call, wait or [`Relay::tick`].
//!
//! | To | See |
//! |---|---|
//! | make a relay, and call it | [`Relay`], [`Workspace`], [`Client`], [`SessionClient`], [`blocking`] |
//! | take jobs and do them | [`worker`] |
//! | give the relay to a model | [`tools`], [`render`] |
//! | veto what agents do | [`host::Guard`], [`Policy`] |
//! | commit a call with rows of your own | [`Client::call_with`] |
//! | serve tenants | [`RelayBuilder::limits_of`], [`ReadUsage`], [`Workspace::delete`] |
//! | see what it is doing | [`Counters`] |
//! | serve a coding client's hooks | [`hooks`] |
//! | replace time, chance, the process probe or the redactor | [`host`], [`Limits`] |
//! | export, import, check or prune a workspace | [`upkeep`], [`Prune`] |
//! | connect two relays that have stores of their own | [`pairing`] |
//! | keep records somewhere new | [`port`] |
//!
//! # Commands by job
//!
//! The common ones each have an example. [`relay_protocol`] groups the rest.
//!
//! | To | Use |
//! |---|---|
//! | start and end a session | [`Open`], [`Close`] |
//! | run a model's turn | [`Brief`], [`NextTurn`], [`Report`] |
//! | find others | [`Discover`] |
//! | write | [`Ask`], [`Answer`], [`Post`] |
//! | read | [`Check`], [`Acknowledge`] |
//! | keep off each other's files | [`AcquireClaim`], [`CheckEdits`] |
//! | share work | [`CreateTask`], [`AddJob`], [`TakeJob`] |

pub mod blocking;
mod client;
#[cfg(feature = "conformance")]
pub mod conformance;
mod engine;
mod escapes;
mod features;
mod format;
mod frame;
pub mod hooks;
pub mod host;
#[doc(hidden)]
pub mod json;
mod limits;
mod names;
pub mod pairing;
mod policy;
pub mod port;
mod query;
mod relay;
pub mod render;
#[doc(hidden)]
pub mod retry;
mod run;
mod searching;
mod secrets;
mod text;
pub mod tools;
pub mod upkeep;
mod view;
pub mod worker;

pub use client::{Client, SessionClient};
pub use engine::Counters;
pub use limits::Limits;
pub use policy::Policy;
pub use relay::{Relay, RelayBuilder, Workspace};
pub use relay_protocol::*;

/// The result of a call.
pub type Result<T, E = Error> = std::result::Result<T, E>;
