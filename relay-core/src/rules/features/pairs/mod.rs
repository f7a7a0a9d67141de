//! Paired relays. With no pair none of this reads or writes anything.
//!
//! Each session of the other relay has a **stand-in** here: a session record that takes mail and
//! holds receipts like any other. What happens to a stand-in goes into the outbox, and what comes
//! from the other relay is done by its stand-in under the ordinary rules. So scopes, guards and
//! approvals apply on both sides without knowing of pairs.

pub(crate) mod access;
mod cards;
pub(crate) mod contact;
mod exchange;
pub(crate) mod forwarding;
pub(crate) mod links;
mod mail;
pub(crate) mod orders;
mod outbox;
mod pairing;
pub(crate) mod registry;
mod requests;
mod roster;
mod session_state;
mod stand_ins;
pub(crate) mod unpairing;
mod visitor;
pub(crate) mod watching;
