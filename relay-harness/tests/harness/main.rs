//! The crate as its users see it, against real files, processes and clients.
#![allow(clippy::unwrap_used, clippy::panic)]

mod accounting;
#[cfg(target_os = "linux")]
mod activity;
mod fixtures;
mod handoff;
#[cfg(target_os = "linux")]
mod real_clients;
mod runs;
mod transcripts;
