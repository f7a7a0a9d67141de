//! Opening, handing over, leaving and closing; intents and selections.

use proptest::prelude::*;
use relay_core::{
    ClearIntent, Close, Handover, Heartbeat, Leave, Open, ReadEvents, ReadSession, Response,
    Select, SetIntent, Sweep,
};
use serde::{Deserialize, Serialize};

use super::{Agent, Op, Via};
use crate::history::Caller;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum SessionOp {
    /// Opens its own conversation, or another. `named` asks for the id `lead`, as a host may.
    Open {
        conversation: Option<u8>,
        keyed: bool,
        named: bool,
    },
    /// Takes a session over from its latest known generation, into a new conversation or this one.
    /// A stale one names the generation before.
    TakeOver {
        session: u8,
        conversation: Option<u8>,
        keyed: bool,
        #[serde(default)]
        stale: bool,
    },
    Heartbeat,
    Leave,
    /// Leaves, comes back, and leaves again.
    Waver,
    Close,
    /// Ends its process. Its next open names a new one.
    Die,
    Sweep,
    Read(u8),
    ReadEvents,
    SetIntent,
    ClearIntent,
    Select {
        target: u8,
        expected: Option<u8>,
    },
}

impl SessionOp {
    pub(crate) const OPEN: Self = Self::Open { conversation: None, keyed: true, named: false };

    pub(super) fn strategy() -> impl Strategy<Value = Self> {
        let parts = (0..22u8, 0..5u8, 0..8u8, any::<bool>());
        parts.prop_map(|(kind, session, other, keyed)| {
            let other = (other >= 4).then(|| other - 4);
            match kind {
                0 | 1 => Self::Heartbeat,
                2 | 3 => Self::Read(session),
                4..=6 => Self::SetIntent,
                7 => Self::ClearIntent,
                8 => Self::Leave,
                9 | 10 => Self::Close,
                11 | 12 => Self::Open { conversation: other, keyed, named: false },
                13 | 14 => Self::Open { conversation: other, keyed, named: true },
                15..=18 => {
                    Self::TakeOver { session, conversation: other, keyed, stale: kind == 18 }
                }
                19 => Self::Die,
                20 => Self::Sweep,
                _ => Self::Select { target: session, expected: other },
            }
        })
    }

    /// All but selections, of which the model knows one member's.
    pub(super) fn of_any_member() -> impl Strategy<Value = Self> {
        Self::strategy().prop_map(|op| match op {
            Self::Select { .. } => Self::OPEN,
            op => op,
        })
    }

    /// One session that is taken back and forth while whoever has it writes.
    pub(super) fn contested() -> impl Strategy<Value = Self> {
        (0..8u8, any::<bool>()).prop_map(|(kind, keyed)| match kind {
            0 => Self::Heartbeat,
            1..=4 => Self::SetIntent,
            _ => Self::TakeOver { session: 0, conversation: None, keyed, stale: false },
        })
    }

    /// Mostly one conversation that comes and goes, so that the workspace stays provisional a while.
    pub(super) fn lone() -> impl Strategy<Value = Op> {
        (0..40u8, 0..3u8, any::<bool>()).prop_map(|(kind, nth, named)| {
            Op::Session(match kind {
                0 => Self::ReadEvents,
                1 | 2 => Self::Read(nth),
                3 => Self::Heartbeat,
                4..=11 => Self::SetIntent,
                12 => Self::Leave,
                13..=21 => Self::Close,
                22..=32 => Self::Open { conversation: Some(0), keyed: nth == 1, named },
                33 => Self::Open { conversation: None, keyed: false, named },
                34 => {
                    Self::TakeOver { session: nth, conversation: None, keyed: false, stale: false }
                }
                35 => return Op::Neighbour,
                36 | 37 => return Op::Use(Via::Conversation(nth)),
                _ => return Op::Use(Via::Client(nth)),
            })
        })
    }

    pub(super) async fn perform(&self, agent: &Agent<'_>) {
        match *self {
            Self::Open { conversation, keyed, named } => {
                let conversation =
                    conversation.map_or_else(|| agent.conversation(), |n| format!("c{n}"));
                let mut open = opening(agent, conversation).keyed(keyed);
                open.session_id = named.then(|| "lead".into());
                agent.send_as(agent.sessionless(), open).await;
            }
            Self::TakeOver { session, conversation, keyed, stale } => {
                let conversation = conversation.map_or_else(|| 100 + agent.label(), u32::from);
                let (session, generation) = agent.session(session);
                let generation = generation.saturating_sub(stale.into());
                let open = opening(agent, format!("c{conversation}")).keyed(keyed);
                agent
                    .send_as(agent.sessionless(), open.handover(Handover::new(session, generation)))
                    .await;
            }
            Self::Heartbeat => agent.send(Heartbeat::new()).await,
            Self::Leave => agent.send(Leave::new()).await,
            Self::Waver => {
                agent.send(Leave::new()).await;
                agent.send(Heartbeat::new()).await;
                agent.send(Leave::new()).await;
            }
            Self::Close => agent.send(Close::new()).await,
            Self::Die => {
                let process = agent.own().process.take();
                if let Some(process) = &process {
                    agent.node.end_process(process);
                }
            }
            Self::Sweep => agent.send_as(Caller::Host, Sweep::new()).await,
            Self::Read(nth) => {
                agent.send_as(Caller::Host, ReadSession::new(agent.session(nth).0)).await;
            }
            Self::ReadEvents => agent.send_as(Caller::Host, ReadEvents::new().limit(1)).await,
            Self::SetIntent => {
                agent.send(SetIntent::new(format!("intent {}", agent.label()))).await;
            }
            Self::ClearIntent => agent.send(ClearIntent::new()).await,
            Self::Select { target, expected } => {
                let mut select = Select::new(agent.peer(target));
                select.expected = expected.map(|nth| agent.peer(nth).into());
                agent.send(select).await;
            }
        }
    }
}

fn opening(agent: &Agent<'_>, conversation: String) -> Open {
    let process = agent.own().process.get_or_insert_with(|| agent.node.start_process()).clone();
    Open::new("sim", conversation).process(process)
}

pub(super) fn learn(agent: &Agent<'_>, response: &Response) {
    let (id, generation) = match response {
        Response::Open(opened) => (&opened.session_id, Some(opened.generation)),
        Response::Check(checked) => (&checked.session_id, None),
        _ => return,
    };
    agent.own().session = Some(id.clone());
    let sessions = &mut agent.knowledge().sessions;
    match sessions.iter_mut().find(|(known, _)| known == id) {
        Some((_, known)) => *known = generation.unwrap_or(*known),
        None => sessions.push((id.clone(), generation.unwrap_or(0))),
    }
}
