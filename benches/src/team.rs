//! Relay's side of the benchmarks: sessions, and the message that they send.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    thread,
    time::Instant,
};

use relay_core::{
    Enrol, Limits, Open, Post, Relay, RelayBuilder, Role, SessionId,
    blocking::{self, SessionClient, Workspace},
    port::Store,
};

use crate::{
    Result,
    timing::{Operation, repeat},
};

pub(crate) const TEXT: &str = "I moved the login handler into auth/session.rs and kept the old \
    path as a re-export. The migration for tenant_id is not merged yet, so please hold your \
    changes to the users table until the tests pass.";
const _: () = assert!(TEXT.len() == 200);

pub(crate) fn request_id() -> String {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    format!("req-{}", NEXT.fetch_add(1, Relaxed))
}

pub(crate) fn note(to: &SessionId) -> Post {
    Post::note(TEXT).to([to]).request_id(request_id())
}

/// The defaults, except that an inbox never fills, since nobody reads while sends are timed.
pub(crate) fn limits() -> Limits {
    let mut limits = Limits::default();
    limits.pending_messages = u32::MAX;
    limits
}

/// The same with no cache of rows, so that every read shows what the store makes of its size.
pub(crate) fn uncached() -> Limits {
    let mut limits = limits();
    limits.cache_bytes = 0;
    limits
}

pub(crate) fn builder(store: impl Store) -> RelayBuilder {
    Relay::builder(store).limits(limits())
}

pub(crate) fn workspace(relay: RelayBuilder) -> Result<Workspace> {
    Ok(blocking::Relay::from(relay.build()).workspace("shop")?)
}

pub(crate) fn agent_token(team: &Workspace) -> Result<String> {
    let owner = team.call(Enrol::new("owner").role(Role::Owner).tokens(true))?;
    Ok(owner.agent_token.ok_or("no token was issued")?.expose().to_owned())
}

pub(crate) fn conversation(name: &str) -> Open {
    Open::new("benchmark", name).handle(name).focus("Split the auth module").checkout("shop")
}

/// A session, and the one that it writes to.
#[derive(Clone)]
pub(crate) struct Caller {
    pub session: SessionClient,
    pub to: SessionId,
}

impl Caller {
    /// Opens `count` senders, each with a recipient of its own.
    pub(crate) fn open(team: &Workspace, prefix: &str, count: usize) -> Result<Vec<Self>> {
        let pair = |nth| {
            let to = team.open(conversation(&format!("{prefix}-to-{nth}")))?.id().clone();
            Ok(Self { session: team.open(conversation(&format!("{prefix}-{nth}")))?, to })
        };
        (0..count).map(pair).collect()
    }

    /// The same, in a workspace of their own.
    pub(crate) fn on(store: impl Store, count: usize) -> Result<Vec<Self>> {
        Self::open(&workspace(builder(store))?, "agent", count)
    }

    pub(crate) fn send(&self) -> Result {
        Ok(self.session.call(note(&self.to)).map(drop)?)
    }
}

impl Operation for Caller {
    async fn run(&self) -> Result {
        Ok(self.session.as_async().call(note(&self.to)).await.map(drop)?)
    }
}

/// Has each caller send through the blocking API, on a thread of its own, until the deadline.
pub(crate) fn in_threads(callers: &[Caller], deadline: Instant) -> Result<u64> {
    if let [caller] = callers {
        return repeat(deadline, || caller.send());
    }
    thread::scope(|scope| {
        let spawn = |caller| scope.spawn(move || repeat(deadline, || Caller::send(caller)));
        let threads: Vec<_> = callers.iter().map(spawn).collect();
        threads.into_iter().map(|thread| thread.join().map_err(|_| "a caller panicked")?).sum()
    })
}

/// Makes many calls at once on this thread, so that they share commits.
pub(crate) fn together<T>(
    calls: impl IntoIterator<Item = impl Future<Output = relay_core::Result<T>>>,
) -> Result<Vec<T>> {
    let mut calls: Vec<_> = calls.into_iter().map(|call| Some(Box::pin(call))).collect();
    let mut replies: Vec<_> = calls.iter().map(|_| None).collect();
    // Not `relay_core`'s `block_on`, under which each call would commit in place, alone.
    futures_lite::future::block_on(std::future::poll_fn(|context| {
        for (slot, reply) in calls.iter_mut().zip(&mut replies) {
            if let Some(call) = slot
                && let std::task::Poll::Ready(outcome) = call.as_mut().poll(context)
            {
                *slot = None;
                *reply = Some(outcome);
            }
        }
        if calls.iter().all(Option::is_none) { ().into() } else { std::task::Poll::Pending }
    }));
    Ok(replies.into_iter().flatten().collect::<relay_core::Result<_>>()?)
}
