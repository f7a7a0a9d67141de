//! Asking, answering, reading and waiting.

use std::time::Duration;

use proptest::prelude::*;
use relay_core::{
    Acknowledge, Answer, Ask, Check, MemberId, MessageId, MessageKind, NextTurn, Phase, Post,
    ReadMessage, Response, SessionId, Target, Withdraw,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Agent, pick};
use crate::history::Action;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum MailOp {
    /// Asks a peer, or with `None` whichever session it has selected.
    Ask {
        to: Option<u8>,
        expires: bool,
    },
    /// A note or a question to two peers. A careless one has a session key in its text.
    Post {
        to: [u8; 2],
        question: bool,
        careless: bool,
    },
    /// These four name a message from the newest back: one of its own if it knows of any.
    Answer {
        question: u8,
        last: bool,
    },
    Withdraw(u8),
    Acknowledge(u8),
    Read(u8),
    Check,
    NextTurn,
    /// Waits up to ten minutes for mail.
    Wait,
}

/// The messages seen so far, and whom each was for.
#[derive(Default)]
pub(super) struct Seen(Vec<(MessageId, Vec<SessionId>)>);

impl Seen {
    pub(super) fn pick(&self, nth: u8, wanted: impl Fn(&[SessionId]) -> bool) -> MessageId {
        let all = self.0.iter().rev();
        let found = pick(all.clone().filter(|(_, to)| wanted(to)), nth).or_else(|| pick(all, nth));
        found.map_or_else(|| "msg_0_none".into(), |(id, _)| id.clone())
    }

    fn add(&mut self, id: &MessageId, to: Vec<SessionId>) {
        if self.0.iter().all(|(known, _)| known != id) {
            self.0.push((id.clone(), to));
        }
    }
}

impl MailOp {
    pub(super) fn strategy() -> impl Strategy<Value = Self> {
        (0..20u8, 0..3u8, 0..4u8, any::<bool>()).prop_map(|(kind, nth, other, flag)| match kind {
            0..=2 => Self::Check,
            3 => Self::NextTurn,
            4 => Self::Read(nth),
            5 | 6 => Self::Acknowledge(nth),
            7..=10 => Self::Ask { to: (kind < 10 || other > 0).then_some(nth), expires: flag },
            11 | 12 => Self::Post { to: [nth, other], question: flag, careless: kind == 12 },
            13..=16 => Self::Answer { question: nth, last: kind < 16 },
            17 => Self::Withdraw(nth),
            _ => Self::Wait,
        })
    }

    pub(super) async fn perform(&self, agent: &Agent<'_>) {
        let label = agent.label();
        let own = agent.own().session.clone();
        let is_for_me = |to: &[SessionId]| own.as_ref().is_some_and(|own| to.contains(own));
        let received = |nth| agent.knowledge().mail.pick(nth, is_for_me);
        let text = format!("message {label}");
        match *self {
            Self::Ask { to, expires } => {
                let to = to.map_or(Target::Member(MemberId::owner()), |nth| agent.peer(nth).into());
                let mut ask = Ask::new(to, text);
                ask.ttl_seconds = expires.then_some(30 + label);
                ask.request_id = agent.request_id();
                agent.send(ask).await;
            }
            Self::Post { to, question, careless } => {
                let key = if careless { agent.knowledge().newest_key().cloned() } else { None };
                let text = key.map_or(text.clone(), |key| format!("{text}: use {}", key.expose()));
                let kind = if question { MessageKind::Question } else { MessageKind::Note };
                let mut post = Post::new(kind, text).to(to.map(|nth| agent.peer(nth)));
                post.ttl_seconds = Some(600 + label);
                post.request_id = agent.request_id();
                agent.send(post).await;
            }
            Self::Answer { question, last } => {
                let phase = if last { Phase::Final } else { Phase::Progress };
                let mut answer = Answer::new(received(question), text).phase(phase);
                answer.request_id = agent.request_id();
                agent.send(answer).await;
            }
            Self::Withdraw(nth) => {
                let sent = agent.knowledge().mail.pick(nth, |to| !is_for_me(to));
                agent.send(Withdraw::new(sent)).await;
            }
            Self::Acknowledge(nth) => agent.send(Acknowledge::one(received(nth))).await,
            Self::Read(nth) => agent.send(ReadMessage::new(received(nth))).await,
            Self::Check => agent.send(Check::new()).await,
            Self::NextTurn => agent.send(NextTurn::new()).await,
            Self::Wait => _ = wait(agent).await,
        }
    }
}

/// Says whether mail came.
pub(super) async fn wait(agent: &Agent<'_>) -> bool {
    let Ok((client, caller)) = agent.client(agent.caller()) else { return false };
    let call = agent.begin(caller, Action::Wait).await;
    let waited = client.wait(Duration::from_secs(600)).await;
    agent.end(call, waited.clone().map(|waited| json!(waited)));
    waited.is_ok_and(|waited| !waited.timed_out)
}

pub(super) fn learn(agent: &Agent<'_>, response: &Response) {
    let seen = &mut agent.knowledge().mail;
    match response {
        Response::Ask(sent) | Response::Post(sent) | Response::Answer(sent) => {
            seen.add(
                &sent.message_id,
                sent.deliveries.iter().map(|d| d.session_id.clone()).collect(),
            );
        }
        Response::Check(relay_core::Checked { inbox, .. }) | Response::NextTurn(inbox) => {
            for message in &inbox.messages {
                seen.add(&message.id, message.to.clone());
            }
        }
        _ => {}
    }
}
