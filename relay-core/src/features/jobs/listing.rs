//! Reading and listing jobs, and pruning them.

use relay_protocol::{JobReply, Jobs, ListJobs, ReadJob, Timestamp, make};

use super::{
    notes, queues,
    records::{Dependency, JobRecord},
    showing, visibility, writer,
};
use crate::{
    Result,
    features::{attachments, mail},
    frame::{Actor, History, Input, OrSkip, Pass, Rule, Tx},
    limits::{JOB_KEY_CHARS, LABEL_CHARS, MAX_LISTING_PAGE},
    port::{Access, Value},
    query::Query,
    text::{json_bytes, one_line},
    view::Record,
};

impl Rule for ReadJob {
    const ACCESS: Access = Access::Read;
    const SHOWS_ONLY_STATE: bool = true;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("job_id", &self.job_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<JobReply> {
        let job = visibility::find(tx, actor, &self.job_id).await?;
        let mut notes = notes::of(tx, &job).await?;
        for note in &mut notes {
            showing::conceal(tx, actor, &mut note.by, &mut note.handle).await?;
        }
        let mut reply = showing::reply(tx, actor, job).await?;
        reply.notes = notes;
        Ok(reply)
    }
}

/// What a listing asks of its jobs, beyond their status.
pub(super) struct Filter<'a> {
    pub queue: Option<&'a str>,
    pub stuck: Option<bool>,
    pub label: Option<&'a String>,
    pub query: Option<Query>,
}

impl Filter<'_> {
    pub(super) fn passes(&self, job: &JobRecord) -> bool {
        let has_words = |query: &Query| {
            let texts = [&job.key, &job.description, &job.criteria, &job.note, &job.evidence];
            let texts = texts.into_iter().flatten().chain([&job.title]).chain(&job.labels);
            query.matches(&Vec::from_iter(texts.map(String::as_str)).join("\n"))
        };
        self.queue.is_none_or(|queue| queue == job.queue)
            && self.stuck.is_none_or(|stuck| stuck == job.stuck_behind().is_some())
            && self.label.is_none_or(|label| job.labels.contains(label))
            && self.query.as_ref().is_none_or(has_words)
    }
}

impl Rule for ListJobs {
    const ACCESS: Access = Access::Read;
    const SHOWS_ONLY_STATE: bool = true;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        queues::admit(input, &mut self.queue)?;
        input.optional("label", &mut self.label, JOB_KEY_CHARS)?;
        self.label =
            self.label.as_deref().map(|label| one_line(label, JOB_KEY_CHARS).to_lowercase());
        input.optional("query", &mut self.query, LABEL_CHARS)?;
        input.range("limit", self.limit, 1..=MAX_LISTING_PAGE)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Jobs> {
        let limit = self.limit.unwrap_or(20) as usize;
        // No index covers these filters, so they look through a longer stretch for each page.
        let query = self.query.as_deref().map(Query::new);
        let is_filtered =
            self.queue.is_some() || self.stuck.is_some() || self.label.is_some() || query.is_some();
        let size = if is_filtered { limit.max(tx.limits.scan) } else { limit } + 1;
        let scan = match self.status {
            Some(status) => JobRecord::by(JobRecord::BY_STATUS, status.as_str(), size),
            None => JobRecord::by(JobRecord::BY_RANK, (), size),
        };
        let page = tx.scan(scan.after(self.cursor.unwrap_or(0))).await?;
        let mut next_cursor = match page.next.as_deref() {
            Some(&[Value::Int(rank), _]) => Some(rank.unsigned_abs()),
            _ => None,
        };
        let filter = Filter {
            queue: self.queue.as_deref(),
            stuck: self.stuck,
            label: self.label.as_ref(),
            query,
        };
        let mut jobs = Vec::new();
        let mut bytes = mail::ENVELOPE_BYTES;
        let mut last_rank = None;
        for job in page.records {
            if !filter.passes(&job) || !visibility::may_see(tx, actor, &job).await.or_skip()? {
                continue;
            }
            let rank = job.rank();
            let job = showing::view(tx, actor, showing::without_long_parts(job)).await?;
            bytes += json_bytes(&job) + 1;
            if jobs.len() == limit || bytes > tx.limits.inbox_bytes && !jobs.is_empty() {
                next_cursor = last_rank;
                break;
            }
            jobs.push(job);
            last_rank = Some(rank);
        }
        Ok(make!(Jobs { jobs, next_cursor }))
    }
}

impl History for JobRecord {
    fn changed_at(&self) -> Timestamp {
        self.updated_at
    }

    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        // Whoever takes a job that comes after it is given its evidence.
        if self.status.is_finished()
            && tx.scan(Dependency::under(self.seq, 1)).await?.next.is_none()
        {
            attachments::prune(tx, pass, &self.attachments);
            notes::prune(tx, pass, &self);
            writer::uncount(tx, &self).await?;
            pass.remove(tx, &self);
        }
        Ok(())
    }
}
