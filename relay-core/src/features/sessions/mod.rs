//! Sessions: finding them, seeing them, and storing them.

mod activity;
mod binding;
pub(crate) mod closing;
pub(crate) mod generations;
pub(crate) mod harness;
mod intents;
pub(crate) mod keeping_alive;
mod listing;
pub(crate) mod liveness;
mod lookup;
pub(crate) mod machine;
mod names;
pub(crate) mod parts;
mod people;
mod presence;
mod pruning;
pub(crate) mod records;
pub(crate) mod signs;
mod tools;
mod visibility;
mod writer;

pub(crate) use activity::{
    Grain, Sign, arrive, come_back, end_silence, go_away, note_activity, notice_death,
};
pub(crate) use binding::{bind, bind_late, bound, describe};
pub(crate) use listing::{Found, PassCursor, ended, live, next_of_pass, on_shelf, present, recap};
pub(crate) use lookup::{find, find_from, must_be_local, named_or_own, not_found, other_agent};
pub(crate) use names::{by_handle, generate_handle, taken};
pub(crate) use people::{create_human, rename_human};
pub(crate) use presence::{
    has_waker, is_dead, is_long_silent, is_present, liveness, signs, status_when_offline,
    whereabouts,
};
pub(crate) use pruning::{is_abandoned, prune_if_outlived};
pub(crate) use visibility::{Viewpoint, own_or_overseen};
pub(crate) use writer::{Change, store};

use self::{
    liveness::Probe,
    records::{Binding, SessionData, SessionRecord},
};
use crate::frame::{ChoreKind, Feature, kinds};

pub(super) static FEATURE: Feature = Feature {
    records: kinds![SessionRecord: timed, Binding: leftover, SessionData],
    chores: &[ChoreKind::of::<Probe>()],
    tools: tools::ALL,
};
