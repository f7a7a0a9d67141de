//! Spawned sessions, and the catalog of what can be launched.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    GroupId, Handle, MessageId, Preset, RequestId, Secret, SessionId, SessionRef,
    declare::{commands, is_default, replies},
};

/// Settings that only the host understands, by name.
pub type HostSettings = BTreeMap<String, String>;

/// One provider of models that the host can launch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Provider {
    /// The harness's name.
    pub name: String,
    /// The models that may be asked for.
    #[serde(default)]
    pub models: Vec<String>,
    /// How much of its allowance remains, in the host's own words.
    #[serde(default)]
    pub usage: Option<String>,
}

impl Provider {
    /// A provider with these models.
    pub fn new(
        name: impl Into<String>,
        models: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self {
            name: name.into(),
            models: models.into_iter().map(Into::into).collect(),
            usage: None,
        }
    }
}

commands! {
    /// Has the host start a new agent under the caller, with a prompt in its inbox.
    ///
    /// It is off until the owner turns it on with [`Configure`](crate::Configure).
    pub struct Spawn {
        fn new(
            /// The prompt.
            text: String,
        );
        /// The harness to launch. By default the caller's own, or else the catalog's first.
        provider: Option<String>,
        /// One of that provider's models.
        model: Option<String>,
        /// How hard it should think, in the host's terms.
        effort: Option<String>,
        /// Its permission mode, in the host's terms. `ask` and `plan` count as read-only.
        mode: Option<String>,
        /// What to call it.
        title: Option<String>,
        /// An existing group, by id or name, instead of the caller's.
        group: Option<String>,
        /// The folder to work in.
        cwd: Option<String>,
        /// A cap on its scope.
        preset: Option<Preset>,
        /// Asks the host to give it a git worktree and a branch of its own.
        worktree: bool,
        /// A paired relay to start it on, which must grant the level `full`. It is linked under the
        /// caller, and takes no `group` or `preset`. If that relay refuses, a notice says why.
        relay: Option<String>,
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Says that a launched process has ended, so that its creator is told. For the host.
    pub struct ReportExit {
        fn new(
            /// The session that it was launched for.
            session: SessionRef,
        );
        /// How it ended, such as its exit status.
        detail: Option<String>,
    }

    /// Replaces the list of what can be launched. For the host.
    pub struct PublishCatalog {
        fn new();
        /// Up to 32 providers, each with up to 200 models.
        providers: Vec<Provider>,
    }

    /// Reads the list of what can be launched, and how much use remains.
    pub struct ReadCatalog {
        fn new();
    }
}

replies! {
    /// How a session is meant to run. The relay records it, and the host applies it.
    #[derive(Default)]
    #[serde(default)]
    pub struct Profile {
        /// What to call it.
        #[serde(skip_serializing_if = "is_default")]
        pub title: Option<String>,
        /// Its model.
        #[serde(skip_serializing_if = "is_default")]
        pub model: Option<String>,
        /// How hard it should think.
        #[serde(skip_serializing_if = "is_default")]
        pub effort: Option<String>,
        /// Its permission mode.
        #[serde(skip_serializing_if = "is_default")]
        pub mode: Option<String>,
        /// The folder that it works in.
        #[serde(skip_serializing_if = "is_default")]
        pub cwd: Option<String>,
        /// Whether it is to have a git worktree of its own.
        #[serde(skip_serializing_if = "is_default")]
        pub worktree: bool,
        /// The host's own settings.
        #[serde(skip_serializing_if = "is_default")]
        pub settings: HostSettings,
    }

    /// What a host needs to launch a session. Every text in it is an agent's choice.
    pub struct Launch {
        /// What the new agent opens with, once. See [`Open::grant`](crate::Open::grant()).
        pub grant: Secret,
        /// The member that it must open as.
        pub member_id: crate::MemberId,
        /// How it is meant to run.
        pub profile: Profile,
    }

    /// A session that is starting.
    pub struct Spawned {
        /// Its address, which takes mail already.
        pub session_id: SessionId,
        /// Its short name.
        pub handle: Handle,
        /// The group that it is in. Empty on a paired relay, whose groups are its own.
        pub group_id: GroupId,
        /// Its prompt.
        #[serde(rename = "event_id")]
        pub prompt_id: MessageId,
        /// Whether a secret was removed from the text.
        #[serde(default, skip_serializing_if = "is_default")]
        pub redacted: bool,
    }

    /// What can be launched.
    #[derive(Default)]
    pub struct Catalog {
        /// The providers. With none published, the relay checks no name.
        pub providers: Vec<Provider>,
    }
}
