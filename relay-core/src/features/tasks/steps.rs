//! Offering a task, stepping it, reassigning it, and its deadline.

use relay_protocol::{
    CreateTask, Error, ErrorCode, EventKind, ReassignTask, SessionId, Step, StepTask, Stepped,
    Target, TaskId, TaskRole, TaskStatus, TaskStep, Timestamp, make,
};

use super::{
    listing, machine,
    machine::{Refusal, TaskEvent},
    records::{Side, StepRecord, TaskRecord},
    telling,
};
use crate::{
    Result,
    features::{
        attachments,
        attachments::records::AttachmentOwner,
        discovery::selections,
        mail,
        mail::{receipts, topics, topics::Topic},
        sessions,
        sessions::{liveness, records::SessionRecord},
        usage,
    },
    frame::{Actor, Input, Rewind, Rule, Timed, Tx, forbidden, guard},
    host::Action,
    limits::seconds,
};

/// The entry in a task's history for the version that it has just reached.
fn entry(tx: &Tx<'_>, task: &TaskRecord, by: Option<&SessionId>) -> TaskStep {
    make!(TaskStep {
        version: task.version,
        status: task.status,
        by: by.cloned(),
        note: task.note.clone(),
        evidence: None,
        at: tx.now,
        data: None,
        attachments: task.attachments.clone(),
        reassigned_from: None,
    })
}

/// Stores a task that has reached a new version, with the entry for its history.
fn record(tx: &mut Tx<'_>, task: &mut TaskRecord, entry: TaskStep) {
    tx.put(StepRecord { task: task.id.clone(), entry });
    tx.emit(EventKind::TaskChanged {
        task_id: task.id.clone(),
        coordinator_id: task.coordinator.session.clone(),
        peer_id: task.peer.session.clone(),
        status: task.status,
        version: task.version,
    });
    task.updated_at = tx.now;
    tx.put(task.clone());
}

fn advance(task: &mut TaskRecord, status: TaskStatus, note: &str) {
    task.status = status;
    task.version = task.version.saturating_add(1);
    task.note = note.to_owned();
    task.attachments.clear();
}

fn admit_deadline(input: &Input<'_>, deadline_seconds: Option<u32>) -> Result<()> {
    let allowed = input.limits.min_deadline_seconds..=input.limits.max_deadline_seconds;
    input.range("deadline_seconds", deadline_seconds, allowed)
}

fn deadline_after(tx: &Tx<'_>, deadline_seconds: Option<u32>) -> Timestamp {
    tx.now + seconds(deadline_seconds.unwrap_or(tx.limits.deadline_seconds))
}

/// A session's side of a task that it is joining, if it has room for one more.
async fn new_side(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<Side> {
    let max = tx.limits.active_tasks;
    if listing::active(tx, &session.id).await?.len() >= max {
        let message = format!("{} has {max} active tasks; end one first", session.handle);
        return Err(Error::new(ErrorCode::Limit, message));
    }
    liveness::watch(tx, session).await?;
    Ok(Side { session: session.id.clone(), member: session.member.clone(), lost: false })
}

/// The caller as a notice names it.
async fn name_of(tx: &mut Tx<'_>, actor: &Actor) -> Result<String> {
    if actor.is_host() {
        return Ok("the host".to_owned());
    }
    Ok(actor.session(tx).await?.handle.to_string())
}

impl Rule for CreateTask {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        let limits = input.limits;
        input.target(&self.to)?;
        input.text("objective", &mut self.objective, limits.task_chars)?;
        input.text("criteria", &mut self.criteria, limits.task_chars)?;
        input.text("note", &mut self.note, limits.task_chars)?;
        admit_deadline(input, self.deadline_seconds)?;
        input.data(&mut self.data)?;
        input.attachments(&mut self.attachments)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Stepped> {
        let own = actor.session(tx).await?;
        let to = selections::resolve(tx, actor, &self.to, None).await?;
        sessions::must_be_local(&to, "offer it a task; send it a request")?;
        let action = Action::Task { objective: &self.objective, criteria: &self.criteria };
        guard::ask(tx, Some(&own.id), std::slice::from_ref(&to), action).await?;
        let coordinator = new_side(tx, &own).await?;
        let peer = new_side(tx, &to).await?;
        mail::must_have_room(tx, actor, &to).await?;
        let id: TaskId = tx.host.new_id("tsk");
        let mut task = TaskRecord {
            attachments: attachments::store(tx, &self.attachments, || {
                AttachmentOwner::Task(id.clone())
            })?,
            id,
            seq: 0,
            status: TaskStatus::Offered,
            version: 1,
            coordinator,
            peer,
            objective: self.objective.clone(),
            criteria: self.criteria.clone(),
            note: self.note.clone(),
            evidence: None,
            deadline: deadline_after(tx, self.deadline_seconds),
            updated_at: tx.now,
            data: self.data.clone(),
            former_peers: Vec::new(),
        };
        usage::must_have_room_for_a_message(tx)?;
        let cause = format!("{} offers it to you", own.handle);
        let notice_id = telling::tell(tx, Some(actor), &task, TaskRole::Peer, &cause).await?;
        task.seq = tx.head.last_message;
        receipts::open_mailbox(tx, &own.id).await?;
        let mut entry = entry(tx, &task, Some(&own.id));
        entry.data.clone_from(&self.data);
        record(tx, &mut task, entry);
        Ok(make!(Stepped { task: listing::view(task), notice_id, redacted: tx.redacted }))
    }
}

fn conflict(task: &TaskRecord, problem: &str) -> Error {
    let TaskRecord { id, status, version, .. } = task;
    let message = format!("task {id} is {status} at version {version}, {problem}");
    Error::new(ErrorCode::Conflict, message).with(|details| {
        details.version = Some(*version);
        details.status = Some(*status);
    })
}

fn stale(task: &TaskRecord, version: u64) -> Error {
    conflict(task, &format!("not {version}; read it with operation \"status\" and try again"))
}

/// The status that a step leads to, or why it cannot be made.
fn next_status(task: &TaskRecord, command: &StepTask, role: TaskRole) -> Result<TaskStatus> {
    let step = command.step;
    match machine::next(task.status, TaskEvent::Step(step, role)) {
        Err(Refusal::WrongRole) => {
            Err(forbidden(format!("only the {} can {step}", machine::other(role))))
        }
        _ if command.version != task.version => Err(stale(task, command.version)),
        Err(Refusal::Illegal) => Err(conflict(task, &format!("so you cannot {step} it"))),
        Ok(next) => Ok(next),
    }
}

fn must_have_steps_left(tx: &Tx<'_>, task: &TaskRecord, done: &str) -> Result<()> {
    if task.version >= tx.limits.task_steps {
        let message = format!("this task has been {done} too often; complete, block or cancel it");
        return Err(Error::new(ErrorCode::Limit, message));
    }
    Ok(())
}

/// Tells the coordinator of what someone else has done with its task.
async fn tell_coordinator(
    tx: &mut Tx<'_>,
    actor: &Actor,
    task: &TaskRecord,
    cause: &str,
) -> Result<()> {
    if actor.session_id() == Some(&task.coordinator.session) {
        return topics::acknowledge(tx, &task.coordinator.session, &Topic::Task(&task.id)).await;
    }
    telling::tell(tx, Some(actor), task, TaskRole::Coordinator, cause).await.map(drop)
}

impl Rule for StepTask {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("task_id", &self.task_id)?;
        input.text("note", &mut self.note, input.limits.task_chars)?;
        input.optional("evidence", &mut self.evidence, input.limits.evidence_chars)?;
        if self.evidence.is_none() && machine::needs_evidence(self.step) {
            let problem =
                format!("is needed to {}: say what shows the criteria are met", self.step);
            return Err(Error::invalid("evidence", problem));
        }
        input.data(&mut self.data)?;
        input.attachments(&mut self.attachments)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Stepped> {
        if !actor.is_host() || self.step != Step::Cancel {
            actor.own_id()?;
        }
        let mut task = listing::find(tx, actor, &self.task_id).await?;
        // Whoever else may read it is an overseer, who cancels in the coordinator's place.
        let role = match actor.session_id().and_then(|own| task.role_of(own)) {
            Some(role) => role,
            None if self.step == Step::Cancel => TaskRole::Coordinator,
            None => return Err(forbidden("only its two sides step a task; you can cancel it")),
        };
        let status = next_status(&task, self, role)?;
        if self.step == Step::Revise {
            must_have_steps_left(tx, &task, "revised")?;
        }
        let reader = machine::other(role);
        if !machine::gives_up(self.step) {
            let counterpart = tx.need(&task.side(reader).session).await?;
            selections::must_take_mail(tx, &counterpart).await?;
            liveness::watch(tx, &counterpart).await?;
        }
        advance(&mut task, status, &self.note);
        task.evidence = self.evidence.clone().or(task.evidence);
        task.data = self.data.clone().or(task.data);
        task.attachments =
            attachments::store(tx, &self.attachments, || AttachmentOwner::Task(task.id.clone()))?;
        let cause = format!("{} chose to {}", name_of(tx, actor).await?, self.step);
        if role == TaskRole::Peer {
            topics::acknowledge(tx, &task.peer.session, &Topic::Task(&task.id)).await?;
        } else {
            tell_coordinator(tx, actor, &task, &cause).await?;
        }
        let notice_id = telling::tell(tx, Some(actor), &task, reader, &cause).await?;
        let mut entry = entry(tx, &task, actor.session_id());
        entry.evidence.clone_from(&self.evidence);
        entry.data.clone_from(&self.data);
        record(tx, &mut task, entry);
        Ok(make!(Stepped { task: listing::view(task), notice_id, redacted: tx.redacted }))
    }
}

/// The session that a task is reassigned to.
async fn new_peer(
    tx: &mut Tx<'_>,
    actor: &Actor,
    task: &TaskRecord,
    to: &Target,
) -> Result<SessionRecord> {
    let peer = match to {
        Target::Session(name) if actor.is_host() => sessions::find(tx, actor, name).await?,
        _ => selections::resolve(tx, actor, to, None).await?,
    };
    selections::must_take_mail(tx, &peer).await?;
    sessions::must_be_local(&peer, "offer it a task; send it a request")?;
    if task.role_of(&peer.id).is_some() {
        return Err(Error::invalid("target_session_id", "takes a session that is on neither side"));
    }
    Ok(peer)
}

impl Rule for ReassignTask {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("task_id", &self.task_id)?;
        input.target(&self.to)?;
        input.text("note", &mut self.note, input.limits.task_chars)?;
        admit_deadline(input, self.deadline_seconds)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Stepped> {
        let mut task = listing::find(tx, actor, &self.task_id).await?;
        let Side { session: coordinator, member, .. } = &task.coordinator;
        if actor.session_id() != Some(coordinator) && !actor.oversees(member) {
            return Err(forbidden(
                "only its coordinator, or a person over it, can reassign a task",
            ));
        }
        if self.version != task.version {
            return Err(stale(&task, self.version));
        }
        let Ok(status) = machine::next(task.status, TaskEvent::Reassign) else {
            return Err(conflict(&task, "so you cannot reassign it"));
        };
        must_have_steps_left(tx, &task, "stepped")?;
        let to = new_peer(tx, actor, &task, &self.to).await?;
        let action = Action::Task { objective: &task.objective, criteria: &task.criteria };
        guard::ask(tx, actor.session_id(), std::slice::from_ref(&to), action).await?;
        let former = std::mem::replace(&mut task.peer, new_side(tx, &to).await?);
        mail::must_have_room(tx, actor, &to).await?;
        task.former_peers.retain(|earlier| *earlier != to.id);
        task.former_peers.push(former.session.clone());
        advance(&mut task, status, &self.note);
        task.evidence = None;
        task.deadline = deadline_after(tx, self.deadline_seconds);

        let by = name_of(tx, actor).await?;
        tell_coordinator(tx, actor, &task, &format!("{by} reassigned it to {}", to.handle)).await?;
        topics::supersede(tx, &former.session, &Topic::Task(&task.id)).await?;
        if !tx.need_shared::<SessionRecord>(&former.session).await?.is_closed() {
            let text =
                format!("{by} has reassigned task {} to another peer; stop work on it.", task.id);
            mail::notify_from(tx, actor, &former.session, text).await?;
        }
        let cause = format!("{by} offers it to you in place of another, whose steps it lists");
        let notice_id = telling::tell(tx, Some(actor), &task, TaskRole::Peer, &cause).await?;
        let mut entry = entry(tx, &task, actor.session_id());
        entry.reassigned_from = Some(former.session);
        record(tx, &mut task, entry);
        Ok(make!(Stepped { task: listing::view(task), notice_id, redacted: tx.redacted }))
    }
}

impl Timed for TaskRecord {
    async fn on_due(mut self, tx: &mut Tx<'_>) -> Result<()> {
        let Ok(status) = machine::next(self.status, TaskEvent::Deadline) else { return Ok(()) };
        advance(&mut self, status, "The deadline passed.");
        for &reader in TaskRole::ALL {
            telling::tell(tx, None, &self, reader, "it ran out of time").await?;
        }
        let entry = entry(tx, &self, None);
        record(tx, &mut self, entry);
        Ok(())
    }

    fn rewind(&mut self, rewind: Rewind) {
        rewind.apply(&mut self.deadline);
    }
}
