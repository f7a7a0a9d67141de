//! Background tasks: what a harness runs beside a session's turns, and the end of their output.

use relay_protocol::{
    BackgroundState, BackgroundTask, Error, ErrorCode, Happening, Output, ReadOutput, Report,
    SessionId, WatchEvent, make,
};

use super::records::BackgroundRecord;
use crate::{
    Result,
    features::sessions,
    frame::{Actor, Input, Rewind, Rule, Timed, Tx, forbidden},
    limits::seconds,
    port::{Access, Key},
    text::{first_chars, one_line, quote},
    view::Record,
};

/// The output that is kept of one background task, and of each line of it.
const OUTPUT_LINES: u32 = 200;

const LINE_CHARS: usize = 300;

async fn background(tx: &mut Tx<'_>, session: &SessionId) -> Result<Vec<BackgroundRecord>> {
    Ok(tx.scan(BackgroundRecord::under(session, tx.limits.background_tasks)).await?.records)
}

pub(super) async fn background_tasks(
    tx: &mut Tx<'_>,
    session: &SessionId,
) -> Result<Vec<BackgroundTask>> {
    Ok(background(tx, session).await?.into_iter().map(|record| record.task).collect())
}

/// No more will be reported of a closed session's tasks, so their hour starts now.
pub(crate) async fn end_all(tx: &mut Tx<'_>, session: &SessionId) -> Result<()> {
    for mut record in
        background(tx, session).await?.into_iter().filter(|record| record.drop_at.is_none())
    {
        record.drop_at = Some(tx.now + seconds(tx.limits.background_output_seconds));
        tx.put(record);
    }
    Ok(())
}

/// A record for a task that has none, in place of the one that ended first if there is no room.
async fn new_task(tx: &mut Tx<'_>, session: &SessionId, id: &str) -> Result<BackgroundRecord> {
    let known = background(tx, session).await?;
    let max = tx.limits.background_tasks;
    if known.len() >= max {
        let full = || {
            Error::new(ErrorCode::Limit, format!("a session runs at most {max} background tasks"))
        };
        let ended = known.into_iter().filter(|record| record.drop_at.is_some());
        let oldest = ended.min_by_key(|record| record.drop_at).ok_or_else(full)?;
        tx.remove(&oldest);
    }
    let task = make!(BackgroundTask {
        id: id.to_owned(),
        title: None,
        state: BackgroundState::Running,
        exit_code: None
    });
    Ok(BackgroundRecord {
        session: session.clone(),
        task,
        lines: Default::default(),
        drop_at: None,
    })
}

pub(super) async fn follow_task(
    tx: &mut Tx<'_>,
    session: &SessionId,
    report: &Report,
) -> Result<Option<WatchEvent>> {
    let id = report.task_id.as_deref().unwrap_or_default();
    let known = tx.get::<BackgroundRecord>((session, id)).await?;
    let before = known.as_ref().map(|record| record.task.state);
    let mut record = match known {
        Some(record) => record,
        None => new_task(tx, session, id).await?,
    };
    let failed =
        report.happening == Happening::TaskFailed || report.exit_code.is_some_and(|code| code != 0);
    let (state, event) = match report.happening {
        Happening::TaskOutput => (record.task.state, None),
        Happening::TaskStarted => (BackgroundState::Running, Some(WatchEvent::TaskStarted)),
        _ if failed => (BackgroundState::Failed, Some(WatchEvent::TaskFailed)),
        _ => (BackgroundState::Finished, Some(WatchEvent::TaskFinished)),
    };
    if report.happening == Happening::TaskStarted {
        record.task.title = report.text.as_ref().map(|title| one_line(title, LINE_CHARS));
    } else {
        record.lines.extend(
            report
                .text
                .iter()
                .flat_map(|text| text.lines())
                .map(|line| first_chars(line, LINE_CHARS).to_owned()),
        );
        record.lines.drain(..record.lines.len().saturating_sub(OUTPUT_LINES as usize));
    }
    let event = if before != Some(state) { event } else { None };
    if event.is_some() {
        record.task.state = state;
        record.task.exit_code = report.exit_code;
        let ended = state != BackgroundState::Running;
        record.drop_at = ended.then(|| tx.now + seconds(tx.limits.background_output_seconds));
    }
    tx.put(record);
    Ok(event)
}

impl Rule for ReadOutput {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("session", &self.session)?;
        input.id("task_id", &self.task_id)?;
        input.range("lines", self.lines, 1..=OUTPUT_LINES)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Output> {
        let session = sessions::find(tx, actor, &self.session).await?;
        if !actor.shares_member_with(&session) {
            return Err(forbidden("you can read the output only of your own member's sessions"));
        }
        let Some(record) = tx.get::<BackgroundRecord>((&session.id, &self.task_id)).await? else {
            let message = format!(
                "{} has no background task {}; read it to list them",
                session.handle,
                quote(&self.task_id)
            );
            return Err(Error::new(ErrorCode::NotFound, message));
        };
        let skipped = record.lines.len().saturating_sub(self.lines.unwrap_or(40) as usize);
        Ok(make!(Output {
            task: record.task,
            lines: record.lines.into_iter().skip(skipped).collect()
        }))
    }
}

impl Timed for BackgroundRecord {
    async fn on_due(self, tx: &mut Tx<'_>) -> Result<()> {
        tx.remove(&self);
        Ok(())
    }

    /// Even a damaged one goes when its time is up.
    async fn on_due_damaged(tx: &mut Tx<'_>, key: Key, _: Error) -> Result<()> {
        tx.view.delete(Self::TABLE, key);
        Ok(())
    }

    fn rewind(&mut self, rewind: Rewind) {
        self.drop_at.iter_mut().for_each(|at| rewind.apply(at));
    }
}
