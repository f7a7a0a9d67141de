//! The backlog. Until a job is added or sought, none of this reads or writes anything.
//!
//! [`machine`] says what each event makes of a job, and [`life`] carries that out.

mod board;
mod cycles;
mod decisions;
pub(crate) mod dependents;
mod editing;
pub(crate) mod holding;
pub(crate) mod life;
pub(crate) mod lines;
mod listing;
mod machine;
mod news;
mod notes;
pub(crate) mod offers;
pub(crate) mod orphans;
mod overview;
mod planning;
pub(crate) mod questions;
pub(crate) mod queue_records;
mod queues;
pub(crate) mod records;
mod rest;
mod results;
mod search;
pub(crate) mod seekers;
mod showing;
mod steps;
mod supervision;
mod taking;
mod terms;
mod tool;
mod visibility;
mod workers;
pub(crate) mod writer;

pub(crate) use overview::{ready_for, reviews_owed, stopped_queues};
pub(crate) use showing::briefs;
pub(crate) use visibility::may_see_by_id;
pub(crate) use workers::{taken_by, takers};

use self::{
    queue_records::{QueueRecord, Seeker, WorkerRecord},
    records::{Dependency, JobRecord, NoteRecord},
};
use crate::frame::{ChoreKind, Feature, kinds};

pub(super) static FEATURE: Feature = Feature {
    records: kinds![JobRecord: timed & history, Dependency, NoteRecord, QueueRecord: timed, Seeker: timed, WorkerRecord: timed],
    chores: &[ChoreKind::of::<dependents::PassOn>(), ChoreKind::of::<orphans::CancelOrphans>()],
    tools: &[tool::TOOL],
};
