//! The backlog.

use proptest::{prelude::*, sample::select};
use relay_core::{
    AddJob, DecideJob, Heartbeat, Job, JobDecision, JobId, JobStatus, JobStep, Leave, ReadJob,
    Response, TakeJob,
};
use serde::{Deserialize, Serialize};

use super::{Agent, claims::RESOURCES, mail, pick};
use crate::history::Caller;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum JobOp {
    /// It comes after as many of the latest jobs as `after` says.
    Add {
        after: u8,
        resource: Option<u8>,
        priority: u8,
        review: bool,
    },
    /// Takes the first ready job, or this one.
    Take(Option<u8>),
    /// Takes a job, and if there is none waits to be told and tries again.
    Seek,
    /// Looks for a job, leaves for a while, and comes back.
    StepOut,
    /// Takes a job, and works on it for longer than one lease.
    Labour,
    /// Steps one of the attempts that it has begun, from the newest back, which may be long over.
    Step {
        attempt: u8,
        step: JobStep,
    },
    /// Makes this decision, or with `None` the one that moves the job on.
    Decide {
        job: u8,
        decision: Option<JobDecision>,
        as_host: bool,
    },
    Read(u8),
}

#[derive(Default)]
pub(super) struct Seen {
    /// Each job as it was last seen.
    jobs: Vec<Job>,
    /// Each take, with the agent that made it.
    attempts: Vec<(usize, Job)>,
}

impl Seen {
    pub(super) fn ids(&self) -> impl Iterator<Item = &JobId> {
        self.jobs.iter().map(|job| &job.id)
    }
}

impl JobOp {
    pub(crate) const ADD: Self = Self::Add { after: 0, resource: None, priority: 2, review: false };
    pub(crate) const SUBMIT: Self = Self::Step { attempt: 0, step: JobStep::Submit };

    pub(super) fn strategy() -> impl Strategy<Value = Self> {
        let choices = (select(JobStep::ALL), select(JobDecision::ALL), any::<bool>());
        (0..27u8, 0..8u8, 0..6u8, choices).prop_map(|(kind, nth, other, (step, decision, flag))| {
            match kind {
                0 => Self::Read(nth),
                1..=5 => Self::Add {
                    after: other.saturating_sub(3),
                    resource: (nth < 5).then_some(nth),
                    priority: other % 3,
                    review: flag && kind > 3,
                },
                6..=10 => Self::Take(None),
                11 => Self::Take(Some(nth)),
                12 | 13 => Self::Seek,
                14..=16 => Self::SUBMIT,
                17..=20 => Self::Step { attempt: other.saturating_sub(3), step },
                21 | 22 => Self::StepOut,
                23 => Self::Labour,
                _ => Self::Decide {
                    job: nth,
                    decision: (other > 2).then_some(decision),
                    as_host: flag,
                },
            }
        })
    }

    pub(super) async fn perform(&self, agent: &Agent<'_>) {
        let known = |nth| pick(agent.knowledge().jobs.jobs.iter().rev(), nth).cloned();
        match *self {
            Self::Add { after, resource, priority, review } => {
                let earlier = (0..after).filter_map(known).map(|job| job.id);
                let add = AddJob::new(format!("job {}", agent.label())).after(earlier);
                let resources = resource.and_then(|nth| pick(RESOURCES, nth));
                let mut add = add.resources(resources).priority(u32::from(priority)).review(review);
                add.request_id = agent.request_id();
                agent.send(add).await;
            }
            Self::Take(nth) => take(agent, nth.and_then(known).map(|job| job.id)).await,
            Self::Seek => {
                let taken = agent.knowledge().jobs.attempts.len();
                take(agent, None).await;
                let found_none = agent.knowledge().jobs.attempts.len() == taken;
                if found_none && mail::wait(agent).await {
                    take(agent, None).await;
                }
            }
            Self::StepOut => {
                take(agent, None).await;
                agent.send(Leave::new()).await;
                agent.sleep(10).await;
                agent.send(Heartbeat::new()).await;
            }
            Self::Labour => {
                take(agent, None).await;
                for step in [JobStep::Progress, JobStep::Submit] {
                    agent.sleep(1_000).await;
                    Box::pin(Self::Step { attempt: 0, step }.perform(agent)).await;
                }
            }
            Self::Step { attempt, step } => {
                let Some(job) = own_attempt(agent, attempt).or_else(|| known(attempt)) else {
                    return;
                };
                let note = format!("attempt {} step {}", job.attempt, agent.label());
                let mut step = job.step(step).note(note).evidence("tests pass");
                step.request_id = agent.request_id();
                agent.send(step).await;
            }
            Self::Decide { job, decision, as_host } => {
                let Some(job) = awaiting_decision(agent, job).or_else(|| known(job)) else {
                    return;
                };
                let decision = decision.unwrap_or(match job.status {
                    JobStatus::Failed => JobDecision::Retry,
                    _ if as_host => JobDecision::Revise,
                    _ => JobDecision::Accept,
                });
                let mut decide = DecideJob::new(job.id, decision);
                if as_host {
                    return agent.send_as(Caller::Host, decide).await;
                }
                decide.request_id = agent.request_id();
                agent.send(decide).await;
            }
            Self::Read(nth) => {
                let Some(job) = known(nth) else { return };
                agent.send_as(Caller::Host, ReadJob::new(job.id)).await;
            }
        }
    }
}

async fn take(agent: &Agent<'_>, id: Option<JobId>) {
    let mut take = TakeJob::new();
    take.job_id = id;
    take.request_id = agent.request_id();
    agent.send(take).await;
}

fn own_attempt(agent: &Agent<'_>, nth: u8) -> Option<Job> {
    let knowledge = agent.knowledge();
    let own = knowledge.jobs.attempts.iter().rev().filter(|(by, _)| *by == agent.index);
    pick(own, nth).map(|(_, job)| job.clone())
}

fn awaiting_decision(agent: &Agent<'_>, nth: u8) -> Option<Job> {
    let awaits = |job: &&Job| matches!(job.status, JobStatus::Submitted | JobStatus::Failed);
    pick(agent.knowledge().jobs.jobs.iter().filter(awaits), nth).cloned()
}

pub(super) fn learn(agent: &Agent<'_>, response: &Response) {
    let seen = &mut agent.knowledge().jobs;
    let job = match response {
        Response::AddJob(reply)
        | Response::StepJob(reply)
        | Response::DecideJob(reply)
        | Response::ReadJob(reply) => &reply.job,
        Response::TakeJob(relay_core::Taken { job: Some(job), .. }) => {
            seen.attempts.push((agent.index, job.clone()));
            job
        }
        _ => return,
    };
    match seen.jobs.iter_mut().find(|known| known.id == job.id) {
        Some(known) => known.clone_from(job),
        None => seen.jobs.push(job.clone()),
    }
}
