//! The floor: a send as someone would write it by hand, with no rules and no event log.
//!
//! One transaction reads the workspace, the recipient and the request id, inserts the message, its
//! receipt and the request, and updates the workspace. Statements are prepared, and commits synced.

pub(crate) mod postgres;
pub(crate) mod sqlite;

use std::time::{SystemTime, UNIX_EPOCH};

/// Only the indexes that an inbox and a list of sent messages cannot do without.
fn tables(suffix: &str) -> String {
    format!(
        "CREATE TABLE workspaces (id TEXT PRIMARY KEY, last_seq BIGINT NOT NULL) {suffix};
         CREATE TABLE sessions (workspace TEXT, id TEXT, handle TEXT NOT NULL, state TEXT NOT NULL,
           PRIMARY KEY (workspace, id)) {suffix};
         CREATE TABLE messages (workspace TEXT, seq BIGINT, sender TEXT NOT NULL,
           sent_at BIGINT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (workspace, seq)) {suffix};
         CREATE INDEX sent ON messages (workspace, sender, seq);
         CREATE TABLE receipts (workspace TEXT, session TEXT, seq BIGINT, state TEXT NOT NULL,
           PRIMARY KEY (workspace, session, seq)) {suffix};
         CREATE INDEX inbox ON receipts (workspace, session, seq) WHERE state = 'queued';
         CREATE TABLE requests (workspace TEXT, session TEXT, id TEXT, seq BIGINT NOT NULL,
           PRIMARY KEY (workspace, session, id)) {suffix};
         INSERT INTO workspaces VALUES ('shop', 0);"
    )
}

const READ_WORKSPACE: &str = "SELECT last_seq FROM workspaces WHERE id = $1";
const READ_SESSION: &str = "SELECT state FROM sessions WHERE workspace = $1 AND id = $2";
const READ_REQUEST: &str =
    "SELECT seq FROM requests WHERE workspace = $1 AND session = $2 AND id = $3";
const ADD_SESSION: &str = "INSERT INTO sessions VALUES ('shop', $1, $1, 'open')";
const ADD_MESSAGE: &str = "INSERT INTO messages VALUES ($1, $2, $3, $4, $5)";
const ADD_RECEIPT: &str = "INSERT INTO receipts VALUES ($1, $2, $3, 'queued')";
const ADD_REQUEST: &str = "INSERT INTO requests VALUES ($1, $2, $3, $4)";
const ADVANCE: &str = "UPDATE workspaces SET last_seq = $1 WHERE id = $2";

const WORKSPACE: &str = "shop";

/// The ids of a sender and its recipient, as long as Relay's.
fn pair(nth: usize) -> (String, String) {
    (format!("ses_{:012}", 2 * nth), format!("ses_{:012}", 2 * nth + 1))
}

fn now() -> i64 {
    let since = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    i64::try_from(since.as_millis()).unwrap_or(i64::MAX)
}

fn check(state: &str, earlier: Option<i64>) -> crate::Result {
    if state == "open" && earlier.is_none() { Ok(()) } else { Err("the baseline refused".into()) }
}
