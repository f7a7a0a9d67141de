//! Coordination: tasks between a coordinator and one peer. A step and its notice commit together.

use std::cmp::Reverse;

use relay_protocol::{
    CreateTask, Error, ErrorCode, EventKind, ListTasks, MessageId, MessageKind, ReadTask,
    ReceiptState, Role, SessionId, Standing, Step, StepTask, Stepped, Task, TaskBrief, TaskHistory,
    TaskId, TaskRole, TaskStatus, TaskStep, Tasks, make,
};

use super::{messages, receipts, selections, sessions};
use crate::{
    Result,
    limits::seconds,
    machines::task::{self, Refusal},
    port::{Access, Index},
    records::{SessionRecord, Side, StepRecord, TaskRecord, Timer},
    rules::{
        base::messages::{Admitted, Prepaid},
        frame::{Actor, Input, Rule, Tx, forbidden, timers},
    },
    text::{one_line, quote},
    view::{Record, Scan},
};

fn view(task: TaskRecord) -> Task {
    make!(Task {
        id: task.id,
        status: task.status,
        version: task.version,
        coordinator_id: task.coordinator.session,
        peer_id: task.peer.session,
        objective: task.objective,
        criteria: task.criteria,
        note: task.note,
        evidence: task.evidence,
        deadline: task.deadline,
    })
}

fn other(role: TaskRole) -> TaskRole {
    if role == TaskRole::Peer { TaskRole::Coordinator } else { TaskRole::Peer }
}

/// The tasks that several scans find, active first and then newest first, and the damaged ones.
async fn gather(
    tx: &mut Tx<'_>,
    scans: Vec<Scan<TaskRecord>>,
) -> Result<(Vec<TaskRecord>, Vec<String>)> {
    tx.prefetch(scans.iter().map(|scan| scan.clone().descending().into()).collect::<Vec<_>>())
        .await?;
    let mut tasks = Vec::new();
    let mut damaged = Vec::new();
    for scan in scans {
        let page = tx.scan(scan.descending()).await?;
        tasks.extend(page.records);
        damaged.extend(page.damaged);
    }
    tasks.sort_by_key(|task| Reverse((task.status.is_active(), task.seq)));
    Ok((tasks, damaged))
}

const SIDES: [&Index; 2] = [TaskRecord::BY_COORDINATOR, TaskRecord::BY_PEER];

/// A session's active tasks, and the names of any that are damaged.
pub(crate) async fn briefs(
    tx: &mut Tx<'_>,
    session: &SessionId,
) -> Result<(Vec<TaskBrief>, Vec<String>)> {
    let scans = SIDES.map(|side| TaskRecord::by(side, (session, true), tx.limits.active_tasks));
    let (tasks, damaged) = gather(tx, scans.into()).await?;
    let brief = |task: TaskRecord| {
        let role = task.role_of(session)?;
        let objective = one_line(&task.objective, 200);
        let TaskRecord { id, status, version, deadline, .. } = task;
        Some(make!(TaskBrief { id, status, version, role, objective, deadline }))
    };
    Ok((tasks.into_iter().filter_map(brief).collect(), damaged))
}

fn may_read(actor: &Actor, task: &TaskRecord) -> bool {
    [&task.coordinator, &task.peer]
        .iter()
        .any(|side| actor.session_id() == Some(&side.session) || actor.oversees(&side.member))
}

async fn find(tx: &mut Tx<'_>, actor: &Actor, id: &TaskId) -> Result<TaskRecord> {
    tx.get(id).await?.filter(|task| may_read(actor, task)).ok_or_else(|| {
        let message = format!("you have no task {}; list your tasks", quote(id.as_str()));
        Error::new(ErrorCode::NotFound, message)
    })
}

/// What one side is told. It says what that side can do now, and quotes all that peers wrote.
fn notice_text(task: &TaskRecord, reader: TaskRole, cause: &str) -> String {
    let TaskRecord { id, status, version, .. } = task;
    let mut lines = vec![format!("Task {id} is {status} at version {version}: {cause}.")];
    if task.status == TaskStatus::Offered {
        lines.push(format!("Objective: {}", quote(&task.objective)));
        lines.push(format!("Criteria: {}", quote(&task.criteria)));
    } else {
        lines.push(format!("Objective: {}", quote(&one_line(&task.objective, 200))));
    }
    lines.push(format!("Note: {}", quote(&task.note)));
    if let (Some(evidence), TaskStatus::Submitted | TaskStatus::Complete) = (&task.evidence, status)
    {
        lines.push(format!("Evidence, on its author's word alone: {}", quote(evidence)));
    }
    let steps: Vec<_> = task::open_steps(task.status, reader).map(Step::as_str).collect();
    lines.push(match steps.as_slice() {
        [] => "It is over; acknowledge this notice.".to_owned(),
        steps => format!("You can {} before {}.", steps.join(" or "), task.deadline),
    });
    lines.join("\n")
}

/// Tells one side the task's state, in place of any older notice that it has not dealt with.
///
/// The caller is charged for it, unless the task has ended: nothing may keep a task from ending.
async fn tell(
    tx: &mut Tx<'_>,
    caller: Option<&Actor>,
    task: &mut TaskRecord,
    reader: TaskRole,
    cause: &str,
) -> Result<MessageId> {
    let Side { session, notice, .. } = task.side(reader).clone();
    // A notice that is damaged or pruned must not keep the task from moving.
    if let Some(id) = notice
        && let Ok(Some(stale)) = messages::by_id(tx, &id).await
        && receipts::find(tx, &session, &id).await.is_ok_and(|r| r.is_some_and(|r| r.pending))
    {
        messages::end(tx, stale, Standing::Superseded).await?;
    }
    let mut notice = messages::draft(tx, MessageKind::Notice, notice_text(task, reader, cause));
    notice.task = Some(task.id.clone());
    let recipient = tx.need(&session).await?;
    let notice = match caller {
        Some(caller) if task.status.is_active() => {
            Admitted::charged(tx, caller, notice, recipient).await?
        }
        _ => Admitted::prepaid(notice, recipient, Prepaid::TaskEnd),
    };
    let id = messages::store(tx, notice).await?.message_id;
    task.side_mut(reader).notice = Some(id.clone());
    Ok(id)
}

/// Stores a task that has reached a new version, with the entry for its history.
fn record(
    tx: &mut Tx<'_>,
    task: &mut TaskRecord,
    by: Option<&SessionId>,
    evidence: Option<String>,
) {
    let version = task.version;
    let status = task.status;
    let at = tx.now;
    let entry =
        make!(TaskStep { version, status, by: by.cloned(), note: task.note.clone(), evidence, at });
    tx.put(StepRecord { task: task.id.clone(), entry });
    tx.emit(EventKind::TaskChanged {
        task_id: task.id.clone(),
        coordinator_id: task.coordinator.session.clone(),
        peer_id: task.peer.session.clone(),
        status,
        version,
    });
    if !status.is_active() {
        timers::cancel(tx, task.deadline, Timer::Deadline(task.id.clone()));
    }
    task.updated_at = at;
    tx.put(task.clone());
}

pub(crate) async fn reach_deadline(tx: &mut Tx<'_>, id: &TaskId) -> Result<()> {
    let mut task: TaskRecord = tx.need(id).await?;
    let Some(status) = task::at_deadline(task.status) else { return Ok(()) };
    task.status = status;
    task.version = task.version.saturating_add(1);
    task.note = "The deadline passed.".to_owned();
    for &reader in TaskRole::ALL {
        tell(tx, None, &mut task, reader, "it ran out of time").await?;
    }
    record(tx, &mut task, None, None);
    Ok(())
}

impl Rule for CreateTask {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        let limits = input.limits;
        input.target(&self.to)?;
        input.text("objective", &mut self.objective, limits.task_chars)?;
        input.text("criteria", &mut self.criteria, limits.task_chars)?;
        input.text("note", &mut self.note, limits.task_chars)?;
        let allowed = limits.min_deadline_seconds..=limits.max_deadline_seconds;
        input.range("deadline_seconds", self.deadline_seconds, allowed)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Stepped> {
        let coordinator = actor.session(tx).await?;
        let peer = selections::resolve(tx, actor, &self.to, None).await?;
        sessions::must_be_local(&peer, "offer it a task; send it a request")?;
        for session in [&coordinator, &peer] {
            let max = tx.limits.active_tasks;
            if briefs(tx, &session.id).await?.0.len() >= max {
                let message = format!("{} has {max} active tasks; end one first", session.handle);
                return Err(Error::new(ErrorCode::Limit, message));
            }
        }
        messages::must_have_room(tx, actor, &peer).await?;
        let side = |session: &SessionRecord| Side {
            session: session.id.clone(),
            member: session.member.clone(),
            notice: None,
        };
        let mut task = TaskRecord {
            id: tx.host.new_id("tsk"),
            seq: 0,
            status: TaskStatus::Offered,
            version: 1,
            coordinator: side(&coordinator),
            peer: side(&peer),
            objective: self.objective.clone(),
            criteria: self.criteria.clone(),
            note: self.note.clone(),
            evidence: None,
            deadline: tx.now + seconds(self.deadline_seconds.unwrap_or(tx.limits.deadline_seconds)),
            updated_at: tx.now,
        };
        let cause = format!("{} offers it to you", coordinator.handle);
        let notice_id = tell(tx, Some(actor), &mut task, TaskRole::Peer, &cause).await?;
        task.seq = tx.head.last_message;
        receipts::open_mailbox(tx, &coordinator.id).await?;
        timers::set(tx, task.deadline, Timer::Deadline(task.id.clone()));
        record(tx, &mut task, Some(&coordinator.id), None);
        Ok(make!(Stepped { task: view(task), notice_id, redacted: tx.redacted }))
    }
}

/// The status that a step leads to, or why it cannot be made.
fn next_status(task: &TaskRecord, command: &StepTask, role: TaskRole) -> Result<TaskStatus> {
    let TaskRecord { id, status, version, .. } = task;
    let step = command.step;
    let conflict = |problem: String| {
        let message = format!("task {id} is {status} at version {version}, {problem}");
        Error::new(ErrorCode::Conflict, message).with(|details| {
            details.version = Some(*version);
            details.status = Some(*status);
        })
    };
    match task::step(*status, step, role) {
        Err(Refusal::WrongRole) => Err(forbidden(format!("only the {} can {step}", other(role)))),
        _ if command.version != *version => Err(conflict(format!(
            "not {}; read it with operation \"status\" and try again",
            command.version
        ))),
        Err(Refusal::Illegal) => Err(conflict(format!("so you cannot {step} it"))),
        Ok(next) => Ok(next),
    }
}

impl Rule for StepTask {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("task_id", &self.task_id)?;
        input.text("note", &mut self.note, input.limits.task_chars)?;
        input.optional("evidence", &mut self.evidence, input.limits.evidence_chars)?;
        if self.evidence.is_none() && task::needs_evidence(self.step) {
            let problem =
                format!("is needed to {}: say what shows the criteria are met", self.step);
            return Err(Error::invalid("evidence", problem));
        }
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Stepped> {
        let own = actor.session(tx).await?;
        let mut task = find(tx, actor, &self.task_id).await?;
        let role =
            task.role_of(&own.id).ok_or_else(|| forbidden("only its two sides step a task"))?;
        task.status = next_status(&task, self, role)?;
        if self.step == Step::Revise && task.version >= tx.limits.task_steps {
            let message = "this task has been revised too often; complete, block or cancel it";
            return Err(Error::new(ErrorCode::Limit, message));
        }
        if !task::gives_up(self.step) {
            let counterpart = tx.need(&task.side(other(role)).session).await?;
            selections::must_take_mail(tx, &counterpart).await?;
        }
        task.version = task.version.saturating_add(1);
        task.note = self.note.clone();
        task.evidence = self.evidence.clone().or(task.evidence);
        if let Some(id) = &task.side(role).notice
            && let Ok(Some(receipt)) = receipts::find(tx, &own.id, id).await
        {
            receipts::advance(tx, receipt, ReceiptState::Acknowledged).await?;
        }
        let cause = format!("{} chose to {}", own.handle, self.step);
        let notice_id = tell(tx, Some(actor), &mut task, other(role), &cause).await?;
        record(tx, &mut task, Some(&own.id), self.evidence.clone());
        Ok(make!(Stepped { task: view(task), notice_id, redacted: tx.redacted }))
    }
}

impl Rule for ReadTask {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("task_id", &self.task_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<TaskHistory> {
        let task = find(tx, actor, &self.task_id).await?;
        let all = usize::try_from(task.version).unwrap_or(usize::MAX).min(10_000);
        let steps = tx.scan(StepRecord::under(&task.id, all)).await?.whole()?;
        let history = steps.into_iter().map(|step| step.entry).collect();
        Ok(make!(TaskHistory { task: view(task), history }))
    }
}

impl Rule for ListTasks {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.range("limit", self.limit, 1..=200)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Tasks> {
        let limit = self.limit.unwrap_or(20) as usize;
        let scans = if actor.administers(Role::Admin) {
            vec![TaskRecord::by(TaskRecord::BY_AGE, (), limit + 1)]
        } else if actor.verified {
            vec![TaskRecord::by(TaskRecord::BY_AGE, (), tx.limits.scan)]
        } else {
            let own = actor.own_id()?;
            SIDES.map(|side| TaskRecord::by(side, own, limit + 1)).into()
        };
        let (mut tasks, damaged) = gather(tx, scans).await?;
        tasks.retain(|task| may_read(actor, task));
        let has_more = tasks.len() > limit;
        Ok(make!(Tasks {
            tasks: tasks.into_iter().take(limit).map(view).collect(),
            has_more,
            damaged
        }))
    }
}
