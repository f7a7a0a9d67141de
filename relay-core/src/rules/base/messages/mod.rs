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
mod ranges;
mod reading;
mod waiting;

pub(crate) use admission::{Addressees, Admitted, Prepaid, charge_ahead, must_have_room, propose};
pub(crate) use delivery::{send, store};
pub(crate) use drafts::{draft, draft_from, next_hops};
pub(crate) use ending::end;
pub(crate) use lookup::{Visibility, by_id, not_found, receipts_of, visibility};
pub(crate) use notices::{note_because_of, notify, notify_because_of, notify_from, notify_owner};
pub(crate) use posts::expire;
pub(crate) use questions::unanswered;
pub(crate) use ranges::SeqRange;
pub(crate) use reading::{ENVELOPE_BYTES, message_view, receipt_view, sender_name};
