//! The subcommands, one module to a noun.

mod approvals;
mod claims;
mod completions;
mod enclosures;
mod harness;
pub(crate) mod hook;
mod jobs;
mod join;
mod log;
mod mail;
mod mcp;
mod members;
mod messages;
mod pair;
mod pause;
mod questions;
pub(crate) mod serve;
mod setup;
mod status;
mod tasks;
mod team;
mod upkeep;
mod who;
mod work;

use clap::{
    Subcommand,
    builder::{PossibleValue, PossibleValuesParser, TypedValueParser},
};
use relay_core::hooks::Dialect;

use crate::{
    context::{Context, Globals},
    failure::Outcome,
    output::Output,
};

#[derive(Debug, Subcommand)]
// Only the chosen subcommand's arguments are built, since every hook pays for the start.
#[command(defer = true)]
#[expect(clippy::large_enum_variant, reason = "one is made in a process")]
pub(crate) enum Command {
    /// Connect a coding client: install the tool server and the hooks in its config
    Setup(setup::Setup),
    /// Serve the tools to one client, over MCP on standard input and output
    Mcp(mcp::Mcp),
    /// Answer one of a client's hook events, read from standard input
    Hook(hook::Hook),
    /// Serve every workspace in the store over HTTP
    Serve(serve::Serve),
    /// Show who is working, idle or waiting, what they hold, and what waits for you
    Status,
    /// List the agents' sessions
    Who(who::Who),
    /// Write to sessions, or to the room
    Send(mail::Send),
    /// Read your own messages
    Inbox(mail::Inbox),
    /// Answer a question or a request in your inbox
    Reply(mail::Reply),
    /// Clear messages that you have dealt with from your inbox
    Ack(mail::Ack),
    /// Read, search or follow what everyone has written
    Messages(messages::Messages),
    /// Print an attachment's text
    Attachment(enclosures::Attachment),
    /// Apply a plan, list and review its jobs, report on them, or work on one
    Jobs(jobs::Jobs),
    /// Have agents do the backlog's jobs, and land their checked work in a branch
    Work(Box<work::Work>),
    /// List the tasks that agents share, or show, cancel or reassign one
    Tasks(tasks::Tasks),
    /// List what sessions have claimed, or claim, release or check paths
    Claims(claims::Claims),
    /// Print the workspace's events
    Log(log::Log),
    /// List what agents are waiting for you to decide
    Questions(questions::Questions),
    /// Answer one of those questions
    Answer(questions::Answer),
    /// Allow what an agent has asked to do
    Approve(approvals::Settle),
    /// Refuse what an agent has asked to do
    Deny(approvals::Settle),
    /// Stop all wakes and hook deliveries
    Pause(pause::Pause),
    /// Lift a pause
    Resume(pause::Resume),
    /// Name the workspace's owner, and issue tokens for a server
    Init(members::Init),
    /// Make a single-use invitation, list the open ones, or cancel one
    Invite(members::Invitations),
    /// Connect this repository to a server's workspace, with an invitation's link
    Join(join::Join),
    /// List the members, change a role or revoke access
    Members(members::Members),
    /// Show and arrange trees, scopes, groups and spawning
    Team(team::Team),
    /// Connect this workspace with one on another relay
    Pair(pair::Pair),
    /// Copy every workspace to one file, while agents go on working
    Backup(upkeep::Backup),
    /// Put a backup's workspaces back, while agents go on working
    Restore(upkeep::Restore),
    /// Write the workspace to a file of JSON Lines
    Export(upkeep::Export),
    /// Make the workspace from an export
    Import(upkeep::Import),
    /// Remove old, settled history, now or from now on
    Prune(upkeep::Prune),
    /// List the store's workspaces, show what each holds, or delete one
    Workspaces(upkeep::Workspaces),
    /// Check that the stored records are sound
    Doctor(upkeep::Doctor),
    /// Read what coding harnesses leave on disk, and move conversations between them
    #[command(subcommand)]
    Harness(harness::Harness),
    /// Print a shell's completion script
    Completions(completions::Completions),
    #[command(name = relay_runner::spawned::WORD, hide = true)]
    Attend { folder: std::path::PathBuf },
}

impl Command {
    pub(crate) fn run(self, globals: Globals) -> Outcome {
        // Made on demand, so that a broken config stops only the commands that read it.
        let context = || Context::new(globals.clone());
        match self {
            Self::Setup(setup) => setup.run(&context()?),
            Self::Mcp(mcp) => mcp.run(&context()?),
            Self::Hook(hook) => hook.run(globals),
            Self::Serve(serve) => serve.run(&context()?),
            Self::Status => status::run(&context()?),
            Self::Who(who) => who.run(&context()?),
            Self::Send(send) => send.run(&context()?),
            Self::Inbox(inbox) => inbox.run(&context()?),
            Self::Reply(reply) => reply.run(&context()?),
            Self::Ack(ack) => ack.run(&context()?),
            Self::Messages(messages) => messages.run(&context()?),
            Self::Attachment(attachment) => attachment.run(&context()?),
            Self::Jobs(jobs) => jobs.run(&context()?),
            Self::Work(work) => work.run(context),
            Self::Tasks(tasks) => tasks.run(&context()?),
            Self::Claims(claims) => claims.run(&context()?),
            Self::Log(log) => log.run(&context()?),
            Self::Questions(questions) => questions.run(&context()?),
            Self::Answer(answer) => answer.run(&context()?),
            Self::Approve(settle) => settle.run(&context()?, approvals::Verdict::Approve),
            Self::Deny(settle) => settle.run(&context()?, approvals::Verdict::Deny),
            Self::Pause(pause) => pause.run(&context()?),
            Self::Resume(resume) => resume.run(&context()?),
            Self::Init(init) => init.run(&context()?),
            Self::Invite(invitations) => invitations.run(&context()?),
            Self::Join(join) => join.run(&context()?),
            Self::Members(members) => members.run(&context()?),
            Self::Team(team) => team.run(&context()?),
            Self::Pair(pair) => pair.run(&context()?),
            Self::Backup(backup) => backup.run(&context()?),
            Self::Restore(restore) => restore.run(&context()?),
            Self::Export(export) => export.run(&context()?),
            Self::Import(import) => import.run(&context()?),
            Self::Prune(prune) => prune.run(&context()?),
            Self::Workspaces(workspaces) => workspaces.run(&context()?),
            Self::Doctor(doctor) => doctor.run(&context()?),
            Self::Harness(harness) => harness.run(&Output::new(globals.format()), &context),
            Self::Completions(completions) => completions.run(),
            Self::Attend { folder } => serve::launcher::attend(&context()?, &folder),
        }
    }
}

fn client_names() -> [PossibleValue; 6] {
    let claude = PossibleValue::new("claude").alias("claude-code");
    let gemini = PossibleValue::new("gemini").alias("gemini-cli");
    [claude, "codex".into(), gemini, "opencode".into(), "pi".into(), "cursor".into()]
}

fn dialects() -> impl TypedValueParser<Value = Dialect> {
    PossibleValuesParser::new(client_names()).try_map(|name| name.parse())
}
