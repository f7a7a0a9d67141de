//! Relay's vocabulary: ids, commands, replies, events and errors. It does no I/O.
//!
//! `relay-core` runs these commands and re-exports everything here. Depend on this crate alone to
//! talk to a relay server.
//!
//! ```
//! use relay_protocol::{Ask, Request};
//!
//! let ask = Ask::new("schema", "Is tenant_id nullable?").request_id("q1");
//! let json = serde_json::to_value(Request::from(ask))?;
//! assert_eq!(json["command"], "ask");
//! assert_eq!(json["arguments"]["to"]["session"], "schema");
//! # Ok::<(), serde_json::Error>(())
//! ```
//!
#![doc = include_str!("commands.md")]
//!
//! Numbers in these docs are the defaults of `relay_core::Limits`.

mod approvals;
mod attachments;
mod briefings;
mod browsing;
mod claims;
mod command;
mod coordination;
mod declare;
mod discovery;
mod edits;
mod effects;
mod error;
mod events;
mod field_names;
mod ids;
mod intents;
#[doc(hidden)]
pub mod internal;
mod jobs;
mod meaning;
mod members;
mod messages;
mod pairs;
mod receipts;
mod retention;
mod schedules;
mod search;
mod selections;
mod sessions;
mod settings;
mod spawns;
mod steering;
mod teams;
mod time;
mod usage;
mod user_questions;
mod watching;

pub use approvals::*;
pub use attachments::*;
pub use briefings::*;
pub use browsing::*;
pub use claims::*;
pub use command::*;
pub use coordination::*;
pub use discovery::*;
pub use edits::*;
pub use effects::*;
pub use error::*;
pub use events::*;
pub use ids::*;
pub use intents::*;
pub use jobs::*;
pub use members::*;
pub use messages::*;
pub use pairs::*;
pub use receipts::*;
pub use retention::*;
pub use schedules::*;
pub use search::*;
pub use selections::*;
pub use sessions::*;
pub use settings::*;
pub use spawns::*;
pub use steering::*;
pub use teams::*;
pub use time::*;
pub use usage::*;
pub use user_questions::*;
pub use watching::*;
