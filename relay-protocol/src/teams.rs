//! Teams: trees, scopes, statuses, groups and the audit trail.

use crate::{
    GroupId, Handle, MemberId, Selector, Session, SessionId, SessionRef, Timestamp,
    declare::{choices, commands, is_default, replies},
};

choices! {
    /// A ready-made scope, for both directions.
    pub enum Preset {
        /// No list.
        Open = "open",
        /// The parent and the descendants.
        Tree = "tree",
        /// The parent.
        Parent = "parent",
        /// No one.
        None = "none",
    }

    /// What a session says about its work. Going offline clears the first two.
    pub enum WorkState {
        /// At work.
        Working = "working",
        /// Waiting for something that will come.
        Waiting = "waiting",
        /// Unable to go on.
        Blocked = "blocked",
        /// Finished.
        Done = "done",
    }

    /// What a row of the audit trail records.
    pub enum AuditAction {
        /// A session was put under a parent.
        Linked = "linked",
        /// A session was taken from its parent.
        Unlinked = "unlinked",
        /// A session's handle changed.
        Renamed = "renamed",
        /// The lists of a session or a group changed.
        Scoped = "scoped",
        /// A session was spawned.
        Spawned = "spawned",
        /// A person allowed something.
        Approved = "approved",
        /// A person did not allow something.
        Denied = "denied",
        /// A pair was made or changed.
Paired = "paired",
/// A pair was opened to a session, or closed to it again.
Unlocked = "unlocked",
/// A member's access, or a pair, ended.
        Revoked = "revoked",
        /// A call was refused by a scope, a guard or for want of authority.
        Refused = "refused",
    }
}

commands! {
    /// Puts a root, with its subtree, under a parent.
    pub struct Link {
        fn new(
            /// The parent, which the caller must be allowed to message.
            parent: SessionRef,
        );
        /// Another session than the caller, which only a person may name.
        session: Option<SessionRef>,
    }

    /// Makes a session, with its subtree, a tree of its own. For people, unless policy allows.
    pub struct Unlink {
        fn new();
        /// Another session than the caller, which only a person may name.
        session: Option<SessionRef>,
    }

    /// Changes a handle. The id, the mail, the relations and the scopes that named it all hold.
    pub struct Rename {
        fn new(
            /// A free handle.
            handle: Handle,
        );
        /// Another session than the caller.
        session: Option<SessionRef>,
    }

    /// Follows a machine's change of name in its sessions. For the host and admins.
    pub struct RenameMachine {
        fn new(
            /// Its old name.
            from: String,
            /// Its new name.
            to: String,
        );
    }

    /// Sets whom a session may message and hear from, and returns the lists that then bind it.
    ///
    /// Set on oneself it is one's own list, and set on another it is a cap. It replaces what the
    /// caller and its descendants had set, and nothing else. With no preset and no list it only reads.
    pub struct SetScope {
        fn new();
        /// A descendant of the caller, or for a person anyone that they oversee.
        session: Option<SessionRef>,
        /// A group, by id or name, instead of a session. For the owner and admins.
        group: Option<String>,
        /// Both lists at once.
        preset: Option<Preset>,
        /// Who may write to it, in place of the preset's list.
        allow_in: Vec<Selector>,
        /// Whom it may write to, in place of the preset's list.
        allow_out: Vec<Selector>,
    }

    /// Says whether one session may message another, and why.
    pub struct Explain {
        fn new(
            /// The recipient.
            to: SessionRef,
        );
        /// A sender that the caller has authority over, instead of the caller.
        session: Option<SessionRef>,
    }

    /// Sets the caller's status.
    pub struct SetStatus {
        fn new(
            /// How its work stands.
            state: WorkState,
        );
        /// A few words on it.
        note: Option<String>,
    }

    /// Lists the groups, as far as the caller may see their sessions.
    pub struct ListGroups {
        fn new();
    }

    /// Renames, reorders or dissolves a group. For people.
    pub struct ArrangeGroup {
        fn new(
            /// The group, by id or by name in any letter case.
            group: String,
        );
        /// A new name.
        name: Option<String>,
        /// Members to come first, after the head, in this order.
        order: Vec<SessionRef>,
        /// The group's place in the list, from 0.
        position: Option<u32>,
        /// Takes everyone out and removes the group.
        dissolve: bool,
    }

    /// Reads the last 30 days of the audit trail, as far as the caller may see its sessions.
    pub struct ReadAudit {
        fn new();
        /// The `next_cursor` of the page before.
        after: u64,
        /// How many rows to go through: 100 by default, at most 1,000.
        limit: Option<u32>,
    }
}

replies! {
    /// What a session says about its work.
    pub struct Status {
        /// How it stands.
        pub state: WorkState,
        /// A few words on it.
        pub note: Option<String>,
    }

    /// One list that binds a session.
    pub struct ScopeList {
        /// Whose it is: `own`, `person`, `policy`, `group`, or the id of an ancestor.
        pub source: String,
        /// Whom it admits.
        pub entries: Vec<Selector>,
        /// Whom it also admits as long as its author can reach them.
        #[serde(default, skip_serializing_if = "is_default")]
        pub widened: Vec<Selector>,
    }

    /// The lists that bind a session. Every one of a direction must admit the other side.
    pub struct Scope {
        /// Who may write to it.
        pub allow_in: Vec<ScopeList>,
        /// Whom it may write to.
        pub allow_out: Vec<ScopeList>,
    }

    /// A scope decision.
    pub struct Explanation {
        /// Whether the message would pass.
        pub allowed: bool,
        /// Why, in sentences.
        pub reasons: Vec<String>,
    }

    /// Sessions that are shown together.
    pub struct Group {
        /// Its id.
        pub id: GroupId,
        /// Its name, or else its head's title.
        pub name: String,
        /// The session that heads it.
        pub head: Option<SessionId>,
        /// How many sessions it has.
        pub size: u32,
        /// The head, those placed by hand, and then the rest by latest activity.
        pub sessions: Vec<SessionId>,
        /// How many were placed by hand.
        #[serde(default, skip_serializing_if = "is_default")]
        pub placed: u32,
    }

    /// The groups of a workspace.
    pub struct Groups with damaged {
        /// In the order that people have given them, and otherwise oldest first.
        pub groups: Vec<Group>,
    }

    /// A session after a change to its place.
    pub struct Placed {
        /// The session.
        pub session: Session,
/// Whether a secret was removed from the text.
#[serde(default, skip_serializing_if = "is_default")]
pub redacted: bool,
    }

    /// One row of the audit trail. It never holds the text of a message.
    pub struct AuditRow {
        /// Its place in the trail.
        pub seq: u64,
        /// When.
        pub at: Timestamp,
        /// What.
        pub action: AuditAction,
        /// The member who acted, or `None` for the host.
        pub by_member: Option<MemberId>,
        /// The session that acted.
        pub by_session: Option<SessionId>,
        /// The sessions that it was done to or with.
        pub sessions: Vec<SessionId>,
        /// A few words more.
        pub detail: String,
    }

    /// One page of the audit trail.
    pub struct AuditPage with damaged {
        /// Oldest first.
        pub rows: Vec<AuditRow>,
        /// Where the trail goes on, if it does.
        pub next_cursor: Option<u64>,
    }
}
