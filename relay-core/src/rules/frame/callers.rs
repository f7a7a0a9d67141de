//! Who is calling: authentication, and the fence.

use std::sync::Arc;

use relay_protocol::{Error, ErrorCode, MemberId, Open, PairLevel, Role, SessionId};

use crate::rules::{Tx, generations, sessions};
use crate::{
    Result,
    limits::seconds,
    records::{Binding, Credential, Fence, Grants, MemberRecord, SessionRecord},
    secrets::Digest,
    text::quote,
};

/// What a client says about itself. It is checked again inside every transaction.
#[derive(Clone, Debug)]
pub(crate) struct Caller {
    pub who: Who,
    pub seat: Seat,
}

#[derive(Clone, Debug)]
pub(crate) enum Who {
    Host,
    /// A member's agents, on the host's word.
    Agents(MemberId),
    /// A member in person, on the host's word.
    Person {
        member: MemberId,
        verified: bool,
    },
    Token(Digest),
}

/// Which session a call is made from.
#[derive(Clone, Debug)]
pub(crate) enum Seat {
    /// None, or a person's own.
    None,
    Fenced(Fence),
    Key(Digest),
    /// Whichever session this native conversation has, opened at first use. `closed` is the one
    /// that this client closed, kept because a purge leaves nothing in the store to say so.
    Conversation {
        open: Arc<Open>,
        closed: Option<Fence>,
    },
}

/// How a command treats the caller's session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gate {
    /// It must be current and not closed, and the call is activity.
    Active,
    /// The same, but the call neither opens it nor brings it back.
    Passive,
    /// It must not have a successor, but may be closed or gone.
    Closing,
    /// It plays no part: the call is the member's.
    Member,
}

/// A caller that has been identified.
pub(crate) struct Actor {
    /// `None` for the host.
    pub member: Option<MemberId>,
    pub role: Role,
    /// Whether the host vouches for the caller, as opposed to a token.
    pub trusted: bool,
    /// Whether it is a verified person.
    pub verified: bool,
    pub fence: Option<Fence>,
    /// Whether it is on a paired relay that has the rights of the owner's agents.
    pub fully_paired: bool,
}

impl Actor {
    /// A session of a paired relay, which is never taken for a person.
    pub(in crate::rules) fn visiting(stand_in: &SessionRecord, level: PairLevel) -> Self {
        Self {
            member: Some(stand_in.member.clone()),
            role: Role::Member,
            trusted: false,
            verified: false,
            fence: Some(stand_in.fence()),
            fully_paired: level == PairLevel::Full,
        }
    }

    pub(in crate::rules) fn is_host(&self) -> bool {
        self.member.is_none()
    }

    /// The host acts as the owner where a member is needed.
    pub(in crate::rules) fn member_or_owner(&self) -> MemberId {
        self.member.clone().unwrap_or_else(MemberId::owner)
    }

    pub(in crate::rules) fn session_id(&self) -> Option<&SessionId> {
        self.fence.as_ref().map(|fence| &fence.session)
    }

    pub(in crate::rules) fn own_id(&self) -> Result<&SessionId> {
        self.session_id().ok_or_else(|| forbidden("this needs a session; open one first"))
    }

    pub(in crate::rules) async fn session(&self, tx: &mut Tx<'_>) -> Result<SessionRecord> {
        tx.need(self.own_id()?).await
    }

    /// Whether the caller is the host, or a verified person with at least this role.
    pub(in crate::rules) fn administers(&self, role: Role) -> bool {
        self.is_host() || self.verified && self.role >= role
    }

    pub(in crate::rules) fn must_administer(&self, role: Role, action: &str) -> Result<()> {
        let who = match role {
            _ if self.administers(role) => return Ok(()),
            Role::Owner => "the owner, in person,",
            Role::Admin => "the owner or an admin, in person,",
            _ => "a person",
        };
        Err(forbidden(format!("only {who} can {action}")))
    }

    pub(in crate::rules) fn must_be_host(&self, action: &str) -> Result<()> {
        if self.is_host() { Ok(()) } else { Err(forbidden(format!("only the host can {action}"))) }
    }

    /// Not even the host passes this: it has to say which person it speaks for.
    pub(in crate::rules) fn must_be_verified(&self, action: &str) -> Result<()> {
        if self.verified {
            Ok(())
        } else {
            Err(forbidden(format!("only a verified person can {action}")))
        }
    }

    /// Whether the caller may look into, and decide for, the sessions of this member.
    pub(in crate::rules) fn oversees(&self, member: &MemberId) -> bool {
        self.administers(Role::Admin) || self.verified && self.member.as_ref() == Some(member)
    }

    /// Whether a session is of the caller's own member, or of one that the caller oversees.
    pub(in crate::rules) fn shares_member_with(&self, session: &SessionRecord) -> bool {
        self.member.as_ref() == Some(&session.member)
            || self.oversees(&session.member)
            || self.fully_paired && session.member == MemberId::owner()
    }

    /// Whose request ids these are.
    pub(in crate::rules) fn request_scope(&self) -> (&str, i64) {
        match (&self.fence, &self.member) {
            (Some(fence), _) => (fence.session.as_str(), fence.nonce),
            (None, Some(member)) => (member.as_str(), 0),
            (None, None) => ("#host", 0),
        }
    }
}

pub(in crate::rules) fn forbidden(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::Forbidden, message)
}

fn unauthenticated(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::Unauthenticated, message)
}

async fn grants(tx: &mut Tx<'_>, digest: &Digest) -> Result<Option<Grants>> {
    Ok(tx.get::<Credential>(digest).await?.map(|credential| credential.grants))
}

/// Finds the member and the session behind a call, without yet asking whether that session may act.
pub(in crate::rules) async fn identify(
    tx: &mut Tx<'_>,
    caller: &Caller,
    gate: Gate,
) -> Result<Actor> {
    // `person` says whether a person is verified, and is `None` for agents.
    let (id, person) = match &caller.who {
        Who::Host => {
            let role = Role::Owner;
            return Ok(Actor {
                member: None,
                role,
                trusted: true,
                verified: false,
                fence: None,
                fully_paired: false,
            });
        }
        Who::Agents(member) => (member.clone(), None),
        Who::Person { member, verified } => (member.clone(), Some(*verified)),
        Who::Token(digest) => match grants(tx, digest).await? {
            Some(Grants::Agents(member)) => (member, None),
            Some(Grants::Person(member)) => (member, Some(true)),
            _ => {
                return Err(unauthenticated(
                    "the token is unknown or revoked; ask for an invitation",
                ));
            }
        },
    };
    let member = match tx.get_shared::<MemberRecord>(&id).await? {
        Some(member) if !member.revoked && !member.paired => member,
        Some(_) => return Err(unauthenticated("this member's access has been revoked")),
        None => return Err(unauthenticated(format!("there is no member {}", quote(id.as_str())))),
    };
    let fence = match &caller.seat {
        _ if gate == Gate::Member => None,
        Seat::None if person.is_none() => None,
        Seat::None => Some(tx.need::<SessionRecord>(&member.session).await?.fence()),
        Seat::Fenced(fence) => Some(fence.clone()),
        Seat::Key(digest) => match grants(tx, digest).await? {
            Some(Grants::Session(holder, fence)) if holder == id => Some(fence),
            _ => {
                return Err(unauthenticated(
                    "the session key is unknown or was replaced; open again",
                ));
            }
        },
        Seat::Conversation { open, closed } => {
            let key = (&id, &open.harness, open.native_id.as_ref());
            tx.get::<Binding>(key).await?.map(|binding| binding.fence).or_else(|| closed.clone())
        }
    };
    Ok(Actor {
        member: Some(id),
        role: member.role,
        trusted: !matches!(caller.who, Who::Token(_)),
        // Whoever speaks through an agent's session is taken for the agent.
        verified: person == Some(true) && matches!(caller.seat, Seat::None),
        fence,
        fully_paired: false,
    })
}

/// Checks the fence, inside the transaction that it guards.
pub(in crate::rules) async fn let_in(
    tx: &mut Tx<'_>,
    actor: &mut Actor,
    caller: &Caller,
    gate: Gate,
) -> Result<()> {
    let conversation = match &caller.seat {
        Seat::Conversation { open, .. } => Some(&**open),
        _ => None,
    };
    let Some(fence) = &actor.fence else {
        if let (Some(open), Gate::Active | Gate::Closing) = (conversation, gate) {
            actor.fence =
                Some(Box::pin(sessions::open_at_first_use(tx, actor, open)).await?.fence());
        }
        return Ok(());
    };
    match generations::check(tx, fence).await {
        Ok(mut session) if gate == Gate::Active => {
            let limits = tx.limits;
            let patience = limits.offline_without_process_seconds.min(limits.offline_seconds);
            if tx.now.since(session.last_seen) >= seconds(patience) {
                Box::pin(sessions::end_silence(tx, Arc::make_mut(&mut session))).await?;
            }
            sessions::come_back(tx, &session, conversation);
        }
        Err(error) if gate != Gate::Closing || error.code() != ErrorCode::Closed => {
            return Err(error);
        }
        _ => {}
    }
    Ok(())
}
