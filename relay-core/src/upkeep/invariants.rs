//! What holds between many records of a sound workspace, and so is no one record's to say.

use std::collections::BTreeMap;

use relay_protocol::{Event, EventKind};

use super::doctor::Doctor;
use crate::{
    Result,
    features::{
        log::timers,
        pairs::records::{OutboxRecord, PairRecord},
        sessions::records::SessionRecord,
    },
    frame::Timer,
    port::Read,
    view::{Findings, HeadState, Record},
};

pub(super) async fn check(doctor: &mut Doctor, head: &HeadState) -> Result<()> {
    sessions(doctor, head).await?;
    outboxes(doctor, head).await?;
    log(doctor, head).await?;
    // A timer goes with its record, so one without it shows that the record was lost.
    let timer = |timer: Timer, it: &mut Findings<'_>| match timers::subject_of(&timer) {
        Ok((kind, key)) => it.needs(Read::get(kind.table, key)),
        Err(_) => it.require(false, "is for no kind of record"),
    };
    doctor.each(head, &Timer::TABLE.key, timer).await
}

async fn sessions(doctor: &mut Doctor, head: &HeadState) -> Result<()> {
    let mut last_handle = None;
    let mut parents = BTreeMap::new();
    let session = |session: SessionRecord, it: &mut Findings<'_>| {
        it.require(last_handle.as_ref() != Some(&session.handle), "has another session's handle");
        last_handle = Some(session.handle);
        let Some(parent) = session.place.parent else { return };
        // The link that would close a ring is never recorded, so this walk always ends.
        let mut ancestors = std::iter::successors(Some(&parent), |&id| parents.get(id));
        let is_in_a_ring = ancestors.any(|id| *id == session.id);
        it.require(!is_in_a_ring, "is its own ancestor");
        if !is_in_a_ring {
            parents.insert(session.id, parent);
        }
    };
    doctor.each(head, SessionRecord::BY_HANDLE, session).await
}

async fn outboxes(doctor: &mut Doctor, head: &HeadState) -> Result<()> {
    let mut unsent = BTreeMap::new();
    let pair = |pair: PairRecord, _: &mut Findings<'_>| {
        if !pair.is_revoked() {
            unsent.insert(pair.id, pair.acked.saturating_add(1)..=pair.sent);
        }
    };
    doctor.each(head, &PairRecord::TABLE.key, pair).await?;
    let queued = |queued: OutboxRecord, it: &mut Findings<'_>| {
        let is_due = unsent.get(&queued.pair).is_some_and(|due| due.contains(&queued.entry.seq));
        it.require(is_due, "is outside its pair's cursors, so it would never be sent");
    };
    doctor.each(head, &OutboxRecord::TABLE.key, queued).await
}

async fn log(doctor: &mut Doctor, head: &HeadState) -> Result<()> {
    let mut expected = head.last_event.saturating_sub(head.pruned_event);
    let event = |event: Event, _: &mut Findings<'_>| {
        if let EventKind::Restored { undone } = event.kind {
            expected = expected.saturating_sub(undone);
        }
    };
    doctor.each(head, &Event::TABLE.key, event).await?;
    if let missing @ 1.. = expected.saturating_sub(doctor.count::<Event>()) {
        let first = head.pruned_event.saturating_add(1);
        let last = head.last_event;
        doctor.report("events", format!("lacks {missing} of the events {first} to {last}"));
    }
    Ok(())
}
