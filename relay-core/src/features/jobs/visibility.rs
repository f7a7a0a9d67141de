//! Finding a job, and who may see it.

use relay_protocol::{Error, ErrorCode, JobId, MemberId, Role};

use super::{
    queue_records::Wish,
    records::{Author, JobRecord},
};
use crate::{
    Result,
    features::{
        members::records::MemberRecord,
        scopes,
        scopes::machine::Occasion,
        sessions,
        sessions::{Viewpoint, records::SessionRecord},
    },
    frame::{Actor, Tx},
    text::quote,
    view::{Record, Scan},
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

/// The word of a member who was revoked no longer sets anyone to work.
pub(super) async fn is_orphan(tx: &mut Tx<'_>, job: &JobRecord) -> Result<bool> {
    let Some(author) = &job.author else { return Ok(false) };
    Ok(tx.need_shared::<MemberRecord>(&author.member).await?.revoked)
}

/// Whether a job is one that this worker may have, and wants.
pub(super) async fn is_for(
    tx: &mut Tx<'_>,
    job: &JobRecord,
    session: &SessionRecord,
    wish: Wish,
) -> Result<bool> {
    let is_own = job
        .author
        .as_ref()
        .map_or(session.member == MemberId::owner(), |it| it.member == session.member);
    Ok((is_own || !wish.own_member)
        && (wish.lands || !job.accepted)
        && is_open_to(tx, job, session).await?
        && !is_orphan(tx, job).await?)
}

/// Whether the caller is the job's named reviewer, or that one's person.
pub(super) async fn is_reviewer(tx: &mut Tx<'_>, actor: &Actor, job: &JobRecord) -> Result<bool> {
    let Some(reviewer) = &job.reviewer else { return Ok(false) };
    Ok(!sessions::own_or_overseen(tx, actor, vec![reviewer]).await?.is_empty())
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
    if is_in_charge(actor, job) || is_reviewer(tx, actor, job).await? {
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

pub(super) fn with_key(key: &str) -> Scan<JobRecord> {
    JobRecord::by(JobRecord::BY_KEY, key, 1)
}

pub(super) async fn by_key(tx: &mut Tx<'_>, key: &str) -> Result<Option<JobRecord>> {
    Ok(tx.scan(with_key(key)).await?.whole()?.pop())
}

/// A name is an id or a key.
pub(super) async fn by_name(tx: &mut Tx<'_>, name: &JobId) -> Result<Option<JobRecord>> {
    match JobRecord::seq_of(name) {
        Some(_) => by_id(tx, name).await,
        None => by_key(tx, name.as_str()).await,
    }
}

/// The job that the caller names. A hidden one reads as none at all.
pub(super) async fn find(tx: &mut Tx<'_>, actor: &Actor, name: &JobId) -> Result<JobRecord> {
    match by_name(tx, name).await? {
        Some(job) if may_see(tx, actor, &job).await? => Ok(job),
        _ => {
            let message = format!("there is no job {}; list the jobs", quote(name.as_str()));
            Err(Error::new(ErrorCode::NotFound, message))
        }
    }
}
