//! Listing jobs for a person's screen, in the order in which they matter.

use relay_protocol::{BrowseJobs, Claim, JobEntries, JobEntry, JobStatus, make};

use super::{
    listing::Filter,
    queues,
    records::{JobRecord, NoteRecord},
    showing, visibility,
};
use crate::{
    Result,
    features::{claims, jobs::holding},
    frame::{Actor, Input, OrSkip, PAGE, Rule, Tx},
    limits::{LABEL_CHARS, MAX_LISTING_PAGE},
    port::{Access, Value},
    query::Query,
    text::{count, one_line},
    view::Record,
};

/// How much of a note or of evidence an entry has.
const EXCERPT_CHARS: usize = 200;

/// The jobs of one page, and how the listing goes on.
struct Found {
    jobs: Vec<JobRecord>,
    total: Option<u32>,
    next_cursor: Option<u64>,
}

/// The claim that a take of this job would run into.
async fn claim_in_the_way(
    tx: &mut Tx<'_>,
    actor: &Actor,
    job: &JobRecord,
) -> Result<Option<Claim>> {
    if job.status != JobStatus::Ready || job.resources.is_empty() {
        return Ok(None);
    }
    let Some(claim) = holding::rival(tx, job, &"nobody".into()).await? else { return Ok(None) };
    let Some(holder) = showing::seen(tx, actor, Some(&claim.session)).await? else {
        return Ok(None);
    };
    claims::view_for(tx, actor, claim, &holder).await.map(Some)
}

async fn entry(tx: &mut Tx<'_>, actor: &Actor, job: JobRecord) -> Result<JobEntry> {
    let cut = |text: &String| one_line(text, EXCERPT_CHARS);
    let last_note = tx.get::<NoteRecord>((job.seq, job.notes)).await.or_skip()?;
    let mut last_note = last_note.map(|record| record.note);
    if let Some(note) = &mut last_note {
        showing::conceal(tx, actor, &mut note.by, &mut note.handle).await?;
        note.text = note.text.as_ref().map(cut);
        note.evidence = None;
        note.attachments.clear();
    }
    let may_change = visibility::is_in_charge(actor, &job);
    Ok(make!(JobEntry {
        last_note,
        evidence: job.evidence.as_ref().map(cut),
        claim: claim_in_the_way(tx, actor, &job).await?,
        may_change,
        may_review: may_change || visibility::is_reviewer(tx, actor, &job).await?,
        job: showing::view(tx, actor, showing::without_long_parts(job)).await?,
    }))
}

async fn keep_wanted(
    tx: &mut Tx<'_>,
    actor: &Actor,
    browse: &BrowseJobs,
    jobs: Vec<JobRecord>,
) -> Result<Vec<JobRecord>> {
    let filter = Filter {
        queue: browse.queue.as_deref(),
        stuck: browse.stuck,
        label: None,
        query: browse.query.as_deref().map(Query::new),
    };
    let mut wanted = Vec::new();
    for job in jobs {
        if filter.passes(&job) && visibility::may_see(tx, actor, &job).await.or_skip()? {
            wanted.push(job);
        }
    }
    Ok(wanted)
}

fn page_size(browse: &BrowseJobs) -> usize {
    browse.limit.unwrap_or(20) as usize
}

async fn named(tx: &mut Tx<'_>, actor: &Actor, browse: &BrowseJobs) -> Result<Found> {
    let mut jobs = Vec::new();
    for name in &browse.job_ids {
        jobs.extend(visibility::by_name(tx, name).await.or_skip()?);
    }
    let jobs = keep_wanted(tx, actor, browse, jobs).await?;
    Ok(Found { total: Some(count(jobs.len())), jobs, next_cursor: None })
}

/// A workspace has only so many unfinished jobs, so they are all read. The cursor counts them.
async fn unfinished(tx: &mut Tx<'_>, actor: &Actor, browse: &BrowseJobs) -> Result<Found> {
    let mut jobs = Vec::new();
    for &status in JobStatus::ALL {
        if !status.is_finished() && browse.status.is_none_or(|wanted| wanted == status) {
            let scan = JobRecord::by(JobRecord::BY_STATUS, status.as_str(), PAGE);
            jobs.extend(tx.scan_all(scan).await?.records);
        }
    }
    let mut jobs = keep_wanted(tx, actor, browse, jobs).await?;
    jobs.sort_by_key(|job| (job.priority, job.seq));
    let total = jobs.len();
    let skipped = usize::try_from(browse.cursor.unwrap_or(0)).unwrap_or(usize::MAX);
    let end = skipped.saturating_add(page_size(browse));
    Ok(Found {
        jobs: jobs.into_iter().take(end).skip(skipped).collect(),
        total: Some(count(total)),
        next_cursor: (end < total).then_some(end as u64),
    })
}

/// A stretch of those that have ended. The cursor is the rank of the last that was read.
async fn finished(
    tx: &mut Tx<'_>,
    actor: &Actor,
    browse: &BrowseJobs,
    status: JobStatus,
) -> Result<Found> {
    let limit = page_size(browse);
    let is_filtered = browse.queue.is_some() || browse.query.is_some();
    let size = if is_filtered { limit.max(tx.limits.scan) } else { limit } + 1;
    let scan = JobRecord::by(JobRecord::BY_STATUS, status.as_str(), size);
    let page = tx.scan(scan.after(browse.cursor.unwrap_or(0))).await?;
    let mut next_cursor = match page.next.as_deref() {
        Some(&[Value::Int(rank), _]) => Some(rank.unsigned_abs()),
        _ => None,
    };
    let mut jobs = keep_wanted(tx, actor, browse, page.records).await?;
    let is_whole = browse.cursor.is_none() && next_cursor.is_none();
    let total = is_whole.then_some(count(jobs.len()));
    if jobs.len() > limit {
        jobs.truncate(limit);
        next_cursor = jobs.last().map(JobRecord::rank);
    }
    Ok(Found { jobs, total, next_cursor })
}

impl Rule for BrowseJobs {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        queues::admit(input, &mut self.queue)?;
        input.optional("query", &mut self.query, LABEL_CHARS)?;
        input.list("job_ids", &self.job_ids, MAX_LISTING_PAGE as usize)?;
        input.ids("job_ids", &self.job_ids)?;
        input.range("limit", self.limit, 1..=MAX_LISTING_PAGE)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<JobEntries> {
        let Found { jobs, total, next_cursor } = match self.status {
            _ if !self.job_ids.is_empty() => named(tx, actor, self).await?,
            Some(status) if status.is_finished() => finished(tx, actor, self, status).await?,
            _ => unfinished(tx, actor, self).await?,
        };
        let last_notes = jobs.iter().map(|job| NoteRecord::at((job.seq, job.notes)));
        tx.prefetch(last_notes.collect::<Vec<_>>()).await?;
        let mut entries = Vec::new();
        for job in jobs {
            entries.extend(entry(tx, actor, job).await.map(Some).or_skip()?);
        }
        Ok(make!(JobEntries { entries, total, next_cursor }))
    }
}
