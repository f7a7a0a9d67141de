//! Attention: telling an agent when it matters, and otherwise staying quiet.

pub(crate) mod background;
mod inspection;
pub(crate) mod reports;
pub(crate) mod schedules;
mod subscriptions;
pub(crate) mod user_questions;
pub(crate) mod watchers;
