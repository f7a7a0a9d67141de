//! The rules, one module for each noun.
//!
//! The core's seven are [`sessions`], [`generations`], [`intents`], [`materialisation`],
//! [`selections`], [`receipts`] and [`coordination`]. The rest are built on those, in the [`frame`].
//!
//! A rule reads through a [`Tx`], applies the state machines, and stages writes and events. It is
//! `async` only because a read may have to load. Whatever a refusing rule has staged is taken back.

mod attention;
mod claims;
mod coordination;
mod discovery;
mod effects;
mod events;
mod frame;
mod generations;
mod intents;
mod invitations;
mod materialisation;
mod members;
mod messages;
mod pairs;
mod receipts;
mod retention;
mod selections;
mod sessions;
mod settings;
mod teams;
mod wakes;

use std::pin::Pin;

pub(crate) use call::{Call, Outcome};
use callers::{Actor, Gate};
pub(crate) use callers::{Caller, Seat, Who};
use frame::{call, callers, input, stir, timers, tx};
pub(crate) use input::Input;
use relay_protocol::*;
pub(crate) use stir::Stir;
pub(crate) use timers::settle_due;
pub(crate) use tx::Tx;

use crate::{Result, port::Access};

/// The one implementation of a command.
pub(crate) trait Rule: Command {
    /// What it usually needs. One that starts by reading runs again if it turns out to write.
    const ACCESS: Access = Access::Write;
    const GATE: Gate = Gate::Active;

    /// Checks and cleans the arguments, before any store is touched.
    fn admit(&mut self, _input: &mut Input<'_>) -> Result<()> {
        Ok(())
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Self::Reply>;

    /// The reply with its secrets blanked, if it has any, since they are never stored.
    fn concealed(_reply: &Self::Reply) -> Option<Self::Reply> {
        None
    }

    /// Answers a retry from the stored reply. Only one that was concealed needs more than that.
    async fn replay(&self, _tx: &mut Tx<'_>, reply: Self::Reply) -> Result<Self::Reply> {
        Ok(reply)
    }
}

type Deciding<'a, T = Response> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

fn unknown(request: &Request) -> Error {
    Error::invalid("command", format_args!("{} is newer than this engine", request.name()))
}

macro_rules! dispatch {
    ($($command:ident $name:literal -> $reply:ident,)*) => {
        fn admit(request: &mut Request, input: &mut Input<'_>) -> Result<(Access, Gate)> {
            match request {
                $(Request::$command(c) => c.admit(input).map(|()| ($command::ACCESS, $command::GATE)),)*
                other => Err(unknown(other)),
            }
        }

        fn apply<'a>(request: &'a Request, tx: &'a mut Tx<'_>, actor: &'a Actor) -> Deciding<'a> {
            match request {
                $(Request::$command(c) => {
                    Box::pin(async move { c.apply(tx, actor).await.map(Response::$command) })
                })*
                other => Box::pin(async move { Err(unknown(other)) }),
            }
        }

        fn concealed(response: &Response) -> Option<Response> {
            match response {
                $(Response::$command(reply) => $command::concealed(reply).map(Response::$command),)*
                _ => None,
            }
        }

        fn replay<'a>(request: &'a Request, tx: &'a mut Tx<'_>, stored: Response) -> Deciding<'a> {
            match (request, stored) {
                $((Request::$command(c), Response::$command(reply)) => {
                    Box::pin(async move { c.replay(tx, reply).await.map(Response::$command) })
                })*
                (other, _) => Box::pin(async move { Err(unknown(other)) }),
            }
        }
    };
}

relay_protocol::with_commands!(dispatch);
