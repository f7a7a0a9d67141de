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
    /// Leases, reports on the newest effect, and leases again after a rest, as a host would.
    Serve(EffectOutcome),
}

impl WakeOp {
    pub(super) fn strategy() -> impl Strategy<Value = Self> {
        (0..8u8, 0..2u8, select(EffectOutcome::ALL)).prop_map(|(kind, nth, outcome)| match kind {
            0 | 1 => Self::Lease,
            2 | 3 => Self::Serve(outcome),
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
            Self::Lease => lease(agent).await,
            Self::Report(nth, outcome) => report(agent, nth, outcome).await,
            Self::Serve(outcome) => {
                lease(agent).await;
                report(agent, 0, outcome).await;
                agent.sleep(90).await;
                lease(agent).await;
            }
        }
    }
}

async fn lease(agent: &Agent<'_>) {
    agent.send_as(Caller::Host, LeaseEffects::new().kinds([EffectKind::Wake])).await;
}

async fn report(agent: &Agent<'_>, nth: u8, outcome: EffectOutcome) {
    let report =
        pick(agent.knowledge().effects.iter().rev(), nth).map(|effect| effect.report(outcome));
    if let Some(report) = report {
        agent.send_as(Caller::Host, report).await;
    }
}

pub(super) fn learn(agent: &Agent<'_>, response: &Response) {
    if let Response::LeaseEffects(leased) = response {
        let wakes = leased.effects.iter().filter(|effect| effect.kind == EffectKind::Wake);
        agent.knowledge().effects.extend(wakes.cloned());
    }
}
