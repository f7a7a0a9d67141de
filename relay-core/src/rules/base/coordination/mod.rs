//! Coordination: tasks between a coordinator and one peer. A step and its notice commit together.

mod listing;
mod losses;
mod steps;
mod telling;

pub(crate) use listing::{active, briefs, may_read, parties};
pub(crate) use losses::{side_back, side_gone};
pub(crate) use steps::reach_deadline;
