//! What the Python and Node bindings share. It holds no rule.
//!
//! A binding keeps [`Handle`]s, and gives each an operation's name and its arguments as JSON in the
//! language's own [`Style`] of names. Every command is an operation. The [`Reply`] is JSON too.

mod background;
mod family;
mod handle;
mod json;
mod logging;
mod names;
mod opening;
mod operations;
mod schema;
mod simulation;
mod sql;
mod working;

pub use background::{Cancel, drive_until, drop_later, in_background};
pub use handle::Handle;
pub use json::Reply;
pub use names::{Style, pascal_case};
pub use schema::{Schema, referred};
