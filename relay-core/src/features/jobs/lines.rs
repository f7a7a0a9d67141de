//! Lines of ready jobs that cannot be taken yet.
//!
//! A take files each job that it passes over in the line of whatever is in its way, and no later take
//! reads it there. When that has gone, a short line is put back among the ready jobs. A long one is
//! only opened, so that takes look at its front, and is closed when it is found blocked again.

use super::{
    queues,
    records::{HeldUp, JobRecord},
    seekers, writer,
};
use crate::{
    Result,
    frame::{PAGE, Tx},
    port::Key,
    secrets::Digest,
    view::Record,
};

/// The line of the jobs that a cap or the host's guard has refused to someone.
pub(super) const REFUSED: &str = "refused";
const SHORT: usize = 8;
/// The most lines that are open at once, since each costs every take a read.
const OPEN: usize = 16;

pub(super) fn behind_claim(resource: &str) -> String {
    Digest::checksum(resource.as_bytes())
}

pub(super) fn behind_job(urgent: &JobRecord) -> String {
    urgent.id.to_string()
}

/// Files a ready job in a line.
pub(super) async fn park(tx: &mut Tx<'_>, mut job: JobRecord, held_up: HeldUp) -> Result<()> {
    if job.held_up.as_ref() == Some(&held_up) {
        return Ok(());
    }
    leave(tx, &mut job).await?;
    job.held_up = Some(held_up);
    writer::store_quietly(tx, &job).await
}

/// Takes a job out of its line, and out of what is on offer. The caller stores it.
pub(super) async fn leave(tx: &mut Tx<'_>, job: &mut JobRecord) -> Result<()> {
    seekers::withdraw_job(tx, job).await?;
    if job.held_up.take().is_some_and(|held_up| held_up.reserves) {
        open(tx, behind_job(job)).await?;
    }
    Ok(())
}

/// A claim on this resource has ended.
pub(crate) async fn open_behind(tx: &mut Tx<'_>, resource: &str) -> Result<()> {
    if tx.head.backlog.counts.held_up == 0 {
        return Ok(());
    }
    open(tx, behind_claim(resource)).await
}

async fn open(tx: &mut Tx<'_>, line: String) -> Result<()> {
    let mut lines = vec![line];
    while let Some(line) = lines.pop() {
        let front = tx.scan(JobRecord::by(JobRecord::IN_LINE, &line, SHORT + 1)).await?;
        let open_lines = &mut tx.head.backlog.open_lines;
        open_lines.retain(|other| *other != line);
        let mut jobs = front.records;
        if front.next.is_some() && open_lines.len() < OPEN {
            open_lines.push(line.clone());
            stir_queues_of(tx, &line).await?;
            continue;
        } else if front.next.is_some() {
            jobs = tx.scan_all(JobRecord::by(JobRecord::IN_LINE, &line, PAGE)).await?.records;
        }
        for mut job in jobs {
            if job.held_up.take().is_some_and(|held_up| held_up.reserves) {
                lines.push(behind_job(&job));
            }
            queues::stir(tx, &job.queue);
            writer::store_quietly(tx, &job).await?;
        }
    }
    Ok(())
}

async fn stir_queues_of(tx: &mut Tx<'_>, line: &str) -> Result<()> {
    let mut after = Key::new();
    while tx.head.backlog.seekers > 0
        && let Some(first) =
            tx.scan(JobRecord::by(JobRecord::IN_LINE, line, 1).after(after)).await?.next
    {
        queues::stir(tx, &first[0].to_string());
        after = first[..1].to_vec();
    }
    Ok(())
}

pub(super) fn close(tx: &mut Tx<'_>, line: &str) {
    tx.head.backlog.open_lines.retain(|other| other != line);
}

/// Whether any job stands in a line.
pub(super) async fn has_jobs(tx: &mut Tx<'_>, line: &str) -> Result<bool> {
    Ok(tx.scan(JobRecord::by(JobRecord::IN_LINE, line, 1)).await?.next.is_some())
}
