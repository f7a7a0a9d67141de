//! What those who want work done do: plans, edits, reviews and answers.

use std::time::Duration;

use proptest::{collection::vec, prelude::*, sample::select};
use relay_core::{
    AddJob, AnswerUserQuestion, ApplyPlan, ConfigureQueue, DecideJob, EditJob, Job, JobDecision,
    JobStatus, ListJobs, ReadBacklog, Request, RequestId,
};
use serde::{Deserialize, Serialize};

use super::{
    Agent,
    claims::RESOURCES,
    jobs::{SIDE_QUEUE, known},
    pick,
};
use crate::history::Caller;

/// Jobs are named from the newest back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum AuthorOp {
    /// Applies a plan with the keys `k0`, `k1` and so on. Each job may come after the key with some
    /// number, which can make a cycle or name nothing. The first has `resource`.
    Plan {
        after: Vec<Option<u8>>,
        resource: u8,
        review: bool,
        dry_run: bool,
        as_host: bool,
    },
    Edit {
        job: u8,
        change: Change,
        as_host: bool,
    },
    /// Makes this decision, or with `None` the one that moves the job on.
    Decide {
        job: u8,
        decision: Option<JobDecision>,
        naming: Naming,
        as_host: bool,
    },
    /// Answers a blocked job's question, as the owner.
    Answer(u8),
    /// Lists the backlog, and moves on one job of each kind that waits for a person.
    Tend,
    Configure {
        paused: bool,
        max_taken: u8,
    },
    Count,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Change {
    Title,
    Priority(u8),
    After(Option<u8>),
    Resource(Option<u8>),
    Reviewer(u8),
    /// To the side queue, or back.
    Queue,
    PutOff,
    /// Ends a snooze or a back-off.
    Hurry,
}

/// How a decision says which work it is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Naming {
    Submission,
    /// The one before that which it last saw, as a slow reviewer would.
    EarlierSubmission,
    Attempt,
    Nothing,
}

impl AuthorOp {
    /// Four jobs, of which the last comes after the first.
    pub(crate) fn first_plan(review: bool) -> Self {
        let after = vec![None, None, None, Some(0)];
        Self::Plan { after, resource: 2, review, dry_run: false, as_host: false }
    }

    pub(crate) fn move_on(job: u8, as_host: bool) -> Self {
        Self::Decide { job, decision: None, naming: Naming::Submission, as_host }
    }

    pub(super) fn strategy() -> impl Strategy<Value = Self> {
        use Naming::{Attempt, EarlierSubmission, Nothing, Submission};
        let after = vec(prop::option::weighted(0.3, 0..4u8), 2..=5);
        let naming = select(&[Submission, Submission, EarlierSubmission, Attempt, Nothing][..]);
        let choices = (after, select(JobDecision::ALL), naming, prop::bool::weighted(0.7));
        (0..32u8, 0..5u8, 0..6u8, choices).prop_map(
            |(kind, job, other, (after, decision, naming, as_host))| {
                let edit = |change| Self::Edit { job, change, as_host };
                match kind {
                    0 => Self::Count,
                    1 => Self::Answer(job),
                    2 | 3 => Self::Configure { paused: other == 0, max_taken: other % 3 },
                    4..=7 => Self::Plan {
                        after,
                        resource: job,
                        review: other < 2,
                        dry_run: other == 5,
                        as_host,
                    },
                    8 => edit(Change::Title),
                    9 => edit(Change::Priority(other % 5)),
                    10..=14 => edit(Change::After((other < 5).then_some(other))),
                    15..=17 => edit(Change::Resource((other < 5).then_some(other))),
                    18 => edit(Change::Reviewer(other)),
                    19 => edit(Change::Queue),
                    20 => edit(Change::PutOff),
                    21 => edit(Change::Hurry),
                    22..=26 => Self::Decide { job, decision: Some(decision), naming, as_host },
                    _ => Self::Decide { job, decision: None, naming, as_host },
                }
            },
        )
    }

    pub(super) async fn perform(&self, agent: &Agent<'_>) {
        match *self {
            Self::Plan { ref after, resource, review, dry_run, as_host } => {
                let planned = |(nth, after): (u8, &Option<u8>)| {
                    let resource = match nth {
                        0 => pick(RESOURCES, resource),
                        1 => pick(RESOURCES, 0),
                        _ => None,
                    };
                    let job = AddJob::new(format!("step {nth}"))
                        .key(format!("k{nth}"))
                        .resources(resource);
                    job.after(after.map(|earlier| format!("k{earlier}"))).review(review)
                };
                let mut plan =
                    ApplyPlan::new().jobs((0..).zip(after).map(planned)).dry_run(dry_run);
                plan.request_id = request_id(agent, as_host);
                send(agent, as_host, plan).await;
                list(agent).await;
            }
            Self::Edit { job, change, as_host } => {
                let Some(job) = known(agent, job) else { return };
                let mut edit = edit(agent, &job, change);
                edit.request_id = request_id(agent, as_host);
                send(agent, as_host, edit).await;
            }
            Self::Decide { job, decision, naming, as_host } => {
                let awaiting = with_status(
                    agent,
                    &[JobStatus::Submitted, JobStatus::Failed, JobStatus::Cancelled],
                    job,
                );
                let is_for_any = decision == Some(JobDecision::Cancel);
                let Some(job) = awaiting.filter(|_| !is_for_any).or_else(|| known(agent, job))
                else {
                    return;
                };
                decide(agent, &job, decision, naming, as_host).await;
            }
            Self::Answer(nth) => answer(agent, nth).await,
            Self::Tend => {
                list(agent).await;
                answer(agent, 0).await;
                for status in [JobStatus::Submitted, JobStatus::Failed] {
                    let Some(job) = with_status(agent, &[status], 0) else { continue };
                    decide(agent, &job, None, Naming::Submission, true).await;
                }
            }
            Self::Configure { paused, max_taken } => {
                let configure =
                    ConfigureQueue::new("default").paused(paused).max_taken(u32::from(max_taken));
                agent.send_as(Caller::Host, configure).await;
            }
            Self::Count => agent.send_as(Caller::Host, ReadBacklog::new()).await,
        }
    }
}

/// The host goes without.
fn request_id(agent: &Agent<'_>, as_host: bool) -> Option<RequestId> {
    if as_host { None } else { agent.request_id() }
}

async fn send(agent: &Agent<'_>, as_host: bool, request: impl Into<Request>) {
    let caller = if as_host { Caller::Host } else { agent.caller() };
    agent.send_as(caller, request).await;
}

/// So few that the page's size in bytes does not cut it short.
async fn list(agent: &Agent<'_>) {
    agent.send_as(Caller::Host, ListJobs::new().limit(12)).await;
}

fn with_status(agent: &Agent<'_>, statuses: &[JobStatus], nth: u8) -> Option<Job> {
    pick(agent.knowledge().jobs.jobs.iter().filter(|job| statuses.contains(&job.status)), nth)
        .cloned()
}

fn edit(agent: &Agent<'_>, job: &Job, change: Change) -> EditJob {
    let label = agent.label();
    let mut edit = EditJob::new(&job.id);
    match change {
        Change::Title => edit.title = Some(format!("edit {label}")),
        Change::Priority(priority) => edit.priority = Some(u32::from(priority)),
        Change::After(nth) => {
            edit.after =
                Some(Vec::from_iter(nth.and_then(|nth| known(agent, nth)).map(|it| it.id)));
        }
        Change::Resource(nth) => {
            edit.resources =
                Some(Vec::from_iter(nth.and_then(|nth| pick(RESOURCES, nth)).map(Into::into)));
        }
        Change::Reviewer(nth) => edit.reviewer = Some(agent.session(nth).0.into()),
        Change::Queue if job.queue == SIDE_QUEUE => edit.queue = Some("default".to_owned()),
        Change::Queue => edit.queue = Some(SIDE_QUEUE.to_owned()),
        Change::PutOff => {
            edit.not_before = Some(agent.node.now() + Duration::from_secs((60 + label).into()));
        }
        Change::Hurry => {
            edit.not_before = Some(agent.node.now() - Duration::from_secs(label.into()));
        }
    }
    edit
}

/// With no decision given, it sends half of the first submissions back and accepts the rest.
async fn decide(
    agent: &Agent<'_>,
    job: &Job,
    decision: Option<JobDecision>,
    naming: Naming,
    as_host: bool,
) {
    let decision = decision.unwrap_or(match job.status {
        JobStatus::Failed => JobDecision::Retry,
        JobStatus::Cancelled => JobDecision::Reopen,
        _ if job.submission == 1 && agent.label().is_multiple_of(2) => JobDecision::Revise,
        _ => JobDecision::Accept,
    });
    let mut decide = DecideJob::new(&job.id, decision);
    match naming {
        Naming::Submission => decide.submission = Some(job.submission),
        Naming::EarlierSubmission => {
            decide.submission = Some(job.submission.saturating_sub(1).max(1));
        }
        Naming::Attempt => decide.attempt = Some(job.attempt),
        Naming::Nothing => {}
    }
    decide.request_id = request_id(agent, as_host);
    send(agent, as_host, decide).await;
}

async fn answer(agent: &Agent<'_>, nth: u8) {
    let blocked = with_status(agent, &[JobStatus::Blocked], nth);
    let Some(question) = blocked.and_then(|job| job.question_id) else { return };
    let answer = AnswerUserQuestion::new(question).text(format!("answer {}", agent.label()));
    agent.send_as(Caller::Person, answer).await;
}
