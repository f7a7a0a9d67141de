//! Lets coding agents find each other, exchange messages and finish shared work.

#[cfg(feature = "conformance")]
pub mod conformance;
pub mod port;

pub use relay_protocol::*;
