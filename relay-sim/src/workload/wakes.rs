//! Wakers, and the host that carries effects out or fails to.

use proptest::{prelude::*, sample::select};
use relay_core::{EffectKind, EffectOutcome, HoldWaker, LeaseEffects, Response};
use serde::{Deserialize, Serialize};

use super::{Agent, pick};
use crate::history::Caller;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum WakeOp {
    /// Holds a waker for this many minutes.
    Hold(u8),
    Lease,
    /// Reports on an effect, from the newest back.
    Report(u8, EffectOutcome),
}

impl WakeOp {
    pub(super) fn strategy() -> impl Strategy<Value = Self> {
        (0..8u8, 0..2u8, select(EffectOutcome::ALL)).prop_map(|(kind, nth, outcome)| match kind {
            0..=3 => Self::Lease,
            4 | 5 => Self::Report(nth, outcome),
            6 => Self::Hold(1),
            _ => Self::Hold(60),
        })
    }

    pub(super) async fn perform(&self, agent: &Agent<'_>) {
        match *self {
            Self::Hold(minutes) => {
                let seconds = 60 * u32::from(minutes.clamp(1, 60));
                agent.send(HoldWaker::new().lease_seconds(seconds)).await;
            }
            Self::Lease => {
                agent.send_as(Caller::Host, LeaseEffects::new().kinds([EffectKind::Wake])).await;
            }
            Self::Report(nth, outcome) => {
                let report =
                    pick(agent.memory().effects.iter().rev(), nth).map(|e| e.report(outcome));
                if let Some(report) = report {
                    agent.send_as(Caller::Host, report).await;
                }
            }
        }
    }
}

pub(super) fn learn(agent: &Agent<'_>, response: &Response) {
    if let Response::LeaseEffects(leased) = response {
        let wakes = leased.effects.iter().filter(|effect| effect.kind == EffectKind::Wake);
        agent.memory().effects.extend(wakes.cloned());
    }
}
