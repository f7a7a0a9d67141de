//! The backlog, in one queue. Its notices are left to the invariants.

use std::time::Duration;

use relay_core::{
    AddJob, DecideJob,
    ErrorCode::{self, Conflict, Forbidden, Limit, NotFound},
    JobDecision, JobId,
    JobStatus::{self, Cancelled, Done, Failed, Ready, Submitted, Taken, Waiting},
    JobStep, Limits, ReadJob, SessionState, StepJob, TakeJob, Timestamp,
};
use serde_json::{Value, json};

use super::{Model, Name, Now, Outcome};

#[derive(Clone, Hash)]
pub(super) struct Job {
    name: Name,
    author: Option<Name>,
    priority: u32,
    /// Places in the list of jobs.
    after: Vec<usize>,
    resources: Vec<Name>,
    review: bool,
    /// Never `Waiting`: a ready job is shown so while what it comes after is not done.
    status: JobStatus,
    attempt: u64,
    failures: u32,
    taker: Option<Name>,
    note: Option<Name>,
    /// Its lease certainly runs from this time, and perhaps from a later call of its taker's.
    leased_at: Timestamp,
}

impl Model {
    fn job_status(&self, at: usize) -> JobStatus {
        let job = &self.jobs[at];
        let waits = job.after.iter().any(|&earlier| self.jobs[earlier].status != Done);
        if job.status == Ready && waits { Waiting } else { job.status }
    }

    fn job_reply(&self, at: usize) -> Value {
        let Job { name, attempt, taker, note, after, .. } = &self.jobs[at];
        let status = self.job_status(at);
        let has_ended_badly = |&at: &usize| matches!(self.jobs[at].status, Failed | Cancelled);
        let stuck = (status == Waiting && after.iter().any(has_ended_badly)).then_some(true);
        json!({"job": {
            "id": name, "status": status, "attempt": attempt, "taker": taker, "note": note,
            "stuck": stuck,
        }})
    }

    fn find_job(&self, id: &JobId) -> Result<usize, ErrorCode> {
        let name = self.names.of(id);
        self.jobs.iter().position(|job| job.name == name).ok_or(NotFound)
    }

    pub(super) fn jobs_of(&self, taker: &Name) -> Vec<usize> {
        let holds = |&at: &usize| {
            self.jobs[at].status == Taken && self.jobs[at].taker.as_ref() == Some(taker)
        };
        (0..self.jobs.len()).filter(holds).collect()
    }

    fn must_have_room_for_a_job(&self, limits: &Limits) -> Result<(), ErrorCode> {
        let unfinished = self.jobs.iter().filter(|job| !job.status.is_finished()).count();
        if unfinished < limits.jobs as usize { Ok(()) } else { Err(Limit) }
    }

    pub(super) fn add_job(&mut self, own: &Name, add: &AddJob, now: &Now<'_>) -> Outcome {
        self.must_have_room_for_a_job(now.limits)?;
        self.sessions.get(own)?.has_history = true;
        self.uses_backlog = true;
        self.jobs.push(Job {
            name: now.name('j'),
            author: Some(own.clone()),
            priority: add.priority.unwrap_or(2),
            after: add.after.iter().map(|id| self.find_job(id)).collect::<Result<_, _>>()?,
            resources: add.resources.iter().map(|resource| resource.as_str().into()).collect(),
            review: add.review,
            status: Ready,
            attempt: 0,
            failures: 0,
            taker: None,
            note: None,
            leased_at: Timestamp::default(),
        });
        Ok(self.job_reply(self.jobs.len() - 1))
    }

    fn give_job(&mut self, at: usize, taker: &Name, now: &Now<'_>) {
        let job = &mut self.jobs[at];
        job.status = Taken;
        job.taker = Some(taker.clone());
        job.leased_at = now.time;
        for resource in job.resources.clone() {
            self.claim_for_job(taker, resource, at);
        }
    }

    pub(super) fn take_job(&mut self, own: &Name, take: &TakeJob, now: &Now<'_>) -> Outcome {
        let session = self.sessions.get(own)?;
        session.has_history = true;
        if session.state == SessionState::Away {
            return Err(Conflict);
        }
        if self.jobs_of(own).len() >= now.limits.jobs_per_session {
            return Err(Limit);
        }
        self.uses_backlog = true;
        let can_take = |&at: &usize| {
            self.job_status(at) == Ready && self.are_free_for_a_job(own, &self.jobs[at].resources)
        };
        let found = match &take.job_id {
            Some(id) => Some(Some(self.find_job(id)?).filter(can_take).ok_or(Conflict)?),
            None => (0..self.jobs.len()).filter(can_take).min_by_key(|&at| self.jobs[at].priority),
        };
        let Some(at) = found else { return Ok(json!({"job": null})) };
        self.jobs[at].attempt += 1;
        self.give_job(at, own, now);
        Ok(self.job_reply(at))
    }

    fn move_job(&mut self, at: usize, status: JobStatus) {
        self.claims.retain(|claim| claim.job != Some(at));
        let job = &mut self.jobs[at];
        job.status = status;
        job.taker.take_if(|_| !matches!(status, Submitted | Done));
    }

    pub(super) fn lose_job(&mut self, at: usize, limits: &Limits) {
        self.jobs[at].failures += 1;
        self.move_job(
            at,
            if self.jobs[at].failures < limits.job_attempts { Ready } else { Failed },
        );
    }

    pub(super) fn step_job(&mut self, own: &Name, step: &StepJob, now: &Now<'_>) -> Outcome {
        let at = self.find_job(&step.job_id)?;
        let job = &mut self.jobs[at];
        if job.status != Taken || job.attempt != step.attempt {
            return Err(Conflict);
        }
        if job.taker.as_ref() != Some(own) {
            return Err(Forbidden);
        }
        job.note = step.note.as_deref().map(Name::from);
        let stamp_lag = Duration::from_secs(now.limits.activity_stamp_seconds.into());
        job.leased_at = job.leased_at.max(now.time - stamp_lag);
        match step.step {
            JobStep::Submit if job.review => self.move_job(at, Submitted),
            JobStep::Submit => self.move_job(at, Done),
            JobStep::Release => self.move_job(at, Ready),
            JobStep::Fail => self.lose_job(at, now.limits),
            _ => {}
        }
        Ok(self.job_reply(at))
    }

    fn send_job_back(&mut self, at: usize, now: &Now<'_>) -> Result<(), ErrorCode> {
        let taker = self.jobs[at].taker.clone().ok_or(NotFound)?;
        let session = self.sessions.get(&taker)?;
        if session.state == SessionState::Open
            && !session.is_dead(now)
            && self.jobs_of(&taker).len() < now.limits.jobs_per_session
            && self.are_free_for_a_job(&taker, &self.jobs[at].resources)
        {
            self.give_job(at, &taker, now);
        } else {
            self.move_job(at, Ready);
        }
        Ok(())
    }

    pub(super) fn decide_job(
        &mut self,
        own: Option<&Name>,
        decide: &DecideJob,
        now: &Now<'_>,
    ) -> Outcome {
        let at = self.find_job(&decide.job_id)?;
        if own.is_some() && own != self.jobs[at].author.as_ref() {
            return Err(Forbidden);
        }
        match (decide.decision, self.jobs[at].status) {
            (JobDecision::Accept, Submitted) => self.move_job(at, Done),
            (JobDecision::Revise, Submitted) => self.send_job_back(at, now)?,
            (JobDecision::Cancel, Ready | Taken | Submitted) => self.move_job(at, Cancelled),
            (JobDecision::Retry, Failed) => {
                self.must_have_room_for_a_job(now.limits)?;
                self.jobs[at].failures = 0;
                self.move_job(at, Ready);
            }
            _ => return Err(Conflict),
        }
        Ok(self.job_reply(at))
    }

    pub(super) fn read_job(&self, read: &ReadJob) -> Outcome {
        Ok(self.job_reply(self.find_job(&read.job_id)?))
    }

    /// Every state that the ends of leases can lead to. Any call of its taker's may have renewed a
    /// lease, so it must have ended only if there was none since `last_call`.
    pub(super) fn leases_settled(
        self,
        now: &Now<'_>,
        may: Timestamp,
        last_call: Timestamp,
    ) -> Vec<Self> {
        let lease = Duration::from_secs(now.limits.job_lease_seconds.into());
        let taken = self.jobs.iter().enumerate().filter(|(_, job)| job.status == Taken);
        let taken: Vec<_> = taken.map(|(at, job)| (at, job.leased_at)).collect();
        let mut states = vec![self];
        for (at, leased_at) in taken.into_iter().filter(|&(_, from)| from + lease <= may) {
            let mut ended = states.clone();
            for state in &mut ended {
                state.lose_job(at, now.limits);
            }
            if leased_at.max(last_call) + lease <= now.time {
                states.clear();
            }
            states.extend(ended);
        }
        states
    }
}
