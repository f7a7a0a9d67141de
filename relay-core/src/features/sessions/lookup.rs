//! Finding the session that a caller names.

use relay_protocol::{Error, ErrorCode, SessionRef};

use super::{
    listing, names,
    records::{SessionRecord, Shelf},
    visibility::Viewpoint,
};
use crate::{
    Result,
    features::{audit, seams},
    frame::{Actor, Tx, forbidden},
    text::{quote, similar},
};

/// The session that the caller names, if it may see it. A hidden one reads as none at all.
pub(crate) async fn find(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: &SessionRef,
) -> Result<SessionRecord> {
    let viewpoint = Viewpoint::of(tx, actor).await?;
    find_from(tx, actor, &viewpoint, name.as_str()).await
}

pub(crate) async fn find_from(
    tx: &mut Tx<'_>,
    actor: &Actor,
    viewpoint: &Viewpoint<'_>,
    name: &str,
) -> Result<SessionRecord> {
    let Some(session) = names::by_handle(tx, name).await? else {
        return Err(not_found(tx, actor, name).await?);
    };
    if viewpoint.sees(tx, &session).await? {
        return Ok(session);
    }
    let error = not_found(tx, actor, name).await?;
    Err(audit::refusal(tx, actor, &[&session.id], "out of scope", error))
}

pub(crate) async fn named_or_own(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: Option<&SessionRef>,
) -> Result<SessionRecord> {
    match name {
        Some(name) => find(tx, actor, name).await,
        None => actor.session(tx).await,
    }
}

/// Says that a name means nothing to the caller, with those that it may have meant.
pub(crate) async fn not_found(tx: &mut Tx<'_>, actor: &Actor, name: &str) -> Result<Error> {
    if let Some(error) = seams::explain_name(tx, actor, name).await? {
        return Ok(error);
    }
    let mut known = listing::live(tx).await?;
    known.merge(listing::on_shelf(tx, Shelf::People, (None, None), tx.limits.members).await?);
    known.merge(listing::ended(tx, None, tx.limits.ended_sessions).await?);
    let mut others = Viewpoint::of(tx, actor).await?.filter(tx, known.sessions).await?;
    others.retain(|session| Some(&session.id) != actor.session_id());
    let by_id = name.starts_with("ses_");
    let names = others.iter().map(|s| if by_id { s.id.as_str() } else { s.handle.as_str() });
    let suggestions = similar(name, names);
    let advice = match suggestions.as_slice() {
        [] => "discover who is here".to_owned(),
        names => format!("did you mean {}?", names.join(" or ")),
    };
    let error = Error::new(ErrorCode::NotFound, format!("no session is {}; {advice}", quote(name)));
    Ok(error.with(|details| details.suggestions = suggestions))
}

/// Refuses to treat a stand-in as if it were the session itself.
pub(crate) fn must_be_local(session: &SessionRecord, what: &str) -> Result<()> {
    if session.is_remote() {
        let message = format!("{} is on a paired relay, so you cannot {what}", session.handle);
        return Err(Error::new(ErrorCode::Forbidden, message));
    }
    Ok(())
}

/// The session that the caller names, if it is another agent's. `verb` is what the caller would do.
pub(crate) async fn other_agent(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: &SessionRef,
    verb: &str,
) -> Result<SessionRecord> {
    let session = find(tx, actor, name).await?;
    let why = if actor.session_id() == Some(&session.id) {
        format!("no session can {verb} itself")
    } else if !session.is_agent() {
        format!("you can {verb} only an agent's session")
    } else {
        return Ok(session);
    };
    Err(audit::refusal(tx, actor, &[&session.id], verb, forbidden(why)))
}
