//! What a workspace holds, and its quotas.

use relay_protocol::{Error, ErrorCode, MessageKind, ReadUsage, Request, Usage, make};

use crate::{
    Result,
    features::{mail::records::MessageRecord, members::records::MemberRecord},
    frame::{Actor, Feature, PAGE, Rule, Savepoint, Tx},
    port::Access,
    view::{Record, Stored, WorkspacePhase},
};

pub(super) static FEATURE: Feature = Feature::EMPTY;

pub(crate) async fn open_sessions(tx: &mut Tx<'_>) -> Result<u64> {
    let members = tx.scan_all(MemberRecord::under((), PAGE)).await?.records;
    Ok(members.iter().map(|member| member.agents as u64).sum())
}

/// The least by which work in hand may take a workspace past its quota of bytes.
const LEAST_RESERVE: u64 = 64 << 10;

fn at_quota(quota: u64, unit: &str) -> Error {
    let message =
        format!("this workspace is at its quota of {quota} {unit}; ask its owner to prune it");
    Error::new(ErrorCode::Limit, message)
}

/// Refuses a message past a quota. A notice passes, so that work in hand can be finished.
pub(crate) fn must_have_room_for(tx: &Tx<'_>, message: &MessageRecord) -> Result<()> {
    if message.kind == MessageKind::Notice && message.attachments.is_empty() {
        return Ok(());
    }
    must_have_room_for_a_message(tx)
}

pub(crate) fn must_have_room_for_a_message(tx: &Tx<'_>) -> Result<()> {
    let quota = tx.limits.quota_messages;
    if quota > 0 && tx.head.stored.messages >= quota {
        return Err(at_quota(quota, "messages"));
    }
    if is_spent(tx) {
        return Err(at_quota(tx.limits.quota_bytes, "bytes"));
    }
    Ok(())
}

/// Whether the workspace has reached its quota of bytes.
pub(crate) fn is_spent(tx: &Tx<'_>) -> bool {
    tx.limits.quota_bytes > 0 && tx.head.stored.bytes >= tx.limits.quota_bytes
}

/// The most that the workspace may hold after a request that adds to it.
fn ceiling(request: &Request, quota: u64) -> u64 {
    use Request::*;
    match request {
        // They make room, or can each add only once.
        Prune(_) | ReadUsage(_) | Identify(_) | Revoke(_) | RevokePair(_) => u64::MAX,
        Ask(_) | Post(_) | Prompt(_) | AddJob(_) | ApplyPlan(_) | EditJob(_) | TakeJob(_)
        | CreateTask(_) | Spawn(_) | AcquireClaim(_) | SetIntent(_) | Subscribe(_)
        | CreateSchedule(_) | AskUser(_) | Invite(_) | Redeem(_) | ArrangeGroup(_) | SetPair(_) => {
            quota
        }
        _ => quota.saturating_add((quota / 10).max(LEAST_RESERVE)),
    }
}

/// Refuses a request if what it has staged since `before` is more than the quota has room for.
pub(crate) async fn must_fit(tx: &mut Tx<'_>, request: &Request, before: &Savepoint) -> Result<()> {
    let quota = tx.limits.quota_bytes;
    let growth = tx.view.growth_since(before.writes, Stored::counts).await?;
    let bytes = tx.head.stored.bytes.saturating_add_signed(growth);
    if growth > 0 && bytes > ceiling(request, quota) {
        return Err(at_quota(quota, "bytes"));
    }
    tx.head.stored.bytes = bytes;
    Ok(())
}

impl Rule for ReadUsage {
    const ACCESS: Access = Access::Read;

    async fn apply(&self, tx: &mut Tx<'_>, _: &Actor) -> Result<Usage> {
        let messages = tx.head.stored.messages;
        // An absent workspace has only the owner that is staged for every call.
        let bytes = if tx.head.phase == WorkspacePhase::Absent { 0 } else { tx.bytes().await? };
        Ok(make!(Usage { sessions: open_sessions(tx).await?, messages, bytes }))
    }
}
