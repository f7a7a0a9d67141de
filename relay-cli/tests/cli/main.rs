//! Runs the real binary, as people and their coding clients do.

#![expect(clippy::unwrap_used, reason = "a failed step should fail its test")]

mod machine;
mod settings;
