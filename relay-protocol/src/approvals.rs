//! Approvals: questions that only a person can settle.

use crate::{
    ApprovalId, SessionId, Timestamp,
    declare::{choices, commands, is_default, replies},
};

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
        /// Linking under another member's session. That member decides, even with approvals off.
        Link = "link",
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

commands! {
    /// Lists the approvals of the last day: a session's own, or those that a person may decide.
    pub struct ListApprovals {
        fn new();
    }

    /// Settles an approval, and tells the agent. Only a verified person can.
    pub struct SettleApproval {
        fn new(
            /// The approval.
            approval_id: ApprovalId,
            /// Whether to allow it.
            approve: bool,
        );
        /// A word to the agent.
        note: Option<String>,
        /// Its `asked_at` as the person saw it. If it has lapsed and been raised again since, perhaps
        /// in other words, the call gets `conflict`.
        asked_at: Option<Timestamp>,
        /// Its state as the person saw it. If another has decided otherwise since, the call gets
        /// `conflict`. Without this, an approval overrules a denial.
        state: Option<ApprovalState>,
    }
}

replies! {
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
        /// What that session wants to do, on one line. It ends in `…` if it was cut.
        pub summary: String,
        /// All of it but the prompt, in words that follow "it wants to". Only people are given it.
        #[serde(default, skip_serializing_if = "is_default")]
        pub action: Option<String>,
        /// The whole prompt that it would send. Only people are given it.
        #[serde(default, skip_serializing_if = "is_default")]
        pub prompt: Option<String>,
        /// When it was raised.
        pub asked_at: Timestamp,
    }

    /// Some approvals.
    pub struct Approvals with damaged {
        /// Pending first, oldest first.
        pub approvals: Vec<Approval>,
    }
}
