//! The command lines that a client is given.

use std::{env, path::Path};

use relay_core::hooks::{Dialect, Moment};
use serde_json::{Value, json};

use super::Setup;
use crate::{
    commands::hook::{PATIENCE, WAIT_LIFETIME},
    context::Context,
    failure::{Failure, Outcome},
    store::Location,
};

/// PowerShell takes a quoted word for a string unless this comes first.
const CALL: &str = "& ";

/// What this run was told, and for the rest what an earlier one was.
pub(super) struct Choices {
    pub program: String,
    /// The flags that name the workspace.
    pub globals: Vec<String>,
    tools: String,
    wakes: bool,
}

impl Choices {
    pub(super) fn new(setup: &Setup, context: &Context, earlier: &[String]) -> Outcome<Self> {
        let value = |words: &[String], flag: &str| {
            words.windows(2).find(|pair| pair[0] == flag).map(|pair| pair[1].clone())
        };
        let given = if setup.remove { Vec::new() } else { context.flags_to_pass_on()? };
        let is_given = |flag| value(&given, flag).is_some();
        let mut globals = Vec::new();
        for flag in ["--store", "--workspace", "--server", "--config"] {
            // A server stands in place of both a store and a workspace.
            let is_displaced = match flag {
                "--store" | "--workspace" => is_given("--server"),
                "--server" => is_given("--store") || is_given("--workspace"),
                _ => false,
            };
            let kept = if is_displaced { None } else { value(earlier, flag) };
            if let Some(value) = value(&given, flag).or(kept) {
                globals.extend([flag.to_owned(), value]);
            }
        }
        let names: Vec<_> = setup.tools.iter().map(|set| set.as_str()).collect();
        let tools =
            Some(names.join(",")).filter(|names| !names.is_empty()).or(value(earlier, "--tools"));
        let tools = tools.unwrap_or_else(|| relay_core::tools::ToolSet::Small.as_str().to_owned());
        let wakes = setup.wake || !setup.no_wake && !earlier.iter().any(|word| word == "--no-wake");
        // A project's config is shared with people whose binary is somewhere else.
        let program = if setup.project { "relay".to_owned() } else { own_path()? };
        Ok(Self { program, globals, tools, wakes })
    }

    /// The folder of the store that the client will use, if that is a file.
    pub(super) fn store_folder(&self, context: &Context) -> Option<String> {
        let value = |flag| self.globals.windows(2).find(|it| it[0] == flag).map(|it| &it[1]);
        let store = match value("--store") {
            Some(store) => Location::parse(store, Path::new("")),
            None if value("--server").is_some() || context.server().is_some() => return None,
            None => context.store(),
        };
        let file = std::path::absolute(store.ok()?.file()?).ok()?;
        Some(file.parent()?.to_str()?.to_owned())
    }
}

/// What a config should hold.
#[derive(Clone)]
pub(super) struct Launch {
    pub dialect: Dialect,
    /// It should hold nothing of the relay's.
    pub remove: bool,
    pub program: String,
    pub server_arguments: Vec<String>,
    /// The hook's program and arguments, and the same as a shell's line.
    pub hook_words: Vec<String>,
    pub hook: String,
    /// The flags that name the workspace.
    pub globals: Vec<String>,
    /// The folder that the client's sandbox should let its shell write to, or no longer.
    pub writable: Option<String>,
    wake: bool,
}

impl Launch {
    pub(super) fn new(dialect: Dialect, choices: Choices) -> Outcome<Self> {
        let Choices { program, globals, tools, wakes } = choices;
        let harness = dialect.harness();
        let mut server_arguments = ["mcp", "--harness", harness].map(String::from).to_vec();
        server_arguments.extend(["--tools".to_owned(), tools]);
        if !wakes && dialect == Dialect::Codex {
            server_arguments.push("--no-wake".to_owned());
        }
        // Cursor starts a server of the user's own config in the home folder.
        if dialect == Dialect::Cursor {
            server_arguments.extend(["--folder", "${workspaceFolder}"].map(String::from));
        }
        server_arguments.extend(globals.iter().cloned());
        let hook_words = [&[&*program, "hook", harness].map(String::from)[..], &globals].concat();
        let words = hook_words.iter().map(String::as_str);
        let hook =
            if cfg!(windows) { windows_line(dialect, words) } else { shlex::try_join(words) };
        let hook = hook.map_err(|cause| Failure::invalid(cause.to_string()))?;
        Ok(Self {
            dialect,
            remove: false,
            program,
            server_arguments,
            hook_words,
            hook,
            globals,
            writable: None,
            wake: wakes,
        })
    }

    pub(super) fn removal(&self) -> Self {
        Self { remove: true, ..self.clone() }
    }

    /// Which tools or notices an event's hook is run for.
    pub(super) fn matcher(&self, name: &str, moment: Moment) -> Option<String> {
        let edits = [self.dialect.edit_tools(), self.dialect.shell_tools()].concat().join("|");
        match (moment, self.dialect) {
            // The second part is for subagents, which must not call the relay's tools.
            (Moment::BeforeTool, Dialect::Claude) => Some(format!("^({edits}|mcp__relay__.*)$")),
            // And here it also tells the tool server which chat is calling.
            (Moment::BeforeTool, Dialect::Cursor) => Some(format!("{edits}|MCP:relay_.*")),
            (Moment::BeforeTool, _) => Some(edits),
            (Moment::AfterTool, Dialect::Cursor) => None,
            (Moment::AfterTool, _) => Some("*".to_owned()),
            (Moment::NeedsInput, Dialect::Claude) if name == "Notification" => {
                Some("permission_prompt|agent_needs_input|elicitation_dialog".to_owned())
            }
            _ => None,
        }
    }

    /// The handlers that an event should have.
    pub(super) fn handlers(&self, moment: Moment) -> Vec<Value> {
        // The hook gives up by itself; this only has to be longer than that.
        let seconds = 2 * PATIENCE.as_secs();
        let timeout = match (self.dialect, moment) {
            (Dialect::Gemini, _) => seconds * 1_000,
            // Codex allows no more.
            (_, Moment::End | Moment::Interrupt) => 3,
            _ => seconds,
        };
        let mut handlers =
            vec![json!({"type": "command", "command": self.hook, "timeout": timeout})];
        // A waiter ends as it wakes, and the turn that it starts may fail or be interrupted.
        let needs_waiter =
            matches!(moment, Moment::Start | Moment::Prompt | Moment::Stop | Moment::Failure);
        if self.wake && self.dialect == Dialect::Claude && needs_waiter {
            handlers.push(json!({
                "type": "command",
                "command": format!("{} --wait", self.hook),
                "asyncRewake": true,
                // Without these a wake is shown as a hook's error. Nothing else depends on them.
                "rewakeSummary": "Relay mail",
                "rewakeMessage": "Relay mail:",
                "timeout": WAIT_LIFETIME.as_secs() + 60,
            }));
        }
        if self.remove { Vec::new() } else { handlers }
    }

    /// Whether a hook's command is one that setup could have written, wherever the binary was.
    pub(super) fn is_our_hook(&self, command: &str) -> bool {
        let words = shlex::split(command.trim_start_matches(CALL)).unwrap_or_default();
        let [program, hook, client, rest @ ..] = words.as_slice() else { return false };
        let does_more = |word: &String| matches!(word.as_str(), "&&" | "||" | "|" | ";" | "&");
        self.is_our_program(program)
            && hook == "hook"
            && client.parse() == Ok(self.dialect)
            && !rest.iter().any(does_more)
    }

    /// Whether a server entry runs `relay mcp`, and not another program that took the name.
    pub(super) fn is_our_server(&self, words: &[String]) -> bool {
        let [program, arguments @ ..] = words else { return false };
        self.is_our_program(program)
            && (arguments.is_empty() || arguments.iter().any(|word| word == "mcp"))
    }

    fn is_our_program(&self, program: &str) -> bool {
        let name = program.rsplit(['/', '\\']).next();
        program == self.program || matches!(name, Some("relay" | "relay.exe"))
    }
}

/// Windows' shells disagree about backslashes, and all take `/` in a path. All but Claude Code's is PowerShell.
fn windows_line<'a>(
    dialect: Dialect,
    words: impl IntoIterator<Item = &'a str>,
) -> Result<String, shlex::QuoteError> {
    let words: Vec<_> = words.into_iter().map(|word| word.replace('\\', "/")).collect();
    let line = shlex::try_join(words.iter().map(String::as_str))?;
    let is_string = dialect != Dialect::Claude && line.starts_with(['\'', '"']);
    Ok(if is_string { format!("{CALL}{line}") } else { line })
}

/// Where this binary is. Its name on `PATH` is preferred, since a package manager's link outlives
/// the version that it points to.
fn own_path() -> Outcome<String> {
    let binary = env::current_exe()?;
    let path = env::var_os("PATH").unwrap_or_default();
    let name = format!("relay{}", env::consts::EXE_SUFFIX);
    let mut candidates = env::split_paths(&path).map(|folder| folder.join(&name));
    let real = binary.canonicalize().unwrap_or_else(|_| binary.clone());
    let link = candidates
        .find(|link| link.is_absolute() && link.canonicalize().is_ok_and(|to| to == real));
    let chosen = link.unwrap_or(binary).into_os_string();
    chosen.into_string().map_err(|_| Failure::invalid("the path of this program is not UTF-8"))
}

pub(super) const NAME_TAKEN: &str =
    "another MCP server is already called relay; rename or remove that one";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_path_is_written_as_powershell_runs_it_and_is_recognised() {
        for (program, expected) in [
            (r"C:\bin\relay.exe", "C:/bin/relay.exe hook gemini"),
            (r"C:\Program Files\relay.exe", "& 'C:/Program Files/relay.exe' hook gemini"),
        ] {
            let hook = windows_line(Dialect::Gemini, [program, "hook", "gemini"]).unwrap();
            assert_eq!(hook, expected);
            let launch = Launch {
                dialect: Dialect::Gemini,
                remove: false,
                program: program.into(),
                server_arguments: Vec::new(),
                hook_words: Vec::new(),
                hook,
                globals: Vec::new(),
                writable: None,
                wake: false,
            };
            assert!(launch.is_our_hook(expected));
            let for_codex = windows_line(Dialect::Codex, [program, "hook", "codex"]).unwrap();
            assert_eq!(for_codex, expected.replace("gemini", "codex"));
        }
    }
}
