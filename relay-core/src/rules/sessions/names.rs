//! Ids and handles, which share one namespace so that either can name a session.

use relay_protocol::{Error, ErrorCode, Handle, SessionRef};

use super::recent;
use crate::{
    Result,
    machines::scope::Source,
    records::SessionRecord,
    rules::{
        Actor, Input, Tx, pairs,
        teams::{audit, scopes::Viewpoint},
    },
    text::{first_bytes, quote, similar},
    view::Record,
};

/// The session with this id or handle, whoever is asking.
pub(in crate::rules) async fn by_handle(
    tx: &mut Tx<'_>,
    name: &str,
) -> Result<Option<SessionRecord>> {
    // The record that stands for a whole paired relay is no session.
    if name.ends_with('/') {
        return Ok(None);
    }
    if let Some(session) = tx.get(name).await? {
        return Ok(Some(session));
    }
    Ok(tx.scan(SessionRecord::by(SessionRecord::BY_HANDLE, name, 1)).await?.whole()?.pop())
}

/// The session that the caller names, if it may see it. A hidden one reads as none at all.
pub(in crate::rules) async fn find(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: &SessionRef,
) -> Result<SessionRecord> {
    let viewpoint = Viewpoint::of(tx, actor).await?;
    find_from(tx, actor, &viewpoint, name.as_str()).await
}

/// Like [`find`], for a caller that is rewriting its own lists and so is not bound by them.
pub(in crate::rules) async fn find_to_admit(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: &str,
) -> Result<SessionRecord> {
    let viewpoint = Viewpoint::of(tx, actor).await?.without(&Source::Own);
    find_from(tx, actor, &viewpoint, name).await
}

async fn find_from(
    tx: &mut Tx<'_>,
    actor: &Actor,
    viewpoint: &Viewpoint<'_>,
    name: &str,
) -> Result<SessionRecord> {
    let Some(session) = by_handle(tx, name).await? else {
        return Err(not_found(tx, actor, name).await?);
    };
    if viewpoint.sees(tx, &session).await? {
        return Ok(session);
    }
    let error = not_found(tx, actor, name).await?;
    Err(audit::refusal(tx, actor, &[&session.id], "out of scope", error))
}

pub(in crate::rules) async fn named_or_own(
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
pub(in crate::rules) async fn not_found(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: &str,
) -> Result<Error> {
    if let Some(error) = pairs::access::explain(tx, actor, name).await? {
        return Ok(error);
    }
    let live = recent(tx, SessionRecord::LIVE, None).await?.sessions;
    let mut others = Viewpoint::of(tx, actor).await?.filter(tx, live).await?;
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

pub(in crate::rules) fn taken(name: &str) -> Error {
    Error::new(
        ErrorCode::Conflict,
        format!("another session is {}; pick another name", quote(name)),
    )
}

/// A free handle that recalls `label`: the label itself if `plain` and that is free.
pub(super) async fn make_up(tx: &mut Tx<'_>, label: &str, plain: bool) -> Result<Handle> {
    let label = label.to_ascii_lowercase();
    let words: Vec<_> =
        label.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty()).collect();
    let stem = if words.is_empty() { "anon".to_owned() } else { words.join("-") };
    let stem = first_bytes(&stem, 40);
    let mut handle = Handle::from(stem);
    if plain
        && Input::new(tx.host).handle("handle", &handle).is_ok()
        && by_handle(tx, stem).await?.is_none()
    {
        return Ok(handle);
    }
    for _ in 0..16 {
        handle = format!("{stem}-{}", tx.host.random_word::<4>()).into();
        if by_handle(tx, handle.as_str()).await?.is_none() {
            return Ok(handle);
        }
    }
    Err(taken(handle.as_str()))
}
