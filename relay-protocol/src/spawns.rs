//! Spawned sessions, steering other sessions, and the approvals that these may need.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    ApprovalId, BackgroundTask, GroupId, Handle, MessageId, Preset, RequestId, Secret, Session,
    SessionId, SessionRef, Timestamp, UserQuestion,
    declare::{choices, commands, is_default, replies},
};

/// Settings that only the host understands, by name.
pub type HostSettings = BTreeMap<String, String>;

choices! {
    /// What an approval is for.
    pub enum ApprovalKind {
        /// A session's first spawn. Remembered for that session.
        Spawn = "spawn",
        /// Updating, stopping or archiving a session that it did not start. Remembered.
        Control = "control",
        /// A session's first subscription. Remembered.
        Watch = "watch",
        /// Watching everyone, or transferring subscriptions. Asked each time.
        WatchWidely = "watch_widely",
        /// Prompting another session while in a read-only mode. Asked each time.
        PromptReadOnly = "prompt_read_only",
        /// More prompts than are allowed without word from a person. Approval resets the count.
        ManyPrompts = "many_prompts",
    }

    /// Where an approval stands.
    pub enum ApprovalState {
        /// No person has decided.
        Pending = "pending",
        /// Allowed. The agent makes its call again.
        Approved = "approved",
        /// It went undecided until it expired or was no longer needed. Only events have this.
Lapsed = "lapsed",
/// Not allowed.
        Denied = "denied",
    }
}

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
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Changes another session's settings for its later turns, all or nothing.
    pub struct UpdateSession {
        fn new(
            /// The session.
            session: SessionRef,
        );
        /// One of its provider's models.
        model: Option<String>,
        /// How hard it should think.
        effort: Option<String>,
        /// Its permission mode.
        mode: Option<String>,
        /// What to call it.
        title: Option<String>,
        /// A group by id or name. A new name makes that group, and `none` takes the session out.
        group: Option<String>,
        /// The folder to work in, which cannot change while it works.
        cwd: Option<String>,
        /// The host's own settings. An empty value removes one.
        settings: HostSettings,
        /// Whether this spawned session may spawn in its turn. For the owner.
        may_spawn: Option<bool>,
    }

    /// Puts a prompt in another session's inbox, which starts a turn.
    pub struct Prompt {
        fn new(
            /// The session.
            session: SessionRef,
            /// The prompt.
            text: String,
        );
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Reads a session's state, settings, background tasks and open questions.
    pub struct Inspect {
        fn new(
            /// The session.
            session: SessionRef,
        );
    }

    /// Asks the host to interrupt another session's current turn.
    pub struct Stop {
        fn new(
            /// The session.
            session: SessionRef,
        );
    }

    /// Closes another session.
    pub struct Archive {
        fn new(
            /// The session.
            session: SessionRef,
        );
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

    /// Lists the approvals of the last day: a session's own, or those that a person may decide.
    pub struct ListApprovals {
        fn new();
    }

    /// Settles an approval, and tells the agent. Only a verified person can.
    pub struct Decide {
        fn new(
            /// The approval.
            approval_id: ApprovalId,
            /// Whether to allow it.
            approve: bool,
        );
        /// A word to the agent.
        note: Option<String>,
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
        /// The group that it is in.
        pub group_id: GroupId,
        /// Its prompt.
        #[serde(rename = "event_id")]
        pub prompt_id: MessageId,
        /// Whether a secret was removed from the text.
        #[serde(default, skip_serializing_if = "is_default")]
        pub redacted: bool,
    }

    /// The result of an update.
    pub struct Updated {
        /// The names of the settings that changed. None are known yet on a paired relay.
        pub changed: Vec<String>,
/// Whether a secret was removed from the text.
#[serde(default, skip_serializing_if = "is_default")]
pub redacted: bool,
    }

    /// A closer look at one session.
    pub struct Inspection {
        /// The session.
        pub session: Session,
        /// How it is meant to run, if it is the caller's own member's.
        pub profile: Profile,
        /// Its group's name.
        pub group: Option<String>,
        /// Its background tasks, if it is the caller's own member's.
        pub background_tasks: Vec<BackgroundTask>,
        /// Its pending user questions, if it is the caller's own member's.
        pub questions: Vec<UserQuestion>,
    }

    /// What can be launched.
    #[derive(Default)]
    pub struct Catalog {
        /// The providers. With none published, the relay checks no name.
        pub providers: Vec<Provider>,
    }

    /// A question that only a person can settle.
    pub struct Approval {
        /// Its id.
        pub id: ApprovalId,
        /// What it is for.
        pub kind: ApprovalKind,
        /// Where it stands.
        pub state: ApprovalState,
        /// The session that needs it.
        pub session_id: SessionId,
        /// What that session wants to do.
        pub summary: String,
        /// When it was raised.
        pub asked_at: Timestamp,
    }

    /// Some approvals.
    pub struct Approvals {
        /// Pending first, oldest first.
        pub approvals: Vec<Approval>,
/// Records that could not be read.
#[serde(default, skip_serializing_if = "is_default")]
pub damaged: Vec<String>,
    }
}
