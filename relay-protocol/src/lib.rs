//! Relay's vocabulary: ids, commands, replies, events and errors. It does no I/O.
//!
//! `relay-core` runs these commands and re-exports everything here. Depend on this crate alone to
//! talk to a relay server.
//!
//! ```
//! use relay_protocol::{Ask, Request};
//!
//! let ask = Ask::new("schema", "Is tenant_id nullable?").request_id("q1");
//! let json = serde_json::to_value(Request::from(ask))?;
//! assert_eq!(json["command"], "ask");
//! assert_eq!(json["arguments"]["to"]["session"], "schema");
//! # Ok::<(), serde_json::Error>(())
//! ```
//!
#![doc = include_str!("commands.md")]
//!
//! Numbers in these docs are the defaults of `relay_core::Limits`.

mod approvals;
mod attachments;
mod backlog;
mod briefings;
mod browsing;
mod claims;
mod command;
mod coordination;
mod declare;
mod discovery;
mod edits;
mod effects;
mod error;
mod events;
mod fields;
mod ids;
mod intents;
#[doc(hidden)]
pub mod internal;
mod job_history;
mod jobs;
mod meaning;
mod members;
mod messages;
mod pairs;
mod receipts;
mod retention;
mod schedules;
mod search;
mod selections;
mod sessions;
mod settings;
mod spawns;
mod steering;
mod teams;
mod time;
mod usage;
mod user_questions;
mod watching;

pub use approvals::*;
pub use attachments::*;
pub use backlog::*;
pub use briefings::*;
pub use browsing::*;
pub use claims::*;
pub use command::*;
pub use coordination::*;
pub use discovery::*;
pub use edits::*;
pub use effects::*;
pub use error::*;
pub use events::*;
pub use ids::*;
pub use intents::*;
pub use job_history::*;
pub use jobs::*;
pub use members::*;
pub use messages::*;
pub use pairs::*;
pub use receipts::*;
pub use retention::*;
pub use schedules::*;
pub use search::*;
pub use selections::*;
pub use sessions::*;
pub use settings::*;
pub use spawns::*;
pub use steering::*;
pub use teams::*;
pub use time::*;
pub use usage::*;
pub use user_questions::*;
pub use watching::*;

/// Hands the list of features to another macro.
///
/// Each is a module of `relay-core/src/features`, and may use those before it. A row has a command,
/// its wire name, its reply and the least that a caller must be, with the words that follow "only
/// they can". What a caller may do to one particular record is for the command's rule to decide.
#[doc(hidden)]
#[macro_export]
macro_rules! with_features {
    ($then:ident) => {
        $then! {
            settings {
                Configure "configure" -> Settings, Anyone;
            }
            usage {
                ReadUsage "read_usage" -> Usage, Admin "read a workspace's usage";
            }
            audit {}
            scopes {}
            sessions {
                Heartbeat "heartbeat" -> Done, Session;
                KeepAlive "keep_alive" -> Done, Anyone;
                Leave "leave" -> Done, Anyone;
                Close "close" -> Closed, Session;
                Sweep "sweep" -> Swept, PersonOrHost "sweep";
                SetIntent "set_intent" -> IntentChanged, Session;
                ClearIntent "clear_intent" -> IntentChanged, Session;
            }
            members {
                Enrol "enrol" -> Enrolled, Host "enrol a member without an invitation";
                SetRole "set_role" -> Member, Owner "change roles";
                ConfirmMember "confirm_member" -> Member, Admin "confirm a member";
                IssueTokens "issue_tokens" -> Enrolled, Anyone;
                ListMembers "list_members" -> Members, Anyone;
                Identify "identify" -> Identity, Anyone;
            }
            discovery {
                Discover "discover" -> Discovery, Anyone;
                ReadSession "read_session" -> Session, Anyone;
                Select "select" -> Selection, Session;
            }
            attachments {}
            mail {
                Ask "ask" -> Sent, Session;
                Answer "answer" -> Sent, Anyone;
                Post "post" -> Sent, Session;
                Withdraw "withdraw" -> MessageDetail, Anyone;
                Acknowledge "acknowledge" -> Receipts, Session;
                ReadMessage "read_message" -> MessageDetail, Anyone;
                Poll "poll" -> Waited, Anyone;
            }
            tasks {
                CreateTask "create_task" -> Stepped, Session;
                StepTask "step_task" -> Stepped, Anyone;
                ReassignTask "reassign_task" -> Stepped, Anyone;
                ReadTask "read_task" -> TaskHistory, Anyone;
                ListTasks "list_tasks" -> Tasks, Anyone;
            }
            invitations {
                Invite "invite" -> Invitation, AdminsAgents "invite; ask one of them";
                CancelInvitation "cancel_invitation" -> Done, AdminsAgents "cancel an invitation";
                Redeem "redeem" -> Enrolled, Anyone;
                RenewTokens "renew_tokens" -> Invitation, Anyone;
            }
            effects {}
            wakes {
                HoldWaker "hold_waker" -> WakerLease, Session;
                ReleaseWaker "release_waker" -> Done, Session;
                Pause "pause" -> Settings, Owner "pause wakes";
                Resume "resume" -> Settings, Owner "resume wakes";
            }
            inbox {
                Check "check" -> Checked, Session;
                NextTurn "next_turn" -> Inbox, Session;
                ListMessages "list_messages" -> MessagePage, Anyone;
            }
            holds {}
            claims {
                AcquireClaim "acquire_claim" -> Acquired, Session;
                ReleaseClaim "release_claim" -> Released, Anyone;
                ListClaims "list_claims" -> Claims, Anyone;
                CheckEdits "check_edits" -> Obstacles, Anyone;
                ReportEdits "report_edits" -> Obstacles, Session;
                Handoff "handoff" -> Sent, Session;
            }
            approvals {
                ListApprovals "list_approvals" -> Approvals, Anyone;
                SettleApproval "settle_approval" -> Approval, Person "decide an approval";
            }
            watching {
                Subscribe "subscribe" -> Subscription, Session;
                Unsubscribe "unsubscribe" -> Done, Anyone;
                ListSubscriptions "list_subscriptions" -> Subscriptions, Anyone;
                TransferSubscriptions "transfer_subscriptions" -> Subscriptions, Anyone;
            }
            schedules {
                CreateSchedule "create_schedule" -> Schedule, Anyone;
                CancelSchedule "cancel_schedule" -> Done, Anyone;
                ListSchedules "list_schedules" -> Schedules, Anyone;
            }
            user_questions {
                AskUser "ask_user" -> UserQuestion, Session;
                WithdrawUserQuestion "withdraw_user_question" -> UserQuestion, Anyone;
                AnswerUserQuestion "answer_user_question" -> UserQuestion, Person "answer a question that is meant for one";
                DismissUserQuestion "dismiss_user_question" -> UserQuestion, Person "dismiss a question that is meant for one";
                ListUserQuestions "list_user_questions" -> UserQuestions, Anyone;
            }
            jobs {
                AddJob "add_job" -> JobReply, Anyone;
                TakeJob "take_job" -> Taken, Session;
                StepJob "step_job" -> JobReply, Session;
                DecideJob "decide_job" -> JobReply, Anyone;
                EditJob "edit_job" -> JobReply, Anyone;
                ApplyPlan "apply_plan" -> AppliedPlan, Anyone;
                ConfigureQueue "configure_queue" -> Queue, Admin "pause or limit a queue";
                ReadBacklog "read_backlog" -> Backlog, Anyone;
                PollJobs "poll_jobs" -> JobResults, Anyone;
                ReadJob "read_job" -> JobReply, Anyone;
                ListJobs "list_jobs" -> Jobs, Anyone;
                BrowseJobs "browse_jobs" -> JobEntries, Anyone;
            }
            pairs {
                SetPair "set_pair" -> Paired, Owner "pair with a relay";
                RevokePair "revoke_pair" -> Pair, Owner "revoke a pair";
                ListPairs "list_pairs" -> Pairs, PersonOrHost "list the pairs";
                UnlockPair "unlock_pair" -> Done, Anyone;
                Exchange "exchange" -> Exchanged, Host "exchange batches with a paired relay";
            }
            teams {
                Link "link" -> Placed, Anyone;
                Unlink "unlink" -> Placed, Anyone;
                Rename "rename" -> Placed, Anyone;
                RenameMachine "rename_machine" -> Done, Admin "rename a machine";
                SetScope "set_scope" -> Scope, Anyone;
                Explain "explain" -> Explanation, Anyone;
                SetStatus "set_status" -> Placed, Session;
                ListGroups "list_groups" -> Groups, Anyone;
                ArrangeGroup "arrange_group" -> Groups, PersonOrHost "arrange groups";
            }
            spawns {
                Spawn "spawn" -> Spawned, Session;
                UpdateSession "update_session" -> Updated, Anyone;
                Prompt "prompt" -> Sent, Anyone;
                Stop "stop" -> Done, Anyone;
                Archive "archive" -> Closed, Anyone;
                ReportExit "report_exit" -> Done, Host "report an exit";
                PublishCatalog "publish_catalog" -> Catalog, Host "publish the catalog";
                ReadCatalog "read_catalog" -> Catalog, Anyone;
            }
            turns {
                Report "report" -> Done, Anyone;
                AnnounceRestart "announce_restart" -> Done, Host "announce a restart";
                ReadOutput "read_output" -> Output, Anyone;
                Inspect "inspect" -> Inspection, Anyone;
            }
            leases {
                LeaseEffects "lease_effects" -> Effects, Anyone;
                ReportEffect "report_effect" -> Done, Anyone;
            }
            opening {
                Open "open" -> Opened, Anyone;
            }
            revocation {
                Revoke "revoke" -> Member, Admin "revoke a member";
            }
            briefings {
                Brief "brief" -> Briefing, Session;
            }
            browsing {
                SearchMessages "search_messages" -> Matches, Anyone;
                ReadThread "read_thread" -> ThreadPage, Anyone;
                ReadAttachment "read_attachment" -> AttachmentPage, Anyone;
                ReadAudit "read_audit" -> AuditPage, Anyone;
                BrowseSessions "browse_sessions" -> SessionEntries, Anyone;
                BrowseMessages "browse_messages" -> MessageEntries, Anyone;
                BrowseInbox "browse_inbox" -> MessageEntries, Session;
            }
            log {
                ReadEvents "read_events" -> EventPage, Anyone;
            }
            retention {
                Prune "prune" -> Pruned, Owner "prune";
            }
            restoring {}
            upgrading {}
        }
    };
}
