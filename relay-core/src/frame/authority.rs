//! Who may do what: each command has a row in the list of features, which is checked before its rule runs.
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
    /// A verified person, or the host.
    PersonOrHost,
    /// The owner or an admin in person, or the host.
    Admin,
    /// The owner in person, or the host.
    Owner,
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
            Rank::PersonOrHost if actor.administers(Role::Member) => return Ok(()),
            Rank::Admin if actor.administers(Role::Admin) => return Ok(()),
            Rank::Owner if actor.administers(Role::Owner) => return Ok(()),
            Rank::Person if actor.verified => return Ok(()),
            Rank::Host if actor.is_host() => return Ok(()),
            Rank::AdminsAgents => "the owner or an admin",
            Rank::Owner => "the owner, in person,",
            Rank::Admin => "the owner or an admin, in person,",
            Rank::PersonOrHost => "a person",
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

macro_rules! table {
    ($($feature:ident {
        $($command:ident $name:literal -> $reply:ident, $rank:ident $($action:literal)?;)*
    })*) => {$($(
        impl Authority for relay_protocol::$command {
            const RIGHT: Right = Right(Rank::$rank, concat!($($action)?));
        }
    )*)*};
}

relay_protocol::with_features!(table);

// What a command needs beyond its row when it is given certain arguments.
pub(crate) const CHANGE_SETTINGS: Right = Right(Rank::Owner, "change settings");
pub(crate) const ALLOW_SPAWNING: Right = Right(Rank::Owner, "let a spawned session spawn");
pub(crate) const SCOPE_A_GROUP: Right = Right(Rank::Admin, "set a group's scope");
pub(crate) const DISSOLVE_A_SCOPED_GROUP: Right =
    Right(Rank::Admin, "dissolve a group that has a scope");
pub(crate) const LIST_ALL_MESSAGES: Right =
    Right(Rank::PersonOrHost, "list other sessions' messages");
pub(crate) const FREE_A_CLAIM: Right = Right(Rank::PersonOrHost, "free another session's claim");
