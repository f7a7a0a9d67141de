//! Ids and handles, which share one namespace so that either can name a session.

use relay_protocol::{Error, ErrorCode, Handle, SessionRef};

use super::recent;
use crate::{
    Result,
    records::SessionRecord,
    rules::{Actor, Input, Tx},
    text::{first_bytes, quote, similar},
    view::Record,
};

/// The session with this id or handle, whoever is asking.
pub(in crate::rules) async fn by_handle(
    tx: &mut Tx<'_>,
    name: &str,
) -> Result<Option<SessionRecord>> {
    if let Some(session) = tx.get(name).await? {
        return Ok(Some(session));
    }
    Ok(tx.scan(SessionRecord::by(SessionRecord::BY_HANDLE, name, 1)).await?.whole()?.pop())
}

/// The session that the caller names.
pub(in crate::rules) async fn find(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: &SessionRef,
) -> Result<SessionRecord> {
    match by_handle(tx, name.as_str()).await? {
        Some(session) => Ok(session),
        None => Err(not_found(tx, actor, name.as_str()).await?),
    }
}

/// Says that a name means nothing to the caller, with those that it may have meant.
pub(in crate::rules) async fn not_found(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: &str,
) -> Result<Error> {
    let mut others = recent(tx, SessionRecord::LIVE, None).await?.sessions;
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

pub(super) fn taken(name: &str) -> Error {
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
