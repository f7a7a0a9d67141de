//! Every command and its reply, and the two enums that carry any of them.

use std::fmt::Debug;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::*;

/// Hands the table of commands to another macro.
#[doc(hidden)]
#[macro_export]
macro_rules! with_commands {
    ($then:ident) => {
        $then! {
            Enrol "enrol" -> Enrolled,
            Invite "invite" -> Invitation,
            Redeem "redeem" -> Enrolled,
            SetRole "set_role" -> Member,
            ConfirmMember "confirm_member" -> Member,
            IssueTokens "issue_tokens" -> Enrolled,
            Revoke "revoke" -> Member,
            ListMembers "list_members" -> Members,
            Identify "identify" -> Identity,
            Configure "configure" -> Settings,
            Prune "prune" -> Pruned,
            ReadUsage "read_usage" -> Usage,

            Open "open" -> Opened,
            Heartbeat "heartbeat" -> Done,
            Leave "leave" -> Done,
            Close "close" -> Closed,
            Sweep "sweep" -> Swept,

            SetIntent "set_intent" -> IntentChanged,
            ClearIntent "clear_intent" -> IntentChanged,
            AcquireClaim "acquire_claim" -> Acquired,
            ReleaseClaim "release_claim" -> Released,
            ListClaims "list_claims" -> Claims,
            CheckEdits "check_edits" -> Obstacles,
            ReportEdits "report_edits" -> Done,
            Brief "brief" -> Briefing,

            Discover "discover" -> Discovery,
            ReadSession "read_session" -> Session,
            Select "select" -> Selection,

            Ask "ask" -> Sent,
            Answer "answer" -> Sent,
            Post "post" -> Sent,
            Handoff "handoff" -> Sent,
            Withdraw "withdraw" -> MessageDetail,

            Check "check" -> Checked,
            NextTurn "next_turn" -> Inbox,
            Acknowledge "acknowledge" -> Receipts,
            ReadMessage "read_message" -> MessageDetail,
            ListMessages "list_messages" -> MessagePage,
            Poll "poll" -> Waited,
            SearchMessages "search_messages" -> Matches,
            ReadThread "read_thread" -> ThreadPage,
            ReadAttachment "read_attachment" -> AttachmentPage,

            BrowseSessions "browse_sessions" -> SessionEntries,
            BrowseMessages "browse_messages" -> MessageEntries,
            BrowseInbox "browse_inbox" -> MessageEntries,

            CreateTask "create_task" -> Stepped,
            StepTask "step_task" -> Stepped,
            ReadTask "read_task" -> TaskHistory,
            ListTasks "list_tasks" -> Tasks,
            ReassignTask "reassign_task" -> Stepped,

            AddJob "add_job" -> JobReply,
            TakeJob "take_job" -> Taken,
            StepJob "step_job" -> JobReply,
            DecideJob "decide_job" -> JobReply,
            ReadJob "read_job" -> JobReply,
            ListJobs "list_jobs" -> Jobs,

            ReadEvents "read_events" -> EventPage,

            HoldWaker "hold_waker" -> WakerLease,
            ReleaseWaker "release_waker" -> Done,
            LeaseEffects "lease_effects" -> Effects,
            ReportEffect "report_effect" -> Done,
            Pause "pause" -> Settings,
            Resume "resume" -> Settings,

            Link "link" -> Placed,
            Unlink "unlink" -> Placed,
            Rename "rename" -> Placed,
            RenameMachine "rename_machine" -> Done,
            SetScope "set_scope" -> Scope,
            Explain "explain" -> Explanation,
            SetStatus "set_status" -> Placed,
            ListGroups "list_groups" -> Groups,
            ArrangeGroup "arrange_group" -> Groups,
            ReadAudit "read_audit" -> AuditPage,

            Spawn "spawn" -> Spawned,
            UpdateSession "update_session" -> Updated,
            Prompt "prompt" -> Sent,
            Inspect "inspect" -> Inspection,
            Stop "stop" -> Done,
            Archive "archive" -> Closed,
            ReportExit "report_exit" -> Done,
            PublishCatalog "publish_catalog" -> Catalog,
            ReadCatalog "read_catalog" -> Catalog,
            ListApprovals "list_approvals" -> Approvals,
            SettleApproval "settle_approval" -> Approval,

            Report "report" -> Done,
            AnnounceRestart "announce_restart" -> Done,
            ReadOutput "read_output" -> Output,
            Subscribe "subscribe" -> Subscription,
            Unsubscribe "unsubscribe" -> Done,
            ListSubscriptions "list_subscriptions" -> Subscriptions,
            TransferSubscriptions "transfer_subscriptions" -> Subscriptions,

            CreateSchedule "create_schedule" -> Schedule,
            CancelSchedule "cancel_schedule" -> Done,
            ListSchedules "list_schedules" -> Schedules,

            AskUser "ask_user" -> UserQuestion,
            WithdrawUserQuestion "withdraw_user_question" -> UserQuestion,
            AnswerUserQuestion "answer_user_question" -> UserQuestion,
            DismissUserQuestion "dismiss_user_question" -> UserQuestion,
            ListUserQuestions "list_user_questions" -> UserQuestions,

            SetPair "set_pair" -> Paired,
            RevokePair "revoke_pair" -> Pair,
            ListPairs "list_pairs" -> Pairs,
            UnlockPair "unlock_pair" -> Done,
            Exchange "exchange" -> Exchanged,
        }
    };
}

/// Something that a client can ask of the relay. Only this crate's types are commands.
pub trait Command: sealed::Sealed + Into<Request> + Send + 'static {
    /// What it returns.
    type Reply: Debug + Serialize + Send + 'static;

    /// Takes this command's reply out of a response, if it is one.
    fn reply(response: Response) -> Option<Self::Reply>;
}

mod sealed {
    pub trait Sealed {}
}

impl sealed::Sealed for Request {}

impl Command for Request {
    type Reply = Response;

    fn reply(response: Response) -> Option<Response> {
        Some(response)
    }
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T, serde_json::Error> {
    serde_json::from_str(json)
}

macro_rules! define {
    ($($command:ident $name:literal -> $reply:ident,)*) => {
        /// Any command, for code that passes commands on without knowing which they are.
        ///
        /// On the wire it is `{"command": "ask", "arguments": {...}}`.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(tag = "command", content = "arguments")]
        #[non_exhaustive]
        pub enum Request {
            $(
                #[doc = concat!("See [`", stringify!($command), "`].")]
                #[serde(rename = $name)]
                $command($command),
            )*
        }

        /// The reply to a [`Request`], in the variant of the same name. On the wire it is bare.
        #[derive(Clone, Debug, PartialEq, Serialize)]
        #[serde(untagged)]
        #[expect(clippy::large_enum_variant, reason = "one is made for each call, and none is kept")]
        #[non_exhaustive]
        pub enum Response {
            $(
                #[doc = concat!("The reply to [`", stringify!($command), "`].")]
                $command($reply),
            )*
        }

        impl Request {
            /// The wire name of every command.
            pub const NAMES: &[&str] = &[$($name),*];

            /// This command's wire name.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$command(_) => $name,)*
                }
            }

            /// Reads the reply to this command from its JSON.
            pub fn parse_response(&self, json: &str) -> Result<Response, serde_json::Error> {
                match self {
                    $(Self::$command(_) => parse(json).map(Response::$command),)*
                }
            }

            /// Each command's wire name, with the schemas of its arguments and of its reply.
            #[doc(hidden)]
            #[cfg(feature = "schema")]
            pub fn schemas(
                generator: &mut schemars::SchemaGenerator,
            ) -> Vec<(&'static str, schemars::Schema, schemars::Schema)> {
                vec![$(
                    ($name, generator.subschema_for::<$command>(), generator.subschema_for::<$reply>())
                ),*]
            }
        }

        $(
            impl sealed::Sealed for $command {}

            impl Command for $command {
                type Reply = $reply;

                fn reply(response: Response) -> Option<$reply> {
                    match response {
                        Response::$command(reply) => Some(reply),
                        _ => None,
                    }
                }
            }

            impl From<$command> for Request {
                fn from(command: $command) -> Self {
                    Self::$command(command)
                }
            }
        )*
    };
}

with_commands!(define);
