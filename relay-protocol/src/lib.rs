//! Relay's vocabulary: ids, commands, replies, events and errors. It does no I/O.

mod declare;
mod error;
mod ids;
mod time;

pub use error::*;
pub use ids::*;
pub use time::*;
