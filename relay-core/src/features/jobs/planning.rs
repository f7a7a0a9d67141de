//! Adding jobs: one, a whole plan, or the parts of another.

use std::collections::BTreeMap;

use relay_protocol::{
    AddJob, AppliedPlan, ApplyPlan, Error, ErrorCode, JobId, JobReply, JobStatus, NewAttachment,
    PlanChange, PlannedJob, make,
};
use serde_json::json;

use super::{
    cycles, dependents, editing,
    machine::WaitsFor,
    news,
    records::{Author, JobRecord},
    showing, terms, visibility, writer,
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
    limits::PLAN_JOBS,
    secrets::Digest,
    text::quote,
};

const DEFAULT_PRIORITY: u32 = 2;
/// How many splits may lead to one job.
const DEPTH: u32 = 8;

/// Where some jobs come from.
#[derive(Clone, Copy)]
enum Batch<'a> {
    Single,
    /// A key that is known names the job to change.
    Plan,
    PartsOf(&'a JobRecord),
}

/// A job as it is to be.
struct Draft {
    job: JobRecord,
    change: PlanChange,
    fields: Vec<String>,
}

impl Batch<'_> {
    fn blame(self, error: Error, nth: usize, wanted: &[AddJob]) -> Error {
        match (self, wanted.get(nth)) {
            (Self::Plan, Some(job)) => terms::in_job(error, "jobs", nth, job),
            (Self::PartsOf(_), Some(job)) => terms::in_job(error, "parts", nth, job),
            _ => error,
        }
    }
}

/// The job that has this key, or a new one with its number.
async fn find_or_number(
    tx: &mut Tx<'_>,
    actor: &Actor,
    batch: Batch<'_>,
    wanted: &AddJob,
) -> Result<Draft> {
    if let Some(key) = &wanted.key
        && let Some(job) = visibility::by_key(tx, key).await?
    {
        if !matches!(batch, Batch::Plan) || !visibility::may_see(tx, actor, &job).await? {
            let message = format!("another job has the key {}; pick another", quote(key));
            let taken = Error::new(ErrorCode::Conflict, message);
            return Err(taken.with(|details| details.field = Some("key".to_owned())));
        }
        let change =
            if job.status.is_finished() { PlanChange::Finished } else { PlanChange::Unchanged };
        return Ok(Draft { job, change, fields: Vec::new() });
    }
    let author = match batch {
        Batch::PartsOf(whole) => whole.author.clone(),
        _ if actor.is_host() => None,
        _ => {
            let session = actor.own_id()?.clone();
            receipts::open_mailbox(tx, &session).await?;
            Some(Author { session, member: actor.member_or_owner(), person: actor.verified })
        }
    };
    let seq = tx.head.backlog.last_job.saturating_add(1);
    tx.head.backlog.last_job = seq;
    let id = format!("job_{seq}_{}", tx.host.random_word::<4>()).into();
    let job = JobRecord { key: wanted.key.clone(), ..JobRecord::new(seq, id, author, tx.now) };
    Ok(Draft { job, change: PlanChange::Added, fields: Vec::new() })
}

/// Makes a draft say what is wanted of it. `ids` are those of the batch's own keys.
async fn describe(
    tx: &mut Tx<'_>,
    actor: &Actor,
    batch: Batch<'_>,
    (draft, wanted): (&mut Draft, &AddJob),
    ids: &BTreeMap<String, JobId>,
) -> Result<()> {
    let mut job = draft.job.clone();
    job.title.clone_from(&wanted.title);
    job.description.clone_from(&wanted.description);
    job.criteria.clone_from(&wanted.criteria);
    job.data.clone_from(&wanted.data);
    job.queue = wanted.queue.as_deref().unwrap_or(relay_protocol::DEFAULT_QUEUE).to_owned();
    job.priority = wanted.priority.unwrap_or(DEFAULT_PRIORITY);
    if !claims::resource::all_same(&job.resources, &wanted.resources) {
        job.resources.clone_from(&wanted.resources);
    }
    job.review = wanted.review || wanted.reviewer.is_some();
    job.labels.clone_from(&wanted.labels);
    job.not_before = wanted.not_before;
    job.enclosed = (!wanted.attachments.is_empty())
        .then(|| Digest::fingerprint(json!(wanted.attachments).to_string().as_bytes()));
    job.reviewer = match &wanted.reviewer {
        Some(name) => Some(terms::reviewer(tx, actor, name).await?),
        None => None,
    };
    if let Batch::PartsOf(whole) = batch {
        job.depth = whole.depth + 1;
        job.queue.clone_from(&whole.queue);
        job.review = whole.review;
        job.reviewer.clone_from(&whole.reviewer);
        job.priority = wanted.priority.unwrap_or(whole.priority);
    }
    let mut after = Vec::new();
    for name in &wanted.after {
        after.push(match ids.get(name.as_str()) {
            Some(id) => id.clone(),
            None => terms::earlier(tx, actor, name).await?,
        });
    }
    terms::set_after(&mut job, after);
    if draft.change != PlanChange::Added {
        draft.fields = terms::differences(&draft.job, &job);
        if draft.fields.is_empty() {
            return Ok(());
        }
        editing::must_be_in_charge(actor, &job, "change")?;
        draft.change = PlanChange::Changed;
    }
    draft.job = job;
    guard::ask(tx, actor.session_id(), &[], Action::Job(wanted)).await
}

/// Puts an author's attachments in place of those that it gave before.
fn enclose(tx: &mut Tx<'_>, job: &mut JobRecord, new: &[NewAttachment]) -> Result<()> {
    let all = std::mem::take(&mut job.attachments).into_iter();
    let (takers, old): (Vec<_>, Vec<_>) = all.partition(|it| job.attached_in.contains_key(&it.id));
    attachments::remove(tx, &old);
    job.attachments = attachments::store(tx, new, || AttachmentOwner::Job(job.id.clone()))?;
    job.attachments.extend(takers);
    Ok(())
}

async fn store(tx: &mut Tx<'_>, actor: &Actor, draft: &mut Draft, wanted: &AddJob) -> Result<()> {
    let job = &mut draft.job;
    match draft.change {
        PlanChange::Added => {
            writer::must_have_room(tx)?;
            enclose(tx, job, &wanted.attachments)?;
            dependents::tie(tx, job, &[]).await?;
            if job.state(tx.now, tx.limits).waits_for == WaitsFor::Nothing {
                job.status = JobStatus::Ready;
            }
            writer::insert(tx, job).await?;
            news::follow(tx, None, job).await
        }
        PlanChange::Changed => {
            // A change to an earlier job of the plan may have moved this one.
            let stored = tx.need_shared::<JobRecord>(job.seq).await?;
            job.status = stored.status;
            job.held_up.clone_from(&stored.held_up);
            if job.enclosed != stored.enclosed {
                enclose(tx, job, &wanted.attachments)?;
            }
            editing::change(tx, actor, job, &draft.fields).await
        }
        _ => Ok(()),
    }
}

/// Adds or changes jobs that may come after each other in any order.
async fn plan(
    tx: &mut Tx<'_>,
    actor: &Actor,
    batch: Batch<'_>,
    wanted: &[AddJob],
) -> Result<Vec<Draft>> {
    let last_stored = tx.head.backlog.last_job;
    let keys = wanted.iter().filter_map(|job| job.key.as_deref());
    tx.prefetch(keys.map(|key| visibility::with_key(key).into()).collect::<Vec<_>>()).await?;
    let mut drafts = Vec::with_capacity(wanted.len());
    let mut ids = BTreeMap::new();
    for (nth, job) in wanted.iter().enumerate() {
        let draft = find_or_number(tx, actor, batch, job).await;
        let draft = draft.map_err(|error| batch.blame(error, nth, wanted))?;
        ids.extend(job.key.clone().map(|key| (key, draft.job.id.clone())));
        drafts.push(draft);
    }
    for (nth, (draft, job)) in drafts.iter_mut().zip(wanted).enumerate() {
        if draft.change != PlanChange::Finished {
            let described = describe(tx, actor, batch, (draft, job), &ids).await;
            described.map_err(|error| batch.blame(error, nth, wanted))?;
        }
    }
    let mut jobs: Vec<_> = drafts.iter().map(|draft| &draft.job).collect();
    let mut whole = None;
    if let Batch::PartsOf(job) = batch {
        let parts = jobs.iter().map(|part| part.id.clone()).collect();
        whole = Some(JobRecord { parts, ..job.clone() });
    }
    jobs.extend(&whole);
    let order = cycles::order(tx, &jobs, last_stored).await?;
    let order = order.map_err(|cycle| batch.blame(cycle.error, cycle.nth, wanted))?;
    for nth in order.into_iter().filter(|&nth| nth < wanted.len()) {
        let stored = store(tx, actor, &mut drafts[nth], &wanted[nth]).await;
        stored.map_err(|error| batch.blame(error, nth, wanted))?;
    }
    rate_limits::charge_for_job(tx, actor).await?;
    Ok(drafts)
}

/// Adds the parts of a job, and makes it wait for them. The caller stores it.
pub(super) async fn split(
    tx: &mut Tx<'_>,
    actor: &Actor,
    job: &mut JobRecord,
    parts: &[AddJob],
) -> Result<()> {
    let max = tx.limits.job_dependencies;
    if job.depth >= DEPTH || job.parts.len() + parts.len() > max {
        let message =
            format!("a job has at most {max} parts, and parts go {DEPTH} deep; do it whole");
        return Err(Error::new(ErrorCode::Limit, message));
    }
    let tied: Vec<_> = job.earlier().cloned().collect();
    let drafts = plan(tx, actor, Batch::PartsOf(job), parts).await?;
    job.parts.extend(drafts.into_iter().map(|draft| draft.job.id));
    dependents::tie(tx, job, &tied).await
}

impl Rule for AddJob {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        terms::admit(input, self)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<JobReply> {
        let added = plan(tx, actor, Batch::Single, std::slice::from_ref(self)).await?.remove(0);
        showing::reply(tx, actor, added.job).await
    }
}

impl Rule for ApplyPlan {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.list("jobs", &self.jobs, PLAN_JOBS)?;
        if let Some(nth) = self.jobs.iter().position(|job| job.key.is_none()) {
            let missing = Error::invalid("key", "is needed, so that the plan can be applied again");
            return Err(terms::in_job(missing, "jobs", nth, &self.jobs[nth]));
        }
        terms::admit_all(input, "jobs", &mut self.jobs)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<AppliedPlan> {
        let before = tx.savepoint();
        let drafts = plan(tx, actor, Batch::Plan, &self.jobs).await?;
        if self.dry_run {
            tx.roll_back(&before);
        }
        let planned = |Draft { job, change, fields }| {
            let exists = !self.dry_run || change != PlanChange::Added;
            make!(PlannedJob {
                key: job.key.unwrap_or_default(),
                id: exists.then_some(job.id),
                change,
                fields
            })
        };
        Ok(make!(AppliedPlan {
            jobs: drafts.into_iter().map(planned).collect(),
            redacted: tx.redacted
        }))
    }
}
