//! What a commit tells those who wait elsewhere.

use super::Revision;

/// A commit, as a store passes it on to other engines. It spares them a read to learn whom it concerns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Announcement {
    /// The revision that it made.
    pub revision: Revision,
    /// What its engine gave to [`Transaction::announce`](super::Transaction::announce): at most 64
    /// numbers, which hold no text and no secret.
    pub summary: Vec<i64>,
}
