//! Who sent a request.

use std::{
    net::{IpAddr, SocketAddr},
    time::Instant,
};

use async_trait::async_trait;
use axum::{
    extract::{ConnectInfo, FromRequestParts, RawPathParams},
    http::{HeaderMap, header::AUTHORIZATION, request::Parts},
};
use relay_core::{Client, Error, ErrorCode, MemberId, Open, Result, Workspace, tools::ToolSet};

use super::{
    Server,
    rate_limits::{Attempt, Slot},
    refusal::Refusal,
};
use crate::wire::SESSION_KEY;

/// Decides who a request is from. Implement it with [`async_trait`](macro@super::async_trait).
#[async_trait]
pub trait Authenticate: Send + Sync + 'static {
    /// The client that the request acts through, or `unauthenticated` or `forbidden`.
    ///
    /// Return [`Workspace::agents_of`] or [`Workspace::person`] for someone you vouch for, and
    /// [`Workspace::with_token`] to let the relay decide. The sender chose the workspace, so check
    /// that they belong in it. If you narrow or widen its tools with [`Client::with_tools`], those are
    /// the ones that it is offered, in place of the server's. An open event stream asks again at least every 15 seconds.
    ///
    /// It is asked about every request, however many have failed, so give it keys that cannot be guessed.
    async fn authenticate(&self, request: &Parts, workspace: &Workspace) -> Result<Client>;
}

/// Takes the relay's own tokens, from `Authorization: Bearer`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tokens;

#[async_trait]
impl Authenticate for Tokens {
    async fn authenticate(&self, request: &Parts, workspace: &Workspace) -> Result<Client> {
        bearer(&request.headers).map(|token| workspace.with_token(token))
    }
}

/// The token in `Authorization: Bearer`, or `unauthenticated`.
pub fn bearer(headers: &HeaderMap) -> Result<&str> {
    let header = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
    match header.and_then(|header| header.split_once(' ')) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => Ok(token),
        _ => {
            let message = "send your token in the header Authorization: Bearer TOKEN";
            Err(Error::new(ErrorCode::Unauthenticated, message))
        }
    }
}

/// The workspace in a request's path, and where the request came from.
pub(super) struct Arrival {
    pub workspace: Workspace,
    pub peer: Option<IpAddr>,
}

impl FromRequestParts<Server> for Arrival {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, server: &Server) -> Result<Self, Refusal> {
        // The router may be nested under a path with parameters of its own.
        let params = RawPathParams::from_request_parts(request, server).await.ok();
        let named = params.iter().flatten().filter(|(key, _)| *key == "workspace");
        let name = named.last().map_or("", |(_, name)| name);
        let peer = request.extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.ip());
        let peer = peer.map(|peer| sender(peer, &request.headers));
        Ok(Self { workspace: server.0.relay.workspace(name)?, peer })
    }
}

/// The address that a request came from, past any proxies on this machine or on a private network.
///
/// Each proxy appends the address that it saw, so whatever stands before a public one may be forged.
fn sender(peer: IpAddr, headers: &HeaderMap) -> IpAddr {
    let is_private = |address: IpAddr| match address.to_canonical() {
        IpAddr::V4(address) => address.is_loopback() || address.is_private(),
        IpAddr::V6(address) => address.is_loopback() || address.is_unique_local(),
    };
    let lines = headers.get_all("x-forwarded-for").iter().rev();
    let mut hops = lines.flat_map(|line| line.to_str().unwrap_or_default().rsplit(','));
    let mut sender = peer;
    while is_private(sender)
        && let Some(hop) = hops.next().map(str::trim)
        && let Ok(hop) = hop.parse().or_else(|_| hop.parse().map(|it: SocketAddr| it.ip()))
    {
        sender = hop;
    }
    sender
}

/// A request that has been authenticated and is within its member's limits.
pub(super) struct Visitor {
    pub workspace: Workspace,
    pub head: Parts,
    pub member_id: Option<MemberId>,
    /// When the store last said that its credential works, if that was before this request.
    pub remembered_since: Option<Instant>,
    member: Client,
    attempt: Attempt,
    _slot: Slot,
}

impl FromRequestParts<Server> for Visitor {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, server: &Server) -> Result<Self, Refusal> {
        let Arrival { workspace, peer } = Arrival::from_request_parts(request, server).await?;
        let rate_limits = &server.0.rate_limits;
        let arrived = Instant::now();
        let member = server.0.authenticator.authenticate(request, &workspace).await;
        let member = member.map_err(|refusal| rate_limits.refuse(peer, workspace.id(), refusal))?;
        let attempt = match member.is_vouched_for() {
            true => rate_limits.vouched(peer, member.identity_key()),
            false => rate_limits.attempt(peer, member.identity_key())?,
        };
        let known = match server.0.identities.recall(&member) {
            Some(known) => Ok(known),
            None => server.0.identities.ask(&member).await,
        };
        rate_limits.conclude(&attempt, &known);
        let known = known?;
        Ok(Self {
            _slot: rate_limits.enter(workspace.id(), known.account)?,
            remembered_since: Some(known.since).filter(|since| *since < arrived),
            member_id: known.member_id,
            head: request.clone(),
            workspace,
            member,
            attempt,
        })
    }
}

impl Visitor {
    /// Has the store check a credential that was only remembered.
    pub(super) async fn confirm(&self, server: &Server) -> Result<()> {
        if self.remembered_since.is_none() {
            return Ok(());
        }
        let known = server.0.identities.ask(&self.member).await;
        server.0.rate_limits.conclude(&self.attempt, &known);
        known.map(drop)
    }

    /// Passes an outcome on. A credential that it refused counts as a failure, and is forgotten.
    pub(super) async fn heed<T>(&self, server: &Server, outcome: Result<T>) -> Result<T> {
        if outcome.as_ref().is_err_and(|error| error.code() == ErrorCode::Unauthenticated) {
            self.confirm(server).await?;
        }
        outcome
    }

    /// The client in the session that the request names, if it names one.
    pub(super) fn client(&self, conversation: Option<Open>) -> Result<Client> {
        match (self.head.headers.get(SESSION_KEY), conversation) {
            (None, None) => Ok(self.member.clone()),
            (Some(key), None) => {
                Ok(self.member.with_key(&*String::from_utf8_lossy(key.as_bytes())))
            }
            (None, Some(conversation)) => {
                self.member.attach(conversation).map_err(Error::for_the_wire)
            }
            (Some(_), Some(_)) => {
                Err(Error::invalid("conversation", "cannot be given with a session key"))
            }
        }
    }

    /// The sets of tools to offer. A request may ask for others than the server's, but not for more
    /// than the authenticator has chosen.
    pub(super) fn tool_sets(&self, server: &Server, asked: Option<Vec<ToolSet>>) -> Vec<ToolSet> {
        match (self.member.chosen_tools(), asked) {
            (Some(chosen), Some(asked)) => {
                asked.into_iter().filter(|set| chosen.contains(set)).collect()
            }
            (Some(chosen), None) => chosen.to_vec(),
            (None, asked) => asked.unwrap_or_else(|| server.0.tool_sets.clone()),
        }
    }

    /// Asks the authenticator again, since it may have changed its mind.
    pub(super) async fn renew(&mut self, server: &Server) -> Result<()> {
        self.member = server.0.authenticator.authenticate(&self.head, &self.workspace).await?;
        Ok(())
    }
}
