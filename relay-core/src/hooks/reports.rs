//! What an event tells the relay, and so the session's watchers, about the turn.

use relay_protocol::{Happening, Report};

use super::{HookEvent, Moment};

impl HookEvent {
    /// What is reported as the event arrives.
    pub(super) fn reports(&self) -> Vec<Report> {
        let happenings: &[Happening] = match (self.moment, self.subagent.is_some()) {
            (Some(Moment::SubagentStop), _) => &[Happening::SubagentFinished],
            // A subagent's work is its parent's too, which would otherwise seem stalled.
            (Some(Moment::AfterTool), _) => &[Happening::Progress],
            (Some(Moment::NeedsInput), _) => &[Happening::NeedsInput],
            (_, true) => &[],
            // Only a person's word resets the guards, so a wake must not pass for one.
            (Some(Moment::Prompt), _) if self.prompted_by_relay => &[Happening::TurnStarted],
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
        report.mode = self.mode.clone().filter(|_| self.subagent.is_none());
        report
    }
}
