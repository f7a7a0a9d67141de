//! Spawned sessions, and steering them. The relay decides and records, and the host launches.

mod catalog;
pub(crate) mod launches;
mod relaunches;
pub(crate) mod spawning;
mod steering;
mod tool;

use relay_protocol::Catalog;

use crate::frame::{Feature, kinds};

pub(super) static FEATURE: Feature =
    Feature { records: kinds![Catalog], tools: &[tool::TOOL], ..Feature::EMPTY };
