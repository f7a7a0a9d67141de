//! The backlog, one call at a time.

use proptest::{prelude::*, sample::select};
use relay_core::{
    AddJob, Heartbeat, Job, JobId, JobStep, Leave, ReadJob, Response, StepJob, TakeJob,
};
use serde::{Deserialize, Serialize};

use super::{Agent, AuthorOp, claims::RESOURCES, mail, pick};
use crate::history::Caller;

/// The queue beside the default one, to which an edit can move a job.
pub(super) const SIDE_QUEUE: &str = "docs";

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
    TakeFromSideQueue,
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
        #[serde(default)]
        manner: Manner,
    },
    /// Moves on a job that awaits a decision.
    Decide {
        job: u8,
        as_host: bool,
    },
    Read(u8),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Manner {
    #[default]
    Plain,
    /// It takes the next job in the same call.
    ThenTake,
    /// It names no job, as from a worker's own shell.
    Unnamed,
    /// What it submits still has to land.
    ToLand,
}

#[derive(Default)]
pub(super) struct Seen {
    /// Each job as it was last seen.
    pub jobs: Vec<Job>,
    /// Each take, with the agent that made it.
    attempts: Vec<(usize, Job)>,
}

impl Seen {
    pub(super) fn ids(&self) -> impl Iterator<Item = &JobId> {
        self.jobs.iter().map(|job| &job.id)
    }

    fn note(&mut self, job: &Job) {
        match self.jobs.iter_mut().find(|known| known.id == job.id) {
            Some(known) => known.clone_from(job),
            None => self.jobs.push(job.clone()),
        }
    }
}

impl JobOp {
    pub(crate) const ADD: Self = Self::Add { after: 0, resource: None, priority: 2, review: false };
    pub(crate) const SUBMIT: Self = Self::step(JobStep::Submit);

    /// A step of its latest attempt.
    pub(crate) const fn step(step: JobStep) -> Self {
        Self::Step { attempt: 0, step, manner: Manner::Plain }
    }

    pub(super) fn strategy() -> impl Strategy<Value = Self> {
        use Manner::{Plain, ThenTake, ToLand, Unnamed};
        let manner = select(&[Plain, Plain, ThenTake, Unnamed, ToLand][..]);
        let choices = (select(JobStep::ALL), manner, any::<bool>());
        (0..32u8, 0..8u8, 0..6u8, choices).prop_map(|(kind, nth, other, (step, manner, flag))| {
            match kind {
                0 => Self::Read(nth),
                1..=5 => Self::Add {
                    after: other.saturating_sub(3),
                    resource: (nth < 5).then_some(nth),
                    priority: other % 3,
                    review: flag && kind > 3,
                },
                6..=10 => Self::Take(None),
                11 | 12 => Self::Take(Some(nth)),
                13 => Self::TakeFromSideQueue,
                14 | 15 => Self::Seek,
                16..=18 => Self::Step { attempt: 0, step: JobStep::Submit, manner },
                19 => Self::step(JobStep::Progress),
                20..=25 => Self::Step { attempt: other.saturating_sub(3), step, manner },
                26 | 27 => Self::StepOut,
                28 => Self::Labour,
                _ => Self::Decide { job: nth, as_host: flag },
            }
        })
    }

    pub(super) async fn perform(&self, agent: &Agent<'_>) {
        match *self {
            Self::Add { after, resource, priority, review } => {
                let earlier = (0..after).filter_map(|nth| known(agent, nth)).map(|job| job.id);
                let add = AddJob::new(format!("job {}", agent.label())).after(earlier);
                let resources = resource.and_then(|nth| pick(RESOURCES, nth));
                let mut add = add.resources(resources).priority(u32::from(priority)).review(review);
                add.request_id = agent.request_id();
                agent.send(add).await;
            }
            Self::Take(nth) => {
                let mut named = TakeJob::new();
                named.job_id = nth.and_then(|nth| known(agent, nth)).map(|job| job.id);
                take(agent, named).await;
            }
            Self::TakeFromSideQueue => drop(take(agent, TakeJob::new().queue(SIDE_QUEUE)).await),
            Self::Seek => {
                if take(agent, TakeJob::new()).await.is_none() && mail::wait(agent).await {
                    take(agent, TakeJob::new()).await;
                }
            }
            Self::StepOut => {
                take(agent, TakeJob::new()).await;
                agent.send(Leave::new()).await;
                agent.sleep(10).await;
                agent.send(Heartbeat::new()).await;
            }
            Self::Labour => {
                let Some(job) = take(agent, TakeJob::new()).await else { return };
                for next in [JobStep::Progress, JobStep::Submit] {
                    agent.sleep(1_000).await;
                    step(agent, &job, next, Manner::Plain).await;
                }
            }
            Self::Step { attempt, step: next, manner } => {
                let own = pick(attempts(agent).into_iter().rev(), attempt);
                let Some(job) = own.or_else(|| known(agent, attempt)) else { return };
                step(agent, &job, next, manner).await;
            }
            Self::Decide { job, as_host } => AuthorOp::move_on(job, as_host).perform(agent).await,
            Self::Read(nth) => {
                let Some(job) = known(agent, nth) else { return };
                agent.send_as(Caller::Host, ReadJob::new(job.id)).await;
            }
        }
    }
}

/// A job as it was last seen, from the newest back.
pub(super) fn known(agent: &Agent<'_>, nth: u8) -> Option<Job> {
    pick(agent.knowledge().jobs.jobs.iter().rev(), nth).cloned()
}

fn attempts(agent: &Agent<'_>) -> Vec<Job> {
    let knowledge = agent.knowledge();
    let own = knowledge.jobs.attempts.iter().filter(|(by, _)| *by == agent.index);
    own.map(|(_, job)| job.clone()).collect()
}

/// Every agent but the third lands accepted work.
pub(super) async fn take(agent: &Agent<'_>, take: TakeJob) -> Option<Job> {
    let before = attempts(agent).len();
    let mut take = take.lands(agent.index != 2);
    take.request_id = agent.request_id();
    agent.send(take).await;
    attempts(agent).into_iter().nth(before)
}

pub(super) async fn step(agent: &Agent<'_>, job: &Job, step: JobStep, manner: Manner) {
    let label = agent.label();
    let mut request = match manner {
        Manner::Unnamed => StepJob::current(step).note(format!("step {label}")),
        _ => job.step(step).note(format!("attempt {} step {label}", job.attempt)),
    };
    request = match step {
        JobStep::Submit => request.evidence("tests pass").to_land(manner == Manner::ToLand),
        JobStep::Block => request.question(format!("question {label}")),
        JobStep::Split => request.parts(parts(agent, job, label)),
        JobStep::Snooze => request.seconds(60 + label),
        _ => request,
    };
    request.next = (manner == Manner::ThenTake).then(|| TakeJob::new().lands(true));
    request.request_id = agent.request_id();
    agent.send(request).await;
}

/// One part on the job's own resources. Now and then there is a second, which comes after the latest
/// job and so may close a cycle.
fn parts(agent: &Agent<'_>, whole: &Job, label: u32) -> Vec<AddJob> {
    let mut parts = vec![AddJob::new(format!("part {label}")).resources(whole.resources.clone())];
    if label.is_multiple_of(3) {
        parts.push(AddJob::new(format!("rest {label}")).after(known(agent, 0).map(|job| job.id)));
    }
    parts
}

pub(super) fn learn(agent: &Agent<'_>, response: &Response) {
    let seen = &mut agent.knowledge().jobs;
    let taken = match response {
        Response::AddJob(reply)
        | Response::EditJob(reply)
        | Response::StepJob(reply)
        | Response::DecideJob(reply)
        | Response::ReadJob(reply) => {
            seen.note(&reply.job);
            reply.next.as_ref()
        }
        Response::TakeJob(taken) => Some(taken),
        Response::ListJobs(listed) => return listed.jobs.iter().for_each(|job| seen.note(job)),
        _ => None,
    };
    if let Some(job) = taken.and_then(|taken| taken.job.as_ref()) {
        seen.note(job);
        seen.attempts.push((agent.index, job.clone()));
    }
}
