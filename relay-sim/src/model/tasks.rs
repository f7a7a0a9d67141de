//! Coordination tasks.

use relay_core::{
    CreateTask,
    ErrorCode::{self, Conflict, Forbidden, Limit, NotFound},
    ReadTask, Step, StepTask, TaskId,
    TaskStatus::{self, Blocked, Cancelled, Complete, Offered, Submitted, Working},
    Timestamp,
};
use serde_json::{Value, json};

use super::{Model, Name, Now, Outcome};

const COORDINATOR: usize = 0;
const PEER: usize = 1;
const ACTIVE: &[TaskStatus] = &[Offered, Working, Submitted];

#[derive(Clone, Hash)]
pub(super) struct Task {
    name: Name,
    status: TaskStatus,
    version: u64,
    sides: [Name; 2],
    /// The latest notice to each side.
    notices: [Option<Name>; 2],
    deadline: Timestamp,
}

impl Task {
    pub(super) fn due(&self) -> Option<Timestamp> {
        ACTIVE.contains(&self.status).then_some(self.deadline)
    }

    fn view(&self) -> Value {
        let Self { name, status, version, deadline, .. } = self;
        json!({"id": name, "status": status, "version": version, "deadline": deadline})
    }
}

/// Who may make a step, from where, and to where.
fn terms(step: Step) -> (&'static [usize], &'static [TaskStatus], TaskStatus) {
    match step {
        Step::Accept => (&[PEER], &[Offered], Working),
        Step::Submit => (&[PEER], &[Working], Submitted),
        Step::Revise => (&[COORDINATOR], &[Submitted], Working),
        Step::Complete => (&[COORDINATOR], &[Submitted], Complete),
        Step::Cancel => (&[COORDINATOR], ACTIVE, Cancelled),
        _ => (&[COORDINATOR, PEER], ACTIVE, Blocked),
    }
}

impl Model {
    /// Newest first.
    pub(super) fn active_tasks(&self, own: &Name) -> Vec<Value> {
        let active = |task: &&Task| task.due().is_some() && task.sides.contains(own);
        self.tasks.iter().rev().filter(active).map(Task::view).collect()
    }

    fn notify_party(&mut self, at: usize, side: usize) -> Value {
        let task = &mut self.tasks[at];
        let notice: Name = format!("{}.{}.{side}", task.name, task.version).into();
        let reader = task.sides[side].clone();
        let stepped = json!({"task": task.view(), "event_id": notice});
        if let Some(stale) = task.notices[side].replace(notice.clone()) {
            self.supersede_notice(&stale, &reader);
        }
        self.notify_of_task(notice, reader);
        stepped
    }

    pub(super) fn create_task(
        &mut self,
        own: &Name,
        create: &CreateTask,
        now: &Now<'_>,
    ) -> Outcome {
        let sides = [own.clone(), self.addressee(own, &create.to)?];
        if sides.iter().any(|side| self.active_tasks(side).len() >= now.limits.active_tasks) {
            return Err(Limit);
        }
        self.must_have_room(&sides[PEER], now)?;
        self.sessions.get(own)?.has_history = true;
        let deadline = now.after(create.deadline_seconds.unwrap_or(now.limits.deadline_seconds));
        let name = now.name('t');
        let notices = [None, None];
        self.tasks.push(Task { name, status: Offered, version: 1, sides, notices, deadline });
        Ok(self.notify_party(self.tasks.len() - 1, PEER))
    }

    fn find_task(&self, reader: Option<&Name>, id: &TaskId) -> Result<usize, ErrorCode> {
        let name = self.names.of(id);
        let may_read = |task: &Task| reader.is_none_or(|own| task.sides.contains(own));
        self.tasks.iter().position(|task| task.name == name && may_read(task)).ok_or(NotFound)
    }

    pub(super) fn step_task(&mut self, own: &Name, step: &StepTask) -> Outcome {
        let at = self.find_task(Some(own), &step.task_id)?;
        let task = &mut self.tasks[at];
        let (side, other) =
            if task.sides[PEER] == *own { (PEER, COORDINATOR) } else { (COORDINATOR, PEER) };
        let (by, from, to) = terms(step.step);
        if !by.contains(&side) {
            return Err(Forbidden);
        }
        if step.version != task.version || !from.contains(&task.status) {
            return Err(Conflict);
        }
        if !matches!(to, Blocked | Cancelled) {
            self.sessions.must_take_mail(&task.sides[other])?;
        }
        task.status = to;
        task.version += 1;
        if let Some(notice) = task.notices[side].clone() {
            self.acknowledge_notice(&notice, own);
        }
        Ok(self.notify_party(at, other))
    }

    pub(super) fn reach_deadline(&mut self, at: usize) {
        let task = &mut self.tasks[at];
        task.status = Blocked;
        task.version += 1;
        self.notify_party(at, COORDINATOR);
        self.notify_party(at, PEER);
    }

    pub(super) fn read_task(&self, reader: Option<&Name>, read: &ReadTask) -> Outcome {
        let task = &self.tasks[self.find_task(reader, &read.task_id)?];
        let history: Vec<_> =
            (1..=task.version).map(|version| json!({"version": version})).collect();
        Ok(json!({"task": task.view(), "history": history}))
    }
}
