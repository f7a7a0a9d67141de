//! The backlog: how a job stands, and what its author's decisions do. Its notices are left to the
//! invariants.

use relay_core::{
    ConfigureQueue, DecideJob,
    ErrorCode::{self, Conflict, Forbidden, Limit, NotFound},
    JobDecision, JobId,
    JobStatus::{
        self, Blocked, Cancelled, Done, Failed, Landing, Ready, Submitted, Taken, Waiting,
    },
    Limits, ListJobs, Timestamp,
};
use serde_json::{Value, json};

use super::{Model, Name, Now, Outcome, pattern, plans::Terms};

/// Jobs name each other by their places in the model's list.
#[derive(Clone, Hash)]
pub(super) struct Job {
    pub name: Name,
    pub key: Option<Name>,
    pub author: Option<Name>,
    pub terms: Terms,
    pub status: JobStatus,
    pub snoozed_until: Option<Timestamp>,
    pub backs_off_until: Option<Timestamp>,
    pub question: Option<Name>,

    pub attempt: u64,
    /// Who made that attempt, and what they are to the job now.
    pub worker: Option<(Name, Tie)>,
    pub held_since: Timestamp,
    /// The attempts that count against it.
    pub failures: Vec<Failure>,

    pub submission: u64,
    pub submissions_before_attempt: u64,
    /// The last submission that was sent back, and by whom.
    pub sent_back: Option<(u64, Option<Name>)>,
    pub to_land: bool,
    pub accepted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Tie {
    Holds,
    /// It holds the job, and has started again since it was given it.
    MayHaveForgotten,
    /// Its next step takes the job back.
    Lost,
    Released,
    Finished,
}

#[derive(Clone, Hash)]
pub(super) struct Failure {
    pub attempt: u64,
    /// The worker, if it gave up and did not die.
    pub by: Option<Name>,
}

#[derive(Clone, Default, Hash)]
pub(super) struct Queue {
    paused: bool,
    max_taken: u32,
}

impl Job {
    pub(super) fn new(name: Name, key: Option<Name>, author: Option<Name>) -> Self {
        Self {
            name,
            key,
            author,
            terms: Terms::default(),
            status: Waiting,
            snoozed_until: None,
            backs_off_until: None,
            question: None,
            attempt: 0,
            worker: None,
            held_since: Timestamp::default(),
            failures: Vec::new(),
            submission: 0,
            submissions_before_attempt: 0,
            sent_back: None,
            to_land: false,
            accepted: false,
        }
    }

    /// Who has it, or handed it in.
    pub(super) fn taker(&self) -> Option<&Name> {
        let (worker, _) = self.worker.as_ref()?;
        matches!(self.status, Taken | Submitted | Landing | Done).then_some(worker)
    }

    pub(super) fn tie_to(&self, session: &Name) -> Option<Tie> {
        self.worker.as_ref().filter(|(worker, _)| worker == session).map(|&(_, tie)| tie)
    }

    pub(super) fn set_tie(&mut self, tie: Tie) {
        self.worker = self.worker.take().map(|(worker, _)| (worker, tie));
    }

    /// The time that not even a take by name can get round.
    pub(super) fn put_off_until(&self) -> Option<Timestamp> {
        self.terms.not_before.max(self.snoozed_until)
    }

    /// A first failure holds back only the worker that failed.
    pub(super) fn waits_until(&self) -> Option<Timestamp> {
        let back_off = if self.failures.len() > 1 { self.backs_off_until } else { None };
        self.put_off_until().max(back_off)
    }
}

/// Replies leave a zero, and `false`, out.
fn unless_default<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}

impl Model {
    pub(super) fn waits_for_jobs(&self, at: usize) -> bool {
        self.jobs[at].terms.earlier().any(|earlier| self.jobs[earlier].status != Done)
    }

    fn is_stuck(&self, at: usize) -> bool {
        let is_hopeless =
            |at: usize| matches!(self.jobs[at].status, Failed | Cancelled) || self.is_stuck(at);
        self.jobs[at].status == Waiting && self.jobs[at].terms.earlier().any(is_hopeless)
    }

    pub(super) fn job_view(&self, at: usize, now: &Now<'_>) -> Value {
        let job = &self.jobs[at];
        let names =
            |places: &[usize]| Vec::from_iter(places.iter().map(|&at| self.jobs[at].name.clone()));
        let not_before =
            job.waits_until().filter(|&until| until > now.time && !job.status.is_finished());
        let mut view = json!({
            "id": job.name,
            "title": job.terms.title,
            "queue": job.terms.queue,
            "priority": job.terms.priority,
            "after": names(&job.terms.after),
            "parts": names(&job.terms.parts),
            "status": job.status,
            "stuck": unless_default(self.is_stuck(at)),
            "not_before": not_before,
            "question_id": job.question,
            "attempt": job.attempt,
            "failures": unless_default(job.failures.len()),
            "submission": unless_default(job.submission),
            "accepted": unless_default(job.accepted),
        });
        // Accepted work that was put off on its way to landing no longer names who handed it in.
        if job.status != Landing {
            view["taker"] = json!(job.taker());
        }
        view
    }

    pub(super) fn job_reply(&self, at: usize, now: &Now<'_>) -> Value {
        json!({"job": self.job_view(at, now)})
    }

    /// The reply to a retried step or decision, which shows a job that has moved on as it is now.
    pub(super) fn job_reply_again(&self, first: &Value, now: &Now<'_>) -> Outcome {
        let at =
            self.jobs.iter().position(|job| first["job"]["id"] == *job.name).ok_or(NotFound)?;
        let view = self.job_view(at, now);
        let mut reply = first.clone();
        if ["status", "attempt", "submission"]
            .iter()
            .any(|field| view[field] != first["job"][field])
        {
            reply["job"] = view;
        }
        Ok(reply)
    }

    pub(super) fn find_job(&self, id: &JobId) -> Result<usize, ErrorCode> {
        let name = self.names.of(id);
        self.jobs
            .iter()
            .position(|job| job.name == name || job.key.as_ref() == Some(&name))
            .ok_or(NotFound)
    }

    pub(super) fn jobs_of(&self, taker: &Name) -> Vec<usize> {
        let holds =
            |&at: &usize| self.jobs[at].status == Taken && self.jobs[at].taker() == Some(taker);
        (0..self.jobs.len()).filter(holds).collect()
    }

    pub(super) fn unfinished_jobs(&self) -> usize {
        self.jobs.iter().filter(|job| !job.status.is_finished()).count()
    }

    fn must_have_room_for_a_job(&self, limits: &Limits) -> Result<(), ErrorCode> {
        if self.unfinished_jobs() < limits.jobs as usize { Ok(()) } else { Err(Limit) }
    }

    /// A job has its claims from its take until its work is done, or is no longer wanted.
    pub(super) fn move_job(&mut self, at: usize, status: JobStatus, now: &Now<'_>) {
        let job = &mut self.jobs[at];
        job.status = status;
        let has_claims =
            matches!(status, Taken | Submitted) || job.accepted && !status.is_finished();
        if status != Blocked
            && let Some(question) = job.question.take()
        {
            self.cancel_user_question(&question);
        }
        if !has_claims {
            self.claims.retain(|claim| claim.job != Some(at));
        }
        if status == Done {
            for later in 0..self.jobs.len() {
                let job = &self.jobs[later];
                if job.status == Waiting && job.terms.earlier().any(|earlier| earlier == at) {
                    self.put_job_back(later, now);
                }
            }
        }
    }

    /// Leaves a job for whoever takes it, once it waits for nothing.
    pub(super) fn put_job_back(&mut self, at: usize, now: &Now<'_>) {
        if self.waits_for_jobs(at) || self.jobs[at].waits_until() > Some(now.time) {
            self.move_job(at, Waiting, now);
        } else {
            self.offer_job(at, now);
        }
    }

    pub(super) fn offer_job(&mut self, at: usize, now: &Now<'_>) {
        self.move_job(at, if self.jobs[at].accepted { Landing } else { Ready }, now);
    }

    /// Whether a verdict can only be about the work that is there now.
    fn has_been_read(&self, at: usize, own: Option<&Name>, decide: &DecideJob) -> bool {
        let job = &self.jobs[at];
        let latest = job.submission;
        let is_verdict = matches!(decide.decision, JobDecision::Accept | JobDecision::Revise);
        let is_attempts_only =
            decide.attempt.is_some() && latest == job.submissions_before_attempt + 1;
        let is_awaited = job.sent_back == Some((latest.saturating_sub(1), own.cloned()));
        let needs_no_number = !is_verdict || latest == 1 || is_attempts_only || is_awaited;
        decide.attempt.is_none_or(|attempt| attempt == job.attempt)
            && decide.submission.map_or(needs_no_number, |read| read == latest)
    }

    /// With `own` as `None` the host decides.
    pub(super) fn decide_job(
        &mut self,
        own: Option<&Name>,
        decide: &DecideJob,
        now: &Now<'_>,
    ) -> Outcome {
        use JobDecision::{Accept, Cancel, Reopen, Retry, Revise};
        let at = self.find_job(&decide.job_id)?;
        let job = &self.jobs[at];
        let is_reviewer =
            matches!(decide.decision, Accept | Revise) && own == job.terms.reviewer.as_ref();
        let is_own_work =
            (decide.decision, job.status) == (Accept, Submitted) && own == job.taker();
        if own.is_some() && own != job.author.as_ref() && !is_reviewer || is_own_work {
            return Err(Forbidden);
        }
        if !self.has_been_read(at, own, decide) {
            return Err(Conflict);
        }
        match (decide.decision, job.status) {
            (Accept, Submitted) => self.accept_job(at, now),
            (Revise, Submitted | Landing) => self.send_job_back(at, own, now)?,
            (Cancel, status) if !matches!(status, Done | Cancelled) => self.cancel_job(at, now),
            (Retry | Reopen, Failed | Cancelled) => {
                self.must_have_room_for_a_job(now.limits)?;
                let job = &mut self.jobs[at];
                job.failures.clear();
                job.snoozed_until = None;
                job.backs_off_until = None;
                job.accepted = false;
                self.put_job_back(at, now);
            }
            _ => return Err(Conflict),
        }
        Ok(self.job_reply(at, now))
    }

    pub(super) fn accept_job(&mut self, at: usize, now: &Now<'_>) {
        let job = &mut self.jobs[at];
        job.accepted = job.to_land;
        if job.to_land {
            self.put_job_back(at, now);
        } else {
            self.move_job(at, Done, now);
        }
    }

    /// It goes to the worker that handed it in, if that one could take it now.
    fn send_job_back(
        &mut self,
        at: usize,
        by: Option<&Name>,
        now: &Now<'_>,
    ) -> Result<(), ErrorCode> {
        let job = &mut self.jobs[at];
        job.sent_back = Some((job.submission, by.cloned()));
        let may_have_forgotten_its_worker = std::mem::take(&mut job.accepted);
        let worker = job.taker().cloned().ok_or(NotFound)?;
        let is_able = self.sessions.get(&worker)?.is_present(now)
            && !self.is_resting(&worker)
            && self.jobs_of(&worker).len() < now.limits.jobs_per_session
            && self.is_free_for(at, &worker)
            && !self.waits_for_jobs(at);
        if is_able && !(may_have_forgotten_its_worker && now.either()) {
            self.claim_for_job(at, &worker);
            self.hold_job(at, &worker, now);
        } else {
            self.put_job_back(at, now);
        }
        Ok(())
    }

    fn cancel_job(&mut self, at: usize, now: &Now<'_>) {
        if self.jobs[at].status == Taken {
            self.jobs[at].set_tie(Tie::Finished);
        }
        self.move_job(at, Cancelled, now);
        for part in self.jobs[at].terms.parts.clone() {
            if !self.jobs[part].status.is_finished() {
                self.cancel_job(part, now);
            }
        }
    }

    /// A person has answered a question, which may be one that a job is blocked on.
    pub(super) fn unblock_job(&mut self, question: &Name, now: &Now<'_>) {
        if let Some(at) = self.jobs.iter().position(|job| job.question.as_ref() == Some(question)) {
            self.put_job_back(at, now);
        }
    }

    pub(super) fn configure_queue(&mut self, configure: &ConfigureQueue) -> Outcome {
        let queue = self.queues.entry(configure.queue.as_str().into()).or_default();
        queue.paused = configure.paused.unwrap_or(queue.paused);
        queue.max_taken = configure.max_taken.unwrap_or(queue.max_taken);
        Ok(
            json!({"paused": unless_default(queue.paused), "max_taken": unless_default(queue.max_taken)}),
        )
    }

    pub(super) fn gives_out_jobs(&self, name: &Name) -> bool {
        let taken = self.jobs.iter().filter(|job| job.status == Taken && job.terms.queue == *name);
        let has_room = |max| max == 0 || taken.count() < max as usize;
        self.queues.get(name).is_none_or(|queue| !queue.paused && has_room(queue.max_taken))
    }

    /// The workload gives a limit, and no filter. Jobs that one commit ends are in no promised order.
    pub(super) fn list_jobs(&self, list: &ListJobs, now: &Now<'_>) -> Outcome {
        let (finished, unfinished): (Vec<_>, Vec<_>) =
            (0..self.jobs.len()).partition(|&at| self.jobs[at].status.is_finished());
        let view = |&at: &usize| self.job_view(at, now);
        let any_finished = pattern::one_of(finished.iter().map(view));
        let listed = unfinished.iter().map(view).chain(vec![any_finished; finished.len()]);
        Ok(json!({"jobs": Vec::from_iter(listed.take(list.limit.unwrap_or_default() as usize))}))
    }

    pub(super) fn count_jobs(&self) -> Outcome {
        let stuck = (0..self.jobs.len()).filter(|&at| self.is_stuck(at)).count();
        let mut counts = json!({"stuck": stuck});
        for &status in JobStatus::ALL {
            counts[status.as_str()] =
                self.jobs.iter().filter(|job| job.status == status).count().into();
        }
        Ok(json!({"counts": counts}))
    }
}
