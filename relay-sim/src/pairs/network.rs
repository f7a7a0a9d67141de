//! A network that loses, repeats, delays and reorders batches.

use std::{
    collections::VecDeque,
    future::poll_fn,
    sync::{Mutex, MutexGuard, PoisonError},
    task::{Poll, Waker},
    time::Duration,
};

use futures_lite::FutureExt;
use proptest::prelude::*;
use relay_core::{
    Error, ErrorCode, Exchange, Result, Secret, Timestamp, Workspace, pairing::Transport,
    port::async_trait,
};
use serde::{Deserialize, Serialize};

use super::workspace;
use crate::{ActorResult, Node, history::Happening, world::World};

/// What befalls one exchange. A number picks among earlier batches, counting back, or is seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum NetworkFault {
    Nothing,
    LoseRequest,
    LoseReply,
    /// An earlier request arrives again, or at last, beside this one.
    OldRequest(u8),
    /// An earlier reply arrives in place of this one's.
    OldReply(u8),
    DelayRequest(u8),
    DelayReply(u8),
    /// Nothing gets through for this long.
    Partition(u8),
}

impl NetworkFault {
    pub(super) fn strategy() -> impl Strategy<Value = Self> {
        (0..10u8, 0..6u8, 1..200u8).prop_map(|(kind, back, seconds)| match kind {
            0 => Self::Nothing,
            1 => Self::LoseRequest,
            2 | 3 => Self::LoseReply,
            4 | 5 => Self::OldRequest(back),
            6 => Self::OldReply(back),
            7 => Self::DelayRequest(seconds / 4),
            8 => Self::DelayReply(seconds / 4),
            _ => Self::Partition(seconds),
        })
    }
}

pub(super) struct Network(Mutex<State>);

#[derive(Default)]
struct State {
    mishaps: VecDeque<NetworkFault>,
    key: Secret,
    /// The rack's server while it is up, and how many there have been.
    server: Option<Workspace>,
    servers: u32,
    cut_until: Timestamp,
    requests: Vec<String>,
    replies: Vec<String>,
    /// Old requests on their way to the server.
    repeats: VecDeque<String>,
    closed: bool,
    waiting: Vec<Waker>,
}

fn earlier(batches: &[String], back: u8) -> Option<String> {
    batches.iter().rev().take(usize::from(back) + 1).next_back().cloned()
}

fn lost(what: &str) -> Error {
    Error::new(ErrorCode::Unavailable, what)
}

impl Network {
    pub(super) fn new(mishaps: &[NetworkFault]) -> Self {
        Self(Mutex::new(State { mishaps: mishaps.iter().copied().collect(), ..State::default() }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state();
        change(&mut state);
        for waker in std::mem::take(&mut state.waiting) {
            waker.wake();
        }
    }

    async fn when<T>(&self, mut look: impl FnMut(&mut State) -> Option<T>) -> T {
        poll_fn(|context| {
            let mut state = self.state();
            look(&mut state).map(Poll::Ready).unwrap_or_else(|| {
                state.waiting.retain(|waker| !waker.will_wake(context.waker()));
                state.waiting.push(context.waker().clone());
                Poll::Pending
            })
        })
        .await
    }

    pub(super) fn set_key(&self, key: Secret) {
        self.state().key = key;
    }

    pub(super) fn close(&self) {
        self.change(|state| state.closed = true);
    }

    pub(super) async fn until_closed(
        &self,
        work: impl Future<Output = ActorResult>,
    ) -> ActorResult {
        self.when(|state| state.closed.then_some(Ok(()))).or(work).await
    }

    /// Is the rack's server until it is dropped, which breaks every exchange that is under way.
    pub(super) async fn serve(&self, node: &Node) -> ActorResult {
        struct Listening<'a>(&'a Network);

        impl Drop for Listening<'_> {
            fn drop(&mut self) {
                self.0.change(|state| {
                    state.server = None;
                    state.servers += 1;
                });
            }
        }

        let rack = workspace(node, 1)?;
        let _listening = Listening(self);
        self.change(|state| state.server = Some(rack.clone()));
        loop {
            let (key, repeat) = self.when(|s| Some((s.key.clone(), s.repeats.pop_front()?))).await;
            match rack.call(Exchange::new().key(key).batch(repeat)).await {
                Err(error) if !error.is_retryable() => return Err(error.into()),
                _nobody_hears_the_reply => {}
            }
        }
    }

    pub(super) fn connect(&self, node: &Node) -> Connection<'_> {
        Connection { network: self, world: node.world.clone(), engine: node.engine }
    }
}

/// One dialler's way to the rack.
pub(super) struct Connection<'a> {
    network: &'a Network,
    world: World,
    engine: usize,
}

impl Connection<'_> {
    fn next_fault(&self, request: &str) -> Result<NetworkFault> {
        let now = self.world.state().now;
        let mut state = self.network.state();
        state.requests.push(request.to_owned());
        if now < state.cut_until {
            return Err(lost("the network is cut"));
        }
        let fault = state.mishaps.pop_front().unwrap_or(NetworkFault::Nothing);
        if let NetworkFault::Partition(seconds) = fault {
            state.cut_until = now + Duration::from_secs(seconds.into());
        }
        self.world
            .state()
            .record(self.engine, Happening::Note(format!("an exchange meets {fault:?}")));
        Ok(fault)
    }

    async fn reach_server(&self, request: String) -> Result<String> {
        let (server, number, key) = {
            let state = self.network.state();
            (state.server.clone(), state.servers, state.key.clone())
        };
        let server = server.ok_or_else(|| lost("the server is down"))?;
        let died =
            self.network.when(|state| (state.servers != number).then(|| Err(lost("it died"))));
        let reply = died.or(server.accept(key, request)).await?;
        self.network.state().replies.push(reply.clone());
        Ok(reply)
    }
}

#[async_trait]
impl Transport for Connection<'_> {
    async fn exchange(&self, request: String) -> Result<String> {
        let fault = self.next_fault(&request)?;
        let sleep = |seconds: u8| self.world.sleep(Duration::from_secs(seconds.into()));
        match fault {
            NetworkFault::LoseRequest | NetworkFault::Partition(_) => {
                return Err(lost("the request was lost"));
            }
            NetworkFault::OldRequest(back) => {
                self.network.change(|state| state.repeats.extend(earlier(&state.requests, back)));
            }
            NetworkFault::DelayRequest(seconds) => sleep(seconds).await,
            _ => {}
        }
        let reply = self.reach_server(request).await?;
        match fault {
            NetworkFault::LoseReply => return Err(lost("the reply was lost")),
            NetworkFault::OldReply(back) => {
                return Ok(
                    earlier(&self.network.state().replies, back.saturating_add(1)).unwrap_or(reply)
                );
            }
            NetworkFault::DelayReply(seconds) => sleep(seconds).await,
            _ => {}
        }
        Ok(reply)
    }
}
