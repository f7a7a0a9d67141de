//! Paired relays. With no pair none of this reads or writes anything.
//!
//! Each session of the other relay has a **stand-in** here: a session record that takes mail and
//! holds receipts like any other. What happens to a stand-in goes into the outbox, and what comes
//! from the other relay is done by its stand-in under the ordinary rules. So scopes, guards and
//! approvals apply on both sides without knowing of pairs.

pub(crate) mod access;
mod cards;
mod contact;
mod exchange;
pub(crate) mod forwarding;
pub(crate) mod links;
pub(crate) mod machine;
mod messages;
pub(crate) mod orders;
mod outbox;
mod pairing;
pub(crate) mod questions;
pub(crate) mod records;
mod registry;
mod requests;
mod roster;
mod session_state;
pub(crate) mod spawns;
mod stand_ins;
pub(crate) mod unpairing;
mod visitor;
pub(crate) mod watches;
pub(crate) mod wire;

use self::records::{Arrival, OutboxRecord, PairRecord, PairSessionState, RosterRecord};
use crate::frame::{ChoreKind, Feature, kinds};

pub(super) static FEATURE: Feature = Feature {
    records: kinds![PairRecord: timed, RosterRecord, PairSessionState: leftover, OutboxRecord, Arrival],
    chores: &[ChoreKind::of::<unpairing::CloseStandIns>()],
    ..Feature::EMPTY
};
