//! Lets coding agents find each other, exchange messages and finish shared work.

pub mod port;

pub use relay_protocol::*;
