//! Finding a job, and who may see it.

use relay_protocol::{Error, ErrorCode, JobId, Role};

use super::records::{Author, JobRecord};
use crate::{
    Result,
    features::{
        scopes,
        scopes::machine::Occasion,
        sessions::{Viewpoint, records::SessionRecord},
    },
    frame::{Actor, Tx},
    text::quote,
};

pub(super) async fn by_id(tx: &mut Tx<'_>, id: &JobId) -> Result<Option<JobRecord>> {
    let Some(seq) = JobRecord::seq_of(id) else { return Ok(None) };
    Ok(tx.get::<JobRecord>(seq).await?.filter(|job| job.id == *id))
}

/// A job that a timer or another record names, so that its absence is damage.
pub(super) async fn need(tx: &mut Tx<'_>, id: &JobId) -> Result<JobRecord> {
    tx.need(JobRecord::seq_of(id).unwrap_or(0)).await
}

/// A job carries its author's words to a session and that session's back, so scope must let both
/// pass. An ancestor of the author sees it in any case.
pub(super) async fn is_open_to(
    tx: &mut Tx<'_>,
    job: &JobRecord,
    session: &SessionRecord,
) -> Result<bool> {
    let Some(Author { session: author, person, .. }) = &job.author else { return Ok(true) };
    if *author == session.id || job.taker.as_ref() == Some(&session.id) {
        return Ok(true);
    }
    let author = tx.need_shared::<SessionRecord>(author).await?;
    let from_author = Occasion { from_verified_person: *person, reply: false };
    let passes = scopes::decide(tx, &author, session, from_author).await?.passes()
        && scopes::decide(tx, session, &author, Occasion::default()).await?.passes();
    Ok(passes || scopes::is_above(tx, &session.id, &author).await?)
}

/// Whether the caller is the job's author, a person who oversees the author, or the host.
pub(super) fn is_in_charge(actor: &Actor, job: &JobRecord) -> bool {
    match &job.author {
        Some(author) => {
            actor.session_id() == Some(&author.session) || actor.oversees(&author.member)
        }
        None => actor.administers(Role::Admin),
    }
}

pub(super) async fn may_see(tx: &mut Tx<'_>, actor: &Actor, job: &JobRecord) -> Result<bool> {
    if is_in_charge(actor, job) {
        return Ok(true);
    }
    match actor.session_id() {
        Some(own) if !actor.verified => {
            let own = tx.need_shared(own).await?;
            is_open_to(tx, job, &own).await
        }
        _ => {
            Viewpoint::of(tx, actor)
                .await?
                .sees_all(tx, job.author_id().into_iter().collect())
                .await
        }
    }
}

pub(crate) async fn may_see_by_id(tx: &mut Tx<'_>, actor: &Actor, id: &JobId) -> Result<bool> {
    match by_id(tx, id).await? {
        Some(job) => may_see(tx, actor, &job).await,
        None => Ok(false),
    }
}

/// The job that the caller names. A hidden one reads as none at all.
pub(super) async fn find(tx: &mut Tx<'_>, actor: &Actor, id: &JobId) -> Result<JobRecord> {
    match by_id(tx, id).await? {
        Some(job) if may_see(tx, actor, &job).await? => Ok(job),
        _ => {
            let message = format!("there is no job {}; list the jobs", quote(id.as_str()));
            Err(Error::new(ErrorCode::NotFound, message))
        }
    }
}
