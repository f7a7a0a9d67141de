//! `relay harness branch` and `relay harness handoff`.

use std::path::PathBuf;

use clap::Args;
use relay_harness::{
    Harness, Home,
    handoff::{Artifact, Branch, Handoff, Start, Step},
    transcript::Transcript,
};
use serde_json::json;

use crate::{
    context::Context,
    failure::{Failure, Outcome},
    output::Output,
};

#[derive(Debug, Args)]
pub(crate) struct BranchArgs {
    /// A Claude Code transcript or a Codex rollout, or the handle of the session that has it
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
    /// A Claude Code transcript or a Codex rollout, or the handle of the session that has it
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

/// The file that is named, or else the transcript of the session that is.
fn find(file: PathBuf, context: &dyn Fn() -> Outcome<Context>) -> Outcome<PathBuf> {
    let is_bare = |name: &str| !name.contains(['/', '\\']) && !name.contains(".json");
    let name = match file.to_str() {
        Some(name) if is_bare(name) && !file.exists() => name,
        _ => return Ok(file),
    };
    let (inspection, native_id) = context()?.conversation_of(name).map_err(|cause| {
        Failure::Other(format!("there is no file {name}, and as a session's handle: {cause}"))
    })?;
    let harness = inspection.session.harness;
    let home = harness.parse().and_then(Home::from_env).ok();
    home.and_then(|home| home.transcript(&native_id)).ok_or_else(|| {
        Failure::Other(format!(
            "{name}, of {harness}, has no Claude Code or Codex transcript on this machine; name the file"
        ))
    })
}

fn load(
    file: PathBuf,
    output: &Output,
    context: &dyn Fn() -> Outcome<Context>,
) -> Outcome<Transcript> {
    let transcript = Transcript::load(find(file, context)?)?;
    for damage in &transcript.skipped.damage {
        output.remark(format!("Skipped line {}: {}", damage.line, damage.cause));
    }
    transcript.skipped.files.iter().for_each(|file| output.remark(file));
    Ok(transcript)
}

pub(super) fn branch(
    args: BranchArgs,
    output: &Output,
    context: &dyn Fn() -> Outcome<Context>,
) -> Outcome {
    let mut branch = Branch::new(load(args.file, output, context)?, args.before.as_deref())?;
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

pub(super) fn hand_off(
    args: HandoffArgs,
    output: &Output,
    context: &dyn Fn() -> Outcome<Context>,
) -> Outcome {
    let request = args.before.into_iter().fold(Handoff::to(args.to), Handoff::before);
    let request = args.cwd.into_iter().fold(request, Handoff::cwd);
    let request = if args.since_summary { request.since_summary() } else { request };
    let artifact = request.build(&load(args.file, output, context)?)?;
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
