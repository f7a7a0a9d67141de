//! Questions for people, which no agent can answer.

mod machine;
pub(crate) mod records;
mod tool;

use relay_protocol::{
    AnswerUserQuestion, AskUser, DismissUserQuestion, EffectKind, Error, ErrorCode, EventKind,
    ListUserQuestions, Role, SessionId, Timestamp, Urgency, UserQuestion, UserQuestionId,
    UserQuestionState, UserQuestions, WatchEvent, WithdrawUserQuestion, make,
};

use crate::{
    Result,
    features::{
        discovery::selections,
        effects, mail,
        mail::Exemption,
        pairs::machine::is_remote,
        seams,
        sessions::records::SessionRecord,
        user_questions::records::{BY_AGE, BY_ASKER, BY_SESSION},
        watching::watchers,
    },
    frame::{Actor, Feature, History, Input, OrSkip, PAGE, Pass, Rule, Tx, forbidden, kinds},
    limits::{
        SETTLED_QUESTION_SECONDS, USER_QUESTION_OPTION_CHARS, USER_QUESTION_OPTIONS, seconds,
    },
    port::{Access, Index, Key},
    text::quote,
    view::{IntoKey, Record},
};

pub(super) static FEATURE: Feature =
    Feature { records: kinds![UserQuestion: history], tools: &[tool::TOOL], ..Feature::EMPTY };

pub(crate) fn store(tx: &mut Tx<'_>, question: &UserQuestion) {
    let UserQuestion { id: question_id, asker_id, session_id, state, .. } = question.clone();
    tx.emit(EventKind::UserQuestionChanged { question_id, asker_id, session_id, state });
    tx.put(question.clone());
}

async fn pending_by(
    tx: &mut Tx<'_>,
    index: &'static Index,
    session: &SessionId,
) -> Result<Vec<UserQuestion>> {
    Ok(tx.scan_all(UserQuestion::by(index, (session, false), 32)).await?.records)
}

/// The pending questions that were asked for a session.
pub(crate) async fn pending(tx: &mut Tx<'_>, session: &SessionId) -> Result<Vec<UserQuestion>> {
    pending_by(tx, BY_SESSION, session).await
}

/// A question about a job stays, since its answer is for whoever has the job then.
pub(crate) async fn cancel_all(tx: &mut Tx<'_>, session: &SessionId) -> Result<()> {
    for index in [BY_SESSION, BY_ASKER] {
        for mut question in pending_by(tx, index, session).await? {
            if question.job_id.is_none() {
                settle(tx, &mut question, UserQuestionState::Cancelled)?;
            }
        }
    }
    Ok(())
}

/// Settles a question, and says whether that changed it.
fn settle(tx: &mut Tx<'_>, question: &mut UserQuestion, state: UserQuestionState) -> Result<bool> {
    let too_late =
        |settled| Error::new(ErrorCode::Conflict, format!("{} is already {settled}", question.id));
    let moves = machine::settles(question.state, state).map_err(too_late)?;
    if moves {
        question.state = state;
        question.settled_at = Some(tx.now);
        store(tx, question);
    }
    Ok(moves)
}

/// Settles a question as its job, or its own relay, would have it, unless it is settled already.
pub(crate) async fn follow(
    tx: &mut Tx<'_>,
    id: &UserQuestionId,
    state: UserQuestionState,
) -> Result<()> {
    if state != UserQuestionState::Pending
        && let Some(mut copy) = tx.get::<UserQuestion>(id).await.or_skip()?
        && copy.state == UserQuestionState::Pending
    {
        settle(tx, &mut copy, state)?;
    }
    Ok(())
}

/// Takes back an answer that a paired relay refused, and leaves the question in `state`.
pub(crate) async fn take_back(
    tx: &mut Tx<'_>,
    id: &UserQuestionId,
    state: UserQuestionState,
) -> Result<()> {
    if let Some(mut copy) = tx.get::<UserQuestion>(id).await? {
        copy.option = None;
        copy.answer = None;
        copy.state = state;
        copy.settled_at = (state != UserQuestionState::Pending).then_some(tx.now);
        store(tx, &copy);
    }
    Ok(())
}

fn is_concerned(actor: &Actor, question: &UserQuestion) -> bool {
    let takes_part = |own: &SessionId| *own == question.asker_id || *own == question.session_id;
    actor.oversees(&question.member_id) || actor.session_id().is_some_and(takes_part)
}

async fn find(tx: &mut Tx<'_>, actor: &Actor, id: &UserQuestionId) -> Result<UserQuestion> {
    tx.get(id).await?.filter(|question| is_concerned(actor, question)).ok_or_else(|| {
        Error::new(
            ErrorCode::NotFound,
            format!(
                "you have no question {}; list the questions for their ids",
                quote(id.as_str())
            ),
        )
    })
}

/// Tells the asker and the session asked for, whether or not they subscribe, or whoever has its job.
async fn tell(tx: &mut Tx<'_>, question: &UserQuestion, outcome: &str) -> Result<Vec<SessionId>> {
    let askers = vec![question.asker_id.clone(), question.session_id.clone()];
    let mut told = seams::user_question_settled(tx, question, askers).await?;
    told.dedup();
    for session in &told {
        if !tx.need_shared::<SessionRecord>(session).await?.is_closed() {
            let text = format!(
                "question_answered: {} ({}) {outcome}",
                question.id,
                quote(&question.question)
            );
            mail::notify(tx, session, text, Exemption::Verdict).await?;
        }
    }
    Ok(told)
}

/// A question that `asker` puts on behalf of `session`, to that one's person.
pub(crate) fn draft(
    tx: &Tx<'_>,
    ask: &AskUser,
    asker: &SessionId,
    session: &SessionRecord,
) -> UserQuestion {
    let AskUser { question, options, recommendation, detail, urgency, .. } = ask.clone();
    make!(UserQuestion {
        id: tx.host.new_id("uq"),
        state: UserQuestionState::Pending,
        asker_id: asker.clone(),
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
        job_id: None,
        redacted: tx.redacted,
    })
}

pub(crate) async fn ask(
    tx: &mut Tx<'_>,
    question: &UserQuestion,
    session: &SessionRecord,
) -> Result<()> {
    store(tx, question);
    if question.urgency == Urgency::Now {
        effects::raise_once(tx, EffectKind::Push, &session.id).await?;
    }
    let asker = std::slice::from_ref(&question.asker_id);
    watchers::announce(tx, session, WatchEvent::QuestionAsked, &question.question, asker).await
}

pub(crate) fn admit_options(input: &mut Input<'_>, options: &mut [String]) -> Result<()> {
    input.list("options", options, USER_QUESTION_OPTIONS)?;
    options
        .iter_mut()
        .try_for_each(|option| input.text("options", option, USER_QUESTION_OPTION_CHARS))
}

impl Rule for AskUser {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        let limits = input.limits;
        input.text("question", &mut self.question, limits.user_question_chars)?;
        admit_options(input, &mut self.options)?;
        input.optional("recommendation", &mut self.recommendation, limits.user_question_chars)?;
        input.optional("detail", &mut self.detail, limits.user_question_detail_chars)?;
        input.ids("session", &self.session)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<UserQuestion> {
        if let Some(name) = self.session.as_ref().filter(is_remote) {
            return Box::pin(seams::ask_across(tx, actor, self, name)).await;
        }
        let session = selections::own_or_promptable(tx, actor, self.session.as_ref()).await?;
        let mut question = draft_within_limits(tx, actor, self, &session).await?;
        question.job_id = seams::job_in_hand(tx, &session.id).await?;
        ask(tx, &question, &session).await?;
        Ok(question)
    }
}

/// The caller's question for a session, unless either has its fill.
pub(crate) async fn draft_within_limits(
    tx: &mut Tx<'_>,
    actor: &Actor,
    ask: &AskUser,
    session: &SessionRecord,
) -> Result<UserQuestion> {
    let asker = actor.session(tx).await?;
    for (index, side) in [(BY_SESSION, session), (BY_ASKER, &asker)] {
        let max = tx.limits.user_questions;
        if pending_by(tx, index, &side.id).await?.len() >= max {
            let message =
                format!("{} has {max} questions pending; withdraw one, or wait", side.handle);
            return Err(Error::new(ErrorCode::Limit, message));
        }
    }
    Ok(draft(tx, ask, &asker.id, session))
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
        if settle(tx, &mut question, UserQuestionState::Withdrawn)? {
            seams::user_question_settled(tx, &question, Vec::new()).await?;
            if is_remote(&question.id) {
                seams::withdrawn_across(tx, actor, &question).await?;
            }
        }
        Ok(question)
    }
}

/// The option that a person means: by its exact text first, since two may differ only in letter
/// case, and by its number last, since options may be numbers themselves.
fn pick(options: &[String], given: &str) -> Result<String> {
    let exact = options.iter().find(|option| *option == given);
    let given = given.trim();
    let trimmed = || options.iter().find(|option| option.trim() == given);
    let in_any_case =
        || options.iter().find(|option| option.trim().to_lowercase() == given.to_lowercase());
    let by_number = || options.get(given.parse::<usize>().ok()?.checked_sub(1)?);
    exact.or_else(trimmed).or_else(in_any_case).or_else(by_number).cloned().ok_or_else(|| {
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
        input.optional("option", &mut self.option, USER_QUESTION_OPTION_CHARS)?;
        input.optional("text", &mut self.text, input.limits.user_question_detail_chars)?;
        if self.option.is_none() && self.text.is_none() {
            return Err(Error::invalid("text", "or option is needed"));
        }
        Ok(())
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<UserQuestion> {
        let mut question = find(tx, actor, &self.question_id).await?;
        let option =
            self.option.as_ref().map(|given| pick(&question.options, given)).transpose()?;
        if answer(tx, &mut question, (option, self.text.clone()), "a person").await?
            && is_remote(&question.id)
        {
            seams::settled_across(tx, actor, &question).await?;
        }
        question.redacted = tx.redacted;
        Ok(question)
    }
}

/// Answers with an option and text, tells the sessions here, and says whether that changed anything.
pub(crate) async fn answer(
    tx: &mut Tx<'_>,
    question: &mut UserQuestion,
    answer: (Option<String>, Option<String>),
    by: &str,
) -> Result<bool> {
    if question.state == UserQuestionState::Answered
        && answer != (question.option.clone(), question.answer.clone())
    {
        let message = format!("{} has another answer already", question.id);
        return Err(Error::new(ErrorCode::Conflict, message));
    }
    (question.option, question.answer) = answer;
    let moved = settle(tx, question, UserQuestionState::Answered)?;
    if moved && !is_remote(&question.id) {
        let parts: Vec<_> = [&question.option, &question.answer].into_iter().flatten().collect();
        let quoted: Vec<_> = parts.iter().map(|part| quote(part)).collect();
        let outcome = format!("was answered by {by}: {}", quoted.join(", and "));
        let told = tell(tx, question, &outcome).await?;
        let session: SessionRecord = tx.need(&question.session_id).await?;
        let text = parts.into_iter().cloned().collect::<Vec<_>>().join("; ");
        watchers::announce(tx, &session, WatchEvent::QuestionAnswered, &text, &told).await?;
    }
    Ok(moved)
}

pub(crate) async fn dismiss(
    tx: &mut Tx<'_>,
    question: &mut UserQuestion,
    by: &str,
) -> Result<bool> {
    let moved = settle(tx, question, UserQuestionState::Dismissed)?;
    if moved && !is_remote(&question.id) {
        tell(tx, question, &format!("was dismissed by {by}, with no answer.")).await?;
    }
    Ok(moved)
}

impl Rule for DismissUserQuestion {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("question_id", &self.question_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<UserQuestion> {
        let mut question = find(tx, actor, &self.question_id).await?;
        if dismiss(tx, &mut question, "a person").await? && is_remote(&question.id) {
            seams::settled_across(tx, actor, &question).await?;
        }
        Ok(question)
    }
}

/// The questions in some indexes that are pending or were settled lately, pending ones first.
async fn listed(tx: &mut Tx<'_>, sources: Vec<(&'static Index, Key)>) -> Result<Vec<UserQuestion>> {
    let since = tx.now - seconds(SETTLED_QUESTION_SECONDS);
    let mut questions = Vec::new();
    for (index, prefix) in sources {
        let scan =
            |settled: bool| UserQuestion::by(index, [prefix.clone(), settled.key()].concat(), PAGE);
        questions.extend(tx.scan_all(scan(false)).await?.records);
        let latest = tx.scan(scan(true).descending()).await?.records;
        questions.extend(latest.into_iter().filter(|question| question.settled_at > Some(since)));
    }
    questions.sort_by_key(|q| (q.settled_at.map(std::cmp::Reverse), q.asked_at, q.id.clone()));
    questions.dedup_by(|a, b| a.id == b.id);
    Ok(questions)
}

pub(crate) async fn recent(tx: &mut Tx<'_>) -> Result<Vec<UserQuestion>> {
    listed(tx, vec![(BY_AGE, Key::new())]).await
}

impl Rule for ListUserQuestions {
    const ACCESS: Access = Access::Read;
    const SHOWS_ONLY_STATE: bool = true;

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<UserQuestions> {
        let mut questions = if actor.administers(Role::Member) {
            recent(tx).await?
        } else {
            let own = actor.own_id()?;
            listed(tx, vec![(BY_SESSION, own.key()), (BY_ASKER, own.key())]).await?
        };
        questions.retain(|question| is_concerned(actor, question));
        Ok(make!(UserQuestions { questions }))
    }
}

impl History for UserQuestion {
    fn changed_at(&self) -> Timestamp {
        self.settled_at.unwrap_or(self.asked_at)
    }

    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        // Its asker can count on finding the answer in the listing for this long.
        let listed = seconds(SETTLED_QUESTION_SECONDS);
        if self.settled_at.is_some_and(|at| at + listed < tx.now) {
            pass.remove(tx, &self);
        }
        Ok(())
    }
}
