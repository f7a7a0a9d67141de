//! A lane: the calls that wait on one workspace, and the one batch that is in flight for them.
//!
//! No task owns the batch. It is parked in the lane and any waiting caller polls it, so a caller
//! that is dropped or left unpolled strands no other. When the last caller goes, the batch is
//! dropped, and its transaction with it.

use std::{
    collections::{BTreeMap, VecDeque},
    mem::{replace, take},
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard, Weak},
    task::{Context, Poll, Wake, Waker},
};

use relay_protocol::{Error, ErrorCode, Process, Timestamp, WorkspaceId};
use tracing::Instrument;

use super::{
    Engine, batch,
    batch::{Finished, QueuedCall},
    cached::CachedState,
    in_doubt::InDoubtCommit,
    lock,
    optimism::Caution,
    waiters::Waiters,
    watch::SharedWatch,
};
use crate::{
    Result,
    port::Revision,
    run::{Call, Outcome},
};

pub(super) struct Lane {
    pub workspace: WorkspaceId,
    pub waiters: Waiters,
    /// Taken by each attempt and put back only by one that knows that it is still true.
    pub cached: Mutex<Option<CachedState>>,
    /// Set before each commit and cleared by its reply, so that it outlives a dropped batch.
    pub in_doubt: Mutex<Option<InDoubtCommit>>,
    pub seen: Mutex<Option<Seen>>,
    /// The processes that the last batch asked about.
    pub processes: Mutex<Vec<Process>>,
    pub caution: Mutex<Caution>,
    pub watch: SharedWatch,
    queue: Mutex<Queue>,
    /// Wakes every waiting caller when the batch can go on.
    waker: Waker,
}

/// The state of the workspace that this lane last read or wrote.
#[derive(Clone, Copy)]
pub(super) struct Seen {
    pub revision: Revision,
    pub last_event: u64,
    pub next_timer: Option<Timestamp>,
}

type Batch = Pin<Box<dyn Future<Output = Finished> + Send>>;
pub(super) type Answer = Result<Option<Outcome>>;

#[derive(Default)]
struct Queue {
    calls: VecDeque<QueuedCall>,
    /// Callers that have no answer yet, by ticket.
    waiting: BTreeMap<u64, Option<Waker>>,
    answers: BTreeMap<u64, Answer>,
    /// Those of the waiting who have no call, and only want the batch in flight to end.
    joiners: Vec<u64>,
    tickets: u64,
    /// How many callers the last batch answered.
    answered: usize,
    driver: Driver,
    /// Whether the batch has been woken since it was last polled.
    woken: bool,
}

#[derive(Default)]
enum Driver {
    #[default]
    Idle,
    Parked(Batch),
    /// Some caller is polling the batch right now.
    Polling,
}

impl Lane {
    pub(super) fn new(workspace: WorkspaceId) -> Arc<Self> {
        Arc::new_cyclic(|lane| Self {
            workspace,
            waiters: Waiters::default(),
            cached: Mutex::default(),
            in_doubt: Mutex::default(),
            seen: Mutex::default(),
            processes: Mutex::default(),
            caution: Mutex::default(),
            watch: SharedWatch::default(),
            queue: Mutex::default(),
            waker: Arc::new(Signal(lane.clone())).into(),
        })
    }

    pub(super) fn seen(&self) -> Option<Seen> {
        *lock(&self.seen)
    }

    pub(super) fn has_commit_in_doubt(&self) -> bool {
        lock(&self.in_doubt).is_some()
    }

    /// Queues a call, or with `None` only has the timers settled and the sleepers brought up to date.
    pub(super) async fn submit(
        self: &Arc<Self>,
        engine: &Arc<Engine>,
        call: Option<Call>,
    ) -> Answer {
        let (ticket, others_may_follow) = {
            let mut queue = lock(&self.queue);
            if queue.waiting.len() >= engine.host.limits.queued_calls {
                let message = "too many calls are waiting on this workspace; try again shortly";
                return Err(Error::new(ErrorCode::Unavailable, message));
            }
            let number = queue.next_ticket();
            queue.calls.push_back(QueuedCall { ticket: number, call, writes_failed: None });
            (Ticket { lane: self, engine, number }, queue.calls.len() < queue.answered)
        };
        // Or the first of a crowd to call again would take a commit to itself while the rest wait.
        if others_may_follow {
            futures_lite::future::yield_now().await;
        }
        std::future::poll_fn(|context| ticket.poll(context)).await
    }

    /// Waits for the batch in flight, if there is one, and drives it as any caller would.
    pub(super) async fn join_batch(self: &Arc<Self>, engine: &Arc<Engine>) {
        let ticket = {
            let mut queue = lock(&self.queue);
            if matches!(queue.driver, Driver::Idle) {
                return;
            }
            let number = queue.next_ticket();
            queue.joiners.push(number);
            Ticket { lane: self, engine, number }
        };
        let _its_callers_are_told = std::future::poll_fn(|context| ticket.poll(context)).await;
    }
}

impl Queue {
    /// Calls that can only read go in a batch of their own, and one with a host's work goes alone.
    fn next_batch(&mut self, max: usize) -> Vec<QueuedCall> {
        let is_limited = |queued: &QueuedCall| queued.writes_failed.is_some();
        let kind = self.calls.front().map(is_limited);
        let alike = self.calls.iter().take_while(|queued| Some(is_limited(queued)) == kind);
        let size = alike.take_while(|queued| queued.work().is_none()).take(max).count();
        let size = size.max(1).min(self.calls.len());
        self.calls.drain(..size).collect()
    }

    /// Passes a failure to begin a write on to the calls that queued behind it.
    fn lock_out(&mut self, error: &Error) -> Vec<(u64, Answer)> {
        let mut answers = Vec::new();
        for queued in take(&mut self.calls) {
            if queued.only_reads() {
                self.calls.push_back(QueuedCall { writes_failed: Some(error.clone()), ..queued });
            } else {
                answers.push((queued.ticket, Err(error.clone())));
            }
        }
        answers
    }
    fn next_ticket(&mut self) -> u64 {
        self.tickets += 1;
        self.waiting.insert(self.tickets, None);
        self.tickets
    }
}

/// Wakes outside the lock, since a waker may run anything.
fn wake_all(mut queue: MutexGuard<'_, Queue>) {
    let wakers: Vec<_> = queue.waiting.values_mut().filter_map(Option::take).collect();
    drop(queue);
    wakers.into_iter().for_each(Waker::wake);
}

struct Signal(Weak<Lane>);

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        if let Some(lane) = self.0.upgrade() {
            let mut queue = lock(&lane.queue);
            queue.woken = true;
            wake_all(queue);
        }
    }
}

/// One caller's place in a lane.
struct Ticket<'a> {
    lane: &'a Arc<Lane>,
    engine: &'a Arc<Engine>,
    number: u64,
}

impl Ticket<'_> {
    fn poll(&self, context: &Context<'_>) -> Poll<Answer> {
        loop {
            let mut queue = lock(&self.lane.queue);
            if let Some(answer) = queue.answers.remove(&self.number) {
                return Poll::Ready(answer);
            }
            queue.waiting.insert(self.number, Some(context.waker().clone()));
            let mut batch = match replace(&mut queue.driver, Driver::Polling) {
                Driver::Parked(batch) if queue.woken => batch,
                // Calls are taken before the transaction begins, so none sees a state older than itself.
                Driver::Idle => {
                    let calls = queue.next_batch(self.engine.host.limits.batch.max(1));
                    let workspace = &self.lane.workspace;
                    let span = tracing::debug_span!(parent: None, "relay.batch", %workspace, calls = calls.len());
                    Box::pin(
                        batch::run(self.engine.clone(), self.lane.clone(), calls).instrument(span),
                    )
                }
                busy => {
                    queue.driver = busy;
                    return Poll::Pending;
                }
            };
            queue.woken = false;
            drop(queue);

            let unwinding = Unwinding(self.lane);
            let polled = batch.as_mut().poll(&mut Context::from_waker(&self.lane.waker));
            std::mem::forget(unwinding);

            let mut queue = lock(&self.lane.queue);
            let Poll::Ready(finished) = polled else {
                queue.driver = Driver::Parked(batch);
                // Whoever was woken meanwhile found the batch taken, and has gone back to sleep.
                if queue.woken {
                    wake_all(queue);
                }
                return Poll::Pending;
            };
            queue.waiting.insert(self.number, None);
            finish(queue, finished);
        }
    }
}

fn finish(mut queue: MutexGuard<'_, Queue>, mut finished: Finished) {
    if let Some(error) = &finished.locked_out {
        finished.answers.extend(queue.lock_out(error));
    }
    queue.driver = Driver::Idle;
    queue.answered = finished.answers.len();
    for queued in finished.deferred.into_iter().rev() {
        if queue.waiting.contains_key(&queued.ticket) {
            queue.calls.push_front(queued);
        }
    }
    let mut answered = Vec::new();
    let joiners = take(&mut queue.joiners).into_iter().map(|ticket| (ticket, Ok(None)));
    for (ticket, answer) in finished.answers.into_iter().chain(joiners) {
        if let Some(waker) = queue.waiting.remove(&ticket) {
            queue.answers.insert(ticket, answer);
            answered.extend(waker);
        }
    }
    // The answered go first, so that their next calls can join the next batch.
    answered.extend(queue.waiting.values_mut().filter_map(Option::take));
    drop(queue);
    answered.into_iter().for_each(Waker::wake);
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        let mut queue = lock(&self.lane.queue);
        queue.answers.remove(&self.number);
        if queue.waiting.remove(&self.number).is_none() {
            return;
        }
        queue.calls.retain(|queued| queued.ticket != self.number);
        queue.joiners.retain(|&ticket| ticket != self.number);
        if queue.waiting.is_empty() && matches!(queue.driver, Driver::Parked(_)) {
            let abandoned = take(&mut queue.driver);
            drop(queue);
            drop(abandoned);
        }
    }
}

/// Frees the lane if a store or a redactor panics inside the batch, and tells the batch's callers.
struct Unwinding<'a>(&'a Lane);

impl Drop for Unwinding<'_> {
    fn drop(&mut self) {
        let queue = lock(&self.0.queue);
        let lost = Error::new(ErrorCode::OutcomeUnknown, "the batch panicked; retry the request");
        let in_flight = |ticket: &&u64| queue.calls.iter().all(|queued| queued.ticket != **ticket);
        let answers =
            queue.waiting.keys().filter(in_flight).map(|&t| (t, Err(lost.clone()))).collect();
        finish(queue, Finished { answers, ..Finished::default() });
    }
}
