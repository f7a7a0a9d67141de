//! The queue in which one store's writers wait, first come first served.
//!
//! An async mutex would wait for ever for a caller that has reached the front and is no longer
//! polled. Here the others go past it.

use std::{
    collections::VecDeque,
    future::poll_fn,
    sync::Arc,
    task::{Context, Poll, Waker},
    time::{Duration, Instant},
};

use futures_lite::FutureExt;
use futures_timer::Delay;
use parking_lot::Mutex;

/// How long a caller has to take what it has waited for. After that it queues again.
pub(crate) const PATIENCE: Duration = Duration::from_millis(200);

#[derive(Debug, Default)]
pub(crate) struct WriterQueue(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    is_taken: bool,
    waiting: VecDeque<(u64, Waker)>,
    tickets: u64,
    /// When the first of those waiting was called.
    called_at: Option<Instant>,
}

/// The front of the queue, until it is dropped.
#[derive(Debug)]
pub(crate) struct Front(Arc<WriterQueue>);

/// A writer further back.
struct Queued<'a> {
    queue: &'a WriterQueue,
    ticket: Option<u64>,
}

impl WriterQueue {
    pub(crate) async fn wait(self: &Arc<Self>) -> Front {
        let mut queued = Queued { queue: self, ticket: None };
        let mut look_again = None;
        poll_fn(|context| {
            if queued.take_front(context) {
                return Poll::Ready(Front(self.clone()));
            }
            while look_again.get_or_insert_with(|| Delay::new(PATIENCE)).poll(context).is_ready() {
                look_again = None;
            }
            Poll::Pending
        })
        .await
    }

    fn call_next(&self) {
        let mut state = self.0.lock();
        let next = match state.waiting.front() {
            Some((_, waker)) if !state.is_taken => Some(waker.clone()),
            _ => None,
        };
        state.called_at = next.as_ref().map(|_| Instant::now());
        drop(state);
        next.into_iter().for_each(Waker::wake);
    }
}

impl Queued<'_> {
    fn take_front(&mut self, context: &Context<'_>) -> bool {
        let mut state = self.queue.0.lock();
        let at = state.waiting.iter().position(|(ticket, _)| Some(*ticket) == self.ticket);
        let is_first = state.waiting.is_empty() || at == Some(0);
        if !state.is_taken
            && (is_first || state.called_at.is_some_and(|at| at.elapsed() >= PATIENCE))
        {
            state.waiting.pop_front();
            state.waiting.retain(|(ticket, _)| Some(*ticket) != self.ticket);
            state.is_taken = true;
            state.called_at = None;
            self.ticket = None;
            return true;
        }
        let waker = context.waker().clone();
        if let Some(at) = at {
            state.waiting[at].1 = waker;
        } else {
            state.tickets += 1;
            let ticket = *self.ticket.insert(state.tickets);
            state.waiting.push_back((ticket, waker));
        }
        false
    }
}

impl Drop for Queued<'_> {
    fn drop(&mut self) {
        if let Some(own) = self.ticket {
            self.queue.0.lock().waiting.retain(|(ticket, _)| *ticket != own);
            self.queue.call_next();
        }
    }
}

impl Drop for Front {
    fn drop(&mut self) {
        self.0.0.lock().is_taken = false;
        self.0.call_next();
    }
}
