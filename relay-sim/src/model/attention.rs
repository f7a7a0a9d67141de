//! Subscriptions, schedules, and questions for people.

use std::time::Duration;

use relay_core::{
    AnswerUserQuestion, CancelSchedule, CreateSchedule,
    ErrorCode::{self, Conflict, Invalid, NotFound},
    MessageKind, Subscribe, Timestamp, UserQuestionId,
    UserQuestionState::{self, Answered, Cancelled, Pending, Withdrawn},
    WithdrawUserQuestion,
};
use serde_json::json;

use super::{Model, Name, Now, Outcome, mail::Message};

#[derive(Clone, Hash)]
pub(super) struct Schedule {
    name: Name,
    setter: Name,
    target: Name,
    pub next_at: Timestamp,
    every: Option<Duration>,
    prompts: u32,
}

#[derive(Clone, Hash)]
pub(super) struct UserQuestion {
    name: Name,
    asker: Name,
    state: UserQuestionState,
    answer: Option<String>,
    /// Whether a job is blocked on it, so that its answer is for whoever takes that next.
    is_about_job: bool,
}

impl Schedule {
    fn last_prompt(&self) -> Name {
        format!("{}.{}", self.name, self.prompts).into()
    }
}

impl Model {
    /// The invariants judge what a watcher is then told.
    pub(super) fn subscribe(&mut self, own: &Name, wanted: &Subscribe, now: &Now<'_>) -> Outcome {
        let mut watched = Vec::new();
        for session in wanted.sessions.iter().filter(|session| session.as_str() != "all") {
            let name = self.names.of(session);
            self.must_reach(own, &name)?;
            if name == *own {
                return Err(Invalid);
            }
            watched.push(name);
        }
        self.sessions.get(own)?.is_watcher = true;
        self.has_watchers = true;
        Ok(json!({"subscription_id": now.name('b'), "watcher_id": own, "sessions": watched}))
    }

    /// This state, and each in which one more watcher has had mail.
    pub(super) fn with_watchers_told(self) -> Vec<Self> {
        let untold = self.sessions.all.iter().filter(|(_, it)| it.is_watcher && !it.has_history);
        let tell = |(name, _)| {
            let mut state = self.clone();
            state.sessions.get(name).ok()?.has_history = true;
            Some(state)
        };
        let mut states: Vec<_> = untold.filter_map(tell).collect();
        states.insert(0, self);
        states
    }
    pub(super) fn create_schedule(
        &mut self,
        own: &Name,
        create: &CreateSchedule,
        now: &Now<'_>,
    ) -> Outcome {
        let every =
            create.every_minutes.map(|minutes| Duration::from_secs(60 * u64::from(minutes)));
        let next_at = create.at.unwrap_or(now.time + every.unwrap_or_default());
        if next_at <= now.time {
            return Err(Invalid);
        }
        let target = match &create.session {
            Some(other) if self.names.of(other) != *own => {
                self.addressee(own, &other.clone().into())?
            }
            _ => own.clone(),
        };
        self.must_have_room(&target, now)?;
        let name = now.name('h');
        let created = json!({"schedule_id": name, "session_id": target, "next_at": next_at});
        self.schedules.push(Schedule {
            name,
            setter: own.clone(),
            target,
            next_at,
            every,
            prompts: 0,
        });
        self.durable = true;
        Ok(created)
    }

    pub(super) fn cancel_schedule(&mut self, own: &Name, cancel: &CancelSchedule) -> Outcome {
        let name = self.names.of(&cancel.schedule_id);
        let is_it = |s: &Schedule| s.name == name && (s.setter == *own || s.target == *own);
        let ended = self.schedules.remove(self.schedules.iter().position(is_it).ok_or(NotFound)?);
        self.withdraw_if_pending(&ended.last_prompt(), &ended.target);
        Ok(json!({}))
    }

    /// One prompt stands for every slot up to `until`, since no one can read it in between.
    pub(super) fn reach_slot(&mut self, at: usize, until: Timestamp) {
        let mut schedule = self.schedules.remove(at);
        if !self.is_queued(&schedule.last_prompt(), &schedule.target) {
            schedule.prompts += 1;
            if schedule.setter != schedule.target
                && !self.may_reach(&schedule.setter, &schedule.target)
            {
                return self.notify(schedule.last_prompt(), schedule.setter);
            }
            let prompt = Message::new(schedule.last_prompt(), MessageKind::Prompt, None, None);
            _ = self.deliver(prompt, vec![schedule.target.clone()]);
        }
        let Some(every) = schedule.every else { return };
        let reached = until.max(schedule.next_at);
        while schedule.next_at <= reached {
            schedule.next_at = schedule.next_at + every;
        }
        self.schedules.insert(at, schedule);
    }

    pub(super) fn ask_user(&mut self, own: &Name, now: &Now<'_>) -> Outcome {
        let name = now.name('q');
        let asker = own.clone();
        self.questions.push(UserQuestion {
            name,
            asker,
            state: Pending,
            answer: None,
            is_about_job: false,
        });
        self.durable = true;
        Ok(json!({"question_id": now.name('q'), "state": Pending}))
    }

    pub(super) fn ask_about_job(&mut self, own: &Name, now: &Now<'_>) {
        let name = now.name('q');
        let asker = own.clone();
        self.questions.push(UserQuestion {
            name,
            asker,
            state: Pending,
            answer: None,
            is_about_job: true,
        });
    }

    pub(super) fn cancel_user_question(&mut self, name: &Name) {
        for question in
            self.questions.iter_mut().filter(|it| it.name == *name && it.state == Pending)
        {
            question.state = Cancelled;
        }
    }

    fn user_question(&mut self, id: &UserQuestionId) -> Result<&mut UserQuestion, ErrorCode> {
        let name = self.names.of(id);
        self.questions.iter_mut().find(|question| question.name == name).ok_or(NotFound)
    }

    pub(super) fn answer_user_question(
        &mut self,
        answer: &AnswerUserQuestion,
        now: &Now<'_>,
    ) -> Outcome {
        let question = self.user_question(&answer.question_id)?;
        match question.state {
            Answered if question.answer == answer.text => {}
            Pending => {
                question.state = Answered;
                question.answer = answer.text.clone();
                let UserQuestion { name, asker, is_about_job, .. } = question.clone();
                if is_about_job {
                    self.unblock_job(&name, now);
                } else {
                    self.notify(now.name('m'), asker);
                }
            }
            _ => return Err(Conflict),
        }
        Ok(json!({"state": Answered, "answer": answer.text}))
    }

    pub(super) fn withdraw_user_question(
        &mut self,
        own: &Name,
        withdraw: &WithdrawUserQuestion,
    ) -> Outcome {
        let question = self.user_question(&withdraw.question_id)?;
        match std::mem::replace(&mut question.state, Withdrawn) {
            _ if question.asker != *own => Err(NotFound),
            Pending | Withdrawn => Ok(json!({"state": Withdrawn})),
            _ => Err(Conflict),
        }
    }

    pub(super) fn end_attention(&mut self, closed: &Name) {
        self.schedules.retain(|schedule| schedule.setter != *closed && schedule.target != *closed);
        let open = self
            .questions
            .iter_mut()
            .filter(|q| q.asker == *closed && q.state == Pending && !q.is_about_job);
        for question in open {
            question.state = Cancelled;
        }
    }
}
