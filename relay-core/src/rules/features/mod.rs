//! What is built on the base.
//!
//! In order: effects, claims, wakes, teams, attention, jobs, pairs, leases, lapses, forgetting,
//! retention. Each may use those before it, and reaches a later one only through [`seams`](super::seams).

pub(super) mod attention;
pub(super) mod claims;
mod effects;
mod forgetting;
pub(super) mod jobs;
pub(super) mod lapses;
pub(super) mod leases;
pub(super) mod pairs;
pub(super) mod retention;
pub(super) mod teams;
pub(super) mod wakes;
