//! `relay harness branch` and `relay harness handoff`.

use std::path::PathBuf;

use clap::Args;
use relay_harness::{
    Harness,
    handoff::{Artifact, Branch, Handoff, Start, Step},
    transcript::Transcript,
};
use serde_json::json;

use crate::{failure::Outcome, output::Output};

#[derive(Debug, Args)]
pub(crate) struct BranchArgs {
    /// A Claude Code transcript or a Codex rollout
    file: PathBuf,
    /// Cut before the user message with this id
    #[arg(long, value_name = "ID")]
    before: Option<String>,
    /// Also make an artifact for this harness, which --json prints
    #[arg(long, value_name = "TARGET")]
    to: Option<Harness>,
    /// Have the artifact continue in this folder rather than the recorded one
    #[arg(long, value_name = "DIR", requires = "to")]
    cwd: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub(crate) struct HandoffArgs {
    /// A Claude Code transcript or a Codex rollout
    file: PathBuf,
    /// claude-code, codex, gemini, goose, grok, hermes, opencode or pi
    #[arg(long, value_name = "TARGET")]
    to: Harness,
    /// Where to write. No file is replaced
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Cut before the user message with this id
    #[arg(long, value_name = "ID")]
    before: Option<String>,
    /// Continue in this folder rather than the recorded one
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Start from the latest compaction's summary
    #[arg(long)]
    since_summary: bool,
}

fn load(file: PathBuf, output: &Output) -> Outcome<Transcript> {
    let transcript = Transcript::load(file)?;
    for damage in &transcript.skipped.damage {
        output.remark(format!("Skipped line {}: {}", damage.line, damage.cause));
    }
    transcript.skipped.files.iter().for_each(|file| output.remark(file));
    Ok(transcript)
}

pub(super) fn branch(args: BranchArgs, output: &Output) -> Outcome {
    let mut branch = Branch::new(load(args.file, output)?, args.before.as_deref())?;
    if let Some(target) = args.to {
        branch =
            branch.with_artifact(&args.cwd.into_iter().fold(Handoff::to(target), Handoff::cwd))?;
    }
    output.data(&branch, |output| {
        if branch.artifact.is_some() {
            output.remark("--json prints the artifact, and `relay harness handoff` writes it.");
        }
        output.line(&branch.prompt)
    })
}

pub(super) fn hand_off(args: HandoffArgs, output: &Output) -> Outcome {
    let request = args.before.into_iter().fold(Handoff::to(args.to), Handoff::before);
    let request = args.cwd.into_iter().fold(request, Handoff::cwd);
    let request = if args.since_summary { request.since_summary() } else { request };
    let artifact = request.build(&load(args.file, output)?)?;
    let start = artifact.write(&args.out)?;
    let Artifact { harness, native_id, files, losses, warnings, .. } = artifact;
    let files: Vec<_> =
        files.iter().map(|file| args.out.join(&file.path).display().to_string()).collect();
    let written = json!({
        "harness": harness, "session_id": native_id, "files": files,
        "start": start, "losses": losses, "warnings": warnings,
    });
    output.data(&written, |output| {
        files.iter().try_for_each(|file| output.line(format!("Wrote {file}")))?;
        losses.iter().try_for_each(|loss| output.line(format!("Not carried: {loss}")))?;
        warnings.iter().for_each(|warning| output.remark(warning));
        output.line("")?;
        explain_start(harness, &start, output)
    })
}

fn explain_start(harness: Harness, start: &Start, output: &Output) -> Outcome {
    if let Some(Step::Place { .. }) = start.first {
        output.line(format!(
            "Unless --out was {harness}'s home, copy what is in it into that home."
        ))?;
    }
    output.line("To start it:")?;
    output.line(format!("  {}", command_line("cd", std::slice::from_ref(&start.cwd))))?;
    if let Some(Step::Import { program, args, prints_id, .. }) = &start.first {
        let remark = if *prints_id { "  # prints the id for the next line" } else { "" };
        output.line(format!("  {}{remark}", command_line(program, args)))?;
    }
    output.line(format!("  {}", command_line(&start.program, &start.args)))
}

/// Quoted for a POSIX shell, since people paste these lines.
fn command_line(program: &str, args: &[String]) -> String {
    let args = args.iter().map(|arg| if arg == Start::PRINTED_ID { "ID" } else { arg });
    let words = std::iter::once(program).chain(args);
    shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default()
}
