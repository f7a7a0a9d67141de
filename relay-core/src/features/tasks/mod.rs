//! Tasks: work between a coordinator and one peer. A step and its notice commit together.

mod listing;
mod losses;
mod machine;
pub(crate) mod records;
mod steps;
mod telling;
mod tool;

pub(crate) use listing::{active, briefs, may_read, parties};
pub(crate) use losses::{side_back, side_gone};

use self::records::{StepRecord, TaskRecord};
use crate::frame::{Feature, kinds};

pub(super) static FEATURE: Feature = Feature {
    records: kinds![TaskRecord: timed & history, StepRecord],
    tools: &[tool::TOOL],
    ..Feature::EMPTY
};
