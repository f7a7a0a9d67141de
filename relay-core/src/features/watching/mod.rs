//! Watching: telling an agent of other sessions when it matters, and otherwise staying quiet.

pub(crate) mod machine;
mod quiet;
pub(crate) mod records;
mod subscriptions;
mod tool;
pub(crate) mod watchers;

use self::records::{WatchLink, Watcher};
use crate::frame::{Feature, kinds};

pub(super) static FEATURE: Feature =
    Feature { records: kinds![Watcher: timed, WatchLink], tools: &[tool::TOOL], ..Feature::EMPTY };
