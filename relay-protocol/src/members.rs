//! People, their roles, and how they join.

use crate::{
    InvitationId, MemberId, RequestId, Secret, SessionId, Timestamp,
    declare::{choices, commands, is_default, replies},
};

choices! {
    /// What a member may do to the workspace.
    #[derive(Default)]
    pub enum Role {
        /// Takes part.
        #[default]
        Member = "member",
        /// Also invites, and revokes members.
        Admin = "admin",
        /// Also changes roles and settings, and revokes admins. There is exactly one.
        Owner = "owner",
    }
}

commands! {
    /// Adds a member without an invitation. For hosts only. A name that is taken is a conflict.
    ///
    /// With [`Role::Owner`] it gives the owner this name.
    pub struct Enrol {
        fn new(
            /// Unique in the workspace, ignoring letter case and invisible characters.
            name: String,
        );
        /// The role of a new member.
        role: Role,
        /// Finds the member who has this name and role, if there is one. Use it only for a name
        /// that you chose: whoever chose it gets that member's authority.
        or_existing: bool,
        /// Issues tokens, which replace any that the member had.
        tokens: bool,
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Creates a single-use invitation. For owners and admins, and their agents.
    ///
    /// Whoever joins by an agent's invitation is [unconfirmed](Member::unconfirmed), since the
    /// agent could have redeemed it itself.
    pub struct Invite {
        fn new();
        /// Makes it safe to retry. A retry gets a new code, and the first stops working.
        request_id: Option<RequestId>,
    }

    /// Makes an open invitation useless. For owners and admins, and their agents.
    pub struct CancelInvitation {
        fn new(
            /// As [`ListMembers`] gives it.
            invitation_id: InvitationId,
        );
    }

    /// Joins the workspace with an invitation. The code is the only credential that it needs.
    pub struct Redeem {
        fn new(
            /// The invitation's code.
            code: Secret,
            /// The new member's name.
            name: String,
        );
        /// Makes it safe to retry until the invitation would have expired, or the member is given
        /// other tokens. A retry gets new tokens, and the first stop working.
        request_id: Option<RequestId>,
    }

    /// Makes a member an admin, or an admin a member. For the owner.
    pub struct SetRole {
        fn new(
            /// Whose role.
            member_id: MemberId,
            /// The new role.
            role: Role,
        );
    }

    /// Vouches that a member who joined by an agent's invitation is a person. For the owner and
    /// admins, in person.
    pub struct ConfirmMember {
        fn new(
            /// Who is vouched for.
            member_id: MemberId,
        );
    }

    /// Gives a member new tokens, and ends their old ones. For a person themselves, for the owner
    /// or an admin over someone of a lower role, and for the host.
    pub struct IssueTokens {
        fn new(
            /// Whose tokens.
            member_id: MemberId,
        );
        /// Leaves the person token as it is, so that a lost reply cannot lock its holder out.
        agent_only: bool,
    }

    /// Gives a person a code that, when they [`Redeem`] it under their name, replaces both of their
    /// tokens. That can be retried, so a lost reply cannot lock them out. The code stops working if
    /// their tokens are replaced in any other way.
    pub struct RenewTokens {
        fn new();
    }

    /// Ends a member's access, closes their sessions and refuses mail to them.
    pub struct Revoke {
        fn new(
            /// Who loses access.
            member_id: MemberId,
        );
    }

    /// Lists the members by name and, to whoever may invite, the open invitations.
    pub struct ListMembers {
        fn new();
    }

    /// Says who the caller is, which also proves that its token or key still works.
    pub struct Identify {
        fn new();
    }
}

replies! {
    /// A person in a workspace.
    pub struct Member {
        /// The member's id.
        pub id: MemberId,
        /// The member's name.
        pub name: String,
        /// The member's role.
        pub role: Role,
        /// The session through which the person reads and writes.
        pub session_id: SessionId,
        /// Whether access has been revoked.
        pub revoked: bool,
        /// Whether they joined by an agent's invitation and await [`ConfirmMember`]. Until then
        /// their person token reads and writes, but has no more authority than an agent's.
        #[serde(default, skip_serializing_if = "is_default")]
        pub unconfirmed: bool,
    }

    /// A member who has joined.
    pub struct Enrolled {
        /// The member.
        pub member: Member,
        /// The token for the member's agents, if tokens were issued.
        #[serde(default, skip_serializing_if = "is_default")]
        pub agent_token: Option<Secret>,
        /// The token for the person, which alone can answer, approve or administer.
        #[serde(default, skip_serializing_if = "is_default")]
        pub person_token: Option<Secret>,
    }

    /// A way in for one person.
    pub struct Invitation {
        /// Names the invitation in events.
        pub id: InvitationId,
        /// What the person redeems.
        pub code: Secret,
        /// The link that holds the code, if the workspace's public URL is known.
        #[serde(default, skip_serializing_if = "is_default")]
        pub join_url: Option<Secret>,
        /// When the code stops working.
        pub expires_at: Timestamp,
    }

    /// An invitation that no one has used yet.
    pub struct OpenInvitation {
        /// Its id.
        pub id: InvitationId,
        /// Who made it, or `None` for the host.
        pub member_id: Option<MemberId>,
        /// Whether an agent made it, and not a person.
        pub by_agent: bool,
        /// When it stops working.
        pub expires_at: Timestamp,
    }

    /// The members of a workspace.
    pub struct Members with damaged {
        /// All of them, revoked or not.
        pub members: Vec<Member>,
        /// The open invitations, those that expire last first, and at most 1,000.
        #[serde(default, skip_serializing_if = "is_default")]
        pub invitations: Vec<OpenInvitation>,
    }

    /// Who a caller is.
    pub struct Identity {
        /// The member, or `None` for the host.
        pub member: Option<Member>,
        /// The session, if the caller has one.
        pub session_id: Option<SessionId>,
        /// Whether the caller is a verified person.
        pub verified: bool,
    }
}
