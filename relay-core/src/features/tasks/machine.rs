//! How a task moves.

use relay_protocol::{
    Step::{self, Accept, Block, Cancel, Complete, Revise, Submit},
    TaskRole::{self, Coordinator, Peer},
    TaskStatus::{self, Blocked, Cancelled, Offered, Submitted, Working},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// This side may never make this step.
    WrongRole,
    /// The step does not start from this status.
    Illegal,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum TaskEvent {
    Step(Step, TaskRole),
    Reassign,
    Deadline,
}

/// A task's whole life. Whichever side did not cause a move is told of it.
pub(crate) fn next(status: TaskStatus, event: TaskEvent) -> Result<TaskStatus, Refusal> {
    let (step, role) = match event {
        TaskEvent::Step(step, role) => (step, role),
        _ if !status.is_active() => return Err(Refusal::Illegal),
        TaskEvent::Reassign => return Ok(Offered),
        TaskEvent::Deadline => return Ok(Blocked),
    };
    match (status, step, role) {
        (Offered, Accept, Peer) => Ok(Working),
        (Working, Submit, Peer) => Ok(Submitted),
        (Submitted, Revise, Coordinator) => Ok(Working),
        (Submitted, Complete, Coordinator) => Ok(TaskStatus::Complete),
        (Offered | Working | Submitted, Block, _) => Ok(Blocked),
        (Offered | Working | Submitted, Cancel, Coordinator) => Ok(Cancelled),
        (_, Accept | Submit, Coordinator) | (_, Revise | Complete | Cancel, Peer) => {
            Err(Refusal::WrongRole)
        }
        _ => Err(Refusal::Illegal),
    }
}

pub(crate) fn other(role: TaskRole) -> TaskRole {
    if role == Peer { Coordinator } else { Peer }
}

pub(crate) fn needs_evidence(step: Step) -> bool {
    matches!(step, Submit | Complete)
}

/// Whether the step only ends the task, and so works when the other side is gone.
pub(crate) fn gives_up(step: Step) -> bool {
    matches!(step, Block | Cancel)
}

/// The steps that `role` may make now.
pub(crate) fn open_steps(status: TaskStatus, role: TaskRole) -> impl Iterator<Item = Step> {
    Step::ALL.iter().copied().filter(move |&step| next(status, TaskEvent::Step(step, role)).is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One row for each status and one column for each step, in their declared order. A letter is
    /// the initial of the next status (`C` for complete), `!` the wrong role and `-` illegal.
    fn table(role: TaskRole) -> Vec<String> {
        let cell = |status, step| match next(status, TaskEvent::Step(step, role)) {
            Ok(TaskStatus::Complete) => 'C',
            Ok(status) => status.as_str().chars().next().unwrap(),
            Err(Refusal::WrongRole) => '!',
            Err(Refusal::Illegal) => '-',
        };
        let row = |&status| Step::ALL.iter().map(|&next| cell(status, next)).collect();
        TaskStatus::ALL.iter().map(row).collect()
    }

    #[test]
    fn every_step_from_every_status_by_either_side() {
        assert_eq!(table(Peer), ["w-!!b!", "-s!!b!", "--!!b!", "--!!-!", "--!!-!", "--!!-!"]);
        assert_eq!(
            table(Coordinator),
            ["!!--bc", "!!--bc", "!!wCbc", "!!----", "!!----", "!!----"]
        );
    }

    #[test]
    fn the_deadline_and_a_reassignment_move_only_active_tasks() {
        for (event, to) in [(TaskEvent::Deadline, Blocked), (TaskEvent::Reassign, Offered)] {
            let after = TaskStatus::ALL.iter().map(|&status| next(status, event).ok());
            assert_eq!(Vec::from_iter(after), [Some(to), Some(to), Some(to), None, None, None]);
        }
    }

    #[test]
    fn the_open_steps_are_those_that_would_be_accepted() {
        assert_eq!(Vec::from_iter(open_steps(Offered, Peer)), [Accept, Block]);
    }
}
