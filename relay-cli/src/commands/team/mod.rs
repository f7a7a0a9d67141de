//! `relay team`: trees, scopes, groups and spawning. Anyone may look; changes are a person's.

mod show;
mod stop;

use clap::{Args, Subcommand};
use relay_core::{
    Archive, ArrangeGroup, Command, Configure, Discover, Explain, Inspect, Leave, Link, ListGroups,
    Preset, Prompt, ReadAudit, Rename, SetScope, Unlink, UpdateSession,
};

use super::who;
use crate::{context::Context, failure::Outcome, names::Names, retry::Retry};

const TREE_SESSIONS: u32 = 1_000;

#[derive(Debug, Args)]
pub(crate) struct Team {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Show the sessions under their parents (the default)
    Tree,
    /// Show one session's state and settings
    Show { session: String },
    /// Put a root, with its subtree, under a parent
    Link { session: String, parent: String },
    /// Make a session, with its subtree, a tree of its own
    Unlink { session: String },
    /// Change a session's handle
    Rename { session: String, handle: String },
    /// Show or cap whom a session, or a group, may message and hear from
    Scope(Scope),
    /// Say whether one session may message another, and why
    Explain { from: String, to: String },
    /// List the groups
    Groups,
    /// Rename, reorder or dissolve a group
    Group(Group),
    /// Put a session in a group, which is made if it is new; `none` takes it out
    Move { session: String, group: String },
    /// Let sessions spawn others, or stop them
    Spawning {
        #[arg(value_parser = ["on", "off"])]
        switch: String,
        /// Only for this session, which was itself spawned
        #[arg(long)]
        session: Option<String>,
    },
    /// Start a turn of a session with a prompt
    Prompt {
        session: String,
        #[arg(required = true)]
        text: Vec<String>,
        #[command(flatten)]
        retry: Retry,
    },
    /// Change the model or the mode of a worker or a spawned session, from its next turn
    #[command(group = clap::ArgGroup::new("setting").required(true).multiple(true))]
    Update {
        session: String,
        /// One of its agent's models
        #[arg(long, group = "setting")]
        model: Option<String>,
        /// One of the modes that your config lists for it
        #[arg(long, group = "setting")]
        mode: Option<String>,
    },
    /// Ask the host to interrupt a session's turn
    Stop { session: String },
    /// Make a session away until its next call
    Leave { session: String },
    /// Close a session for good
    Archive { session: String },
    /// Show who linked, renamed, scoped, approved or was refused in the last 30 days
    Audit,
}

#[derive(Debug, Args)]
struct Scope {
    #[arg(required_unless_present = "group")]
    session: Option<String>,
    /// A group instead of a session
    #[arg(long, conflicts_with = "session")]
    group: Option<String>,
    /// Both lists at once: open, tree, parent or none
    #[arg(long)]
    preset: Option<Preset>,
    /// Who may write to it, such as parent, api-* or group:NAME
    #[arg(long, value_name = "ENTRIES", value_delimiter = ',')]
    allow_in: Vec<String>,
    /// Whom it may write to
    #[arg(long, value_name = "ENTRIES", value_delimiter = ',')]
    allow_out: Vec<String>,
}

#[derive(Debug, Args)]
struct Group {
    /// The group's name or id
    group: String,
    /// A new name
    #[arg(long)]
    name: Option<String>,
    /// Sessions to come first, after the head
    #[arg(long, value_name = "SESSIONS", value_delimiter = ',')]
    order: Vec<String>,
    /// Its place in the list, from 0
    #[arg(long)]
    position: Option<u32>,
    /// Take everyone out and remove it
    #[arg(long, conflicts_with_all = ["name", "order", "position"])]
    dissolve: bool,
}

impl Team {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let caller = context.administrator()?;
        let output = &context.output;
        match self.action.unwrap_or(Action::Tree) {
            Action::Tree => {
                let found = who::find(&caller, Discover::new(), TREE_SESSIONS)?;
                output.data(&found, |output| show::tree(output, &found))
            }
            Action::Show { session } => {
                let inspection = caller.call(Inspect::new(session))?;
                output.data(&inspection, |output| show::inspection(output, &inspection))
            }
            Action::Explain { from, to } => {
                let explanation = caller.call(Explain::new(to).session(from))?;
                output.data(&explanation, |output| show::explanation(output, &explanation))
            }
            Action::Groups => {
                let listed = caller.call(ListGroups::new())?;
                output
                    .data(&listed, |output| show::groups(output, &mut Names::new(&caller), &listed))
            }
            Action::Audit => {
                let mut trail = caller.call(ReadAudit::new().limit(1_000))?;
                while let Some(after) = trail.next_cursor {
                    let mut page = caller.call(ReadAudit::new().after(after).limit(1_000))?;
                    trail.rows.append(&mut page.rows);
                    trail.next_cursor = page.next_cursor;
                }
                output.data(&trail, |output| show::audit(output, &mut Names::new(&caller), &trail))
            }
            Action::Scope(Scope { session, group, preset, allow_in, allow_out }) => {
                let reads = preset.is_none() && allow_in.is_empty() && allow_out.is_empty();
                let mut set = SetScope::new().allow_in(allow_in).allow_out(allow_out);
                set.session = session.map(Into::into);
                set.group = group;
                set.preset = preset;
                let scope = if reads { caller.call(set)? } else { context.decide(set)? };
                output.data(&scope, |output| show::scope(output, &mut Names::new(&caller), &scope))
            }
            Action::Group(Group { group, name, order, position, dissolve }) => {
                let mut arrange = ArrangeGroup::new(group).order(order).dissolve(dissolve);
                arrange.name = name;
                arrange.position = position;
                change(context, arrange)
            }
            Action::Prompt { session, text, retry } => {
                let prompt = Prompt::new(session, text.join(" "));
                let sent = retry.call(context, |id| prompt.clone().request_id(id))?;
                output.data(&sent, |output| output.line(&sent.message_id))
            }
            Action::Link { session, parent } => change(context, Link::new(parent).session(session)),
            Action::Unlink { session } => change(context, Unlink::new().session(session)),
            Action::Rename { session, handle } => {
                change(context, Rename::new(handle).session(session))
            }
            Action::Move { session, group } => {
                change(context, UpdateSession::new(session).group(group))
            }
            Action::Spawning { switch, session: Some(session) } => {
                change(context, UpdateSession::new(session).may_spawn(switch == "on"))
            }
            Action::Spawning { switch, session: None } => {
                change(context, Configure::new().spawning(switch == "on"))
            }
            Action::Update { session, model, mode } => {
                let mut update = UpdateSession::new(session);
                update.model = model;
                update.mode = mode;
                change(context, update)
            }
            Action::Stop { session } => stop::run(context, &caller, session),
            Action::Leave { session } => change(context, Leave::new().session(session)),
            Action::Archive { session } => change(context, Archive::new(session)),
        }
    }
}

/// An agent with a shell must not be one command away from lifting its own caps.
fn change(context: &Context, command: impl Command) -> Outcome {
    context.output.data(&context.decide(command)?, |output| output.line("Done."))
}
