//! What the engine keeps on its own account: the log of events, requests and timers.

mod events;
pub(crate) mod materialisation;
pub(crate) mod pruning;
pub(crate) mod records;
pub(crate) mod rewind;
pub(crate) mod timers;

use relay_protocol::Event;

use self::records::{RequestRecord, SetAside};
use crate::frame::{ChoreKind, ChoreRecord, Feature, Timer, kinds};

pub(super) static FEATURE: Feature = Feature {
    records: kinds![Event, RequestRecord: history, Timer, ChoreRecord: timed, SetAside: history],
    chores: &[
        ChoreKind::of::<materialisation::Abandonment>(),
        ChoreKind::of::<rewind::Rewinding>(),
    ],
    ..Feature::EMPTY
};
