//! What the SQLite store promises beyond the port's contract.
#![allow(clippy::unwrap_used, clippy::panic)]

mod files;
mod locking;
mod notes;
mod tampering;
mod watching;
