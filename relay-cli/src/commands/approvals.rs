//! `relay approve` and `deny`.

use clap::Args;
use relay_core::{Approval, ApprovalState, ListApprovals, SettleApproval};

use crate::{
    caller::BlockingCaller,
    context::Context,
    failure::Outcome,
    names::Names,
    output::{Output, ago},
    terminal::Tone,
};

#[derive(Debug, Args)]
pub(crate) struct Settle {
    /// The approval. Without it, the command lists those that are pending
    id: Option<String>,
    /// A word to the agent
    note: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    Approve,
    Deny,
}

impl Settle {
    pub(crate) fn run(self, context: &Context, verdict: Verdict) -> Outcome {
        let Some(id) = self.id else {
            let caller = context.administrator()?;
            let mut listed = caller.call(ListApprovals::new())?;
            listed.approvals.retain(|approval| approval.state == ApprovalState::Pending);
            return context.output.data(&listed, |output| {
                if listed.approvals.is_empty() {
                    output.remark("Nothing is waiting for approval.");
                }
                show(output, &caller, &listed.approvals)
            });
        };
        let approve = verdict == Verdict::Approve;
        let decided = context.decide(SettleApproval::new(id, approve).note(self.note.join(" ")))?;
        context
            .output
            .data(&decided, |output| output.line(format!("{} {}", decided.id, decided.state)))
    }
}

/// Not a table, which would cut what the person is asked to allow.
pub(super) fn show(output: &Output, caller: &BlockingCaller, approvals: &[Approval]) -> Outcome {
    let mut names = Names::new(caller);
    for approval in approvals {
        let state = match approval.state {
            ApprovalState::Pending => "needs approval".to_owned(),
            state => format!("was {state}"),
        };
        output.spans(&[
            (Tone::Strong, &names.of(&approval.session_id)),
            (Tone::Plain, &format!("  {state} ({}), {}", approval.kind, ago(approval.asked_at))),
            (Tone::Faint, &format!("  {}", approval.id)),
        ])?;
        let whole = approval.action.as_ref().map(|action| format!("It wants to {action}"));
        output.quoted(Tone::Plain, whole.as_ref().unwrap_or(&approval.summary))?;
        if let Some(prompt) = &approval.prompt {
            output.quoted(Tone::Plain, prompt)?;
        }
        output.line("")?;
    }
    Ok(())
}
