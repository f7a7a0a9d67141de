//! Telling one side of a task where it stands.

use relay_protocol::{MessageId, Step, TaskRole, TaskStatus};

use super::{machine, records::TaskRecord};
use crate::{
    Result,
    features::{
        mail,
        mail::{Admitted, Exemption, records::MessageRecord, topics, topics::Topic},
        sessions::records::SessionRecord,
    },
    frame::{Actor, OrSkip, Tx},
    text::{one_line, quote},
};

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
    let mut steps: Vec<_> = machine::open_steps(task.status, reader).map(Step::as_str).collect();
    if reader == TaskRole::Coordinator && task.peer.lost && task.status.is_active() {
        steps.push("reassign");
    }
    lines.push(match steps.as_slice() {
        [] => "It is over; acknowledge this notice.".to_owned(),
        steps => format!("You can {} before {}.", steps.join(" or "), task.deadline),
    });
    lines.join("\n")
}

/// The notice that is to take the place of a side's last one, and its recipient.
async fn prepare(
    tx: &mut Tx<'_>,
    task: &TaskRecord,
    reader: TaskRole,
    cause: &str,
) -> Result<(MessageRecord, SessionRecord)> {
    let topic = Topic::Task(&task.id);
    topics::supersede(tx, &task.side(reader).session, &topic).await?;
    let mut notice = topics::draft(tx, &topic, notice_text(task, reader, cause));
    notice.task = Some(task.id.clone());
    notice.data.clone_from(&task.data);
    notice.attachments.clone_from(&task.attachments);
    Ok((notice, tx.need(&task.side(reader).session).await?))
}

/// Tells one side the task's state, in place of any older notice that it has not dealt with.
///
/// The caller is charged for it, unless the task has ended: no rate may keep a task from ending.
pub(super) async fn tell(
    tx: &mut Tx<'_>,
    caller: Option<&Actor>,
    task: &TaskRecord,
    reader: TaskRole,
    cause: &str,
) -> Result<MessageId> {
    let (notice, recipient) = prepare(tx, task, reader, cause).await?;
    let notice = match caller {
        Some(caller) if task.status.is_active() => {
            Admitted::charged(tx, caller, notice, recipient).await?
        }
        Some(caller) => {
            mail::propose(tx, caller, &notice, std::slice::from_ref(&recipient)).await?;
            Admitted::exempt(notice, recipient, Exemption::TaskEnd)
        }
        None => Admitted::exempt(notice, recipient, Exemption::TaskEnd),
    };
    Ok(mail::store(tx, notice).await?.message_id)
}

/// Puts the notice right that a side has yet to read, if there is one.
pub(super) async fn correct(
    tx: &mut Tx<'_>,
    task: &TaskRecord,
    reader: TaskRole,
    cause: &str,
) -> Result<()> {
    let to = &task.side(reader).session;
    if let Some(receipt) = topics::queued(tx, to, &Topic::Task(&task.id)).await?
        && let Some(mut notice) = tx.get::<MessageRecord>(receipt.seq).await.or_skip()?
    {
        notice.text = notice_text(task, reader, cause);
        topics::rewrite(tx, to, notice);
    }
    Ok(())
}

/// Tells one side of what has become of the other, within what that one may still send it.
pub(super) async fn tell_of_other(
    tx: &mut Tx<'_>,
    task: &TaskRecord,
    reader: TaskRole,
    cause: &str,
) -> Result<()> {
    let before = tx.savepoint();
    let (notice, recipient) = prepare(tx, task, reader, cause).await?;
    let other = &task.side(machine::other(reader)).session;
    let notice = if recipient.is_closed() {
        None
    } else {
        Admitted::caused(tx, other, notice, recipient).await?
    };
    match notice {
        Some(notice) => drop(mail::store(tx, notice).await?),
        None => tx.roll_back(&before),
    }
    Ok(())
}
