//! What workers do with jobs. Where the manual leaves a take some choice, so does this.

use std::collections::BTreeSet;

use relay_core::{
    ErrorCode::{self, Conflict, Forbidden, Invalid, Limit},
    JobStatus::{Blocked, Done, Failed, Landing, Ready, Submitted, Taken, Waiting},
    JobStep, SessionState, StepJob, TakeJob, Timestamp,
};
use serde_json::json;

use super::{
    Model, Name, Now, Outcome,
    claims::overlap,
    jobs::{Failure, Tie},
    plans::DEFAULT_QUEUE,
};

/// The different jobs that a worker fails in a row before it is rested.
const STREAK: usize = 3;

#[derive(Clone, Default, Hash)]
pub(super) struct Worker {
    /// The jobs and attempts that it has failed since it last handed work in, or was rested.
    streak: Vec<(usize, u64)>,
    rests: u32,
    pub rests_until: Option<Timestamp>,
}

impl Model {
    pub(super) fn is_resting(&self, own: &Name) -> bool {
        self.workers.get(own).is_some_and(|worker| worker.rests_until.is_some())
    }

    /// The job's present attempt starts or goes on, and does not count against it.
    pub(super) fn hold_job(&mut self, at: usize, worker: &Name, now: &Now<'_>) {
        let job = &mut self.jobs[at];
        job.failures.retain(|failure| failure.attempt != job.attempt);
        job.worker = Some((worker.clone(), Tie::Holds));
        job.held_since = now.time;
        job.snoozed_until = None;
        job.backs_off_until = None;
        self.move_job(at, Taken, now);
    }

    /// Whether the job is one that a more urgent job may be waiting to keep its resources from.
    fn may_give_way(&self, at: usize) -> bool {
        let terms = &self.jobs[at].terms;
        self.jobs.iter().filter(|other| other.status == Ready).any(|other| {
            let collides = |a: &Name| other.terms.resources.iter().any(|b| overlap(a, b));
            other.terms.priority < terms.priority && terms.resources.iter().any(collides)
        })
    }

    /// The first job of a queue that a worker gets. One that it has failed may be left to another
    /// worker, and one that it has just released comes last.
    fn first_job(&self, own: &Name, queue: &Name, take: &TakeJob, now: &Now<'_>) -> Option<usize> {
        let has_failed =
            |at: usize| self.jobs[at].failures.iter().any(|it| it.by.as_ref() == Some(own));
        let can_have = |&at: &usize| {
            let job = &self.jobs[at];
            let backs_off = has_failed(at) && job.backs_off_until > Some(now.time);
            let is_open = job.status == Ready || job.status == Landing && take.lands;
            job.terms.queue == *queue && is_open && !backs_off && self.is_free_for(at, own)
        };
        let mut jobs: Vec<_> = (0..self.jobs.len()).filter(can_have).collect();
        jobs.sort_by_key(|&at| {
            let job = &self.jobs[at];
            (job.tie_to(own) == Some(Tie::Released), job.status != Landing, job.terms.priority)
        });
        jobs.into_iter().find(|&at| !((has_failed(at) || self.may_give_way(at)) && now.either()))
    }

    /// A take by name gets round a back-off and a rest, and nothing else.
    fn can_take_by_name(&self, at: usize, own: &Name, take: &TakeJob, now: &Now<'_>) -> bool {
        let job = &self.jobs[at];
        let only_backs_off = job.status == Waiting
            && !self.waits_for_jobs(at)
            && job.put_off_until() <= Some(now.time);
        (matches!(job.status, Ready | Landing) || only_backs_off)
            && (take.lands || !job.accepted)
            && self.gives_out_jobs(&job.terms.queue)
            && self.is_free_for(at, own)
    }

    pub(super) fn take_job(&mut self, own: &Name, take: &TakeJob, now: &Now<'_>) -> Outcome {
        self.take_from(&DEFAULT_QUEUE.into(), own, take, now)
    }

    /// A refusal changes nothing.
    fn take_from(&mut self, queue: &Name, own: &Name, take: &TakeJob, now: &Now<'_>) -> Outcome {
        if self.sessions.get(own)?.state == SessionState::Away {
            return Err(Conflict);
        }
        let queue = take.queue.as_deref().map_or(queue.clone(), Name::from);
        let named = take.job_id.as_ref().map(|id| self.find_job(id)).transpose()?;
        let held = self.jobs_of(own);
        let is_forgotten = |at: usize| {
            let job = &self.jobs[at];
            job.terms.queue == queue
                && (take.idle || job.tie_to(own) == Some(Tie::MayHaveForgotten))
        };
        if let Some(&at) = held.iter().find(|&&at| named.map_or(is_forgotten(at), |it| it == at)) {
            self.jobs[at].set_tie(Tie::Holds);
            return Ok(json!({"job": self.job_view(at, now), "resumed": true}));
        }
        if held.len() >= now.limits.jobs_per_session {
            return Err(Limit);
        }
        let found = match named {
            Some(at) if !self.can_take_by_name(at, own, take, now) => return Err(Conflict),
            Some(at) => Some(at),
            None if self.is_resting(own) || !self.gives_out_jobs(&queue) => None,
            None => self.first_job(own, &queue, take, now),
        };
        self.sessions.get(own)?.has_history = true;
        let Some(at) = found else { return Ok(json!({"job": null})) };
        let job = &mut self.jobs[at];
        job.attempt += 1;
        job.submissions_before_attempt = job.submission;
        self.claim_for_job(at, own);
        self.hold_job(at, own, now);
        Ok(json!({"job": self.job_view(at, now), "resumed": null}))
    }

    pub(super) fn note_restart(&mut self, own: &Name) {
        for at in self.jobs_of(own) {
            self.jobs[at].set_tie(Tie::MayHaveForgotten);
        }
    }

    fn can_regain(&self, at: usize, own: &Name) -> bool {
        let job = &self.jobs[at];
        job.tie_to(own) == Some(Tie::Lost)
            && matches!(job.status, Waiting | Ready | Landing | Failed)
            && !self.waits_for_jobs(at)
    }

    /// The job that a step which names none is for: the one that is held, or else one that was lost.
    fn current_job(&self, own: &Name, now: &Now<'_>) -> Result<usize, ErrorCode> {
        match self.jobs_of(own)[..] {
            [] => (0..self.jobs.len())
                .find(|&at| self.can_regain(at, own) && now.either())
                .ok_or(Conflict),
            [at] => Ok(at),
            _ => Err(Invalid),
        }
    }

    /// Gives a lost job back. Only a worker that means to go on with it needs its claims, and must
    /// itself be there.
    fn regain(
        &mut self,
        at: usize,
        own: &Name,
        step: JobStep,
        now: &Now<'_>,
    ) -> Result<(), ErrorCode> {
        let is_free = self.is_free_for(at, own);
        let is_away = self.sessions.get(own)?.state == SessionState::Away;
        if step == JobStep::Progress && (is_away || !is_free) {
            return Err(Conflict);
        }
        if is_free {
            self.claim_for_job(at, own);
        }
        self.hold_job(at, own, now);
        Ok(())
    }

    pub(super) fn step_job(&mut self, own: &Name, step: &StepJob, now: &Now<'_>) -> Outcome {
        let at = match step.job_id.as_str() {
            "" => self.current_job(own, now)?,
            _ => self.find_job(&step.job_id)?,
        };
        let is_current = step.attempt == 0 || step.attempt == self.jobs[at].attempt;
        if is_current && self.can_regain(at, own) {
            self.regain(at, own, step.step, now)?;
        }
        let job = &self.jobs[at];
        if job.status != Taken || !is_current {
            return Err(Conflict);
        }
        if job.taker() != Some(own) {
            return Err(if step.attempt == 0 { Conflict } else { Forbidden });
        }
        if step.step != JobStep::Progress {
            self.end_attempt(at, own, step, now)?;
        }
        let mut reply = self.job_reply(at, now);
        if let Some(take) = &step.next {
            let queue = self.jobs[at].terms.queue.clone();
            reply["next"] = self.take_from(&queue, own, take, now).unwrap_or_default();
        }
        Ok(reply)
    }

    fn end_attempt(
        &mut self,
        at: usize,
        own: &Name,
        step: &StepJob,
        now: &Now<'_>,
    ) -> Result<(), ErrorCode> {
        let job = &mut self.jobs[at];
        job.set_tie(if step.step == JobStep::Release { Tie::Released } else { Tie::Finished });
        match step.step {
            JobStep::Submit => {
                job.submission += 1;
                job.to_land = step.to_land;
                job.accepted = false;
                self.workers.remove(own);
                if job.terms.review {
                    self.move_job(at, Submitted, now);
                    self.tell_reviewer(at, Some(own))?;
                } else {
                    self.accept_job(at, now);
                }
            }
            JobStep::Land if !job.accepted => return Err(Conflict),
            JobStep::Land => {
                self.workers.remove(own);
                self.move_job(at, Done, now);
            }
            JobStep::Fail => self.fail_job(at, own, now),
            JobStep::Block => {
                job.question = Some(now.name('q'));
                self.ask_about_job(own, now);
                self.move_job(at, Blocked, now);
            }
            JobStep::Split => {
                job.accepted = false;
                self.add_parts(at, &step.parts, now)?;
                self.put_job_back(at, now);
            }
            _ => {
                job.snoozed_until = step.seconds.map(|seconds| now.after(seconds));
                self.put_job_back(at, now);
            }
        }
        Ok(())
    }

    /// Counts the present attempt against a job.
    pub(super) fn count_failure(&mut self, at: usize, by: Option<&Name>, now: &Now<'_>) {
        let job = &mut self.jobs[at];
        job.failures.push(Failure { attempt: job.attempt, by: by.cloned() });
        if job.failures.len() >= now.limits.job_attempts as usize {
            self.move_job(at, Failed, now);
        } else {
            self.put_job_back(at, now);
        }
    }

    fn fail_job(&mut self, at: usize, own: &Name, now: &Now<'_>) {
        let job = &mut self.jobs[at];
        let back_off = job.failures.iter().fold(now.limits.job_backoff_seconds, |it, _| it * 4);
        job.backs_off_until = Some(now.after(back_off.min(3_600)));
        job.accepted = false;
        let attempt = job.attempt;
        self.count_failure(at, Some(own), now);

        let worker = self.workers.entry(own.clone()).or_default();
        worker.streak.push((at, attempt));
        if worker.rests_until.is_none() {
            if worker.streak.iter().map(|&(job, _)| job).collect::<BTreeSet<_>>().len() < STREAK {
                return;
            }
            worker.rests_until = Some(now.after(now.limits.worker_rest_seconds << worker.rests));
            worker.rests += 1;
        }
        for (at, attempt) in std::mem::take(&mut worker.streak) {
            self.forgive(at, attempt, now);
        }
    }

    fn forgive(&mut self, at: usize, attempt: u64, now: &Now<'_>) {
        let job = &mut self.jobs[at];
        let Some(failure) = job.failures.iter().position(|it| it.attempt == attempt) else {
            return;
        };
        job.failures.remove(failure);
        job.backs_off_until = None;
        if matches!(job.status, Waiting | Failed) {
            self.put_job_back(at, now);
        }
    }
}
