//! Where each client keeps its config, and what setup cannot do for it.

use std::{
    env,
    path::{Path, PathBuf},
};

use relay_core::hooks::Dialect;

use super::{codex, json, launch::Launch, plugins};
use crate::{
    checkout::Checkout,
    context::Context,
    failure::{Failure, Outcome},
};

/// Turns a file's text into what it should be, or says why it cannot.
pub(super) type Edit = fn(&str, &Launch) -> Result<String, String>;

pub(super) fn files(
    dialect: Dialect,
    in_project: bool,
    folder: &Path,
) -> Outcome<Vec<(PathBuf, Edit)>> {
    let moved = |variable| {
        env::var_os(variable).filter(|path| !in_project && !path.is_empty()).map(PathBuf::from)
    };
    let base = match in_project {
        true => Checkout::around(folder).root,
        false => dirs::home_dir().ok_or_else(|| Failure::invalid("there is no home folder"))?,
    };
    Ok(match dialect {
        Dialect::Claude => {
            let moved = moved("CLAUDE_CONFIG_DIR");
            let folder = moved.clone().unwrap_or_else(|| base.join(".claude"));
            let servers =
                moved.unwrap_or(base).join(if in_project { ".mcp.json" } else { ".claude.json" });
            let settings: Edit = |text, launch| {
                json::sandbox(&json::permission(&json::hooks(text, launch)?, launch)?, launch)
            };
            vec![(folder.join("settings.json"), settings), (servers, json::server)]
        }
        Dialect::Codex => {
            let folder = moved("CODEX_HOME").unwrap_or_else(|| base.join(".codex"));
            let config: Edit = |text, launch| codex::sandbox(&codex::server(text, launch)?, launch);
            vec![(folder.join("hooks.json"), json::hooks), (folder.join("config.toml"), config)]
        }
        Dialect::Opencode => {
            let own =
                moved("XDG_CONFIG_HOME").unwrap_or_else(|| base.join(".config")).join("opencode");
            let (config, folder) = if in_project {
                (base.clone(), base.join(".opencode"))
            } else {
                (own.clone(), own)
            };
            let mut files: Vec<(_, Edit)> =
                vec![(folder.join("plugins/relay.ts"), plugins::plugin)];
            // opencode reads both, so the entry is kept out of the one that does not get it.
            let [plain, commented] = ["opencode.json", "opencode.jsonc"].map(|it| config.join(it));
            if commented.exists() {
                let without: Edit = |text, launch| json::server(text, &launch.removal());
                files.push((commented, json::server));
                files.extend(plain.exists().then_some((plain, without)));
            } else {
                files.push((plain, json::server));
            }
            files
        }
        Dialect::Pi => {
            let usual = base.join(if in_project { ".pi" } else { ".pi/agent" });
            let folder = moved("PI_CODING_AGENT_DIR").unwrap_or(usual);
            vec![
                (folder.join("extensions/relay.ts"), plugins::plugin),
                (folder.join("mcp.json"), json::server),
            ]
        }
        Dialect::Cursor => {
            let folder = base.join(".cursor");
            vec![
                (folder.join("hooks.json"), json::flat_hooks),
                (folder.join("mcp.json"), json::server),
            ]
        }
        _ => {
            let folder = moved("GEMINI_CLI_HOME").unwrap_or(base).join(".gemini");
            let both: Edit = |text, launch| json::server(&json::hooks(text, launch)?, launch);
            vec![(folder.join("settings.json"), both)]
        }
    })
}

/// The flags that an earlier setup was given, as far as its files show them.
pub(super) fn earlier<'a>(dialect: Dialect, texts: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut flags = Vec::new();
    for text in texts {
        flags.extend(
            json::server_arguments(text)
                .or_else(|| codex::server_arguments(text))
                .unwrap_or_default(),
        );
        // Claude Code's choice shows only in a whole set of hooks with none that waits.
        let has_all = dialect == Dialect::Claude
            && text.contains("StopFailure")
            && text.contains(" hook claude");
        if has_all && !text.contains(" --wait") {
            flags.push("--no-wake".to_owned());
        }
    }
    flags
}

pub(super) const HAS_NO_SANDBOX: &str = "--shell-writes is only for codex and claude";

/// The folder that `--shell-writes` opens to a sandbox.
pub(super) fn folder_to_open(dialect: Dialect, store_folder: Option<String>) -> Outcome<String> {
    let holds_home = |folder: &str| dirs::home_dir().is_some_and(|home| home.starts_with(folder));
    match store_folder {
        _ if !matches!(dialect, Dialect::Claude | Dialect::Codex) => {
            Err(Failure::invalid(HAS_NO_SANDBOX))
        }
        None => Err(Failure::invalid(
            "--shell-writes is for a store in a file; for a server or PostgreSQL, allow its host in \
             the sandbox's own settings",
        )),
        Some(folder) if holds_home(&folder) => Err(Failure::invalid(
            "that would open your whole home folder to the sandbox; give the store a folder of its own",
        )),
        Some(folder) => Ok(folder),
    }
}

pub(super) fn sandbox_offer(dialect: Dialect, is_taken: bool) -> Option<&'static str> {
    const OFFER: &str = "Optional: in its sandbox, the agent's shell can only read the relay, and \
        its tools do the rest. To let the shell write too, run this again with --shell-writes. Any \
        command in the sandbox can then act as you on the relay.";
    (matches!(dialect, Dialect::Claude | Dialect::Codex) && !is_taken).then_some(OFFER)
}

pub(super) fn steps_left(
    dialect: Dialect,
    in_project: bool,
    context: &Context,
) -> Vec<&'static str> {
    let mut steps = match dialect {
        Dialect::Claude => vec!["Restart Claude Code."],
        Dialect::Codex => vec![
            "Restart Codex.",
            "Trust the relay's hooks in /hooks. Until you do, Codex skips them without a word.",
        ],
        Dialect::Opencode => vec!["Restart opencode."],
        Dialect::Pi => vec!["Restart pi."],
        Dialect::Cursor => vec!["Restart Cursor.", "Allow the relay's tools when it asks."],
        _ => vec!["Restart Gemini CLI."],
    };
    if in_project {
        steps.push("Trust this project in the client, and put `relay` on its PATH.");
    }
    if context.lacks_token_file() {
        steps.push(match dialect {
            Dialect::Gemini => {
                "Set `token_file` in the relay's config: Gemini CLI hides RELAY_TOKEN from tools."
            }
            _ => "Set RELAY_TOKEN to your agent token where the client starts.",
        });
    }
    steps
}
