//! Changing an unfinished job.

use relay_protocol::{AddJob, ClaimEnd, EditJob, Error, ErrorCode, JobReply, JobStatus};

use super::{
    cycles, dependents, holding, life, machine::JobEvent, news, notes, queues, records::JobRecord,
    showing, terms, visibility,
};
use crate::{
    Result,
    features::{
        claims, claims::records::ClaimRecord, mail::rate_limits, sessions::records::SessionRecord,
    },
    frame::{Actor, Input, Rule, Tx, forbidden, guard},
    host::Action,
};

pub(super) fn must_be_in_charge(actor: &Actor, job: &JobRecord, verb: &str) -> Result<()> {
    if !visibility::is_in_charge(actor, job) {
        return Err(forbidden(format!("only its author, or a person over them, can {verb} a job")));
    }
    Ok(())
}

/// The job as a guard would see it if it were added so.
fn as_added(job: &JobRecord) -> AddJob {
    let mut added =
        AddJob::new(&job.title).queue(&job.queue).priority(job.priority).review(job.review);
    added.key.clone_from(&job.key);
    added.description.clone_from(&job.description);
    added.criteria.clone_from(&job.criteria);
    added.data.clone_from(&job.data);
    added.after.clone_from(&job.after);
    added.resources.clone_from(&job.resources);
    added.reviewer = job.reviewer.as_ref().map(Into::into);
    added.labels.clone_from(&job.labels);
    added.not_before = job.not_before;
    added
}

/// Makes the claims of a job that has some follow its resources.
async fn follow_resources(tx: &mut Tx<'_>, actor: &Actor, job: &JobRecord) -> Result<()> {
    let had = claims::owned_by(tx, &ClaimRecord::owner_for(&job.id)).await?;
    for claim in had.iter().filter(|claim| !job.resources.contains(&claim.resource)) {
        claims::end(tx, claim, ClaimEnd::Released).await?;
    }
    let taker_loses_it = job.status == JobStatus::Taken && !job.waiting_for.is_empty();
    if taker_loses_it {
        return Ok(());
    }
    let Some(holder) = &job.taker else { return Ok(()) };
    let Some(holder) = tx.get_shared::<SessionRecord>(holder).await? else { return Ok(()) };
    if let Some(claim) = holding::rival(tx, job, &holder.id).await? {
        let refusal = claims::held_error(tx, actor, &claim).await?;
        return Err(refusal.with(|details| details.field = Some("resources".to_owned())));
    }
    holding::claim(tx, job, &holder).await.map(drop)
}

/// Stores a job whose `fields` have been changed, and which makes no cycle.
pub(super) async fn change(
    tx: &mut Tx<'_>,
    actor: &Actor,
    job: &mut JobRecord,
    fields: &[String],
) -> Result<()> {
    let old = tx.need_shared::<JobRecord>(job.seq).await?;
    dependents::tie(tx, job, &Vec::from_iter(old.earlier().cloned())).await?;
    if job.resources != old.resources {
        follow_resources(tx, actor, job).await?;
    }
    job.edits = old.edits.saturating_add(1);
    // A script in a person's session must not put words in that person's mouth.
    if let Some(author) = &mut job.author {
        author.person &= actor.verified || actor.is_host();
    }
    let fields = fields.join(", ");
    let mut note = notes::draft(tx, actor.session_id(), job, "edit").await?;
    note.text = Some(format!("Changed: {fields}."));
    notes::add(tx, job, note);
    life::apply(tx, job, JobEvent::Settle, Some(actor)).await?;
    match job.status {
        JobStatus::Taken if job.taker.as_ref() != actor.session_id() => {
            let what = format!("was edited; read it again. Changed: {fields}.");
            news::tell_holder(tx, job, &fields, &what).await
        }
        JobStatus::Submitted if job.reviewer != old.reviewer => {
            news::tell_author(tx, job, actor.session_id()).await
        }
        _ => Ok(()),
    }
}

/// Admits a text that a blank one removes.
fn admit_text(
    input: &mut Input<'_>,
    field: &str,
    text: &mut Option<String>,
    max: usize,
) -> Result<()> {
    if text.is_some() {
        input.optional(field, text, max)?;
        text.get_or_insert_default();
    }
    Ok(())
}

impl Rule for EditJob {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        let limits = input.limits;
        input.id("job_id", &self.job_id)?;
        self.title.iter_mut().try_for_each(|title| terms::admit_title(input, title))?;
        admit_text(input, "description", &mut self.description, limits.job_description_chars)?;
        admit_text(input, "criteria", &mut self.criteria, limits.task_chars)?;
        input.data(&mut self.data)?;
        queues::admit(input, &mut self.queue)?;
        input.range("priority", self.priority, 0..=4)?;
        self.after.iter_mut().try_for_each(|after| terms::admit_after(input, after))?;
        self.resources.iter_mut().try_for_each(|it| terms::admit_resources(input, it))?;
        input.ids("reviewer", &self.reviewer)?;
        self.labels.iter_mut().try_for_each(|labels| terms::admit_labels(input, labels))?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<JobReply> {
        let old = visibility::find(tx, actor, &self.job_id).await?;
        must_be_in_charge(actor, &old, "edit")?;
        if old.status.is_finished() {
            let advice =
                if old.status == JobStatus::Done { "add another" } else { "reopen it first" };
            let message =
                format!("job {} is {}, so you cannot edit it; {advice}", old.name(), old.status);
            return Err(Error::new(ErrorCode::Conflict, message));
        }
        if self.edits.is_some_and(|seen| seen != old.edits) {
            let message = format!("job {} has been edited since; read it again", old.name());
            return Err(Error::new(ErrorCode::Conflict, message));
        }
        let mut job = edited(tx, actor, self, old.clone()).await?;
        let mut fields = terms::differences(&old, &job);
        if job.waits_until() != old.waits_until() && job.not_before == old.not_before {
            fields.push("not_before".to_owned());
        }
        if !fields.is_empty() {
            if job.after != old.after {
                cycles::order(tx, &[&job], job.seq).await?.map_err(|cycle| cycle.error)?;
            }
            guard::ask(tx, actor.session_id(), &[], Action::Job(&as_added(&job))).await?;
            rate_limits::charge_for_job(tx, actor).await?;
            change(tx, actor, &mut job, &fields).await?;
        }
        showing::reply(tx, actor, job).await
    }
}

async fn edited(
    tx: &mut Tx<'_>,
    actor: &Actor,
    edit: &EditJob,
    mut job: JobRecord,
) -> Result<JobRecord> {
    let edit = edit.clone();
    let unless_blank = |text: String| (!text.is_empty()).then_some(text);
    job.title = edit.title.unwrap_or(job.title);
    job.description = edit.description.map_or(job.description, unless_blank);
    job.criteria = edit.criteria.map_or(job.criteria, unless_blank);
    job.data = edit.data.or(job.data);
    job.queue = edit.queue.unwrap_or(job.queue);
    job.priority = edit.priority.unwrap_or(job.priority);
    job.resources = edit.resources.unwrap_or(job.resources);
    job.labels = edit.labels.unwrap_or(job.labels);
    if let Some(name) = &edit.reviewer {
        job.reviewer = Some(terms::reviewer(tx, actor, name).await?);
        job.review = true;
    }
    job.review = edit.review.unwrap_or(job.review);
    if edit.not_before.is_some() {
        job.not_before = edit.not_before;
        job.snoozed_until = None;
        job.backs_off_until = None;
    }
    if let Some(names) = &edit.after {
        let mut after = Vec::new();
        for name in names {
            after.push(terms::earlier(tx, actor, name).await?);
        }
        terms::set_after(&mut job, after);
        // This is the way on from a part that is not wanted.
        for part in std::mem::take(&mut job.parts) {
            if visibility::by_id(tx, &part)
                .await?
                .is_some_and(|it| it.status != JobStatus::Cancelled)
            {
                job.parts.push(part);
            }
        }
    }
    Ok(job)
}
