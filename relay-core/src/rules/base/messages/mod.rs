//! Messages: drafted, admitted, and only then stored.

mod admission;
mod decisions;
mod delivery;
mod drafts;
mod ending;
mod lookup;
mod notices;
mod posts;
mod questions;
mod reading;

pub(crate) use admission::{Addressees, Admitted, Prepaid, charge_ahead, must_have_room};
pub(crate) use delivery::{send, store};
pub(crate) use drafts::{draft, draft_from, next_hops};
pub(crate) use ending::end;
pub(crate) use lookup::{by_id, receipts_of, visibility};
pub(crate) use notices::{notify, notify_because_of, notify_owner};
pub(crate) use posts::expire;
pub(crate) use reading::{message_view, sender_name};
