//! Adding a job.

use relay_protocol::{AddJob, JobId, JobReply, JobStatus};

use super::{
    dependents, listing, moving, news,
    records::{Author, Dependency, JobRecord},
    visibility,
};
use crate::{
    Result,
    features::{
        attachments,
        attachments::records::AttachmentOwner,
        claims,
        mail::{rate_limits, receipts},
    },
    frame::{Actor, Input, Rule, Tx, guard},
    host::Action,
    limits::JOB_TITLE_CHARS,
};

pub(super) const DEFAULT_QUEUE: &str = "default";

const DEFAULT_PRIORITY: u32 = 2;

fn drop_repeats<T: PartialEq>(items: &mut Vec<T>) {
    for item in std::mem::take(items) {
        if !items.contains(&item) {
            items.push(item);
        }
    }
}

async fn author(tx: &mut Tx<'_>, actor: &Actor) -> Result<Option<Author>> {
    if actor.is_host() {
        return Ok(None);
    }
    let session = actor.own_id()?.clone();
    receipts::open_mailbox(tx, &session).await?;
    Ok(Some(Author { session, member: actor.member_or_owner(), person: actor.verified }))
}

impl Rule for AddJob {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        let limits = input.limits;
        input.text("title", &mut self.title, JOB_TITLE_CHARS)?;
        input.join_lines(&mut self.title, usize::MAX);
        input.optional("description", &mut self.description, limits.job_description_chars)?;
        input.optional("criteria", &mut self.criteria, limits.task_chars)?;
        input.data(&mut self.data)?;
        input.attachments(&mut self.attachments)?;
        listing::admit_queue(input, &mut self.queue)?;
        input.range("priority", self.priority, 0..=4)?;
        input.list("after", &self.after, limits.job_dependencies)?;
        input.ids("after", &self.after)?;
        drop_repeats(&mut self.after);
        input.list("resources", &self.resources, limits.job_resources)?;
        for resource in &mut self.resources {
            claims::admit_wanted(input, "resources", resource)?;
        }
        drop_repeats(&mut self.resources);
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<JobReply> {
        let author = author(tx, actor).await?;
        guard::ask(tx, actor.session_id(), &[], Action::Job(self)).await?;
        moving::must_have_room(tx)?;
        let backlog = &mut tx.head.backlog;
        backlog.last_job = backlog.last_job.saturating_add(1);
        backlog.unfinished = backlog.unfinished.saturating_add(1);
        let seq = backlog.last_job;
        let id: JobId = format!("job_{seq}_{}", tx.host.random_word::<4>()).into();
        let mut job = JobRecord {
            attachments: attachments::store(tx, &self.attachments, || {
                AttachmentOwner::Job(id.clone())
            })?,
            seq,
            id,
            title: self.title.clone(),
            status: if self.after.is_empty() { JobStatus::Ready } else { JobStatus::Waiting },
            queue: self.queue.as_deref().unwrap_or(DEFAULT_QUEUE).to_owned(),
            priority: self.priority.unwrap_or(DEFAULT_PRIORITY),
            author,
            attempt: 0,
            taker: None,
            failures: 0,
            due_at: None,
            after: self.after.clone(),
            waiting_for: self.after.clone(),
            stuck_on: Vec::new(),
            resources: self.resources.clone(),
            review: self.review,
            description: self.description.clone(),
            criteria: self.criteria.clone(),
            data: self.data.clone(),
            note: None,
            evidence: None,
            output: None,
            updated_at: tx.now,
        };
        // It can name only jobs that exist already, so there are no cycles.
        for id in &self.after {
            let earlier = visibility::find(tx, actor, id).await?;
            tx.put(Dependency { earlier: earlier.seq, later: seq });
            dependents::note(&mut job, &earlier);
        }
        rate_limits::charge_for_job(tx, actor).await?;
        moving::store(tx, &mut job);
        news::tell_of_being_stuck(tx, &job).await?;
        listing::reply(tx, actor, job).await
    }
}
