//! A spawned session from its launch to its exit.

use relay_protocol::{
    AwayReason, CloseReason, Done, Launch, MemberId, Open, ReportExit, Secret, SessionId,
    SessionState, make,
};

use super::relaunches;
use crate::{
    Result,
    features::{
        mail,
        members::records::{Credential, Grants},
        sessions,
        sessions::{Change, closing, generations, parts::Origin, records::SessionRecord},
    },
    frame::{Actor, Input, Rule, Tx},
    limits::LABEL_CHARS,
    secrets,
    secrets::Digest,
    text::{first_chars, one_line, quote},
};

/// Mints the grant as a host leases the launch, so that it is never stored.
pub(crate) async fn launch(tx: &mut Tx<'_>, mut session: SessionRecord) -> Result<Option<Launch>> {
    let Some(origin) = starting(&mut session) else { return Ok(None) };
    let (grant, digest) = secrets::mint(tx.host, "grant");
    origin.grant = Some(digest.clone());
    tx.put(Credential { digest, grants: Grants::Spawn(session.id.clone()) });
    sessions::store(tx, &mut session, Change::Quiet).await?;
    let profile = session.place.profile.clone();
    Ok(Some(make!(Launch { grant, member_id: session.member, profile })))
}

/// How a session came to be, while it has yet to join.
fn starting(session: &mut SessionRecord) -> Option<&mut Origin> {
    if session.state == SessionState::Starting { session.place.spawn.as_mut() } else { None }
}

/// Ends what a session holds only while it is starting.
pub(crate) fn stop_starting(tx: &mut Tx<'_>, session: &mut SessionRecord) {
    let Some(origin) = &mut session.place.spawn else { return };
    if let Some(grant) = origin.grant.take() {
        tx.delete::<Credential>(&grant);
    }
}

/// The starting session that a grant opens for this member, if it is still good.
pub(crate) async fn granted(
    tx: &mut Tx<'_>,
    member: &MemberId,
    grant: &Secret,
) -> Result<Option<SessionRecord>> {
    let Some(Credential { grants: Grants::Spawn(id), .. }) = tx.get(&Digest::of(grant)).await?
    else {
        return Ok(None);
    };
    Ok(Some(tx.need::<SessionRecord>(&id).await?).filter(|session| session.member == *member))
}

/// Gives a starting session to the conversation of `open`, which may have `own` as a session already.
pub(crate) async fn join(
    tx: &mut Tx<'_>,
    mut session: SessionRecord,
    open: &Open,
    own: Option<SessionRecord>,
) -> Result<SessionRecord> {
    let is_same_conversation = own.as_ref().is_some_and(|own| own.id == session.id);
    if !is_same_conversation && let Some(own) = own {
        generations::displace(tx, own).await?;
    }
    stop_starting(tx, &mut session);
    if session.is_relaunching() {
        if is_same_conversation {
            relaunches::resume(tx, &mut session, open).await?;
        } else {
            relaunches::succeed(tx, &mut session, open).await?;
        }
        return Ok(session);
    }
    session.state = SessionState::Open;
    session.last_seen = tx.now;
    session.harness = open.harness.clone();
    session.native_id = open.native_id.clone();
    session.start_work();
    session.renew_progress(tx.now);
    sessions::describe(&mut session, open);
    sessions::bind(tx, &session).await?;
    sessions::store(tx, &mut session, Change::Joined).await?;
    Ok(session)
}

async fn tell_creator(
    tx: &mut Tx<'_>,
    session: &SessionRecord,
    what: &str,
    detail: Option<&str>,
) -> Result<()> {
    let Some(origin) = &session.place.spawn else { return Ok(()) };
    if tx.get::<SessionRecord>(&origin.creator).await?.is_none() {
        return Ok(());
    }
    let detail =
        detail.map(|detail| format!(": {}", quote(&one_line(detail, 500)))).unwrap_or_default();
    let mut text = format!(
        "The session that you spawned, {} ({}), {what}{detail}.",
        session.handle, session.id
    );
    if let Some(words) = &origin.last_words {
        text += &format!(" Its last turn ended with: {}", quote(words));
    }
    mail::notify_because_of(tx, &session.id, &origin.creator, text).await
}

/// Tells the creator of a session that is still starting that it will not join. If it never has, it
/// is closed.
pub(crate) async fn give_up(
    tx: &mut Tx<'_>,
    id: &SessionId,
    what: &str,
    detail: Option<&str>,
) -> Result<()> {
    let mut session: SessionRecord = tx.need(id).await?;
    if session.state == SessionState::Starting {
        stop_starting(tx, &mut session);
        tell_creator(tx, &session, what, detail).await?;
        if session.is_relaunching() {
            relaunches::abandon(tx, session).await?;
        } else {
            closing::close(tx, session, CloseReason::NeverJoined).await?;
        }
    }
    Ok(())
}

/// Tells a creator, once, that a spawned session's process has ended.
pub(crate) async fn exited(
    tx: &mut Tx<'_>,
    session: &mut SessionRecord,
    detail: Option<&str>,
) -> Result<()> {
    if let Some(origin) = &mut session.place.spawn
        && !origin.exit_told
    {
        origin.exit_told = true;
        tell_creator(tx, session, "has exited", detail).await?;
        keep_last_words(session, "");
    }
    Ok(())
}

/// A worker may give its result as plain text and go, and then no one else has it.
pub(crate) fn keep_last_words(session: &mut SessionRecord, text: &str) {
    const KEPT_CHARS: usize = 2_000;
    if let Some(origin) = &mut session.place.spawn {
        let words = first_chars(text.trim(), KEPT_CHARS);
        origin.last_words = (!words.is_empty()).then(|| words.to_owned());
    }
}

impl Rule for ReportExit {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("session", &self.session)?;
        input.optional("detail", &mut self.detail, LABEL_CHARS)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Done> {
        let mut session = sessions::find(tx, actor, &self.session).await?;
        let detail = self.detail.as_deref();
        let origin = session.place.spawn.as_ref();
        // After a handover the session is no longer the launched process's.
        let is_its_own = session.generation == origin.map_or(0, |origin| origin.generation);
        let is_repeated = session.is_relaunching() && origin.is_some_and(|it| it.grant.is_none());
        if is_repeated || !is_its_own || session.is_closed() {
            return Ok(Done::default());
        }
        if session.state == SessionState::Starting {
            give_up(tx, &session.id, "exited without joining", detail).await?;
            return Ok(Done::default());
        }
        exited(tx, &mut session, detail).await?;
        if let Some(origin) = &mut session.place.spawn {
            origin.has_exited = true;
        }
        sessions::store(tx, &mut session, Change::Quiet).await?;
        sessions::go_away(tx, &mut session, AwayReason::ProcessEnded).await?;
        relaunches::begin_if_prompted(tx, &session.id).await?;
        Ok(Done::default())
    }
}

/// Keeps a spawned session's creator informed as it goes away and comes back.
pub(crate) async fn follow(
    tx: &mut Tx<'_>,
    session: &mut SessionRecord,
    change: Change,
) -> Result<()> {
    let Some(origin) = &mut session.place.spawn else { return Ok(()) };
    match change {
        Change::Away(AwayReason::ProcessEnded) => exited(tx, session, None).await?,
        // No exit may be reported, so its last words are passed on now.
        Change::Away(_) if origin.last_words.is_some() => {
            tell_creator(tx, session, "has left", None).await?;
            keep_last_words(session, "");
        }
        Change::Returned => {
            origin.exit_told = false;
            origin.has_exited = false;
            stop_starting(tx, session);
        }
        _ => {}
    }
    Ok(())
}
