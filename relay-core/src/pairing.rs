//! Keeping two paired relays in touch, over a transport of the host's choice.
//!
//! One relay issues a key with [`SetPair`](crate::SetPair) and answers with
//! [`Workspace::accept`]. The other [dials](Workspace::dial) it. Mail then flows both ways, so
//! only the first has to be reachable.
//!
//! ```
//! use relay_core::{pairing::Transport, port::async_trait, *};
//! use relay_store_memory::MemoryStore;
//!
//! /// The shortest transport there is. `relay-server` has one over HTTP.
//! struct InProcess(Workspace, Secret);
//!
//! #[async_trait]
//! impl Transport for InProcess {
//!     async fn exchange(&self, batch: String) -> Result<String> {
//!         self.0.accept(&self.1, batch).await
//!     }
//! }
//!
//! # blocking::block_on(async {
//! let rack = Relay::new(MemoryStore::new()).workspace("shop")?;
//! let laptop = Relay::new(MemoryStore::new()).workspace("shop")?;
//! let tests = rack.open(Open::new("my-harness", "c1").handle("tests")).await?;
//!
//! let key = rack.call(SetPair::new("laptop", PairLevel::Prompt).key(true)).await?.key.unwrap();
//! laptop.call(SetPair::new("rack", PairLevel::Read)).await?;
//! let transport = InProcess(rack, key);
//! laptop.dial_once("rack", &transport).await?;
//!
//! laptop.person(MemberId::owner()).call(Ask::new("rack/tests", "Is main green?")).await?;
//! laptop.dial_once("rack", &transport).await?;
//! assert_eq!(tests.call(Check::new()).await?.inbox.messages[0].from, "laptop/owner");
//! # Ok::<(), Error>(()) }).unwrap();
//! ```
//!
#![doc = include_str!("features/pairs/wire.md")]

use std::{future::pending, time::Duration};

use async_trait::async_trait;
use futures_lite::FutureExt;
use relay_protocol::{Error, ErrorCode, Exchange, Exchanged, PairState, Secret};

use crate::{Result, Workspace, engine::WaitTopic};

/// The longest that [`Workspace::accept`] holds a batch's reply while there is nothing to say.
pub const LONGEST_WAIT: Duration = Duration::from_secs(20);

/// How long a transport has to answer. With a retry it still fits in the silence that a pair allows.
const PATIENCE: Duration = Duration::from_secs(30);
const FIRST_REST: Duration = Duration::from_secs(1);
const LONGEST_REST: Duration = Duration::from_secs(8);

/// A way to one paired relay. It holds the address and the key, which the store never does.
#[async_trait]
pub trait Transport: Send + Sync {
    /// Has the other relay [`accept`](Workspace::accept) a batch, and returns its reply or its
    /// error unchanged.
    ///
    /// It may lose, repeat and reorder batches, and must be safe to drop at any point.
    async fn exchange(&self, batch: String) -> Result<String>;
}

impl Workspace {
    /// Answers a batch from the relay that holds `key`. If neither side has news, it first waits
    /// up to [`LONGEST_WAIT`] for some.
    pub async fn accept(&self, key: impl Into<Secret>, batch: impl Into<String>) -> Result<String> {
        let look = Exchange::new().key(key);
        let ours = self.call(look.clone().batch(batch)).await?;
        Ok(if ours.ready { ours } else { self.wait_for_outgoing(look, LONGEST_WAIT).await? }.batch)
    }

    /// Keeps in touch with a paired relay until either side revokes the pair. It is safe to drop,
    /// and several processes may do it at once.
    ///
    /// Failures are tried again, and shown as the pair's [`problem`](crate::Pair::problem). It
    /// fails only if there is no such pair, or this relay's own store cannot ever be used.
    pub async fn dial(&self, relay: &str, transport: &impl Transport) -> Result<()> {
        let clock = self.host.relay().clock();
        let mut rest = FIRST_REST;
        loop {
            let failure = match self.exchange_once(relay, transport).await {
                Ok(Some(taken)) if taken.state == PairState::Revoked => return Ok(()),
                Ok(taken) => {
                    if taken.is_some_and(|taken| taken.held) {
                        clock.sleep(FIRST_REST).await;
                    }
                    rest = FIRST_REST;
                    continue;
                }
                Err(failure) => failure,
            };
            tracing::debug!(relay, %failure, "an exchange failed");
            let is_over = failure.details().revoked;
            match self.call(Exchange::new().relay(relay).failure(failure)).await {
                Ok(_) if is_over => return Ok(()),
                Err(error) if !error.is_retryable() => return Err(error),
                _ => clock.sleep(rest).await,
            }
            rest = (rest * 2).min(LONGEST_REST);
        }
    }

    /// Makes one exchange, as for trying a new pair out. With no news on either side it waits.
    pub async fn dial_once(&self, relay: &str, transport: &impl Transport) -> Result<()> {
        self.exchange_once(relay, transport).await.map(drop)
    }

    /// One exchange, or `None` if it was given up because there is now something to send.
    async fn exchange_once(
        &self,
        relay: &str,
        transport: &impl Transport,
    ) -> Result<Option<Exchanged>> {
        let look = Exchange::new().relay(relay);
        let Exchanged { batch, ready, state, .. } = self.call(look.clone()).await?;
        let overtaken = async {
            if ready || !self.wait_for_outgoing(look.clone(), PATIENCE).await?.ready {
                pending::<()>().await;
            }
            Ok(None)
        };
        let overdue = async {
            self.host.relay().clock().sleep(PATIENCE).await;
            Err(Error::new(
                ErrorCode::Unavailable,
                format!("{relay} did not answer in {PATIENCE:?}"),
            ))
        };
        match async { transport.exchange(batch).await.map(Some) }.or(overtaken).or(overdue).await? {
            Some(theirs) => {
                let taken = self.call(look.batch(theirs)).await?;
                // Its reply may have shown that one side has gone back, which it has yet to hear.
                if taken.state == PairState::Revoked && state != PairState::Revoked {
                    let told = transport.exchange(taken.batch.clone());
                    async { drop(told.await) }.or(self.host.relay().clock().sleep(PATIENCE)).await;
                }
                Ok(Some(taken))
            }
            None => Ok(None),
        }
    }

    async fn wait_for_outgoing(&self, look: Exchange, timeout: Duration) -> Result<Exchanged> {
        self.host.until(look, Some(WaitTopic::Anything), |ours| ours.ready, timeout).await
    }
}
