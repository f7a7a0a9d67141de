use std::fmt;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::NamedTempFile;

use super::{Written, absolute};
use crate::{Error, Harness};

/// A conversation in a target's own format.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Artifact {
    /// The target.
    pub harness: Harness,
    /// Fresh for each artifact.
    #[serde(rename = "session_id")]
    pub native_id: String,
    /// The folder in which the conversation continues.
    pub cwd: String,
    /// Where the target keeps a store, these are laid out as in its home.
    pub files: Vec<ArtifactFile>,
    /// What the artifact does not carry.
    pub losses: Vec<Loss>,
    /// What was changed to suit the target, or may keep it from starting.
    pub warnings: Vec<String>,
}

/// One file of an [`Artifact`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ArtifactFile {
    /// Relative to the folder that the artifact is written in.
    pub path: PathBuf,
    /// The whole file.
    pub contents: String,
}

impl ArtifactFile {
    pub(crate) fn new(path: String, contents: String) -> Self {
        Self { path: path.into(), contents }
    }
}

/// How to start the target. The arguments are for a process, not for a shell.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Start {
    /// What must happen first.
    pub first: Option<Step>,
    /// The program.
    pub program: String,
    /// Its arguments. [`Start::PRINTED_ID`] stands for an id that the import prints.
    pub args: Vec<String>,
    /// The folder in which to run it, and any import.
    pub cwd: String,
}

impl Start {
    /// Stands for the session id where the target's import chooses it.
    pub const PRINTED_ID: &str = "<ID>";

    pub(crate) fn after(self, step: Step) -> Self {
        Self { first: Some(step), ..self }
    }
}

/// What must happen before a [`Start`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "step", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Step {
    /// Copy the files into the target's [home](crate::Home), unless they were written there.
    #[non_exhaustive]
    Place {
        /// The same below the artifact's folder as below the home.
        files: Vec<PathBuf>,
    },
    /// Run the target's own import.
    #[non_exhaustive]
    Import {
        /// The program.
        program: String,
        /// Its arguments.
        args: Vec<String>,
        /// Whether it prints the id that replaces [`Start::PRINTED_ID`].
        prints_id: bool,
    },
}

impl Written<'_> {
    pub(crate) fn run(&self, program: &str, args: &[&str]) -> Start {
        let cwd = self.artifact.cwd.clone();
        Start { first: None, program: program.into(), args: owned(args), cwd }
    }

    pub(crate) fn place(&self) -> Step {
        Step::Place { files: self.artifact.files.iter().map(|file| file.path.clone()).collect() }
    }

    /// Runs one program twice: to import, then to resume.
    pub(crate) fn import_then_run(&self, program: &str, import: &[&str], args: &[&str]) -> Start {
        let prints_id = args.contains(&Start::PRINTED_ID);
        let import = Step::Import { program: program.into(), args: owned(import), prints_id };
        self.run(program, args).after(import)
    }
}

fn owned(args: &[&str]) -> Vec<String> {
    args.iter().map(|&arg| arg.to_owned()).collect()
}

/// Things of one kind that an artifact does not carry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Loss {
    /// What they are.
    pub kind: LossKind,
    /// How many.
    pub count: u64,
}

/// What a [`Loss`] is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LossKind {
    /// Thinking, which is signed or encrypted for the request that made it.
    Reasoning,
    /// The source harness's own instructions, which the target replaces with its own.
    SystemMessage,
    /// A picture that the target has no place for, that a tool returned, or that is malformed.
    Image,
    /// A subagent's own conversation. What it reported to its parent is carried.
    Subagent,
    /// The mark that a tool failed. Its output is carried.
    ErrorMark,
    /// A tool's name that providers would refuse, and that was respelled.
    ToolName,
    /// A result whose call is not in the history.
    OrphanResult,
    /// A call with no recorded result. It is carried with a result that says so.
    MissingResult,
    /// A message from before the summary that the handoff starts from.
    Summarised,
    /// A block of a kind that this crate does not know.
    UnknownPart,
    /// A record that is not a message: usage, settings, a copy of one and the like.
    OtherRecord,
    /// A damaged, torn or over-long line of the source.
    DamagedLine,
    /// A related file that could not be read.
    UnreadableFile,
    /// A message of a turn that was rewound, or that lies on another branch of the file.
    Rewound,
    /// A prompt that was typed during a turn, and then taken back or never given to the model.
    UnsentPrompt,
    /// A compaction's summary that only its provider can read.
    EncryptedSummary,
    /// A message or a tool's result that was shown, and is not in the model's history.
    ScreenOnly,
    /// A file, a reminder or a hook's output that the source harness gave its model.
    Attached,
    /// A record of a kind that this crate does not know, which may hold a message.
    UnknownRecord,
    /// A PDF or another file within a message.
    Document,
    /// A call or a result of a tool that the provider ran itself, such as a web search.
    ProviderTool,
}

impl fmt::Display for Loss {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.kind {
            LossKind::Reasoning => "reasoning blocks",
            LossKind::SystemMessage => "instructions of the source harness",
            LossKind::Image => "images",
            LossKind::Subagent => "subagents' own conversations",
            LossKind::ErrorMark => "marks that a tool failed",
            LossKind::ToolName => "exact spellings of tool names",
            LossKind::OrphanResult => "tool results with no call",
            LossKind::MissingResult => "tool results that were never recorded",
            LossKind::Summarised => "messages before the summary",
            LossKind::UnknownPart => "blocks of unknown kinds",
            LossKind::OtherRecord => "records that are not messages",
            LossKind::DamagedLine => "damaged lines",
            LossKind::UnreadableFile => "unreadable files",
            LossKind::Rewound => "messages of turns that were rewound or are on another branch",
            LossKind::UnsentPrompt => "queued prompts that the model never got",
            LossKind::EncryptedSummary => "encrypted summaries",
            LossKind::ScreenOnly => "messages and tool results that only the screen showed",
            LossKind::Attached => "files, reminders and hook output that the harness attached",
            LossKind::UnknownRecord => "records of unknown kinds, which may hold messages",
            LossKind::Document => "documents, such as PDFs",
            LossKind::ProviderTool => "web searches and other tools that the provider ran",
        };
        write!(formatter, "{what}: {}", self.count)
    }
}

impl Artifact {
    /// How to start the target once the files are in `folder`.
    pub fn start(&self, folder: impl AsRef<Path>) -> Result<Start, Error> {
        let target = self.harness.part("as a target", |adapter| &adapter.target)?;
        let main = self.files.first().ok_or(Error::EmptyConversation)?;
        let file = Path::new(&absolute(folder.as_ref())?).join(&main.path);
        let written =
            Written { id: &self.native_id, file: &file.to_string_lossy(), artifact: self };
        Ok((target.start)(&written))
    }

    /// Writes all of the files below `folder`, or none, and says how to start the target.
    ///
    /// No file is ever replaced. Only their owner can read the new ones, as a conversation may hold
    /// secrets.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<Start, Error> {
        let start = self.start(&folder)?;
        let mut written = Vec::new();
        // The main file goes last, so that a harness which finds it finds the rest.
        for file in self.files.iter().rev() {
            let path = folder.as_ref().join(&file.path);
            // A file that all sessions of a folder share may be there from an earlier one.
            let is_shared = file.path != self.files[0].path;
            if is_shared && fs::read(&path).is_ok_and(|it| it == file.contents.as_bytes()) {
                continue;
            }
            if let Err(cause) = write_new(&path, &file.contents) {
                for earlier in written {
                    // The first failure is the one worth reporting.
                    fs::remove_file(earlier).ok();
                }
                return Err(Error::Unwritable { path, cause });
            }
            written.push(path);
        }
        Ok(start)
    }
}

fn write_new(path: &Path, contents: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(contents.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist_noclobber(path).map(drop).map_err(|failure| failure.error)
}
