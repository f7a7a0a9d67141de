//! What hosts and hooks report of a session: its turns, and the tasks that run beside them.

pub(crate) mod background;
mod inspection;
pub(crate) mod records;
mod reports;

use self::records::BackgroundRecord;
use crate::frame::{Feature, kinds};

pub(super) static FEATURE: Feature =
    Feature { records: kinds![BackgroundRecord: timed], ..Feature::EMPTY };
