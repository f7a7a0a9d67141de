//! What the host allows, above anything that sessions and people set.

use relay_protocol::{ApprovalKind, Error, Selector};
use serde::{Deserialize, Serialize};

use crate::{Result, features::scopes::selector::ScopeEntry};

/// The host's rules for teams. Nobody in a workspace can loosen them.
///
/// By default every session may message every other. Engines that share a store should share
/// their policy.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Policy {
    /// Makes ancestors obey the lists of their descendants too.
    pub strict: bool,
    /// Makes messages to people, and from verified people, obey the lists too.
    pub scope_people: bool,
    /// Lets a session unlink itself, which frees it from its ancestors' caps.
    pub self_unlink: bool,
    /// Lets a session that is not a root rename itself, and an ancestor rename it.
    pub agents_rename: bool,
    /// What needs no approval even when [`Limits::approvals`](crate::Limits::approvals) is on.
    pub pre_approved: Vec<ApprovalKind>,
    pub(crate) allow_in: Option<Vec<ScopeEntry>>,
    pub(crate) allow_out: Option<Vec<ScopeEntry>>,
}

impl Policy {
    /// Lets every session hear only from those that these entries select.
    pub fn allow_in(self, entries: impl IntoIterator<Item = impl Into<Selector>>) -> Result<Self> {
        Ok(Self { allow_in: Some(parse("allow_in", entries)?), ..self })
    }

    /// Lets every session write only to those that these entries select.
    pub fn allow_out(self, entries: impl IntoIterator<Item = impl Into<Selector>>) -> Result<Self> {
        Ok(Self { allow_out: Some(parse("allow_out", entries)?), ..self })
    }
}

pub(crate) fn parse(
    field: &str,
    entries: impl IntoIterator<Item = impl Into<Selector>>,
) -> Result<Vec<ScopeEntry>> {
    let parse =
        |entry: Selector| entry.as_str().parse().map_err(|problem| Error::invalid(field, problem));
    entries.into_iter().map(Into::into).map(parse).collect()
}
