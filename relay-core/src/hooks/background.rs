//! The background tasks that Claude Code lists as a turn ends.
//!
//! The shape of an entry is not certain, so whatever is not understood is left out.

use relay_protocol::{
    BackgroundState, BackgroundTask, ErrorCode, Happening, Identify, Inspect, Report, Request,
    Response,
};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::event::{start_of, whole};
use crate::Result;

/// Each report is a commit, and a hook has little time. The rest wait for the next turn's end.
const MAX_REPORTS: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ListedTask {
    id: String,
    title: Option<String>,
    state: BackgroundState,
    exit_code: Option<i32>,
}

#[derive(Deserialize)]
struct RawTask {
    id: Option<Box<RawValue>>,
    task_id: Option<Box<RawValue>>,
    description: Option<Box<RawValue>>,
    command: Option<Box<RawValue>>,
    status: Option<Box<RawValue>>,
    exit_code: Option<Box<RawValue>>,
}

/// `None` if it is no list.
pub(super) fn read(list: &RawValue) -> Option<Vec<ListedTask>> {
    let entries: Vec<&RawValue> = serde_json::from_str(list.get()).ok()?;
    Some(entries.into_iter().filter_map(ListedTask::read).collect())
}

impl ListedTask {
    fn read(entry: &RawValue) -> Option<Self> {
        let entry: RawTask = serde_json::from_str(entry.get()).ok()?;
        let id = whole(entry.id).or(whole(entry.task_id))?;
        let title = whole(entry.description).or(whole(entry.command));
        let exit_code = entry.exit_code.and_then(|code| code.get().parse().ok());
        let state = match (whole(entry.status).as_deref(), exit_code) {
            (Some("failed"), _) | (_, Some(..0 | 1..)) => BackgroundState::Failed,
            (Some("completed" | "killed" | "stopped"), _) | (_, Some(0)) => {
                BackgroundState::Finished
            }
            _ => BackgroundState::Running,
        };
        Some(Self { id, title: title.map(|title| start_of(&title).to_owned()), state, exit_code })
    }

    fn report(&self) -> Report {
        let happening = match self.state {
            BackgroundState::Running => Happening::TaskStarted,
            BackgroundState::Failed => Happening::TaskFailed,
            _ => Happening::TaskFinished,
        };
        let mut report = Report::new(happening).task_id(&self.id);
        report.exit_code = self.exit_code;
        // With any other happening, text would count as the task's output.
        report.text = self.title.clone().filter(|_| self.state == BackgroundState::Running);
        report
    }
}

/// Reports how the list differs from what the relay has.
pub(super) async fn report<F>(listed: &[ListedTask], call: impl Fn(Request) -> F) -> Result<()>
where
    F: Future<Output = Result<Response>>,
{
    let mut known = Vec::new();
    if let Response::Identify(identity) = call(Identify::new().into()).await?
        && let Some(session) = identity.session_id
        && let Response::Inspect(inspection) = call(Inspect::new(session).into()).await?
    {
        known = inspection.background_tasks;
    }
    for report in changes(&known, listed) {
        match call(report.into()).await {
            // A task that the host's limits refuse must not hold up the mail.
            Err(error) if matches!(error.code(), ErrorCode::Invalid | ErrorCode::Limit) => {}
            outcome => drop(outcome?),
        }
    }
    Ok(())
}

/// Ends come first, since they make room. How a task that left the list ended cannot be known.
fn changes(known: &[BackgroundTask], listed: &[ListedTask]) -> Vec<Report> {
    let has_left = |task: &&BackgroundTask| {
        task.state == BackgroundState::Running && listed.iter().all(|entry| entry.id != task.id)
    };
    let is_news = |entry: &&ListedTask| {
        !known.iter().any(|task| task.id == entry.id && task.state == entry.state)
    };
    let end = |task: &BackgroundTask| Report::new(Happening::TaskFinished).task_id(&task.id);
    let news = listed.iter().filter(is_news).map(ListedTask::report);
    known.iter().filter(has_left).map(end).chain(news).take(MAX_REPORTS).collect()
}
