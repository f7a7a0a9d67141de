//! What every rule is written in. It uses no rule.
//!
//! A rule reads through a [`Tx`], applies its state machine, and stages writes and events. It is
//! `async` only because a read may have to load. Whatever a refusing rule has staged is taken back.

mod actor;
pub(crate) mod authority;
pub(crate) mod chores;
mod damage;
mod feature;
pub(crate) mod guard;
mod input;
pub(crate) mod pruning;
mod rule;
mod timers;
mod tx;
mod wake_set;

pub(crate) use actor::{Actor, forbidden};
pub(crate) use chores::{Chore, ChoreRecord};
pub(crate) use damage::{OrSkip, unless_damaged};
pub(crate) use feature::{ChoreKind, Feature, Kind, Timed, kinds};
pub(crate) use input::Input;
pub(crate) use pruning::{History, Pass, Pruner};
pub(crate) use rule::{Rule, SessionCheck};
pub(crate) use timers::{Rewind, Timer};
pub(crate) use tx::{BoxedResult, KeptOnRefusal, LostJob, PAGE, Savepoint, Tx};
pub(crate) use wake_set::{SessionHash, WakeSet};
