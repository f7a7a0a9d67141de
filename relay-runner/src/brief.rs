//! What an agent is told: as words for a model, and as JSON for a program.

use std::fmt::Write;

use relay_core::{EarlierJob, JobReply};
use serde_json::{Value, json};

use crate::{Settings, landing::Refusal, log::end_of};

/// How many of a job's latest notes a prompt has.
const NOTES: usize = 12;
/// How much of the end of a check's output a failure's note has.
const FAILURE_BYTES: usize = 800;

/// Why work has come back to its agent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Feedback {
    Conflict(Vec<String>),
    CheckFailed(String),
    /// It changes a file that another session guards.
    Guarded(String),
    /// These folders are repositories of their own.
    Nested(Vec<String>),
    /// The turn ended with no word on the job.
    NotEnded,
    /// The same, after it was refused leave for something.
    Refused,
    /// The agent's process ended in mid-turn.
    Died(String),
}

impl From<Refusal> for Feedback {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Conflict(files) => Self::Conflict(files),
            Refusal::CheckFailed(output) => Self::CheckFailed(output),
        }
    }
}

impl Feedback {
    pub(crate) fn summary(&self) -> String {
        match self {
            Self::Conflict(files) => format!("it conflicts in {}", files.join(", ")),
            Self::CheckFailed(_) => "the check failed".to_owned(),
            Self::Guarded(guard) => format!("it changes a guarded file: {guard}"),
            Self::Nested(folders) => {
                format!("it has a git repository of its own in {}", folders.join(", "))
            }
            Self::NotEnded => "the agent stopped without ending the job".to_owned(),
            Self::Refused => "the agent stopped when it was refused leave".to_owned(),
            Self::Died(why) => why.clone(),
        }
    }

    pub(crate) fn as_failure(&self) -> String {
        match self {
            Self::CheckFailed(output) => {
                format!("the check failed:\n{}", end_of(output, FAILURE_BYTES))
            }
            other => other.summary(),
        }
    }

    fn kind(&self) -> &'static str {
        match self {
            Self::Conflict(_) => "conflict",
            Self::CheckFailed(_) => "check_failed",
            Self::Guarded(_) => "guarded",
            Self::Nested(_) => "nested_repository",
            Self::NotEnded => "not_ended",
            Self::Refused => "refused",
            Self::Died(_) => "died",
        }
    }

    fn words(&self) -> String {
        match self {
            Self::Conflict(files) => format!(
                "Your work conflicts with work that has landed, in: {}. That work is being merged into \
                 your worktree. Resolve the conflict so that both are kept, and submit again.",
                files.join(", ")
            ),
            Self::CheckFailed(output) => format!(
                "The check failed on your work merged with the target, which is what your worktree now \
                 has. Mend it, and submit again. The end of the check's output:\n\n{output}"
            ),
            Self::Guarded(guard) => format!(
                "Your work changes a file that another session guards. {guard}\nUndo that change and \
                 submit again or, if the job needs it, snooze the job."
            ),
            Self::Nested(folders) => format!(
                "Git takes these folders for repositories of their own, so their files would not land: \
                 {}. For each, remove its .git and run `git rm --cached FOLDER`, or else remove the \
                 folder. Then submit again.",
                folders.join(", ")
            ),
            Self::NotEnded => "The job is still yours. Finish it and submit it or, if you cannot, \
                               block, split or fail it."
                .to_owned(),
            Self::Refused => {
                "What you asked leave for was refused, by your user or because another \
                              session guards the file. Do the job another way or, if you cannot, \
                              block, snooze or fail it."
                    .to_owned()
            }
            Self::Died(_) => {
                "Your process ended in the middle of the job. Your worktree is as you \
                              left it. Go on from there."
                    .to_owned()
            }
        }
    }
}

pub(crate) struct Brief<'a> {
    pub read: &'a JobReply,
    pub earlier: &'a [EarlierJob],
    pub feedback: Option<Feedback>,
    /// The files of a merge that is open in the worktree.
    pub conflicts: Vec<String>,
    pub branch: String,
    pub settings: &'a Settings,
}

impl Brief<'_> {
    pub(crate) fn json(&self) -> Value {
        let job = &self.read.job;
        let feedback =
            self.feedback.as_ref().map(|it| json!({"kind": it.kind(), "text": it.words()}));
        let mut whole = json!(job);
        // A program can count on these, which a job leaves out when they are empty.
        whole["key"] = json!(job.key);
        whole["description"] = json!(job.description);
        whole["answers"] = json!(job.answers);
        whole["history"] = json!(self.read.notes);
        whole["earlier"] = json!(self.earlier);
        whole["feedback"] = json!(feedback);
        whole["conflicts"] = json!(self.conflicts);
        whole
    }

    /// The first prompt of a conversation.
    pub(crate) fn whole(&self) -> String {
        let job = &self.read.job;
        let mut text = format!("# Job {}: {}\n", job.name(), job.title);
        section(&mut text, "What to do", job.description.clone());
        section(&mut text, "It is done when", job.criteria.clone());
        section(&mut text, "Data", job.data.iter().map(|data| json!(data).to_string()));
        section(
            &mut text,
            "What is claimed for you",
            job.resources.iter().map(|it| format!("- {it}")),
        );
        let attachments = job.attachments.iter();
        section(
            &mut text,
            "Attachments, which relay's tools read",
            attachments.map(|it| format!("- {}", json!(it))),
        );
        let answers = job.answers.iter().map(|it| {
            format!("- {}: {}", json!(it.question), it.answer.as_deref().unwrap_or("(dismissed)"))
        });
        section(&mut text, "What your user has answered", answers);
        let earlier = self.earlier.iter().map(|it| format!("- {}", json!(it)));
        section(
            &mut text,
            "Jobs before this one, whose work you have (their agents' words)",
            earlier,
        );
        section(&mut text, "Earlier attempts, whose changes you have", self.history());
        section(&mut text, "How to work", [self.rules()]);
        section(&mut text, "Now", self.news());
        text
    }

    /// A later prompt.
    pub(crate) fn follow_up(&self) -> String {
        self.news().collect::<Vec<_>>().join("\n\n")
    }

    fn news(&self) -> impl Iterator<Item = String> {
        let is_told = matches!(self.feedback, Some(Feedback::Conflict(_)));
        let conflicts = (!self.conflicts.is_empty() && !is_told).then(|| {
            format!(
                "A merge is open in your worktree. Resolve its conflicts, in: {}.",
                self.conflicts.join(", ")
            )
        });
        self.feedback.as_ref().map(Feedback::words).into_iter().chain(conflicts)
    }

    fn history(&self) -> impl Iterator<Item = String> {
        let notes = &self.read.notes;
        notes[notes.len().saturating_sub(NOTES)..].iter().filter_map(|note| {
            let words = note.text.as_ref().or(note.evidence.as_ref())?;
            Some(format!("- Attempt {}, {}: {}", note.attempt, note.kind, json!(words)))
        })
    }

    fn rules(&self) -> String {
        let check =
            self.settings.check.as_ref().map(|check| format!(" and checked with `{check}`"));
        format!(
            "You work unattended, in a git worktree of your own on the branch {}. Stay in it and on that \
             branch. You need not commit, and must not push.\n\
             End the job with one call of the tool relay_job, and then end your turn:\n\
             - `submit`, with `evidence`, when it is done. It still shows as taken. Your changes are then \
             merged with {}{}, and come back to you if that fails.\n\
             - `block`, with a `question`, if only your user can decide.\n\
             - `split`, with the titles of its `parts`, if it is really several jobs. Others do those, and \
             the job then comes back.\n\
             - `fail`, with a `note`, if it cannot be done.",
            self.branch,
            self.settings.target,
            check.unwrap_or_default()
        )
    }
}

fn section(text: &mut String, heading: &str, lines: impl IntoIterator<Item = String>) {
    let lines = Vec::from_iter(lines);
    if !lines.is_empty() {
        let _infallible = write!(text, "\n## {heading}\n\n{}\n", lines.join("\n"));
    }
}
