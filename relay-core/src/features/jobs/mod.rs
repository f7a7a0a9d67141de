//! The backlog. Until a job is added or sought, none of this reads or writes anything.

mod adding;
mod decisions;
mod dependents;
pub(crate) mod holding;
mod listing;
mod machine;
mod moving;
mod news;
pub(crate) mod orphans;
pub(crate) mod records;
pub(crate) mod seekers;
mod steps;
mod taking;
mod tool;
mod visibility;

pub(crate) use listing::{briefs, taken_by, takers};
pub(crate) use visibility::may_see_by_id;

use self::records::{Dependency, JobNews, JobRecord, Seeker};
use crate::frame::{ChoreKind, Feature, kinds};

pub(super) static FEATURE: Feature = Feature {
    records: kinds![JobRecord: timed & history, Dependency, Seeker, JobNews],
    chores: &[ChoreKind::of::<dependents::PassOn>(), ChoreKind::of::<orphans::CancelOrphans>()],
    tools: &[tool::TOOL],
};
