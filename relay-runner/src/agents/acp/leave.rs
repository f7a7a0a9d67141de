//! What an agent that asks for leave is told: by a rule, by the person's settings, or by the person.

use std::{
    path::{Component, Path, PathBuf},
    time::Duration,
};

use relay_core::{
    AskUser, Happening as Turn, ListUserQuestions, ReadJob, Report, Urgency, UserQuestion,
    UserQuestionId, UserQuestionState, WithdrawUserQuestion,
};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio::time::{Instant, sleep};

use crate::{
    Happening,
    agents::{Desk, LEAVE_OPTIONS},
    log::{one_line, redacted},
};

const QUESTION_START: &str = "May the agent of";
const LOOK: Duration = Duration::from_millis(500);
/// How much of a call a question shows, and its detail.
const QUESTION_CHARS: usize = 280;
const DETAIL_CHARS: usize = 1_800;
/// The most that is remembered of a call's title, its input or its files.
const FIELD_BYTES: usize = 16 << 10;

/// What is known of one use of a tool.
#[derive(Clone, Debug, Default)]
pub(super) struct ToolCall {
    pub id: String,
    pub title: String,
    kind: String,
    command: Option<String>,
    /// The MCP server whose tool it is, which Gemini CLI says on the side.
    server: Option<String>,
    /// The start of its input as JSON, and a digest of it all.
    input: String,
    /// Empty if they are not all known.
    paths: Vec<PathBuf>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Allowed,
    Refused,
    /// The person has had this question for as long as an agent waits.
    Unanswered(String),
}

/// The text, or else its start and what tells it from any other text with that start.
fn bounded(text: &str, bytes: usize) -> String {
    match text.len() > bytes {
        true => format!("{}… ({})", &text[..text.floor_char_boundary(bytes)], digest(text)),
        false => text.to_owned(),
    }
}

fn digest(text: &str) -> String {
    format!("{:.24x}", Sha256::digest(text))
}

impl ToolCall {
    pub(super) fn update(&mut self, update: &Value) {
        for (field, key) in
            [(&mut self.id, "toolCallId"), (&mut self.title, "title"), (&mut self.kind, "kind")]
        {
            if let Some(text) = update[key].as_str() {
                *field = bounded(text, FIELD_BYTES);
            }
        }
        if let Some(server) = update["_meta"]["gemini-cli"]["mcp"]["server_name"].as_str() {
            self.server = Some(bounded(server, FIELD_BYTES));
        }
        let input = &update["rawInput"];
        if !input.is_null() {
            self.command = input["command"].as_str().map(|command| bounded(command, FIELD_BYTES));
            self.input = bounded(&input.to_string(), FIELD_BYTES);
        }
        let places = ["locations", "content"].into_iter().filter_map(|key| update[key].as_array());
        let paths = Vec::from_iter(places.flatten().filter_map(|place| place["path"].as_str()));
        if paths.iter().map(|path| path.len() + 1).sum::<usize>() > FIELD_BYTES {
            self.paths.clear();
        } else if !paths.is_empty() {
            self.paths = paths.into_iter().map(PathBuf::from).collect();
            self.paths.dedup();
        }
    }

    /// Each agent has its own way to name a tool of the server `relay`.
    fn is_relays(&self) -> bool {
        if let Some(server) = &self.server {
            return server == "relay";
        }
        let starts = ["relay: relay_", "mcp__relay__relay_", "relay_relay_"];
        let tool = starts.into_iter().find_map(|start| self.title.strip_prefix(start));
        let is_a_name =
            |tool: &str| tool.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
        tool.is_some_and(is_a_name) && self.command.is_none() && self.paths.is_empty()
    }

    /// Its files from the top of a worktree, if it has some and all are in there.
    fn files_within(&self, root: &Path) -> Option<Vec<String>> {
        let files: Option<Vec<_>> = self.paths.iter().map(|path| within(root, path)).collect();
        files.filter(|files| !files.is_empty())
    }

    /// A command is allowed by its first words only if nothing in it can start another.
    fn is_allowed_by(&self, entry: &str) -> bool {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || " _-./:=,+@'\"".contains(c);
        let is_its_start = |command: &str| {
            let rest = command.trim().strip_prefix(entry.trim());
            rest.is_some_and(|rest| {
                rest.is_empty() || rest.starts_with(' ') && rest.chars().all(is_plain)
            })
        };
        if entry.trim().is_empty() {
            return false;
        }
        entry == self.kind || self.command_to_run().is_some_and(is_its_start)
    }

    /// An agent that does not show its tools' input has the command as the title.
    fn command_to_run(&self) -> Option<&str> {
        let title = self.input.is_empty().then_some(self.title.as_str());
        if self.kind == "execute" { self.command.as_deref().or(title) } else { None }
    }

    fn described(&self) -> String {
        let paths = self.paths.iter().map(|path| format!(" {}", path.display()));
        match self.command_to_run() {
            Some(command) => format!("run: {command}"),
            _ if !self.paths.is_empty() => format!("{}:{}", self.kind, String::from_iter(paths)),
            _ => format!("{} {}", self.title, self.input).trim_end().to_owned(),
        }
    }
}

/// A path from the top of a worktree, with links followed, unless it leads out or into git's files.
fn within(root: &Path, path: &Path) -> Option<String> {
    let whole = root.join(path);
    // A link that leads nowhere yet is there, and cannot be followed.
    let existing = whole.ancestors().find(|start| start.symlink_metadata().is_ok())?;
    let real = existing.canonicalize().ok()?.join(whole.strip_prefix(existing).ok()?);
    let inside = real.strip_prefix(root).ok()?;
    let is_plain =
        |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    let name = inside.to_string_lossy().trim_end_matches('/').to_owned();
    inside.components().all(is_plain).then_some(name)
}

pub(super) async fn decide(desk: &Desk<'_>, call: &ToolCall) -> Verdict {
    let decided = async {
        let files = call.files_within(&desk.place.folder);
        let allowed = &desk.settings.allow;
        match (call.kind.as_str(), files) {
            ("edit" | "delete" | "move", Some(files)) => unless_guarded(desk, &files).await,
            ("read" | "search", Some(_)) => Ok(Verdict::Allowed),
            _ if call.is_relays() || allowed.iter().any(|entry| call.is_allowed_by(entry)) => {
                Ok(Verdict::Allowed)
            }
            _ => ask_the_person(desk, &call.described()).await,
        }
    };
    decided.await.unwrap_or_else(|error| {
        desk.log.remark(&format!("Leave is refused, since it could not be decided: {error}"));
        Verdict::Refused
    })
}

async fn unless_guarded(desk: &Desk<'_>, files: &[String]) -> relay_core::Result<Verdict> {
    let edits = desk.settings.check_edits(files);
    let is_guarded = desk.voice.worker.call(edits).await?.obstacles.iter().any(|it| it.guarded);
    Ok(if is_guarded { Verdict::Refused } else { Verdict::Allowed })
}

/// Whether the person picked the first option, or typed as much. Their own words follow a `;`.
fn allows(answer: &str) -> bool {
    let choice = answer.split(';').next().unwrap_or_default().trim();
    [LEAVE_OPTIONS[0], "yes", "1"].iter().any(|word| word.eq_ignore_ascii_case(choice))
}

/// The person's answer to a question, if they have given one.
///
/// It stays with a job, and holds for the very same call in any later attempt. With no job it holds
/// only for the time that it was `asked`.
async fn verdict_on(
    desk: &Desk<'_>,
    question: &str,
    asked: Option<&UserQuestionId>,
) -> relay_core::Result<Option<Verdict>> {
    let worker = &desk.voice.worker;
    let answer = match desk.job {
        Some(job) => {
            let answers = worker.call(ReadJob::new(&job.id)).await?.job.answers;
            answers.into_iter().rfind(|given| given.question == question).map(|given| given.answer)
        }
        None if asked.is_none() => None,
        None => {
            let mut listed = worker.call(ListUserQuestions::new()).await?.questions.into_iter();
            let found = listed.find(|it| Some(&it.id) == asked);
            let settled = found.filter(|it| it.state != UserQuestionState::Pending);
            settled.map(|it| it.option.or(it.answer))
        }
    };
    Ok(answer.map(|answer| match answer.as_deref().is_some_and(allows) {
        true => Verdict::Allowed,
        false => Verdict::Refused,
    }))
}

/// The relay takes escape sequences out of a question, with whatever they enclose.
fn with_controls_spelled(text: &str) -> String {
    let mut spelled = String::new();
    for c in text.chars() {
        if c.is_control() && !matches!(c, '\n' | '\t') {
            spelled.extend(c.escape_default());
        } else {
            spelled.push(c);
        }
    }
    spelled
}

async fn ask_the_person(desk: &Desk<'_>, wish: &str) -> relay_core::Result<Verdict> {
    let worker = &desk.voice.worker;
    let readable = with_controls_spelled(&redacted(wish));
    let shown = one_line(&readable, QUESTION_CHARS);
    let mark = if shown == wish { String::new() } else { format!(" … ({})", digest(wish)) };
    let whose = desk.job.map_or(desk.voice.name.clone(), |job| format!("job {}", job.name()));
    let question = format!("{QUESTION_START} {whose} do this? {shown}{mark}");
    if let Some(verdict) = verdict_on(desk, &question, None).await? {
        return Ok(verdict);
    }

    withdraw(desk).await;
    let kept = if wish.len() > FIELD_BYTES { "Only its first 16 KiB are" } else { "All of it is" };
    let detail =
        format!("{}\n\n{kept} in {}", bounded(&readable, DETAIL_CHARS), desk.log.path.display());
    desk.log.remark(&format!("It asks leave for this: {readable}"));
    let mut ask = AskUser::new(&question).options(LEAVE_OPTIONS).urgency(Urgency::Now);
    ask.detail = (!mark.is_empty()).then_some(detail);
    let id = worker.call(ask).await?.id;
    worker.call(Report::new(Turn::NeedsInput)).await?;
    desk.voice.say(Happening::Waits(format!("{question} (`relay answer {id} allow`)")));
    let asked_at = Instant::now();
    while asked_at.elapsed() < desk.settings.patience {
        sleep(LOOK).await;
        if let Some(verdict) = verdict_on(desk, &question, Some(&id)).await? {
            worker.call(Report::new(Turn::Progress)).await?;
            return Ok(verdict);
        }
    }
    if desk.job.is_none() {
        // There is no job to wait on the question.
        withdraw(desk).await;
        return Ok(Verdict::Refused);
    }
    Ok(Verdict::Unanswered(question))
}

/// Takes back this worker's open request for leave, which no agent waits on any more.
pub(super) async fn withdraw(desk: &Desk<'_>) {
    let worker = &desk.voice.worker;
    let is_open = |asked: &&UserQuestion| {
        let is_of_this_job = asked.job_id.as_ref() == desk.job.map(|job| &job.id);
        asked.state == UserQuestionState::Pending
            && is_of_this_job
            && asked.question.starts_with(QUESTION_START)
    };
    let listed = worker.call(ListUserQuestions::new()).await;
    for asked in listed.iter().flat_map(|listed| &listed.questions).filter(is_open) {
        let _it_may_just_have_been_answered =
            worker.call(WithdrawUserQuestion::new(&asked.id)).await;
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn call(update: Value) -> ToolCall {
        let mut call = ToolCall::default();
        call.update(&update);
        call
    }

    fn command(words: &str) -> ToolCall {
        call(json!({"kind": "execute", "title": words, "rawInput": {"command": words}}))
    }

    #[test]
    fn the_first_words_of_a_command_allow_nothing_that_could_start_another() {
        for allowed in ["cargo test", "cargo test -p shop --features 'a b'"] {
            assert!(command(allowed).is_allowed_by("cargo test"), "{allowed}");
        }
        let rests = ["s", "; ls", " && ls", " | ls", " $(ls)", " `ls`", " > x", "\nls", " <(ls)"];
        for rest in rests {
            assert!(!command(&format!("cargo test{rest}")).is_allowed_by("cargo test"), "{rest}");
        }
        assert!(command("ls; ls").is_allowed_by("execute"));
        assert!(!command("ls").is_allowed_by("") && !call(json!({})).is_allowed_by(""));
    }

    #[test]
    fn a_command_cannot_pass_for_one_of_the_relays_tools() {
        for title in ["relay: relay_job", "relay_relay_job"] {
            assert!(call(json!({"title": title})).is_relays());
            assert!(!command(title).is_relays());
            assert!(!call(json!({"title": format!("{title}; ls")})).is_relays());
        }
    }

    #[test]
    #[cfg(unix)]
    fn a_path_is_within_a_worktree_only_if_it_stays_there() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("tree");
        std::fs::create_dir_all(root.join("src")).unwrap();
        std::os::unix::fs::symlink("..", root.join("up")).unwrap();
        std::os::unix::fs::symlink("../missing", root.join("dangling")).unwrap();
        assert_eq!(within(&root, &root.join("src/new/a.rs")).as_deref(), Some("src/new/a.rs"));
        assert_eq!(within(&root, "src".as_ref()).as_deref(), Some("src"));
        for path in ["../a", "new/../../a", "up/a", "dangling", ".git", "src/.GIT/config", "/a"] {
            assert_eq!(within(&root, path.as_ref()), None, "{path}");
        }
    }
}
