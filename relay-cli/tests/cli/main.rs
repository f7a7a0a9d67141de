//! Runs the real binary, as people and their coding clients do.

#![cfg(unix)]
#![expect(clippy::unwrap_used, reason = "a failed step should fail its test")]

mod attention;
mod claims;
mod client;
mod commits;
mod guard;
mod guide;
mod harness;
mod hooks;
mod jobs;
mod machine;
mod manual;
mod mcp;
mod people;
mod recorded;
mod remote;
mod runbook;
mod runner;
mod serve;
mod settings;
mod setup;
mod shell;
mod teams;
mod upkeep;
mod wakes;
mod work;
