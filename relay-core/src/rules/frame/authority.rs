//! Who may do what: one row for each command, checked before its rule runs.
//!
//! A row says who may make the call at all. What a caller may do to one particular session or
//! message depends on that record, and is its rule's to decide.

use relay_protocol::Role;

use super::actor::{Actor, forbidden};
use crate::Result;

/// The least that a caller must be.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Rank {
    Anyone,
    /// Anyone who calls from a session.
    Session,
    /// The owner or an admin, in person or through their agents, or the host.
    AdminsAgents,
    /// A verified person with at least this role, or the host.
    Overseer(Role),
    /// A verified person. Not even the host passes: it has to say whom it speaks for.
    Person,
    Host,
}

/// A rank, and what it is needed for in words that follow "only they can".
#[derive(Clone, Copy, Debug)]
pub(crate) struct Right(Rank, &'static str);

impl Right {
    pub(crate) fn check(self, actor: &Actor) -> Result<()> {
        let Self(rank, action) = self;
        let who = match rank {
            Rank::Anyone => return Ok(()),
            Rank::Session => return actor.own_id().map(drop),
            Rank::AdminsAgents if actor.role >= Role::Admin => return Ok(()),
            Rank::Overseer(role) if actor.administers(role) => return Ok(()),
            Rank::Person if actor.verified => return Ok(()),
            Rank::Host if actor.is_host() => return Ok(()),
            Rank::AdminsAgents => "the owner or an admin",
            Rank::Overseer(Role::Owner) => "the owner, in person,",
            Rank::Overseer(Role::Admin) => "the owner or an admin, in person,",
            Rank::Overseer(_) => "a person",
            Rank::Person => "a verified person",
            Rank::Host => "the host",
        };
        let mut message = format!("only {who} can {action}");
        if actor.unconfirmed {
            message += "; an agent invited you, so first ask the owner or an admin to confirm you";
        }
        Err(forbidden(message))
    }
}

/// A command with a row in the table. One without a row cannot have a rule.
pub(crate) trait Authority {
    const RIGHT: Right;
}

const ANY_PERSON: Rank = Rank::Overseer(Role::Member);
const ADMIN: Rank = Rank::Overseer(Role::Admin);
const OWNER: Rank = Rank::Overseer(Role::Owner);

macro_rules! table {
    ($($($command:ident)|+ => $rank:expr, $action:literal;)*) => {$($(
        impl Authority for relay_protocol::$command {
            const RIGHT: Right = Right($rank, $action);
        }
    )+)*};
}

table! {
    Enrol => Rank::Host, "enrol a member without an invitation";
    ReportExit => Rank::Host, "report an exit";
    PublishCatalog => Rank::Host, "publish the catalog";
    AnnounceRestart => Rank::Host, "announce a restart";
    Exchange => Rank::Host, "exchange batches with a paired relay";

    SettleApproval => Rank::Person, "decide an approval";
    AnswerUserQuestion => Rank::Person, "answer a question that is meant for one";
    DismissUserQuestion => Rank::Person, "dismiss a question that is meant for one";

    SetRole => OWNER, "change roles";
    Prune => OWNER, "prune";
    Pause => OWNER, "pause wakes";
    Resume => OWNER, "resume wakes";
    SetPair => OWNER, "pair with a relay";
    RevokePair => OWNER, "revoke a pair";

    ConfirmMember => ADMIN, "confirm a member";
    Revoke => ADMIN, "revoke a member";
    RenameMachine => ADMIN, "rename a machine";
    ReadUsage => ADMIN, "read a workspace's usage";

    Sweep => ANY_PERSON, "sweep";
    ArrangeGroup => ANY_PERSON, "arrange groups";
    ListPairs => ANY_PERSON, "list the pairs";

    Invite => Rank::AdminsAgents, "invite; ask one of them";

    Heartbeat | Close | SetIntent | ClearIntent | SetStatus | AcquireClaim | Select
    | ReportEdits | Brief
    | BrowseInbox | Ask | Post | Handoff | Check | NextTurn | Acknowledge | CreateTask | TakeJob | StepJob
    | HoldWaker | ReleaseWaker | Spawn | Subscribe | AskUser
    => Rank::Session, "";

    Redeem | Identify | ListMembers | Configure | Open | Leave | Discover | ReadSession | Inspect
    | CheckEdits | IssueTokens | BrowseSessions | BrowseMessages
    | ReleaseClaim | ListClaims | Answer | Withdraw | ReadMessage | ListMessages | Poll
    | SearchMessages | ReadThread | ReadAttachment | AddJob | DecideJob | ReadJob | ListJobs
    | StepTask | ReassignTask | ReadTask | ListTasks | ReadEvents | LeaseEffects | ReportEffect
    | Link | Unlink | Rename | SetScope | Explain | ListGroups | ReadAudit
    | UpdateSession | Prompt | Stop | Archive | ReadCatalog | ListApprovals
    | Report | ReadOutput | Unsubscribe | ListSubscriptions | TransferSubscriptions
    | CreateSchedule | CancelSchedule | ListSchedules
    | WithdrawUserQuestion | ListUserQuestions | UnlockPair
    => Rank::Anyone, "";
}

// What a command needs beyond its row when it is given certain arguments.
pub(crate) const CHANGE_SETTINGS: Right = Right(OWNER, "change settings");
pub(crate) const ALLOW_SPAWNING: Right = Right(OWNER, "let a spawned session spawn");
pub(crate) const SCOPE_A_GROUP: Right = Right(ADMIN, "set a group's scope");
pub(crate) const DISSOLVE_A_SCOPED_GROUP: Right = Right(ADMIN, "dissolve a group that has a scope");
pub(crate) const LIST_ALL_MESSAGES: Right = Right(ANY_PERSON, "list other sessions' messages");
pub(crate) const FREE_A_CLAIM: Right = Right(ANY_PERSON, "free another session's claim");
