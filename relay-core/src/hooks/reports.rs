//! What an event tells the relay, and so the session's watchers, about the turn.

use relay_protocol::{ErrorCode, Happening, Report};

use super::{Calls, HookEvent, HookMemory, Moment};
use crate::Result;

pub(super) async fn tell(report: Report, relay: &impl Calls) -> Result<()> {
    let happening = report.happening;
    match relay.call(report).await {
        // The host's limits may refuse the words, and what happened still matters.
        Err(error) if error.code() == ErrorCode::Invalid => {
            relay.call(Report::new(happening)).await.map(drop)
        }
        outcome => outcome.map(drop),
    }
}

impl HookEvent {
    pub(super) async fn report_arrival(
        &self,
        memory: &mut HookMemory,
        relay: &impl Calls,
    ) -> Result<()> {
        let mut reports = self.reports();
        if self.subagent.is_none()
            && let Some(checkout) = self.checkout.clone()
        {
            let place = Some((checkout, self.branch.clone()));
            // Only a move is reported, since the model may have chosen a label of its own.
            if memory.place.is_some()
                && memory.place != place
                && let Some(report) = reports.first_mut()
            {
                report.checkout.clone_from(&self.checkout);
                report.branch.clone_from(&self.branch);
                memory.place = place;
            } else if memory.place.is_none() {
                memory.place = place;
            }
        }
        for report in reports {
            tell(report, relay).await?;
        }
        Ok(())
    }

    fn reports(&self) -> Vec<Report> {
        let happenings: &[Happening] = match (self.moment, self.subagent.is_some()) {
            (Some(Moment::SubagentStop), _) => &[Happening::SubagentFinished],
            // A subagent's work is its parent's too, which would otherwise seem stalled.
            (Some(Moment::AfterTool), _) => &[Happening::Progress],
            (Some(Moment::NeedsInput), _) => &[Happening::NeedsInput],
            (_, true) => &[],
            // Only a person's word resets the guards, so a wake must not pass for one.
            (Some(Moment::Prompt), _) if self.prompted_by_relay || !self.ended_tasks.is_empty() => {
                &[Happening::TurnStarted]
            }
            (Some(Moment::Prompt), _) => &[Happening::UserPrompt],
            (Some(Moment::Failure), _) => &[Happening::Error, Happening::TurnEnded],
            (Some(Moment::Interrupt), _) => &[Happening::TurnEnded],
            _ => &[],
        };
        happenings.iter().map(|&happening| self.report(happening)).collect()
    }

    pub(super) fn report(&self, happening: Happening) -> Report {
        let mut report = Report::new(happening);
        report.text.clone_from(&self.text);
        report.mode = if self.subagent.is_none() { self.mode.clone() } else { None };
        report
    }
}
