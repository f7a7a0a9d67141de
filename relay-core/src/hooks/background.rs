//! Claude Code's background tasks. It lists those that are running as a turn ends, and gives the
//! outcome of each to its model as a prompt. Whatever is not understood is left out.

use relay_protocol::{
    BackgroundState, BackgroundTask, ErrorCode, Happening, Identify, Inspect, Report, Response,
};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    Calls, HookEvent, HookMemory, Moment,
    event::{start_of, whole},
};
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

/// The tasks whose end a prompt announces.
pub(super) fn ended(prompt: &str) -> Vec<ListedTask> {
    const START: &str = "<task-notification>";
    if !prompt.trim_start().starts_with(START) {
        return Vec::new();
    }
    prompt.split(START).filter_map(ListedTask::from_notification).take(MAX_REPORTS).collect()
}

impl ListedTask {
    fn from_notification(text: &str) -> Option<Self> {
        let element = |name: &str| {
            let (_, rest) = text.split_once(&format!("<{name}>"))?;
            Some(rest.split_once(&format!("</{name}>"))?.0.trim())
        };
        let state = match element("status") {
            Some("failed") => BackgroundState::Failed,
            Some(_) => BackgroundState::Finished,
            // It is only some of the task's output.
            None => BackgroundState::Running,
        };
        let code = element("summary").and_then(|summary| summary.rsplit_once("exit code "));
        let exit_code = code.and_then(|(_, code)| code.trim_end_matches(')').parse().ok());
        Some(Self { id: element("task-id")?.to_owned(), title: None, state, exit_code })
    }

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
        report.text =
            if self.state == BackgroundState::Running { self.title.clone() } else { None };
        report
    }
}

/// Reports what the event says of the tasks that the relay does not know yet.
pub(super) async fn follow(
    event: &HookEvent,
    memory: &mut HookMemory,
    relay: &impl Calls,
) -> Result<()> {
    let ended = event.ended_tasks.iter().filter(|task| task.state != BackgroundState::Running);
    let mut reports: Vec<_> = ended.map(ListedTask::report).collect();
    if let (Some(Moment::Stop), Some(listed)) = (event.moment, &event.background) {
        reports = changes(&known(relay).await?, listed, memory);
    }
    for report in reports {
        match relay.call(report).await {
            // A task that the host's limits refuse must not hold up the mail.
            Err(error) if matches!(error.code(), ErrorCode::Invalid | ErrorCode::Limit) => {}
            outcome => drop(outcome?),
        }
    }
    Ok(())
}

async fn known(relay: &impl Calls) -> Result<Vec<BackgroundTask>> {
    if let Response::Identify(identity) = relay.call(Identify::new()).await?
        && let Some(session) = identity.session_id
        && let Response::Inspect(inspection) = relay.call(Inspect::new(session)).await?
    {
        return Ok(inspection.background_tasks);
    }
    Ok(Vec::new())
}

/// Ends come first, since they make room. The outcome of a task that has just left the list may
/// start the next turn, so it counts as finished only if that turn does not say otherwise.
fn changes(
    known: &[BackgroundTask],
    listed: &[ListedTask],
    memory: &mut HookMemory,
) -> Vec<Report> {
    let has_left = |task: &&BackgroundTask| {
        task.state == BackgroundState::Running && listed.iter().all(|entry| entry.id != task.id)
    };
    let left = known.iter().filter(has_left).map(|task| task.id.clone());
    let (finished, vanished): (Vec<_>, Vec<_>) =
        left.partition(|id| memory.is_unkept || memory.vanished.contains(id));
    memory.vanished = vanished;
    let is_news = |entry: &&ListedTask| {
        !known.iter().any(|task| task.id == entry.id && task.state == entry.state)
    };
    let end = |id: String| Report::new(Happening::TaskFinished).task_id(id);
    let news = listed.iter().filter(is_news).map(ListedTask::report);
    finished.into_iter().map(end).chain(news).take(MAX_REPORTS).collect()
}
