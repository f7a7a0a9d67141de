//! `relay setup`: installs the hooks and the tool server in a client's own config.

mod codex;
mod file;
mod json;
mod launch;

use std::{env, path::PathBuf};

use clap::Args;
use file::{Change, ConfigFile};
use launch::Launch;
use relay_core::hooks::Dialect;
use serde_json::json;

use crate::{
    checkout::Checkout,
    context::Context,
    failure::{Failure, Outcome},
    output::{Output, Tone},
};

#[derive(Debug, Args)]
pub(crate) struct Setup {
    /// The client
    #[arg(value_parser = super::dialects(), ignore_case = true)]
    client: Dialect,
    /// Change this repository's config for the client, not your own
    #[arg(long)]
    project: bool,
    /// The sets of tools to offer: core, work, team, attention [default: core,work]
    #[arg(long, value_name = "SETS", value_delimiter = ',', conflicts_with = "remove")]
    tools: Vec<relay_core::tools::ToolSet>,
    /// Deliver mail only during turns, and never start one
    #[arg(long, conflicts_with = "remove")]
    no_wake: bool,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Take out what setup put in
    #[arg(long)]
    remove: bool,
}

/// Turns a file's text into what it should be, or says why it cannot.
type Edit = fn(&str, &Launch) -> Result<String, String>;

impl Setup {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let launch = Launch::new(&self, context)?;
        // Every file is read and edited before any is written, so a bad one changes nothing.
        let mut changes = Vec::new();
        for (path, edit) in self.files(context)? {
            changes.push(ConfigFile::read(path)?.edit(|text| edit(text, &launch))?);
        }
        if !self.dry_run {
            changes.iter_mut().try_for_each(Change::save)?;
        }
        let steps = if self.remove { Vec::new() } else { self.steps_left(context) };
        let data = json!({"dry_run": self.dry_run, "files": changes, "next_steps": steps});
        context.output.data(&data, |output| {
            for change in changes.iter() {
                self.show(output, change)?;
            }
            if !steps.is_empty() {
                output.spans(&[(Tone::Strong, "\nLeft for you to do:")])?;
            }
            for step in steps.iter() {
                output.line(format!("- {step}"))?;
            }
            Ok(())
        })
    }

    fn files(&self, context: &Context) -> Outcome<Vec<(PathBuf, Edit)>> {
        let moved = |variable| {
            env::var_os(variable)
                .filter(|path| !self.project && !path.is_empty())
                .map(PathBuf::from)
        };
        let base = if self.project {
            Checkout::around(&context.folder).root
        } else {
            dirs::home_dir().ok_or_else(|| Failure::invalid("there is no home folder"))?
        };
        Ok(match self.client {
            Dialect::Claude => {
                let moved = moved("CLAUDE_CONFIG_DIR");
                let folder = moved.clone().unwrap_or_else(|| base.join(".claude"));
                let servers = if self.project { ".mcp.json" } else { ".claude.json" };
                let servers = moved.unwrap_or(base).join(servers);
                vec![(folder.join("settings.json"), json::hooks), (servers, json::server)]
            }
            Dialect::Codex => {
                let folder = moved("CODEX_HOME").unwrap_or_else(|| base.join(".codex"));
                vec![
                    (folder.join("hooks.json"), json::hooks),
                    (folder.join("config.toml"), codex::server),
                ]
            }
            _ => {
                let folder = moved("GEMINI_CLI_HOME").unwrap_or(base).join(".gemini");
                let both: Edit = |text, launch| json::server(&json::hooks(text, launch)?, launch);
                vec![(folder.join("settings.json"), both)]
            }
        })
    }

    fn steps_left(&self, context: &Context) -> Vec<&'static str> {
        let mut steps = match self.client {
            Dialect::Claude => vec![
                "Restart Claude Code.",
                "Allow the relay's tools when it asks, or add mcp__relay under /permissions.",
            ],
            Dialect::Codex => vec![
                "Restart Codex.",
                "Trust the relay's hooks in /hooks. Until you do, Codex skips them without a word.",
            ],
            _ => vec!["Restart Gemini CLI.", "Allow the relay's tools when it asks."],
        };
        if self.project {
            steps.push("Trust this project in the client, and put `relay` on its PATH.");
        }
        if context.lacks_token_file() {
            steps.push(match self.client {
                Dialect::Gemini => {
                    "Set `token_file` in the relay's config: Gemini CLI hides RELAY_TOKEN from tools."
                }
                _ => "Set RELAY_TOKEN to your agent token where the client starts.",
            });
        }
        steps
    }

    fn show(&self, output: &Output, change: &Change) -> Outcome {
        let verb = match (change.changed, self.dry_run) {
            (false, _) => "Nothing to change in",
            (true, true) => "Would change",
            (true, false) => "Changed",
        };
        output.line(format!("{verb} {}", change.path.display()))?;
        if let Some(backup) = &change.backup {
            output.spans(&[(
                Tone::Faint,
                &format!("  It was saved first as {}", backup.display()),
            )])?;
        }
        for line in change.difference().iter().filter(|_| self.dry_run) {
            let tone = if line.starts_with('+') { Tone::Good } else { Tone::Warning };
            output.spans(&[(tone, line)])?;
        }
        Ok(())
    }
}
