//! What every rule runs in: its arguments, its caller, its transaction and the timers before it.

pub(super) mod call;
pub(super) mod callers;
pub(super) mod input;
pub(super) mod stir;
pub(super) mod timers;
pub(super) mod tx;
