//! What is built on the base.
//!
//! In order: effects, claims, edits, wakes, teams, attention, jobs, pairs, leases, briefings,
//! browsing, lapses, forgetting, retention, restoring. Each may use those before it, and reaches a later one only
//! through [`seams`](super::seams).

pub(super) mod attention;
mod briefings;
mod browsing;
pub(super) mod claims;
pub(super) mod edits;
mod effects;
mod forgetting;
pub(super) mod jobs;
pub(super) mod lapses;
pub(super) mod leases;
pub(super) mod pairs;
pub(super) mod restoring;
pub(super) mod retention;
pub(super) mod teams;
pub(super) mod wakes;
