//! Who is calling: authentication, and the fence.

use std::sync::Arc;

use relay_protocol::{Error, ErrorCode, MemberId, Open, Role};

use crate::{
    Result,
    features::{
        members::records::{Credential, Grants, MemberRecord},
        opening, sessions,
        sessions::{
            generations,
            records::{Binding, Fence, SessionRecord},
        },
    },
    frame::{Actor, SessionCheck, Tx},
    limits::seconds,
    secrets::Digest,
    text::quote,
};

/// What a client says about itself. It is checked again inside every transaction.
#[derive(Clone, Debug)]
pub(crate) struct Caller {
    pub who: Who,
    pub source: SessionSource,
}

#[derive(Clone, Debug, Hash)]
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
pub(crate) enum SessionSource {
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

fn unauthenticated(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::Unauthenticated, message)
}

async fn grants(tx: &mut Tx<'_>, digest: &Digest) -> Result<Option<Grants>> {
    Ok(tx.get::<Credential>(digest).await?.map(|credential| credential.grants))
}

/// Finds the member and the session behind a call, without yet asking whether that session may act.
pub(super) async fn identify(
    tx: &mut Tx<'_>,
    caller: &Caller,
    check: SessionCheck,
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
                unconfirmed: false,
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
    let fence = match &caller.source {
        _ if check == SessionCheck::Member => None,
        SessionSource::None if person.is_none() => None,
        SessionSource::None => Some(tx.need::<SessionRecord>(&member.session).await?.fence()),
        SessionSource::Fenced(fence) => Some(fence.clone()),
        SessionSource::Key(digest) => match grants(tx, digest).await? {
            Some(Grants::Session(holder, fence)) if holder == id => Some(fence),
            _ => {
                return Err(unauthenticated(
                    "the session key is unknown or was replaced; open again",
                ));
            }
        },
        SessionSource::Conversation { open, closed } => {
            let key = (&id, &open.harness, open.native_id.as_ref());
            tx.get::<Binding>(key).await?.map(|binding| binding.fence).or_else(|| closed.clone())
        }
    };
    let trusted = !matches!(caller.who, Who::Token(_));
    // Whoever speaks through an agent's session is taken for the agent.
    let in_person = person == Some(true) && matches!(caller.source, SessionSource::None);
    // The agent that invited an unconfirmed member may be the one who holds its token.
    let unconfirmed = in_person && member.unconfirmed && !trusted;
    Ok(Actor {
        member: Some(id),
        role: member.role,
        trusted,
        verified: in_person && !unconfirmed,
        unconfirmed,
        fence,
        fully_paired: false,
    })
}

/// Checks the fence, inside the transaction that it guards.
pub(super) async fn check_fence(
    tx: &mut Tx<'_>,
    actor: &mut Actor,
    caller: &Caller,
    check: SessionCheck,
) -> Result<()> {
    let conversation = match &caller.source {
        SessionSource::Conversation { open, .. } => Some(&**open),
        _ => None,
    };
    let Some(fence) = &actor.fence else {
        if let (Some(open), SessionCheck::Active | SessionCheck::Closing) = (conversation, check) {
            actor.fence =
                Some(Box::pin(opening::open_at_first_use(tx, actor, open)).await?.fence());
        }
        return Ok(());
    };
    match generations::check(tx, fence).await {
        Ok(mut session) if check == SessionCheck::Active => {
            let limits = tx.limits;
            let patience = limits.offline_without_process_seconds.min(limits.offline_seconds);
            if tx.now.since(session.last_seen) >= seconds(patience) {
                Box::pin(sessions::end_silence(tx, Arc::make_mut(&mut session))).await?;
            }
            sessions::come_back(tx, &session, conversation).await?;
        }
        Err(error) if check != SessionCheck::Closing || error.code() != ErrorCode::Closed => {
            return Err(error);
        }
        _ => {}
    }
    Ok(())
}
