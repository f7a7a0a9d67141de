//! What every rule is written in. It uses no rule.

mod actor;
pub(super) mod authority;
pub(super) mod guard;
mod input;
pub(super) mod log;
mod rule;
pub(super) mod timers;
mod tx;
mod wake_set;

pub(crate) use actor::{Actor, forbidden};
pub(crate) use input::Input;
pub(crate) use rule::{Rule, SessionCheck};
pub(crate) use tx::{BoxedResult, KeptOnRefusal, PAGE, Savepoint, Tx};
pub(crate) use wake_set::WakeSet;
