//! The arguments whose name in Rust is not their name on the wire.

use std::any::TypeId;

use crate::{Command, Error, Request};

/// A command, or none for any; a wire name; and the name in Rust. The first row that fits holds.
const RENAMED: &[(Option<&str>, &str, &str)] = &[
    (Some("open"), "provider", "harness"),
    (Some("open"), "workspace", "checkout"),
    (Some("open"), "resume_session_id", "handover"),
    (Some("poll"), "event_id", "question_id"),
    (Some("poll"), "event_ids", "question_ids"),
    (Some("select"), "expected_session_id", "expected"),
    (Some("select"), "target_session_id", "target"),
    (Some("subscribe"), "match", "matching"),
    (Some("cancel_schedule"), "schedule_id", "id"),
    (Some("unsubscribe"), "subscription_id", "id"),
    (Some("withdraw_user_question"), "question_id", "id"),
    (None, "event_id", "message_id"),
    (None, "event_ids", "message_ids"),
    (None, "native_session_id", "native_id"),
    (None, "target_session_id", "to"),
    (None, "task", "focus"),
];

impl Error {
    /// Has the message name the argument at fault as a caller of `C` wrote it. A [`Request`] may have
    /// come from JSON, and keeps the wire's names, as [`Details::field`](crate::Details::field) does.
    #[doc(hidden)]
    #[must_use]
    pub fn for_caller_of<C: Command>(self, command: &str) -> Self {
        let field = self
            .details()
            .field
            .as_deref()
            .filter(|_| TypeId::of::<C>() != TypeId::of::<Request>());
        let fits = |(only, wire, _): &&(Option<&str>, &str, &str)| {
            field == Some(wire) && only.is_none_or(|only| only == command)
        };
        let renamed = RENAMED.iter().find(fits).and_then(|(_, wire, name)| {
            Some(format!("{name} {}", self.message().strip_prefix(wire)?.strip_prefix(' ')?))
        });
        match renamed {
            Some(message) => {
                Self::new(self.code(), message).with(|details| details.clone_from(self.details()))
            }
            None => self,
        }
    }

    /// Undoes that, for a typed call that was made on behalf of JSON.
    #[doc(hidden)]
    #[must_use]
    pub fn for_the_wire(self) -> Self {
        let (name, problem) = self.message().split_once(' ').unwrap_or_default();
        let field = self.details().field.as_deref();
        match RENAMED.iter().find(|(_, wire, typed)| field == Some(wire) && *typed == name) {
            Some((_, wire, _)) => Self::invalid(wire, problem),
            None => self,
        }
    }
}
