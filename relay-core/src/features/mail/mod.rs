//! Messages: drafted, admitted, and only then stored.

mod admission;
mod ageing;
mod decisions;
mod delivery;
mod drafts;
mod ending;
mod lookup;
pub(crate) mod machine;
mod notices;
mod posts;
mod questions;
mod ranges;
pub(crate) mod rate_limits;
mod reading;
pub(crate) mod receipts;
pub(crate) mod records;
mod tools;
pub(crate) mod topics;
mod waiting;
pub(crate) mod window;

pub(crate) use admission::{
    Addressees, Admitted, Exemption, charge_ahead, must_have_room, propose,
};
pub(crate) use delivery::{send, store};
pub(crate) use drafts::{draft, draft_from, expire_after, next_hops};
pub(crate) use ending::end;
pub(crate) use lookup::{Visibility, by_id, not_found, receipts_of, visibility};
pub(crate) use notices::{note_because_of, notify, notify_because_of, notify_from, notify_owner};
pub(crate) use posts::admit_envelope;
pub(crate) use questions::unanswered;
pub(crate) use ranges::SeqRange;
pub(crate) use reading::{ENVELOPE_BYTES, cut, fit, message_view, receipt_view, sender_name};
pub(crate) use tools::target;

use self::records::{DecisionHead, Mailbox, MessageRecord, Meter, ReceiptRecord};
use crate::frame::{Feature, kinds};

pub(super) static FEATURE: Feature = Feature {
    records: kinds![Mailbox, MessageRecord: timed & history, ReceiptRecord, DecisionHead, Meter: history],
    tools: tools::ALL,
    ..Feature::EMPTY
};
