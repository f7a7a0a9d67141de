//! Teams: trees, groups and the lists that scope them.

pub(crate) mod groups;
pub(crate) mod lists;
pub(crate) mod reach;
mod tool;
pub(crate) mod trees;

use crate::frame::{ChoreKind, Feature};

pub(super) static FEATURE: Feature = Feature {
    chores: &[ChoreKind::of::<trees::MachineRename>()],
    tools: &[tool::TOOL],
    ..Feature::EMPTY
};
