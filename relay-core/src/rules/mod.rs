//! The rules, in layers that depend one way.
//!
//! - [`frame`] is what every rule is written in: the transaction, input, the actor and timers.
//! - [`base`] has the core's nouns. It reaches a feature only through [`seams`].
//! - [`features`] build on the base and on earlier features.
//! - [`run`] takes a call or a timer to its rule. No rule uses it.
//!
//! A rule reads through a [`Tx`], applies the state machines, and stages writes and events. It is
//! `async` only because a read may have to load. Whatever a refusing rule has staged is taken back.

mod base;
mod features;
mod frame;
mod run;
mod seams;

pub(crate) use frame::{Input, Rule, Tx, WakeSet};
pub(crate) use run::{
    Call, Caller, Outcome, SessionSource, Who, WorkFor, concerned_since, restore, settle_due, tidy,
};
