//! The stored format. Whatever a release has written must always stay readable: add fields with
//! `#[serde(default)]`, and change anything else only through an [`Upgrade`](format::Upgrade).

mod attachments;
mod attention;
mod claims;
mod clock;
mod coordination;
mod edits;
mod effects;
mod format;
mod head;
mod jobs;
mod log;
mod mail;
mod members;
mod pairs;
mod retention;
mod sessions;
mod teams;
mod usage;
pub(crate) mod wire;

pub(crate) use attachments::{AttachmentOwner, AttachmentPart, AttachmentRecord, SessionData};
pub(crate) use attention::{
    Activity, BackgroundRecord, ScheduleRecord, Turn, WatchLink, Watcher, user_questions,
};
pub(crate) use claims::ClaimRecord;
pub(crate) use clock::{CLOCK_STEP, is_from_a_fast_clock};
pub(crate) use coordination::{Side, StepRecord, TaskRecord};
pub(crate) use edits::{Edit, RecentEdits};
pub(crate) use effects::{EffectRecord, WakeState, Waker};
pub(crate) use format::{Bookmark, Cells, Format, RecordKind, fit};
pub(crate) use head::{HeadRecord, HeadState, Marks, Rebuild, WorkspacePhase};
pub(crate) use jobs::{Author, Backlog, Dependency, JobNews, JobRecord, Seeker};
pub(crate) use log::{PassCursor, RequestRecord, SessionPass, SetAside, Timer, TimerRecord};
pub(crate) use mail::{DecisionHead, Mailbox, MessageRecord, ReceiptRecord, Sender};
pub(crate) use members::{Credential, Grants, InvitationRecord, MemberRecord, SettingsRecord};
pub(crate) use pairs::{
    Arrival, OutboxRecord, PairRecord, PairSessionState, RosterRecord, StandIn,
};
pub(crate) use sessions::{Binding, Fence, SelectionRecord, SessionRecord, Shelf};
pub(crate) use teams::{ApprovalRecord, CATALOG, GroupRecord, Meter, Origin, Place};
pub(crate) use usage::Stored;

use crate::view::Record;

/// Declares each kind once, so that none can have a table and be left out of an export or a check.
macro_rules! format_of {
    ([$($kind:ty,)*], $upgrades:expr) => {
        Format { tables: &[$(<$kind>::TABLE),*], kinds: &[$(RecordKind::of::<$kind>()),*], upgrades: $upgrades }
    };
}

/// The format that this program writes.
pub(crate) static FORMAT: Format = format_of!(
    [
        SettingsRecord,
        MemberRecord,
        Credential,
        InvitationRecord,
        SessionRecord,
        Binding,
        SelectionRecord,
        Mailbox,
        MessageRecord,
        ReceiptRecord,
        DecisionHead,
        ClaimRecord,
        RecentEdits,
        TaskRecord,
        StepRecord,
        JobRecord,
        Dependency,
        Seeker,
        JobNews,
        AttachmentRecord,
        AttachmentPart,
        SessionData,
        EffectRecord,
        WakeState,
        GroupRecord,
        Meter,
        ApprovalRecord,
        relay_protocol::AuditRow,
        relay_protocol::Catalog,
        BackgroundRecord,
        Watcher,
        WatchLink,
        ScheduleRecord,
        relay_protocol::UserQuestion,
        PairRecord,
        RosterRecord,
        PairSessionState,
        OutboxRecord,
        Arrival,
        relay_protocol::Event,
        RequestRecord,
        TimerRecord,
        SetAside,
    ],
    // Each version only adds: fields, kinds of record and timers, which the one before must not meet,
    // and columns and counts, which the migration fills.
    &[|_, _| {}, |_, _| {}]
);

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
