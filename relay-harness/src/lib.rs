//! Reads what coding harnesses leave on disk, and moves a conversation from one to another.
//!
//! | To learn or do | Use |
//! |---|---|
//! | Which sessions are running, and whether they are in a turn | [`activity::Monitor`] |
//! | What scheduled jobs have run | [`runs::list`] |
//! | The new lines of a growing file | [`follower::Follower`] |
//! | What was said in a conversation | [`transcript::Transcript`] |
//! | Continue a conversation elsewhere | [`handoff::Handoff`], [`handoff::Branch`] |
//!
//! The stores belong to other programs, so they are only ever read. What is not understood is
//! carried or counted, and a file that cannot be read is reported beside the results that could.
//! Every call blocks on the file system; none starts a thread or a process.
//!
//! ```
//! use relay_harness::{Harness, handoff::Handoff, transcript::Transcript};
//!
//! # let folder = tempfile::tempdir()?;
//! # let (file, out) = (folder.path().join("s1.jsonl"), folder.path().join("out"));
//! # std::fs::write(&file, r#"{"type":"user","sessionId":"s1","cwd":"/","message":{"content":"hi"}}"#)?;
//! let transcript = Transcript::load(&file)?; // Claude Code's or Codex's
//! let artifact = Handoff::to(Harness::CODEX).build(&transcript)?;
//! let start = artifact.write(&out)?;
//!
//! assert_eq!(start.program, "codex");
//! assert_eq!(start.args, ["resume", &artifact.native_id]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod activity;
pub mod follower;
pub mod handoff;
pub mod runs;
pub mod transcript;

mod database;
mod error;
mod file;
mod harnesses;
mod home;
mod json;
mod lines;
mod process;

pub use chrono;
pub use error::{Error, Unreadable};
pub use harnesses::Harness;
pub use home::{Home, Locator};

/// An instant. It makes [`chrono`] part of this crate's API.
pub type Time = chrono::DateTime<chrono::Utc>;
