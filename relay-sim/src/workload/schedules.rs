//! Schedules, and questions for people.

use std::time::Duration;

use proptest::prelude::*;
use relay_core::{
    AnswerUserQuestion, AskUser, CancelSchedule, CreateSchedule, Response, ScheduleId,
    UserQuestionId, WithdrawUserQuestion,
};
use serde::{Deserialize, Serialize};

use super::{Agent, pick};
use crate::history::Caller;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum ScheduleOp {
    /// A prompt in a minute or two, for itself or a peer. A series repeats every five minutes.
    Create {
        peer: Option<u8>,
        series: bool,
    },
    /// This one, and the last two, count from the newest back.
    Cancel(u8),
    AskUser,
    /// Answers as the owner.
    AnswerAsUser(u8),
    WithdrawFromUser(u8),
}

#[derive(Default)]
pub(super) struct Seen {
    schedules: Vec<ScheduleId>,
    questions: Vec<UserQuestionId>,
}

impl ScheduleOp {
    pub(super) fn strategy() -> impl Strategy<Value = Self> {
        (0..12u8, 0..2u8, any::<bool>()).prop_map(|(kind, nth, own)| match kind {
            0..=4 => Self::Create { peer: (!own).then_some(nth), series: kind > 1 },
            5 => Self::Cancel(nth),
            6 | 7 => Self::AskUser,
            8..=10 => Self::AnswerAsUser(nth),
            _ => Self::WithdrawFromUser(nth),
        })
    }

    pub(super) async fn perform(&self, agent: &Agent<'_>) {
        let label = agent.label();
        let question = |nth| pick(agent.knowledge().schedules.questions.iter().rev(), nth).cloned();
        match *self {
            Self::Create { peer, series } => {
                let at = agent.node.now() + Duration::from_secs((60 + label).into());
                let mut create = CreateSchedule::new(format!("prompt {label}")).at(at);
                create.every_minutes = series.then_some(5);
                create.request_id = agent.request_id();
                create.session = peer.map(|nth| agent.peer(nth).into());
                agent.send(create).await;
            }
            Self::Cancel(nth) => {
                let id = pick(agent.knowledge().schedules.schedules.iter().rev(), nth).cloned();
                let Some(id) = id else { return };
                agent.send(CancelSchedule::new(id)).await;
            }
            Self::AskUser => {
                let mut ask = AskUser::new(format!("question {label}"));
                ask.request_id = agent.request_id();
                agent.send(ask).await;
            }
            Self::AnswerAsUser(nth) => {
                let Some(id) = question(nth) else { return };
                let answer = AnswerUserQuestion::new(id).text(format!("answer {label}"));
                agent.send_as(Caller::Person, answer).await;
            }
            Self::WithdrawFromUser(nth) => {
                let Some(id) = question(nth) else { return };
                agent.send(WithdrawUserQuestion::new(id)).await;
            }
        }
    }
}

pub(super) fn learn(agent: &Agent<'_>, response: &Response) {
    let seen = &mut agent.knowledge().schedules;
    match response {
        Response::CreateSchedule(schedule) => seen.schedules.push(schedule.id.clone()),
        Response::AskUser(question) => seen.questions.push(question.id.clone()),
        _ => {}
    }
}
