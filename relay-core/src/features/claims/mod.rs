//! Claims: holds on resources, and the edits that they stand in the way of.

mod commands;
pub(crate) mod edits;
mod handoffs;
mod holding;
pub(crate) mod records;
pub(crate) mod resource;
mod tool;

pub(crate) use holding::{LiveClaims, admit_wanted, end_all, held_by, held_error, view, view_for};

use self::records::{ClaimRecord, RecentEdits};
use crate::frame::{Feature, kinds};

pub(super) static FEATURE: Feature = Feature {
    records: kinds![ClaimRecord: timed, RecentEdits],
    tools: &[tool::TOOL],
    ..Feature::EMPTY
};
