//! Finding and showing tasks.

use std::cmp::Reverse;

use relay_protocol::{
    Error, ErrorCode, ListTasks, ReadTask, Role, SessionId, Task, TaskBrief, TaskHistory, TaskId,
    Tasks, Timestamp, make,
};

use super::records::{StepRecord, TaskRecord};
use crate::{
    Result,
    features::{
        attachments,
        mail::{topics, topics::Topic},
    },
    frame::{Actor, History, Input, PAGE, Pass, Rule, Tx},
    port::{Access, Index, Value},
    text::{one_line, quote},
    view::{Record, Scan},
};

/// The most steps of one task that are read back or pruned.
const MOST_STEPS: usize = 10_000;

pub(super) fn view(task: TaskRecord) -> Task {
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
        data: task.data,
        attachments: task.attachments,
    })
}

const SIDES: [&Index; 2] = [TaskRecord::BY_COORDINATOR, TaskRecord::BY_PEER];

/// A task's place in a listing, which goes from the greatest down. It is also the cursor.
fn rank(active: bool, seq: u64) -> u64 {
    u64::from(active) << 48 | seq
}

/// What several scans find.
struct Gathered {
    /// Active first, and then newest first.
    tasks: Vec<TaskRecord>,
    damaged: Vec<String>,
    /// The rank below which a scan that filled its page may have left some out.
    edge: Option<u64>,
}

async fn gather(tx: &mut Tx<'_>, scans: Vec<Scan<TaskRecord>>) -> Result<Gathered> {
    tx.prefetch(scans.iter().map(|scan| scan.clone().descending().into()).collect::<Vec<_>>())
        .await?;
    let mut found = Gathered { tasks: Vec::new(), damaged: Vec::new(), edge: None };
    for scan in scans {
        let page = tx.scan(scan.descending()).await?;
        if let Some([Value::Int(active), Value::Int(seq), _]) = page.next.as_deref() {
            found.edge = found.edge.max(Some(rank(*active != 0, seq.unsigned_abs())));
        }
        found.tasks.extend(page.records);
        found.damaged.extend(page.damaged);
    }
    found.tasks.sort_by_key(|task| Reverse((task.status.is_active(), task.seq)));
    Ok(found)
}

async fn gather_active(tx: &mut Tx<'_>, session: &SessionId) -> Result<Gathered> {
    let scans = SIDES.map(|side| TaskRecord::by(side, (session, true), tx.limits.active_tasks));
    gather(tx, scans.into()).await
}

pub(crate) async fn active(tx: &mut Tx<'_>, session: &SessionId) -> Result<Vec<TaskRecord>> {
    Ok(gather_active(tx, session).await?.tasks)
}

/// A session's active tasks, and the names of any that are damaged.
pub(crate) async fn briefs(
    tx: &mut Tx<'_>,
    session: &SessionId,
) -> Result<(Vec<TaskBrief>, Vec<String>)> {
    let Gathered { tasks, damaged, .. } = gather_active(tx, session).await?;
    let brief = |task: TaskRecord| {
        let role = task.role_of(session)?;
        let objective = one_line(&task.objective, 200);
        let TaskRecord { id, status, version, deadline, .. } = task;
        Some(make!(TaskBrief { id, status, version, role, objective, deadline }))
    };
    Ok((tasks.into_iter().filter_map(brief).collect(), damaged))
}

/// The sides of the workspace's active tasks.
pub(crate) async fn parties(tx: &mut Tx<'_>) -> Result<Vec<SessionId>> {
    let active = tx.scan_all(TaskRecord::by(TaskRecord::BY_AGE, true, PAGE)).await?.records;
    Ok(active.into_iter().flat_map(|task| [task.coordinator.session, task.peer.session]).collect())
}

pub(crate) fn may_read(actor: &Actor, task: &TaskRecord) -> bool {
    [&task.coordinator, &task.peer]
        .iter()
        .any(|side| actor.session_id() == Some(&side.session) || actor.oversees(&side.member))
}

pub(super) async fn find(tx: &mut Tx<'_>, actor: &Actor, id: &TaskId) -> Result<TaskRecord> {
    match tx.get::<TaskRecord>(id).await? {
        Some(task) if may_read(actor, &task) => Ok(task),
        Some(task) if actor.session_id().is_some_and(|own| task.former_peers.contains(own)) => {
            let message = format!("task {id} was reassigned to another peer; stop work on it");
            Err(Error::new(ErrorCode::Conflict, message))
        }
        _ => {
            let message = format!("you have no task {}; list your tasks", quote(id.as_str()));
            Err(Error::new(ErrorCode::NotFound, message))
        }
    }
}

impl Rule for ReadTask {
    const ACCESS: Access = Access::Read;
    const SHOWS_ONLY_STATE: bool = true;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("task_id", &self.task_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<TaskHistory> {
        let task = find(tx, actor, &self.task_id).await?;
        let all = usize::try_from(task.version).unwrap_or(usize::MAX).min(MOST_STEPS);
        let steps = tx.scan(StepRecord::under(&task.id, all)).await?.whole()?;
        let history = steps.into_iter().map(|step| step.entry).collect();
        Ok(make!(TaskHistory { task: view(task), history }))
    }
}

impl Rule for ListTasks {
    const ACCESS: Access = Access::Read;
    const SHOWS_ONLY_STATE: bool = true;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.range("limit", self.limit, 1..=200)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Tasks> {
        let limit = self.limit.unwrap_or(20) as usize;
        let mut scans = if actor.administers(Role::Admin) {
            vec![TaskRecord::by(TaskRecord::BY_AGE, (), limit + 1)]
        } else if actor.verified {
            vec![TaskRecord::by(TaskRecord::BY_AGE, (), tx.limits.scan)]
        } else {
            let own = actor.own_id()?;
            SIDES.map(|side| TaskRecord::by(side, own, limit + 1)).into()
        };
        if let Some(cursor) = self.cursor {
            let after = (cursor >= rank(true, 0), cursor % rank(true, 0));
            scans = scans.into_iter().map(|scan| scan.after(after)).collect();
        }
        let Gathered { mut tasks, edge, .. } = gather(tx, scans).await?;
        let rank_of = |task: &TaskRecord| rank(task.status.is_active(), task.seq);
        tasks.retain(|task| may_read(actor, task) && edge.is_none_or(|edge| rank_of(task) >= edge));
        let next_cursor =
            if tasks.len() > limit { tasks.get(limit - 1).map(rank_of) } else { edge };
        let listed =
            tasks.into_iter().take(limit).map(|task| view(TaskRecord { data: None, ..task }));
        Ok(make!(Tasks { tasks: listed.collect(), next_cursor }))
    }
}

impl History for TaskRecord {
    fn changed_at(&self) -> Timestamp {
        self.updated_at
    }

    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        if self.status.is_active() {
            return Ok(());
        }
        // Whoever has yet to read how it ended will want to look it up.
        for side in [&self.coordinator, &self.peer] {
            if !topics::pending(tx, &side.session, &Topic::Task(&self.id)).await?.is_empty() {
                return Ok(());
            }
        }
        for step in tx.scan(StepRecord::under(&self.id, MOST_STEPS)).await?.whole()? {
            attachments::prune(tx, pass, &step.entry.attachments);
        }
        for version in 1..=self.version.min(MOST_STEPS as u64) {
            pass.rows += 1;
            pass.delete::<StepRecord>(tx, (&self.id, version));
        }
        pass.remove(tx, &self);
        Ok(())
    }
}
