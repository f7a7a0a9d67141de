//! Coordination tasks.

use proptest::{prelude::*, sample::select};
use relay_core::{CreateTask, ReadTask, ReassignTask, Response, Step, Task, TaskId, TaskStatus};
use serde::{Deserialize, Serialize};

use super::{Agent, pick};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum TaskOp {
    /// A brief one is due in a minute or two.
    Create {
        peer: u8,
        brief: bool,
    },
    /// Makes this step from the latest known version, or with `None` the one that moves it on.
    /// A stale one names the version before.
    Step {
        task: u8,
        step: Option<Step>,
        #[serde(default)]
        stale: bool,
    },
    Reassign {
        task: u8,
        peer: u8,
    },
    Read(u8),
}

/// Each task as it was last seen.
#[derive(Default)]
pub(super) struct Seen(Vec<Task>);

impl Seen {
    pub(super) fn ids(&self) -> impl Iterator<Item = &TaskId> {
        self.0.iter().map(|task| &task.id)
    }
}

impl TaskOp {
    pub(super) fn strategy() -> impl Strategy<Value = Self> {
        let parts = (0..13u8, 0..3u8, select(Step::ALL), any::<bool>());
        parts.prop_map(|(kind, nth, step, brief)| match kind {
            0 => Self::Read(nth),
            1 | 2 => Self::Create { peer: nth, brief },
            12 => Self::Reassign { task: nth, peer: brief.into() },
            _ => Self::Step { task: nth, step: (kind > 9).then_some(step), stale: kind % 4 == 3 },
        })
    }

    pub(super) async fn perform(&self, agent: &Agent<'_>) {
        let label = agent.label();
        match *self {
            Self::Create { peer, brief } => {
                let create =
                    CreateTask::new(agent.peer(peer), format!("task {label}"), "works", "please");
                let mut create = create.deadline_seconds(label + if brief { 60 } else { 3_600 });
                create.request_id = agent.request_id();
                agent.send(create).await;
            }
            Self::Step { task, step, stale } => {
                let Some(task) = choose(agent, task) else { return };
                let step = step.unwrap_or(match task.status {
                    TaskStatus::Offered => Step::Accept,
                    TaskStatus::Working => Step::Submit,
                    _ => Step::Complete,
                });
                let mut step = task.step(step, format!("step {label}")).evidence("tests pass");
                step.version -= u64::from(stale && step.version > 1);
                step.request_id = agent.request_id();
                agent.send(step).await;
            }
            Self::Reassign { task, peer } => {
                let Some(task) = choose(agent, task) else { return };
                let reassign = ReassignTask::new(task.id, task.version, agent.peer(peer), "yours");
                let mut reassign = reassign.deadline_seconds(label + 3_600);
                reassign.request_id = agent.request_id();
                agent.send(reassign).await;
            }
            Self::Read(task) => {
                let Some(task) = choose(agent, task) else { return };
                agent.send(ReadTask::new(task.id)).await;
            }
        }
    }
}

/// A task that waits for this agent if there is one, or else one that it is in, or else any.
fn choose(agent: &Agent<'_>, nth: u8) -> Option<Task> {
    let own = agent.own().session.clone();
    let knowledge = agent.knowledge();
    let tasks = knowledge.tasks.0.iter();
    let is_in =
        |task: &&Task| [&task.coordinator_id, &task.peer_id].map(Some).contains(&own.as_ref());
    let waits = |task: &&Task| {
        let is_peer = Some(&task.peer_id) == own.as_ref();
        task.status.is_active() && is_peer != (task.status == TaskStatus::Submitted)
    };
    let involved = tasks.clone().filter(is_in);
    pick(involved.clone().filter(waits), nth).or(pick(involved, nth)).or(pick(tasks, nth)).cloned()
}

pub(super) fn learn(agent: &Agent<'_>, response: &Response) {
    let task = match response {
        Response::CreateTask(stepped)
        | Response::StepTask(stepped)
        | Response::ReassignTask(stepped) => &stepped.task,
        Response::ReadTask(read) => &read.task,
        _ => return,
    };
    let seen = &mut agent.knowledge().tasks.0;
    match seen.iter_mut().find(|known| known.id == task.id) {
        Some(known) if known.version < task.version => known.clone_from(task),
        Some(_) => {}
        None => seen.push(task.clone()),
    }
}
