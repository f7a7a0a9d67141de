//! Coordination tasks.

use relay_core::{
    CreateTask,
    ErrorCode::{self, Conflict, Forbidden, Invalid, Limit, NotFound},
    ReadTask, ReassignTask, Step, StepTask, TaskId,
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
    /// Whether each side has gone, and the other has been told.
    lost: [bool; 2],
    former_peers: Vec<Name>,
    /// How many notices there have been, after which each is named.
    told: u32,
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
        task.told += 1;
        let notice: Name = format!("{}.{}", task.name, task.told).into();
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
        self.tasks.push(Task {
            name: now.name('t'),
            status: Offered,
            version: 1,
            sides,
            notices: [None, None],
            lost: [false; 2],
            former_peers: Vec::new(),
            told: 0,
            deadline,
        });
        Ok(self.notify_party(self.tasks.len() - 1, PEER))
    }

    /// Tells the other side of each of a session's tasks, newest first, unless it is closed.
    pub(super) fn side_gone(&mut self, gone: &Name) {
        for at in (0..self.tasks.len()).rev() {
            let task = &mut self.tasks[at];
            let Some(side) = task.sides.iter().position(|side| side == gone) else { continue };
            if task.due().is_some()
                && !std::mem::replace(&mut task.lost[side], true)
                && self.sessions.must_take_mail(&task.sides[1 - side]).is_ok()
            {
                self.notify_party(at, 1 - side);
            }
        }
    }

    pub(super) fn has_unreported_side(&self, gone: &Name) -> bool {
        let mut active = self.tasks.iter().filter(|task| task.due().is_some());
        active
            .any(|task| task.sides.iter().zip(task.lost).any(|(side, lost)| side == gone && !lost))
    }

    pub(super) fn side_back(&mut self, back: &Name) {
        for task in &mut self.tasks {
            if let Some(side) = task.sides.iter().position(|side| side == back) {
                task.lost[side] = false;
            }
        }
    }

    pub(super) fn reassign_task(
        &mut self,
        own: &Name,
        reassign: &ReassignTask,
        now: &Now<'_>,
    ) -> Outcome {
        let at = self.find_task(Some(own), &reassign.task_id)?;
        let before = self.tasks[at].clone();
        if before.sides[COORDINATOR] != *own {
            return Err(Forbidden);
        }
        if reassign.version != before.version || before.due().is_none() {
            return Err(Conflict);
        }
        let to = self.addressee(own, &reassign.to)?;
        let former = &before.sides[PEER];
        if to == *former {
            return Err(Invalid);
        }
        if self.active_tasks(&to).len() >= now.limits.active_tasks {
            return Err(Limit);
        }
        self.must_have_room(&to, now)?;
        let task = &mut self.tasks[at];
        task.former_peers.retain(|earlier| *earlier != to);
        task.former_peers.push(former.clone());
        task.sides[PEER] = to;
        task.notices[PEER] = None;
        task.lost[PEER] = false;
        task.status = Offered;
        task.version += 1;
        task.deadline = now.after(reassign.deadline_seconds.unwrap_or(now.limits.deadline_seconds));
        if let Some(notice) = &before.notices[COORDINATOR] {
            self.acknowledge_notice(notice, own);
        }
        if let Some(notice) = &before.notices[PEER] {
            self.supersede_notice(notice, former);
        }
        if self.sessions.must_take_mail(former).is_ok() {
            self.notify(now.name('n'), former.clone());
        }
        Ok(self.notify_party(at, PEER))
    }

    fn find_task(&self, reader: Option<&Name>, id: &TaskId) -> Result<usize, ErrorCode> {
        let name = self.names.of(id);
        let at = self.tasks.iter().position(|task| task.name == name).ok_or(NotFound)?;
        match reader {
            Some(own) if self.tasks[at].former_peers.contains(own) => Err(Conflict),
            Some(own) if !self.tasks[at].sides.contains(own) => Err(NotFound),
            _ => Ok(at),
        }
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
