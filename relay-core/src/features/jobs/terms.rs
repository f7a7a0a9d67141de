//! What an author says of a job: admitting it, and telling two versions apart.

use std::collections::BTreeSet;

use relay_protocol::{AddJob, Error, JobId, SessionId, SessionRef};

use super::{queues, records::JobRecord, visibility};
use crate::{
    Result,
    features::{claims, sessions},
    frame::{Actor, Input, Tx},
    limits::{JOB_KEY_CHARS, JOB_LABELS, JOB_TITLE_CHARS},
    secrets,
    text::{first_chars, quote},
};

fn drop_repeats<T: PartialEq>(items: &mut Vec<T>) {
    for item in std::mem::take(items) {
        if !items.contains(&item) {
            items.push(item);
        }
    }
}

fn admit_key(input: &Input<'_>, key: &String) -> Result<()> {
    let is_allowed = |character: char| character.is_alphanumeric() || "._-/:".contains(character);
    if !key.starts_with(char::is_alphanumeric)
        || key.chars().count() > JOB_KEY_CHARS
        || !key.chars().all(is_allowed)
    {
        let problem = format!(
            "takes 1 to {JOB_KEY_CHARS} letters, digits and . _ - / :, with a letter or a digit first"
        );
        return Err(Error::invalid("key", problem));
    }
    if JobRecord::seq_of(&key.as_str().into()).is_some() {
        return Err(Error::invalid("key", "cannot look like a job's id"));
    }
    input.id("key", key)
}

pub(super) fn admit_title(input: &mut Input<'_>, title: &mut String) -> Result<()> {
    input.text("title", title, JOB_TITLE_CHARS)?;
    input.join_lines(title, usize::MAX);
    Ok(())
}

pub(super) fn admit_after(input: &Input<'_>, after: &mut Vec<JobId>) -> Result<()> {
    input.list("after", after, input.limits.job_dependencies)?;
    input.ids("after", &*after)?;
    drop_repeats(after);
    Ok(())
}

pub(super) fn admit_resources(input: &mut Input<'_>, resources: &mut Vec<String>) -> Result<()> {
    input.list("resources", resources, input.limits.job_resources)?;
    resources.iter_mut().try_for_each(|it| claims::admit_wanted(input, "resources", it))?;
    drop_repeats(resources);
    Ok(())
}

pub(super) fn admit_labels(input: &mut Input<'_>, labels: &mut Vec<String>) -> Result<()> {
    input.list("labels", labels, JOB_LABELS)?;
    for label in labels.iter_mut() {
        input.text("labels", label, JOB_KEY_CHARS)?;
        input.join_lines(label, usize::MAX);
        *label = label.to_lowercase();
    }
    drop_repeats(labels);
    Ok(())
}

pub(super) fn admit(input: &mut Input<'_>, job: &mut AddJob) -> Result<()> {
    let limits = input.limits;
    job.key.iter().try_for_each(|key| admit_key(input, key))?;
    admit_title(input, &mut job.title)?;
    input.optional("description", &mut job.description, limits.job_description_chars)?;
    input.optional("criteria", &mut job.criteria, limits.task_chars)?;
    input.data(&mut job.data)?;
    input.attachments(&mut job.attachments)?;
    queues::admit(input, &mut job.queue)?;
    input.range("priority", job.priority, 0..=4)?;
    admit_after(input, &mut job.after)?;
    admit_resources(input, &mut job.resources)?;
    input.ids("reviewer", &job.reviewer)?;
    admit_labels(input, &mut job.labels)
}

/// Admits the jobs of a plan or the parts of a job, which are the list `field`.
pub(super) fn admit_all(input: &mut Input<'_>, field: &str, jobs: &mut [AddJob]) -> Result<()> {
    let mut keys = BTreeSet::new();
    for (nth, job) in jobs.iter_mut().enumerate() {
        let mut admitted = admit(input, job);
        if job.request_id.is_some() {
            admitted =
                Err(Error::invalid("request_id", "is for the whole call, and not for one job"));
        }
        if job.key.as_ref().is_some_and(|key| !keys.insert(key.clone())) {
            admitted = admitted.and(Err(Error::invalid("key", "is given to two jobs")));
        }
        admitted.map_err(|error| in_job(error, field, nth, job))?;
    }
    Ok(())
}

/// Says in an error which job of a list it is about.
pub(super) fn in_job(error: Error, list: &str, nth: usize, job: &AddJob) -> Error {
    let name = match &job.key {
        Some(key) if !secrets::appears_in(key) => quote(first_chars(key, JOB_KEY_CHARS)),
        _ => (nth + 1).to_string(),
    };
    let field = error.details().field.as_ref().map(|field| format!(".{field}")).unwrap_or_default();
    Error::new(error.code(), format!("job {name}: {}", error.message())).with(|details| {
        details.clone_from(error.details());
        details.field = Some(format!("{list}[{nth}]{field}"));
    })
}

/// The fields in which two versions of a job differ.
pub(super) fn differences(old: &JobRecord, new: &JobRecord) -> Vec<String> {
    let fields = [
        ("title", old.title != new.title),
        ("description", old.description != new.description),
        ("criteria", old.criteria != new.criteria),
        ("data", old.data != new.data),
        ("attachments", old.enclosed != new.enclosed),
        ("queue", old.queue != new.queue),
        ("priority", old.priority != new.priority),
        ("after", old.after != new.after || old.parts != new.parts),
        ("resources", old.resources != new.resources),
        ("review", old.review != new.review),
        ("reviewer", old.reviewer != new.reviewer),
        ("labels", old.labels != new.labels),
        ("not_before", old.not_before != new.not_before),
    ];
    fields.into_iter().filter(|&(_, differs)| differs).map(|(name, _)| name.to_owned()).collect()
}

/// The session that is named as a reviewer.
pub(super) async fn reviewer(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: &SessionRef,
) -> Result<SessionId> {
    let in_field = |error: Error| error.with(|details| details.field = Some("reviewer".to_owned()));
    let session = sessions::find(tx, actor, name).await.map_err(in_field)?;
    sessions::must_be_local(&session, "make it a reviewer").map_err(in_field)?;
    Ok(session.id)
}

/// The job that is named as one to come after.
pub(super) async fn earlier(tx: &mut Tx<'_>, actor: &Actor, name: &JobId) -> Result<JobId> {
    let in_field = |error: Error| error.with(|details| details.field = Some("after".to_owned()));
    Ok(visibility::find(tx, actor, name).await.map_err(in_field)?.id)
}

/// Sets what a job comes after. Two names may be of one job.
pub(super) fn set_after(job: &mut JobRecord, mut after: Vec<JobId>) {
    drop_repeats(&mut after);
    job.after = after;
}
