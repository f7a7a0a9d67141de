//! Admitting the name of a resource.

use relay_protocol::Error;

use super::resource;
use crate::{Result, frame::Input};

/// A resource is part of a key, which every store must be able to index.
const RESOURCE_BYTES: usize = 1_024;

/// How often a resource is cleaned and spelled at most. Spelling can bring a secret to light, as
/// when backslashes become the slashes of a URL with a password.
const SPELLING_ROUNDS: usize = 8;

pub(super) fn admit_resource(
    input: &mut Input<'_>,
    field: &str,
    spelling: &mut String,
) -> Result<()> {
    // First, or the closing quote could pair with one in the name and pass for the end of a secret.
    if let Some(name) = resource::unquoted(spelling) {
        *spelling = name.to_owned();
    }
    for _ in 0..SPELLING_ROUNDS {
        let given = spelling.clone();
        input.text(field, spelling, RESOURCE_BYTES)?;
        *spelling =
            resource::normalise(spelling).map_err(|problem| Error::invalid(field, problem))?;
        if *spelling == given {
            break;
        }
    }
    if spelling.len() > RESOURCE_BYTES || spelling.contains(char::is_control) {
        let problem = format!("takes at most {RESOURCE_BYTES} bytes on one line");
        return Err(Error::invalid(field, problem));
    }
    Ok(())
}

/// Admits what is to be claimed, which must be able to protect something.
pub(crate) fn admit_wanted(
    input: &mut Input<'_>,
    field: &str,
    spelling: &mut String,
) -> Result<()> {
    let is_quoted = resource::unquoted(spelling).is_some();
    admit_resource(input, field, spelling)?;
    if is_quoted {
        return Ok(());
    }
    resource::must_name_one_path(spelling).map_err(|problem| Error::invalid(field, problem))
}
