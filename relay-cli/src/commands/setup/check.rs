//! `relay setup --check`: tries each link between a client and the store, and names those that are broken.

use std::{
    io::Write,
    path::Path,
    process::{Command, Stdio},
};

use relay_core::hooks::{Dialect, Moment};
use serde::Serialize;
use serde_json::{Value, json};

use super::{file::Change, launch::Launch};
use crate::{
    context::Context,
    failure::{Failure, Outcome},
    terminal::Tone,
};

const CONVERSATION: &str = "relay-setup-check";

#[derive(Serialize)]
pub(super) struct Finding {
    check: String,
    problem: Option<String>,
}

pub(super) fn finding(check: impl Into<String>, tried: Result<(), String>) -> Finding {
    Finding { check: check.into(), problem: tried.err() }
}

/// Whether each file is as setup would leave it.
pub(super) fn files(changes: &[Change], target: &str) -> Vec<Finding> {
    let check = |change: &Change| {
        let state =
            if change.path.exists() { "it is not as setup writes it" } else { "it is missing" };
        let problem = change.changed.then(|| format!("{state}; run `relay setup {target}`"));
        Finding { check: change.path.display().to_string(), problem }
    };
    changes.iter().map(check).collect()
}

pub(super) fn client(launch: &Launch, changes: &[Change]) -> Vec<Finding> {
    let mut findings = files(changes, launch.dialect.harness());
    findings.push(finding("The client runs the hooks", is_let_run(launch.dialect, changes)));
    findings.push(finding("A hook reaches the workspace", hook_reaches_store(launch)));
    findings.push(finding("The tool server lists its tools", lists_tools(launch)));
    findings.push(finding("A message reaches the model", delivers(launch)));
    findings
}

pub(super) fn report(context: &Context, findings: &[Finding]) -> Outcome {
    context.output.data(&json!({"checks": findings}), |output| {
        findings.iter().try_for_each(|Finding { check, problem }| match problem {
            None => output.spans(&[(Tone::Good, "ok      "), (Tone::Plain, check)]),
            Some(problem) => output.spans(&[
                (Tone::Warning, "broken  "),
                (Tone::Plain, &format!("{check}: {problem}")),
            ]),
        })
    })?;
    if findings.iter().any(|finding| finding.problem.is_some()) {
        Err(Failure::Quiet(1))
    } else {
        Ok(())
    }
}

fn is_let_run(dialect: Dialect, changes: &[Change]) -> Result<(), String> {
    let texts = changes.iter().map(Change::text_before).collect::<String>();
    let packed: String = texts.split_whitespace().collect();
    match dialect {
        Dialect::Codex if !packed.contains("trusted_hash") => {
            Err("Codex skips them until you trust them in /hooks".to_owned())
        }
        _ if packed.contains("\"disableAllHooks\":true") => {
            Err("disableAllHooks is set".to_owned())
        }
        _ => Ok(()),
    }
}

pub(super) fn command(words: &[String]) -> Command {
    let mut command = Command::new(words.first().map_or("", String::as_str));
    command.args(words.iter().skip(1));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Has a command use a scratch store, unless the relay's `flags` name another.
pub(super) fn use_scratch(command: &mut Command, flags: &[String], scratch: &Path) {
    command.env("XDG_STATE_HOME", scratch).env_remove("RELAY_SERVER").env_remove("RELAY_GRANT");
    if !flags.iter().any(|flag| flag == "--server") {
        command.env("RELAY_STORE", scratch.join("relay.db"));
    }
}

/// Runs a command as a client would. It must succeed, and have nothing to complain of.
pub(super) fn run(words: &[String], input: &str, scratch: Option<&Path>) -> Result<String, String> {
    let [program, ..] = words else { return Ok(String::new()) };
    let mut command = command(words);
    if let Some(scratch) = scratch {
        use_scratch(&mut command, words, scratch);
    }
    let mut child = command.spawn().map_err(|cause| format!("cannot run {program}: {cause}"))?;
    let _its_status_says_why =
        child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
    let ran = child.wait_with_output().map_err(|cause| cause.to_string())?;
    let said = String::from_utf8_lossy(&ran.stderr);
    match said.lines().find(|line| line.starts_with("relay: ") || line.starts_with("error")) {
        Some(complaint) => Err(complaint.trim_start_matches("relay: ").to_owned()),
        None if !ran.status.success() => Err(format!("{program} ended with {}", ran.status)),
        None => Ok(String::from_utf8_lossy(&ran.stdout).into_owned()),
    }
}

pub(super) fn event(dialect: Dialect, moment: Moment, mut fields: Value) -> String {
    let named = dialect.events().iter().find(|(_, meant)| *meant == moment);
    fields["hook_event_name"] = json!(named.map(|(name, _)| name));
    fields["session_id"] = CONVERSATION.into();
    fields.to_string()
}

/// The hook before an edit only reads, so this leaves nothing in the workspace.
fn hook_reaches_store(launch: &Launch) -> Result<(), String> {
    let edit = json!({"tool_name": launch.dialect.edit_tools().first(), "tool_input": {"file_path": CONVERSATION}});
    run(&launch.hook_words, &event(launch.dialect, Moment::BeforeTool, edit), None).map(drop)
}

/// The lines with which a client greets its tool server. One line comes back.
pub(super) fn handshake() -> String {
    let client = json!({"name": CONVERSATION, "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let hello = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello});
    format!("{hello}\n{}\n", json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))
}

fn lists_tools(launch: &Launch) -> Result<(), String> {
    let input =
        format!("{}{}\n", handshake(), json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}));
    let words = [std::slice::from_ref(&launch.program), &launch.server_arguments].concat();
    let has_tools = run(&words, &input, None)?.contains("\"inputSchema\"");
    has_tools.then_some(()).ok_or_else(|| "it listed none".to_owned())
}

/// In a scratch store, since a real session and message would stay.
fn delivers(launch: &Launch) -> Result<(), String> {
    let scratch = tempfile::tempdir().map_err(|cause| cause.to_string())?;
    let relay = |words: &[&str], input: &str| {
        let words: Vec<_> =
            [&*launch.program].iter().chain(words).map(|&word| word.to_owned()).collect();
        run(&words, input, Some(scratch.path()))
    };
    let hook = |moment| {
        relay(&["hook", launch.dialect.harness()], &event(launch.dialect, moment, json!({})))
    };
    hook(Moment::Start)?;
    relay(&["send", "Is anyone there?"], "")?;
    let is_shown = hook(Moment::Stop)?.contains("Is anyone there?");
    is_shown.then_some(()).ok_or_else(|| "the hook did not show it".to_owned())
}
