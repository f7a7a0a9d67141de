//! The simulator, as its users meet it.
#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod actors;
#[cfg(feature = "cli")]
mod command;
mod driver;
mod plans;
mod users;
