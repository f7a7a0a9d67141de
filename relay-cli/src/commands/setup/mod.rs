//! `relay setup`: installs the hooks and the tool server in a client's own config.

mod check;
mod clients;
mod codex;
mod company;
mod file;
mod git;
mod json;
mod launch;
mod plugins;
mod trial;

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use file::{Change, ConfigFile};
use launch::{Choices, Launch};
use relay_core::hooks::Dialect;
use serde_json::json;

use crate::{
    context::Context,
    failure::{Failure, Outcome},
    output::Output,
    terminal::Tone,
};

#[derive(Debug, Args)]
pub(crate) struct Setup {
    /// The client, or git for a check of claims before each commit
    #[arg(value_parser = targets(), ignore_case = true)]
    client: Target,
    /// Change this repository's config for the client, not your own
    #[arg(long)]
    project: bool,
    /// The sets of tools to offer: small, core, work, team, attention (an earlier choice is kept) [default: small]
    #[arg(long, value_name = "SETS", value_delimiter = ',', conflicts_with = "remove")]
    tools: Vec<relay_core::tools::ToolSet>,
    /// Deliver mail only during turns, and never start one
    #[arg(long, conflicts_with = "remove")]
    no_wake: bool,
    /// Undo an earlier --no-wake
    #[arg(long, conflicts_with_all = ["remove", "no_wake"])]
    wake: bool,
    /// Let commands in the sandbox of Codex or Claude Code write to the store, and not only read it
    #[arg(long, conflicts_with_all = ["remove", "project"])]
    shell_writes: bool,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Try the config, the hooks, the tools, a guarded edit or commit, and name what is broken
    #[arg(long, conflicts_with_all = ["remove", "dry_run"])]
    check: bool,
    /// Take out what setup put in
    #[arg(long)]
    remove: bool,
}

#[derive(Clone, Copy, Debug)]
enum Target {
    Client(Dialect),
    Git,
}

fn targets() -> impl TypedValueParser<Value = Target> {
    let names = super::client_names().into_iter().chain(["git".into()]);
    PossibleValuesParser::new(names).map(|name| name.parse().map_or(Target::Git, Target::Client))
}

/// The clients whose programs are on the `PATH`.
pub(crate) fn installed_clients() -> Vec<Dialect> {
    let programs = ["claude", "codex", "gemini", "opencode", "pi", "cursor"];
    let installed = programs.into_iter().filter(|program| which::which(program).is_ok());
    installed.filter_map(|program| program.parse().ok()).collect()
}

impl Setup {
    /// As `relay setup CLIENT` with no flag.
    pub(crate) fn of(client: Dialect) -> Self {
        Self {
            client: Target::Client(client),
            project: false,
            tools: Vec::new(),
            no_wake: false,
            wake: false,
            shell_writes: false,
            dry_run: false,
            check: false,
            remove: false,
        }
    }

    pub(crate) fn run(self, context: &Context) -> Outcome {
        match self.client {
            Target::Client(dialect) => self.set_up_client(context, dialect),
            Target::Git => self.set_up_git(context),
        }
    }

    fn set_up_client(&self, context: &Context, dialect: Dialect) -> Outcome {
        // Every file is read and edited before any is written, so a bad one changes nothing.
        let mut files = Vec::new();
        for (path, edit) in clients::files(dialect, self.project, &context.folder)? {
            files.push((ConfigFile::read(path)?, edit));
        }
        let earlier = clients::earlier(dialect, files.iter().map(|(file, _)| file.text()));
        let choices = Choices::new(self, context, &earlier)?;
        let store_folder = choices.store_folder(context);
        let mut launch = Launch::new(dialect, choices)?;
        if self.shell_writes {
            launch.writable = Some(clients::folder_to_open(dialect, store_folder)?);
        } else if self.remove {
            launch.writable = store_folder;
        }
        let removal = launch.removal();
        let mut changes = Vec::new();
        for (file, edit) in files {
            let install = |text: &str| edit(text, &launch);
            changes.push(match self.remove {
                true => file.undo(install, |text| edit(text, &removal))?,
                false => file.edit(install)?,
            });
        }
        if self.check {
            let mut findings = check::client(&launch, &changes);
            findings.push(company::finding(context, &launch.globals));
            findings.push(check::finding("A guarded edit is refused", trial::edit(&launch)));
            if git::is_set_up(&context.folder) {
                findings.push(self.try_commit(context)?);
            }
            return check::report(context, &findings);
        }
        let mut steps = Vec::new();
        if !self.remove {
            steps = clients::steps_left(dialect, self.project, context);
            steps.extend(clients::sandbox_offer(dialect, self.shell_writes));
        }
        self.save(context, changes, &steps)
    }

    fn set_up_git(&self, context: &Context) -> Outcome {
        if self.shell_writes {
            return Err(Failure::invalid(clients::HAS_NO_SANDBOX));
        }
        let choices = Choices::new(self, context, &git::earlier(&context.folder))?;
        let mut plan = git::plan(&context.folder, &choices, self.remove)?;
        if !self.check {
            plan.changes.append(&mut plan.tidying);
            return self.save(context, plan.changes, &plan.steps);
        }
        let words = [&choices.program, "claims", "check", "relay-setup-check"].map(str::to_owned);
        let reached = check::run(&[&words[..], &choices.globals].concat(), "", None).map(drop);
        let mut changes = plan.changes;
        changes.retain(|change| change.changed || !git::is_inner_part(&change.path));
        let mut findings = check::files(&changes, "git");
        let hindrance = plan.steps.first().map_or(Ok(()), |step| Err((*step).to_owned()));
        findings.push(check::finding("Git runs the hook", hindrance));
        findings.push(check::finding("The hook reaches the workspace", reached));
        findings.push(self.try_commit(context)?);
        check::report(context, &findings)
    }

    fn try_commit(&self, context: &Context) -> Outcome<check::Finding> {
        let choices = Choices::new(self, context, &git::earlier(&context.folder))?;
        Ok(check::finding("A guarded commit is refused", trial::commit(&context.folder, &choices)))
    }

    fn save(&self, context: &Context, mut changes: Vec<Change>, steps: &[&str]) -> Outcome {
        if !self.dry_run {
            changes.iter_mut().try_for_each(Change::save)?;
        }
        let data = json!({"dry_run": self.dry_run, "files": changes, "next_steps": steps});
        context.output.data(&data, |output| {
            for change in changes.iter().filter(|change| !git::is_inner_part(&change.path)) {
                self.show(output, change)?;
            }
            if !steps.is_empty() {
                output.spans(&[(Tone::Strong, "\nLeft for you to do:")])?;
            }
            steps.iter().try_for_each(|step| output.line(format!("- {step}")))
        })
    }

    fn show(&self, output: &Output, change: &Change) -> Outcome {
        let verb = match (change.changed, self.dry_run) {
            (false, _) => "Nothing to change in",
            (true, true) => "Would change",
            (true, false) if change.removes_file() => "Removed",
            (true, false) => "Changed",
        };
        output.line(format!("{verb} {}", change.path.display()))?;
        if let Some(backup) = &change.backup {
            output.spans(&[(
                Tone::Faint,
                &format!("  It was saved first as {}", backup.display()),
            )])?;
        }
        if !self.dry_run {
            return Ok(());
        }
        for line in &change.difference() {
            let tone = if line.starts_with('+') { Tone::Good } else { Tone::Warning };
            output.spans(&[(tone, line)])?;
        }
        Ok(())
    }
}
