//! `relay claims`.

use clap::{Args, Subcommand};
use relay_core::{Configure, ListClaims, ReleaseClaim};

use crate::{
    context::Context,
    failure::Outcome,
    output::{Tone, ago},
    table::{Cell, Table},
};

#[derive(Debug, Args)]
pub(crate) struct Claims {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// End a session's claim
    Free { session: String, resource: String },
    /// Say whether resources that differ only in letter case are one, as files are on macOS
    IgnoreCase {
        #[arg(value_parser = ["on", "off"])]
        switch: String,
    },
}

impl Claims {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let output = &context.output;
        match self.action {
            Some(Action::Free { session, resource }) => {
                let freed = context.decide(ReleaseClaim::new(resource).holder(session))?;
                let said = if freed.released { "Freed." } else { "It holds no such claim." };
                output.data(&freed, |output| output.line(said))
            }
            Some(Action::IgnoreCase { switch }) => {
                let settings = context.decide(Configure::new().ignore_case(switch == "on"))?;
                output.data(&settings, |output| output.line("Done."))
            }
            None => {
                let listed = context.administrator()?.call(ListClaims::new())?;
                let mut table =
                    Table::new(["RESOURCE", "SESSION", "MODE", "ENDS", "FENCE", "REASON"]);
                for claim in &listed.claims {
                    table.row([
                        Cell::toned(&claim.resource, Tone::Strong),
                        (&claim.handle).into(),
                        claim.mode.into(),
                        ago(claim.expires_at).into(),
                        claim.fence.into(),
                        claim.reason.as_deref().unwrap_or_default().into(),
                    ]);
                }
                output.damaged(&listed.damaged);
                output.data(&listed, |output| output.table(&table, "Nothing is claimed."))
            }
        }
    }
}
