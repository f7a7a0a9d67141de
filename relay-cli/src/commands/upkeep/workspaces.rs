//! `relay workspaces`.

use clap::{Args, Subcommand};
use relay_core::{Error, ErrorCode, ReadUsage, Usage, WorkspaceId, blocking::Relay};
use serde::Serialize;
use serde_json::json;

use crate::{
    context::Context,
    failure::{Failure, Outcome},
    table::{Cell, Table},
    terminal::Tone,
};

const PAGE: usize = 1_000;

#[derive(Debug, Args)]
pub(crate) struct Workspaces {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Name every workspace in the store (the default)
    List,
    /// Show how many sessions, messages and bytes each holds
    Usage {
        /// Only these [default: all]
        #[arg(value_name = "NAME")]
        names: Vec<WorkspaceId>,
    },
    /// Let a workspace take calls again, after `relay export --freeze`
    Thaw { name: WorkspaceId },
    /// Remove a workspace and all that it holds, for good, while the others go on
    Delete {
        name: WorkspaceId,
        /// Confirm it
        #[arg(long)]
        yes: bool,
    },
}

#[derive(Serialize)]
struct Tenant {
    workspace: WorkspaceId,
    #[serde(flatten)]
    usage: Usage,
}

impl Workspaces {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let relay = super::existing(context)?;
        let all = all(&relay)?;
        let must_exist = |name: &WorkspaceId| match all.contains(name) {
            true => Ok(()),
            false => {
                Err(Error::new(ErrorCode::NotFound, format!("this store has no workspace {name}")))
            }
        };
        let output = &context.output;
        match self.action.unwrap_or(Action::List) {
            Action::List => output.data(&json!({"workspaces": all}), |output| {
                all.iter().try_for_each(|name| output.line(name))
            }),
            Action::Usage { names } => {
                names.iter().try_for_each(must_exist)?;
                show_usage(context, &relay, if names.is_empty() { &all } else { &names })
            }
            Action::Thaw { name } => {
                must_exist(&name)?;
                relay.workspace(&name)?.thaw()?;
                output
                    .data(&json!({"thawed": name}), |output| output.line(format!("Thawed {name}.")))
            }
            Action::Delete { name, yes } => {
                must_exist(&name)?;
                let workspace = relay.workspace(&name)?;
                if !yes {
                    return Err(Failure::invalid(format!(
                        "that removes all of {name} for good; add --yes"
                    )));
                }
                workspace.delete()?;
                output.data(&json!({"deleted": name}), |output| {
                    output.line(format!("Deleted {name}."))
                })
            }
        }
    }
}

pub(super) fn all(relay: &Relay) -> Outcome<Vec<WorkspaceId>> {
    let mut all = Vec::new();
    loop {
        let page = relay.workspaces(all.last().cloned(), PAGE)?;
        let is_last = page.len() < PAGE;
        all.extend(page);
        if is_last {
            return Ok(all);
        }
    }
}

fn show_usage(context: &Context, relay: &Relay, names: &[WorkspaceId]) -> Outcome {
    let mut tenants = Vec::new();
    for name in names {
        match relay.workspace(name)?.call(ReadUsage::new()) {
            Ok(usage) => tenants.push(Tenant { workspace: name.clone(), usage }),
            // One that is frozen, or is being restored, must not hide the rest.
            Err(error) if names.len() > 1 && error.code() == ErrorCode::Unavailable => {
                context.output.remark(format!("{name}: {}", error.message()));
            }
            Err(error) => return Err(error.into()),
        }
    }
    context.output.data(&json!({"workspaces": tenants}), |output| {
        let mut table = Table::new(["WORKSPACE", "SESSIONS", "MESSAGES", "BYTES"]);
        for Tenant { workspace, usage } in &tenants {
            table.row([
                Cell::toned(workspace, Tone::Strong),
                usage.sessions.into(),
                usage.messages.into(),
                usage.bytes.into(),
            ]);
        }
        output.table(&table, "The store has no workspace.")
    })
}
