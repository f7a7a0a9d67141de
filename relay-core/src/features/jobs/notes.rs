//! What was said of a job, by whom and when.

use relay_protocol::{JobNote, JobStatus, SessionId, make};

use super::records::{JobRecord, NoteRecord};
use crate::{
    Result,
    features::sessions::records::SessionRecord,
    frame::{Pass, Tx},
    view::Record,
};

/// How many of a job's latest notes are kept.
const KEPT: u64 = 200;

/// A note by the caller with nothing in it yet. `kind` is a step or a decision.
pub(super) async fn draft(
    tx: &mut Tx<'_>,
    by: Option<&SessionId>,
    job: &JobRecord,
    kind: &str,
) -> Result<JobNote> {
    let mut handle = None;
    if let Some(id) = by {
        handle = Some(tx.need_shared::<SessionRecord>(id).await?.handle.clone());
    }
    let is_handed_in = job.status == JobStatus::Submitted || job.accepted;
    Ok(make!(JobNote {
        kind: kind.to_owned(),
        by: by.cloned(),
        handle,
        at: tx.now,
        attempt: job.attempt,
        round: job.submission.saturating_add(u64::from(!is_handed_in)),
        text: None,
        evidence: None,
        attachments: Vec::new(),
    }))
}

/// Keeps a note, unless it is empty. The caller stores the job.
pub(super) fn add(tx: &mut Tx<'_>, job: &mut JobRecord, note: JobNote) {
    if note.text.is_none() && note.evidence.is_none() && note.attachments.is_empty() {
        return;
    }
    job.notes = job.notes.saturating_add(1);
    tx.put(NoteRecord { job: job.seq, number: job.notes, note });
    if job.notes > KEPT {
        tx.delete::<NoteRecord>((job.seq, job.notes - KEPT));
    }
}

pub(super) async fn of(tx: &mut Tx<'_>, job: &JobRecord) -> Result<Vec<JobNote>> {
    if job.notes == 0 {
        return Ok(Vec::new());
    }
    let page =
        tx.scan(NoteRecord::under(job.seq, usize::try_from(KEPT).unwrap_or(usize::MAX))).await?;
    Ok(page.records.into_iter().map(|record| record.note).collect())
}

pub(super) fn prune(tx: &mut Tx<'_>, pass: &mut Pass, job: &JobRecord) {
    for number in job.notes.saturating_sub(KEPT)..job.notes {
        pass.rows += 1;
        pass.delete::<NoteRecord>(tx, (job.seq, number + 1));
    }
}
