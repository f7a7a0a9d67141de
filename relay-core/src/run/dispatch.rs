//! From a request to the rule of its command.

use relay_protocol::{Error, Request, Response};

use crate::{
    Result,
    frame::{Actor, BoxedResult, Input, Rule, SessionCheck, Tx, authority::Authority},
    port::Access,
};

fn unknown(request: &Request) -> Error {
    Error::invalid("command", format_args!("{} is newer than this engine", request.name()))
}

macro_rules! dispatch {
    ($($feature:ident {
        $($command:ident $name:literal -> $reply:ident, $rank:ident $($action:literal)?;)*
    })*) => {
        dispatch!(@all $($($command)*)*);
    };
    (@all $($command:ident)*) => {
        pub(super) fn admit(request: &mut Request, input: &mut Input<'_>) -> Result<(Access, SessionCheck)> {
            match request {
                $(Request::$command(c) => c.admit(input).map(|()| (relay_protocol::$command::ACCESS, relay_protocol::$command::SESSION_CHECK)),)*
                other => Err(unknown(other)),
            }
        }

        pub(super) fn apply<'a>(request: &'a Request, tx: &'a mut Tx<'_>, actor: &'a Actor) -> BoxedResult<'a, Response> {
            match request {
                $(Request::$command(c) => {
                    // In one function, a debug build would make room on the stack for every rule at once.
                    fn start<'a>(c: &'a relay_protocol::$command, tx: &'a mut Tx<'_>, actor: &'a Actor) -> BoxedResult<'a, Response> {
                        Box::pin(async move {
                            <relay_protocol::$command as Authority>::RIGHT.check(actor)?;
                            c.apply(tx, actor).await.map(Response::$command)
                        })
                    }
                    start(c, tx, actor)
                })*
                other => Box::pin(async move { Err(unknown(other)) }),
            }
        }

        pub(crate) fn shows_only_state(request: &Request) -> bool {
            match request {
                $(Request::$command(_) => relay_protocol::$command::SHOWS_ONLY_STATE,)*
                _ => false,
            }
        }

        pub(super) fn essence(request: &Request) -> Option<Request> {
            match request {
                $(Request::$command(c) => c.essence().map(Request::$command),)*
                _ => None,
            }
        }

        pub(super) fn is_final(response: &Response) -> bool {
            match response {
                $(Response::$command(reply) => relay_protocol::$command::is_final(reply),)*
                _ => true,
            }
        }

        pub(super) fn concealed(response: &Response) -> Option<Response> {
            match response {
                $(Response::$command(reply) => relay_protocol::$command::concealed(reply).map(Response::$command),)*
                _ => None,
            }
        }

        pub(super) fn replay<'a>(request: &'a Request, tx: &'a mut Tx<'_>, actor: &'a Actor, stored: Response) -> BoxedResult<'a, Response> {
            match (request, stored) {
                $((Request::$command(c), Response::$command(reply)) => {
                    Box::pin(async move { c.replay(tx, actor, reply).await.map(Response::$command) })
                })*
                (other, _) => Box::pin(async move { Err(unknown(other)) }),
            }
        }
    };
}

relay_protocol::with_features!(dispatch);
