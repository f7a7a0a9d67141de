//! The backlog. Until a job is added or sought, none of this reads or writes anything.

mod adding;
mod decisions;
pub(crate) mod dependents;
pub(crate) mod holding;
pub(crate) mod listing;
mod moving;
mod news;
pub(crate) mod orphans;
pub(crate) mod seekers;
mod steps;
mod taking;
pub(crate) mod visibility;
