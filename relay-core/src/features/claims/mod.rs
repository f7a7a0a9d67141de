//! Claims: holds on resources, and the edits that they stand in the way of.

mod admitting;
mod commands;
pub(crate) mod edits;
mod guarding;
mod handoffs;
mod holding;
mod lookup;
pub(crate) mod records;
pub(crate) mod resource;
mod tool;

pub(crate) use admitting::admit_wanted;
pub(crate) use holding::{end, end_all, grant};
pub(crate) use lookup::{Overlapping, held_by, held_error, owned_by, view, view_for};

use self::records::{ClaimRecord, RecentEdits};
use crate::frame::{Feature, kinds};

pub(super) static FEATURE: Feature = Feature {
    records: kinds![ClaimRecord: timed, RecentEdits],
    tools: &[tool::TOOL],
    ..Feature::EMPTY
};
