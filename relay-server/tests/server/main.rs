//! The server, through its transports.
#![expect(clippy::unwrap_used, reason = "a failed step should fail its test")]

mod stdio;
