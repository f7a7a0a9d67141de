//! Questions for people, which no agent can answer.

use relay_protocol::{UserQuestionState::*, *};

use super::watchers;
use crate::{
    Result,
    limits::seconds,
    machines::user_question,
    port::{Access, Index},
    records::{
        SessionRecord,
        user_questions::{BY_AGE, BY_ASKER, BY_SESSION},
    },
    rules::{Actor, Input, Rule, Tx, callers::forbidden, effects, messages, teams::steering},
    text::quote,
    view::{IntoKey, Record},
};

fn store(tx: &mut Tx<'_>, question: &UserQuestion) {
    let UserQuestion { id: question_id, asker_id, session_id, state, .. } = question.clone();
    tx.emit(EventKind::UserQuestionChanged { question_id, asker_id, session_id, state });
    tx.put(question.clone());
}

async fn pending_by(
    tx: &mut Tx<'_>,
    index: &'static Index,
    session: &SessionId,
) -> Result<Vec<UserQuestion>> {
    Ok(tx.scan(UserQuestion::by(index, (session, false), tx.limits.user_questions)).await?.records)
}

/// The pending questions that were asked for a session.
pub(in crate::rules) async fn pending(
    tx: &mut Tx<'_>,
    session: &SessionId,
) -> Result<Vec<UserQuestion>> {
    pending_by(tx, BY_SESSION, session).await
}

pub(super) async fn cancel_all(tx: &mut Tx<'_>, session: &SessionId) -> Result<()> {
    for index in [BY_SESSION, BY_ASKER] {
        for mut question in pending_by(tx, index, session).await? {
            settle(tx, &mut question, Cancelled)?;
        }
    }
    Ok(())
}

/// Settles a question, and says whether that changed it.
fn settle(tx: &mut Tx<'_>, question: &mut UserQuestion, state: UserQuestionState) -> Result<bool> {
    let too_late =
        |settled| Error::new(ErrorCode::Conflict, format!("{} is already {settled}", question.id));
    let moves = user_question::settles(question.state, state).map_err(too_late)?;
    if moves {
        (question.state, question.settled_at) = (state, Some(tx.now));
        store(tx, question);
    }
    Ok(moves)
}

fn is_concerned(actor: &Actor, question: &UserQuestion) -> bool {
    let takes_part = |own: &SessionId| *own == question.asker_id || *own == question.session_id;
    actor.oversees(&question.member_id) || actor.session_id().is_some_and(takes_part)
}

async fn find(tx: &mut Tx<'_>, actor: &Actor, id: &UserQuestionId) -> Result<UserQuestion> {
    tx.get(id).await?.filter(|question| is_concerned(actor, question)).ok_or_else(|| {
        Error::new(
            ErrorCode::NotFound,
            format!("you have no question {}; list them", quote(id.as_str())),
        )
    })
}

/// Tells the asker and the session asked for, whether or not they subscribe.
async fn tell(tx: &mut Tx<'_>, question: &UserQuestion, outcome: &str) -> Result<Vec<SessionId>> {
    let mut told = vec![question.asker_id.clone(), question.session_id.clone()];
    told.dedup();
    for session in &told {
        let text =
            format!("question_answered: {} ({}) {outcome}", question.id, quote(&question.question));
        messages::notify(tx, session, text).await?;
    }
    Ok(told)
}

impl Rule for AskUser {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        let limits = input.limits;
        input.text("question", &mut self.question, limits.user_question_chars)?;
        input.list("options", &self.options, limits.options)?;
        self.options
            .iter_mut()
            .try_for_each(|option| input.text("options", option, limits.option_chars))?;
        input.optional("recommendation", &mut self.recommendation, limits.user_question_chars)?;
        input.optional("detail", &mut self.detail, limits.detail_chars)?;
        input.ids("session", &self.session)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<UserQuestion> {
        let asker = actor.session(tx).await?;
        let session = steering::own_or_promptable(tx, actor, self.session.as_ref()).await?;
        for (index, side) in [(BY_SESSION, &session), (BY_ASKER, &asker)] {
            let max = tx.limits.user_questions;
            if pending_by(tx, index, &side.id).await?.len() >= max {
                let message =
                    format!("{} has {max} questions pending; withdraw one, or wait", side.handle);
                return Err(Error::new(ErrorCode::Limit, message));
            }
        }
        let Self { question, options, recommendation, detail, urgency, .. } = self.clone();
        let question = make!(UserQuestion {
            id: tx.host.new_id("uq"),
            state: Pending,
            asker_id: asker.id.clone(),
            session_id: session.id.clone(),
            member_id: session.member.clone(),
            question,
            options,
            recommendation,
            detail,
            urgency,
            option: None,
            answer: None,
            asked_at: tx.now,
            settled_at: None,
            redacted: tx.redacted,
        });
        store(tx, &question);
        if urgency == Urgency::Now {
            effects::raise_once(tx, EffectKind::Push, &session.id).await?;
        }
        watchers::announce(
            tx,
            &session,
            WatchEvent::QuestionAsked,
            &question.question,
            &[asker.id],
        )
        .await?;
        Ok(question)
    }
}

impl Rule for WithdrawUserQuestion {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("question_id", &self.question_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<UserQuestion> {
        let mut question = find(tx, actor, &self.question_id).await?;
        if actor.session_id() != Some(&question.asker_id) {
            return Err(forbidden("only its asker withdraws a question"));
        }
        settle(tx, &mut question, Withdrawn).map(|_| question)
    }
}

/// The option that a person means: by its text first, since options may be numbers themselves.
fn pick(options: &[String], given: &str) -> Result<String> {
    let given = given.trim();
    let by_number = || options.get(given.parse::<usize>().ok()?.checked_sub(1)?);
    let by_text =
        options.iter().find(|option| option.trim().to_lowercase() == given.to_lowercase());
    by_text.or_else(by_number).cloned().ok_or_else(|| {
        let listed: Vec<_> = options.iter().map(|option| quote(option)).collect();
        Error::invalid(
            "option",
            format_args!("takes one of [{}] or its number; or answer in text", listed.join(", ")),
        )
    })
}

impl Rule for AnswerUserQuestion {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("question_id", &self.question_id)?;
        input.optional("option", &mut self.option, input.limits.option_chars)?;
        input.optional("text", &mut self.text, input.limits.detail_chars)?;
        if self.option.is_none() && self.text.is_none() {
            return Err(Error::invalid("text", "or option is needed"));
        }
        Ok(())
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<UserQuestion> {
        actor.must_be_verified("answer a question that is meant for one")?;
        let mut question = find(tx, actor, &self.question_id).await?;
        let answer = (
            self.option.as_ref().map(|given| pick(&question.options, given)).transpose()?,
            self.text.clone(),
        );
        if question.state == Answered
            && answer != (question.option.clone(), question.answer.clone())
        {
            return Err(Error::new(
                ErrorCode::Conflict,
                format!("{} has another answer already", question.id),
            ));
        }
        (question.option, question.answer) = answer;
        if settle(tx, &mut question, Answered)? {
            let parts: Vec<_> =
                [&question.option, &question.answer].into_iter().flatten().collect();
            let quoted: Vec<_> = parts.iter().map(|part| quote(part)).collect();
            let told = tell(
                tx,
                &question,
                &format!("was answered by a person: {}", quoted.join(", and ")),
            )
            .await?;
            let session: SessionRecord = tx.need(&question.session_id).await?;
            let text = parts.into_iter().cloned().collect::<Vec<_>>().join("; ");
            watchers::announce(tx, &session, WatchEvent::QuestionAnswered, &text, &told).await?;
        }
        Ok(question)
    }
}

impl Rule for DismissUserQuestion {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("question_id", &self.question_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<UserQuestion> {
        actor.must_be_verified("dismiss a question that is meant for one")?;
        let mut question = find(tx, actor, &self.question_id).await?;
        if settle(tx, &mut question, Dismissed)? {
            tell(tx, &question, "was dismissed by a person, with no answer.").await?;
        }
        Ok(question)
    }
}

impl Rule for ListUserQuestions {
    const ACCESS: Access = Access::Read;

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<UserQuestions> {
        let sources = match actor.administers(Role::Member) {
            true => vec![(BY_AGE, ().key())],
            false => vec![(BY_SESSION, actor.own_id()?.key()), (BY_ASKER, actor.own_id()?.key())],
        };
        let (since, mut questions) =
            (tx.now - seconds(tx.limits.settled_question_seconds), Vec::new());
        for (index, prefix) in sources {
            let scan = |settled: bool| {
                UserQuestion::by(index, [prefix.clone(), settled.key()].concat(), tx.limits.scan)
            };
            for scan in [scan(false), scan(true).after(since)] {
                questions.extend(tx.scan(scan).await?.records);
            }
        }
        questions.retain(|question| is_concerned(actor, question));
        questions.sort_by_key(|q| (q.settled_at.map(std::cmp::Reverse), q.asked_at, q.id.clone()));
        questions.dedup_by(|a, b| a.id == b.id);
        Ok(make!(UserQuestions { questions }))
    }
}
