//! The server, through its transports.
#![expect(clippy::unwrap_used, reason = "a failed step should fail its test")]

mod api;
mod events;
mod guards;
mod hosting;
mod malformed;
mod mcp;
mod remote;
mod site;
mod stdio;
