//! Names for things, each its own type so that one cannot stand in for another.

use std::{fmt, str::FromStr, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::Error;

/// Declares text ids. Any text converts to one: an id that names nothing is refused when it is used.
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(transparent)]
        pub struct $name(Arc<str>);

        impl $name {
            /// The id as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl crate::fields::Shaped for $name {
            const SHAPE: crate::fields::Shape = crate::fields::Shape::Id;
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text.into())
            }
        }

        impl From<&$name> for $name {
            fn from(id: &$name) -> Self {
                id.clone()
            }
        }

        impl From<&$name> for Arc<str> {
            fn from(id: &$name) -> Self {
                id.0.clone()
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.0, f)
            }
        }
    )*};
}

ids! {
    /// A person in a workspace.
    MemberId;
    /// A durable address with an inbox.
    SessionId;
    /// A session's short name: 1 to 63 of `a-z 0-9 . _ -`, unique in its workspace.
    Handle;
    /// A session named by its id or by its handle.
    SessionRef;
    /// A message.
    MessageId;
    /// A coordination task.
    TaskId;
    /// A job of the backlog.
    JobId;
    /// A long text that goes with a message, a task's step or a job.
    AttachmentId;
    /// An invitation, named without its code.
    InvitationId;
    /// Something that a host is asked to do.
    EffectId;
    /// A host's hold on an effect, or on waking a session.
    LeaseId;
    /// One pause of wakes.
    PauseId;
    /// A group of sessions.
    GroupId;
    /// A question that only a person can settle.
    ApprovalId;
    /// One session's standing wish to hear about others.
    SubscriptionId;
    /// A prompt for later.
    ScheduleId;
    /// A question put to a person.
    UserQuestionId;
    /// One entry of a scope list.
    ///
    /// `*`; a session's handle or id; a glob over handles such as `api-*`; `harness:NAME`,
    /// `kind:human`, `label:CHECKOUT`, `group:NAME`, `tree:ROOT` or `machine:NAME`; or a relation:
    /// `tree`, `root`, `parent`, `siblings`, `children`, `ancestors[:DEPTH]`, `descendants[:DEPTH]`.
    Selector;
    /// The caller's own name for one request, which makes it safe to retry.
    RequestId;
}

impl MemberId {
    /// The owner, whom every workspace has without any set-up.
    pub fn owner() -> Self {
        Self::from("mem_owner")
    }
}

impl From<SessionId> for SessionRef {
    fn from(id: SessionId) -> Self {
        Self(id.0)
    }
}

impl From<&SessionId> for SessionRef {
    fn from(id: &SessionId) -> Self {
        Self(id.0.clone())
    }
}

impl From<Handle> for SessionRef {
    fn from(handle: Handle) -> Self {
        Self(handle.0)
    }
}

impl From<&Handle> for SessionRef {
    fn from(handle: &Handle) -> Self {
        Self(handle.0.clone())
    }
}

/// One team's shared space: 1 to 128 of `A-Z a-z 0-9 . _ -`, not starting with a dot.
///
/// The alphabet is safe in a URL, a file name and a terminal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub struct WorkspaceId(Arc<str>);

impl WorkspaceId {
    /// Checks a workspace's name.
    pub fn new(name: &str) -> Result<Self, Error> {
        let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
        if (1..=128).contains(&name.len()) && name.bytes().all(allowed) && !name.starts_with('.') {
            Ok(Self(name.into()))
        } else {
            Err(Error::invalid("workspace", "takes 1 to 128 of A-Z a-z 0-9 . _ - and no dot first"))
        }
    }

    /// The name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for WorkspaceId {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::new(name)
    }
}

impl TryFrom<String> for WorkspaceId {
    type Error = Error;

    fn try_from(name: String) -> Result<Self, Error> {
        Self::new(&name)
    }
}

impl PartialEq<str> for WorkspaceId {
    fn eq(&self, name: &str) -> bool {
        self.as_str() == name
    }
}

impl AsRef<str> for WorkspaceId {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for WorkspaceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A token, session key, invitation code or grant. `Debug` hides it and there is no `Display`.
///
/// It does serialise in full, since that is how it reaches its holder.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    /// The secret itself. Keep it out of logs and transcripts.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Secret {
    fn from(text: &str) -> Self {
        Self(text.trim().to_owned())
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self::from(text.as_str())
    }
}

impl From<&Secret> for Secret {
    fn from(secret: &Secret) -> Self {
        secret.clone()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_workspace_name_is_safe_in_a_url_or_a_path() {
        assert!(WorkspaceId::new("shop-2.0_b").is_ok());
        for name in ["", "..", "a/b", "a b", "é", "a\0", &"x".repeat(129)] {
            assert!(WorkspaceId::new(name).is_err(), "{name:?}");
            assert!(serde_json::from_value::<WorkspaceId>(name.into()).is_err(), "{name:?}");
        }
    }

    #[test]
    fn debug_output_hides_a_secret() {
        assert_eq!(format!("{:?}", Secret::from("hunter2")), "Secret(..)");
    }
}
