//! The stored format. Whatever a release has written must always stay readable: add fields with
//! `#[serde(default)]`, and change anything else only through a migration.

mod attention;
mod effects;
mod head;
mod log;
mod mail;
mod members;
mod sessions;
mod teams;
mod work;

pub(crate) use attention::{
    Activity, BackgroundRecord, ScheduleRecord, Turn, WatchLink, Watcher, user_questions,
};
pub(crate) use effects::{EffectRecord, WakeState, Waker};
pub(crate) use head::{HeadRecord, Ledger, Phase};
pub(crate) use log::{RequestRecord, SetAside, Timer, TimerRecord};
pub(crate) use mail::{DecisionHead, Mailbox, MessageRecord, ReceiptRecord, Sender};
pub(crate) use members::{Credential, Grants, InvitationRecord, MemberRecord, SettingsRecord};
pub(crate) use sessions::{Binding, Fence, SelectionRecord, SessionRecord};
pub(crate) use teams::{ApprovalRecord, CATALOG, GroupRecord, Meter, Origin, Place};
pub(crate) use work::{ClaimRecord, Side, StepRecord, TaskRecord};

use crate::{port::Schema, view::Record};

pub(crate) const FORMAT: u32 = 1;

pub(crate) const SCHEMA: Schema = Schema::new(
    FORMAT,
    &[
        SettingsRecord::TABLE,
        MemberRecord::TABLE,
        Credential::TABLE,
        InvitationRecord::TABLE,
        SessionRecord::TABLE,
        Binding::TABLE,
        SelectionRecord::TABLE,
        Mailbox::TABLE,
        MessageRecord::TABLE,
        ReceiptRecord::TABLE,
        DecisionHead::TABLE,
        ClaimRecord::TABLE,
        TaskRecord::TABLE,
        StepRecord::TABLE,
        EffectRecord::TABLE,
        WakeState::TABLE,
        GroupRecord::TABLE,
        Meter::TABLE,
        ApprovalRecord::TABLE,
        relay_protocol::AuditRow::TABLE,
        relay_protocol::Catalog::TABLE,
        BackgroundRecord::TABLE,
        Watcher::TABLE,
        WatchLink::TABLE,
        ScheduleRecord::TABLE,
        relay_protocol::UserQuestion::TABLE,
        relay_protocol::Event::TABLE,
        RequestRecord::TABLE,
        TimerRecord::TABLE,
        SetAside::TABLE,
    ],
);

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
