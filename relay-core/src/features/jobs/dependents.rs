//! What a job comes after, and what its fate does to the jobs that come after it.

use relay_protocol::{JobId, JobStatus};
use serde::{Deserialize, Serialize};

use super::{
    machine,
    machine::JobEvent,
    news,
    records::{Dependency, JobRecord, Outlook},
    visibility, writer,
};
use crate::{
    Result,
    frame::{Chore, Tx, chores, unless_damaged},
    view::Record,
};

/// The jobs that one step goes through.
const STEP: usize = 64;

/// Ties a job to all that it comes after, in place of `tied`, and notes how those stand.
pub(crate) async fn tie(tx: &mut Tx<'_>, job: &mut JobRecord, tied: &[JobId]) -> Result<()> {
    let earlier: Vec<_> = job.earlier().cloned().collect();
    for seq in tied.iter().filter(|id| !earlier.contains(id)).filter_map(JobRecord::seq_of) {
        tx.delete::<Dependency>((seq, job.seq));
    }
    job.waiting_for.clear();
    job.stuck_by.clear();
    for id in earlier {
        let seq = JobRecord::seq_of(&id).unwrap_or(0);
        // One may have been pruned while this job had ended.
        let Some(earlier) = tx.get_shared::<JobRecord>(seq).await? else { continue };
        if !tied.contains(&id) {
            tx.put(Dependency { earlier: seq, later: job.seq });
        }
        job.waiting_for.push(id);
        note(job, &earlier);
    }
    Ok(())
}

/// A job has ended, and keeps no other from being pruned.
pub(super) fn untie(tx: &mut Tx<'_>, job: &mut JobRecord) {
    for earlier in job.earlier().filter_map(JobRecord::seq_of) {
        tx.delete::<Dependency>((earlier, job.seq));
    }
    job.stuck_by.clear();
}

fn note(job: &mut JobRecord, earlier: &JobRecord) {
    job.stuck_by.remove(&earlier.id);
    match earlier.outlook() {
        Outlook::Done => job.waiting_for.retain(|id| *id != earlier.id),
        Outlook::Stuck(cause) => drop(job.stuck_by.insert(earlier.id.clone(), cause)),
        Outlook::Pending => {}
    }
}

/// Brings the next few jobs that come after `earlier` in line with it. No call is decided before
/// the chores for the rest, and for those behind them, have run.
pub(crate) async fn pass_on(tx: &mut Tx<'_>, earlier: &JobRecord, after: u64) -> Result<()> {
    let page = tx.scan(Dependency::under(earlier.seq, STEP).after(after)).await?;
    if let Some(after) = page.next_number() {
        chores::go_on(tx, PassOn { job: earlier.id.clone(), after }).await?;
    }
    tx.prefetch(page.records.iter().map(|it| JobRecord::at(it.later)).collect::<Vec<_>>()).await?;
    for dependency in page.records {
        unless_damaged!(tx, follow(tx, dependency.later, earlier));
    }
    Ok(())
}

async fn follow(tx: &mut Tx<'_>, later: u64, earlier: &JobRecord) -> Result<()> {
    let before = tx.need_shared::<JobRecord>(later).await?;
    let mut job = JobRecord::clone(&before);
    note(&mut job, earlier);
    if job.waiting_for == before.waiting_for && job.stuck_by == before.stuck_by {
        return Ok(());
    }
    // Such a job is in no one's hands, so its move has no effects.
    if job.status == JobStatus::Waiting
        && let Some((status, _)) = machine::next(job.state(tx.now, tx.limits), JobEvent::Settle)
    {
        job.status = status;
    }
    writer::store(tx, &mut job).await?;
    news::follow(tx, Some(&before), &job).await?;
    if job.outlook() != before.outlook() {
        chores::go_on(tx, PassOn { job: job.id, after: 0 }).await?;
    }
    Ok(())
}

/// Goes on telling the jobs that come after one, from the one after this `seq`.
#[derive(Serialize, Deserialize)]
pub(super) struct PassOn {
    job: JobId,
    after: u64,
}

impl Chore for PassOn {
    const KIND: &'static str = "dependents";

    fn subject(&self) -> &str {
        self.job.as_str()
    }

    async fn run(self, tx: &mut Tx<'_>) -> Result<()> {
        let job = visibility::need(tx, &self.job).await?;
        pass_on(tx, &job, self.after).await
    }
}
