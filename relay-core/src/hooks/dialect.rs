//! How the clients differ.

use std::{fmt, str::FromStr};

use relay_protocol::Error;

/// A coding client whose hooks the relay can serve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// Claude Code.
    Claude,
    /// Codex.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// opencode, through the relay's plugin, which speaks as Claude Code does.
    Opencode,
    /// pi, through the relay's extension, which does the same.
    Pi,
    /// Cursor.
    Cursor,
}

/// A point in a conversation at which a client runs its hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Moment {
    /// It has started, or was resumed, cleared or compacted.
    Start,
    /// The user has written.
    Prompt,
    /// A tool is about to run.
    BeforeTool,
    /// A tool has run.
    AfterTool,
    /// The turn is waiting for the user's permission.
    NeedsInput,
    /// A subagent is about to start.
    SubagentStart,
    /// A subagent has finished.
    SubagentStop,
    /// The turn is about to end.
    Stop,
    /// The turn has ended in an error.
    Failure,
    /// The user has cut the turn short.
    Interrupt,
    /// The client has left it, perhaps only for being idle.
    End,
}

impl Dialect {
    /// Every dialect.
    pub const ALL: &[Self] =
        &[Self::Claude, Self::Codex, Self::Gemini, Self::Opencode, Self::Pi, Self::Cursor];

    /// The harness name under which its conversations are bound.
    pub fn harness(self) -> &'static str {
        self.names()[0]
    }

    /// The client's name for each event that needs a hook.
    pub fn events(self) -> &'static [(&'static str, Moment)] {
        use Moment::*;
        match self {
            Self::Claude => &[
                ("SessionStart", Start),
                ("UserPromptSubmit", Prompt),
                ("PreToolUse", BeforeTool),
                ("PostToolUse", AfterTool),
                ("PostToolUseFailure", AfterTool),
                ("PermissionRequest", NeedsInput),
                ("Notification", NeedsInput),
                ("SubagentStop", SubagentStop),
                ("Stop", Stop),
                ("StopFailure", Failure),
                ("SessionEnd", End),
            ],
            Self::Codex => &[
                ("SessionStart", Start),
                ("UserPromptSubmit", Prompt),
                ("PreToolUse", BeforeTool),
                ("PostToolUse", AfterTool),
                ("PermissionRequest", NeedsInput),
                ("SubagentStop", SubagentStop),
                ("Stop", Stop),
                ("Interrupt", Interrupt),
                ("SessionEnd", End),
            ],
            Self::Gemini => &[
                ("SessionStart", Start),
                ("BeforeAgent", Prompt),
                ("BeforeTool", BeforeTool),
                ("AfterTool", AfterTool),
                ("Notification", NeedsInput),
                ("AfterAgent", Stop),
                ("SessionEnd", End),
            ],
            Self::Opencode | Self::Pi => &[
                ("SessionStart", Start),
                ("UserPromptSubmit", Prompt),
                ("PreToolUse", BeforeTool),
                ("PostToolUse", AfterTool),
                ("PermissionRequest", NeedsInput),
                ("Stop", Stop),
                ("Interrupt", Interrupt),
                ("SessionEnd", End),
            ],
            Self::Cursor => &[
                ("sessionStart", Start),
                ("beforeSubmitPrompt", Prompt),
                ("preToolUse", BeforeTool),
                ("postToolUse", AfterTool),
                ("postToolUseFailure", AfterTool),
                ("subagentStart", SubagentStart),
                ("stop", Stop),
                ("sessionEnd", End),
            ],
        }
    }

    /// The names of the client's tools that change files.
    pub fn edit_tools(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &["Edit", "MultiEdit", "NotebookEdit", "Write"],
            Self::Codex => &["apply_patch"],
            Self::Gemini => &["replace", "write_file"],
            Self::Opencode => &["apply_patch", "edit", "multiedit", "patch", "write"],
            Self::Pi => &["edit", "write"],
            Self::Cursor => &["Delete", "Write"],
        }
    }

    /// The names of the client's tools that run a command.
    pub fn shell_tools(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &["Bash", "PowerShell"],
            Self::Codex => &["Bash"],
            Self::Gemini => &["run_shell_command"],
            Self::Opencode | Self::Pi => &["bash"],
            Self::Cursor => &["Shell"],
        }
    }

    /// What people, models and the client's own MCP handshake call it.
    pub(crate) fn names(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &["claude", "claude-code"],
            Self::Codex => &["codex", "codex-mcp-client"],
            Self::Gemini => &["gemini", "gemini-cli", "gemini-cli-mcp-client"],
            Self::Opencode => &["opencode"],
            Self::Pi => &["pi"],
            Self::Cursor => &["cursor"],
        }
    }

    pub(crate) fn moment(self, event_name: &str) -> Option<Moment> {
        self.events().iter().find(|(name, _)| *name == event_name).map(|(_, moment)| *moment)
    }

    /// Past its cap a client gives the model only a preview and the path of a file.
    pub(super) fn max_bytes(self) -> u32 {
        match self {
            // The cap is 10,000 characters.
            Self::Claude | Self::Cursor => 10_000,
            // The cap is about 2,500 tokens, and code takes fewer bytes to a token than prose.
            Self::Codex => 7_500,
            Self::Gemini | Self::Opencode | Self::Pi => 12_000,
        }
    }
}

impl FromStr for Dialect {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let name = name.trim().to_lowercase();
        let named = Self::ALL.iter().copied().find(|dialect| dialect.names().contains(&&*name));
        named.ok_or_else(|| {
            Error::invalid("client", "takes claude, codex, gemini, opencode, pi or cursor")
        })
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.harness())
    }
}
