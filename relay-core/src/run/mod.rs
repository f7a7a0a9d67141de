//! Taking a call or a timer to its rule.

mod call;
mod callers;
mod catch_up;
mod dispatch;
mod due;

pub(crate) use call::{Call, Outcome, WorkFor};
pub(crate) use callers::{Caller, SessionSource, Who};
pub(crate) use catch_up::concerned_since;
pub(crate) use dispatch::shows_only_state;
pub(crate) use due::{settle_due, tidy};
