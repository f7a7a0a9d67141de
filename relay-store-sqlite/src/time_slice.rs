//! A busy writer's hold on its turn, from one commit to the next.
//!
//! Each change of writer empties the next one's caches, which costs more than a commit. So a process
//! that writes back to back, and has had to queue, keeps its turn for a moment.

use std::{
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

const LENGTH: Duration = Duration::from_millis(2);
/// A writer that comes back within this is busy. One that does not loses the rest of its slice.
pub(crate) const PAUSE: Duration = Duration::from_micros(300);

#[derive(Debug, Default)]
pub(crate) struct TimeSlice(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    /// When the slice ends, while there is one.
    end: Option<Instant>,
    /// When the last write was over, unless another has begun.
    idle_since: Option<Instant>,
}

/// What a writer finds as it comes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arrival {
    HasTheTurn,
    Busy,
    Occasional,
}

impl TimeSlice {
    pub(crate) fn arrive(&self) -> Arrival {
        let mut state = self.0.lock();
        let is_busy = state.idle_since.take().is_some_and(|since| since.elapsed() < PAUSE);
        match state.end {
            Some(_) => Arrival::HasTheTurn,
            None if is_busy => Arrival::Busy,
            None => Arrival::Occasional,
        }
    }

    /// Returns its end, which must then be given to [`oversee`](Self::oversee).
    pub(crate) fn begin(&self) -> Instant {
        *self.0.lock().end.insert(Instant::now() + LENGTH)
    }

    /// Ends a write, and with it the turn unless some of a slice is left.
    pub(crate) fn leave(&self, unlock: impl FnOnce()) {
        let mut state = self.0.lock();
        let now = Instant::now();
        state.idle_since = Some(now);
        state.end.take_if(|end| *end <= now);
        if state.end.is_none() {
            unlock();
        }
    }

    /// Blocks until this slice is over, and ends the turn if its writer does not come back.
    pub(crate) fn oversee(&self, end: Instant, unlock: impl FnOnce()) {
        loop {
            let mut state = self.0.lock();
            let idle = state.idle_since.map(|since| since.elapsed());
            match idle {
                _ if state.end != Some(end) => return,
                Some(idle) if idle >= PAUSE => {
                    state.end = None;
                    return unlock();
                }
                // The write that is under way will end it.
                None if end <= Instant::now() => return,
                _ => drop(state),
            }
            thread::sleep(PAUSE.saturating_sub(idle.unwrap_or_default()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_writer_with_no_slice_lets_go_at_once() {
        let slice = TimeSlice::default();
        assert_eq!(slice.arrive(), Arrival::Occasional);
        let mut unlocks = 0;
        slice.leave(|| unlocks += 1);
        assert_eq!(unlocks, 1);
    }

    #[test]
    fn a_writer_that_never_comes_back_lets_go_once() {
        let slice = TimeSlice::default();
        let end = slice.begin();
        let mut unlocks = 0;
        slice.leave(|| unlocks += 1);
        slice.oversee(end, || unlocks += 1);
        assert_eq!((unlocks, slice.arrive()), (1, Arrival::Occasional));
    }

    #[test]
    fn a_writer_that_always_comes_back_lets_go_at_the_end() {
        let slice = TimeSlice::default();
        let end = slice.begin();
        let mut has_turn = true;
        while has_turn {
            assert_eq!(slice.arrive(), Arrival::HasTheTurn);
            slice.leave(|| has_turn = false);
        }
        assert!(end <= Instant::now());
    }

    #[test]
    fn a_write_that_outlasts_the_slice_keeps_the_turn_until_it_is_over() {
        let slice = TimeSlice::default();
        let mut unlocks = 0;
        slice.oversee(slice.begin(), || unlocks += 1);
        assert_eq!(unlocks, 0);
        slice.leave(|| unlocks += 1);
        assert_eq!(unlocks, 1);
    }
}
