//! Ids and handles, which share one namespace so that either can name a session.

use relay_protocol::{Error, ErrorCode, Handle};

use super::records::SessionRecord;
use crate::{
    Result,
    frame::{Input, Tx},
    text::{first_bytes, quote},
    view::Record,
};

/// The session with this id or handle, whoever is asking.
pub(crate) async fn by_handle(tx: &mut Tx<'_>, name: &str) -> Result<Option<SessionRecord>> {
    // The record that stands for a whole paired relay is no session.
    if name.ends_with('/') {
        return Ok(None);
    }
    if let Some(session) = tx.get(name).await? {
        return Ok(Some(session));
    }
    Ok(tx.scan(SessionRecord::by(SessionRecord::BY_HANDLE, name, 1)).await?.whole()?.pop())
}

pub(crate) fn taken(name: &str) -> Error {
    Error::new(
        ErrorCode::Conflict,
        format!("another session is {}; pick another name", quote(name)),
    )
}

/// What a handle keeps of a label.
fn stem(label: &str) -> String {
    let label = label.to_ascii_lowercase();
    let words: Vec<_> =
        label.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty()).collect();
    let stem = if words.is_empty() { "anon".to_owned() } else { words.join("-") };
    first_bytes(&stem, 40).to_owned()
}

/// A person's own name as a handle, or one like it if that is taken.
pub(super) async fn handle_for_person(tx: &mut Tx<'_>, name: &str) -> Result<Handle> {
    let handle = Handle::from(stem(name));
    let is_valid = Input::new(tx.host, tx.limits).handle("handle", &handle).is_ok();
    if is_valid && by_handle(tx, handle.as_str()).await?.is_none() {
        return Ok(handle);
    }
    generate_handle(tx, name).await
}

/// A free handle that starts with `label`.
pub(crate) async fn generate_handle(tx: &mut Tx<'_>, label: &str) -> Result<Handle> {
    let stem = stem(label);
    let mut handle = Handle::from(stem.as_str());
    for _ in 0..16 {
        handle = format!("{stem}-{}", tx.host.random_word::<4>()).into();
        if by_handle(tx, handle.as_str()).await?.is_none() {
            return Ok(handle);
        }
    }
    Err(taken(handle.as_str()))
}
