//! How jobs and claims are lost, and what else in the backlog comes with time.

use std::time::Duration;

use relay_core::{JobStatus, SessionState, Timestamp};

use super::{Model, Name, Now, jobs::Tie};

/// Why a worker lost a job.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Loss {
    /// It left, or was closed.
    Left,
    /// It died, fell silent or ran out of time, for which the job may be to blame.
    Died,
    TakenBack,
}

fn seconds(count: u32) -> Duration {
    Duration::from_secs(count.into())
}

impl Now<'_> {
    /// A time has certainly come by this clock, and may have by the one that is furthest ahead.
    fn has_reached(&self, time: Timestamp) -> bool {
        time <= self.time || time <= self.horizon && self.either()
    }
}

impl Model {
    pub(super) fn lose_job(&mut self, at: usize, loss: Loss, now: &Now<'_>) {
        self.jobs[at].set_tie(if loss == Loss::TakenBack { Tie::Finished } else { Tie::Lost });
        match loss {
            Loss::Died => self.count_failure(at, None, now),
            _ => self.put_job_back(at, now),
        }
    }

    /// A hold ends at its time limit. Before that it can end only if its holder is not there, and it
    /// must if nothing has ever spoken for that holder but its calls.
    fn has_run_out(
        &self,
        holder: &Name,
        since: Timestamp,
        (patience, limit): (u32, u32),
        now: &Now<'_>,
    ) -> bool {
        let Some(session) = self.sessions.all.get(holder) else { return true };
        let first_look = since + seconds(patience);
        let (earliest, latest) = session.seen.bounds();
        let (may_end_at, must_end_at) = match session.pid {
            _ if session.state != SessionState::Open || session.is_dead(now) => {
                (Some(first_look), None)
            }
            Some(_) => (None, None),
            None => {
                let after = |seen: Timestamp| first_look.max(seen + seconds(patience));
                (Some(after(earliest)), Some(after(latest)))
            }
        };
        must_end_at.is_some_and(|end| end <= now.time)
            || now.has_reached(since + seconds(limit))
            || may_end_at.is_some_and(|end| end <= now.horizon) && now.either()
    }

    /// Ends the holds, the waits and the rests that are over.
    pub(super) fn let_time_pass(&mut self, now: &Now<'_>) {
        let limits = now.limits;
        for at in (0..self.claims.len()).rev() {
            let claim = &self.claims[at];
            let terms = (limits.claim_seconds, limits.max_claim_seconds);
            if claim
                .kept_since
                .is_some_and(|since| self.has_run_out(&claim.holder, since, terms, now))
            {
                self.expire_claim(at, now);
            }
        }
        for at in 0..self.jobs.len() {
            let job = &self.jobs[at];
            let terms = (limits.job_lease_seconds, limits.attempt_seconds);
            if job.status == JobStatus::Taken
                && job
                    .taker()
                    .is_some_and(|taker| self.has_run_out(taker, job.held_since, terms, now))
            {
                self.lose_job(at, Loss::Died, now);
            }
            let job = &self.jobs[at];
            if job.status == JobStatus::Waiting
                && !self.waits_for_jobs(at)
                && job.waits_until().is_some_and(|until| now.has_reached(until))
            {
                self.offer_job(at, now);
            }
        }
        for worker in self.workers.values_mut() {
            worker.rests_until.take_if(|until| now.has_reached(*until));
        }
    }
}
