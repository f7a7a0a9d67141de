//! Reports from hosts and hooks: turns, errors and background tasks.

use relay_protocol::{
    AnnounceRestart, Done, Error, EventKind, Happening, MessageKind, ReceiptState, Report,
    SessionId, SessionState, WatchEvent,
};

use super::background;
use crate::{
    Result,
    features::{
        mail::{
            receipts,
            records::{Mailbox, MessageRecord, ReceiptRecord},
        },
        seams, sessions,
        sessions::{Change, Grain, Sign, generations, parts::Turn, records::SessionRecord},
        spawns::{launches, spawning},
        watching::watchers,
    },
    frame::{Actor, Input, OrSkip, Rule, Tx, forbidden},
    limits::{ALL_IDLE_SECONDS, EVENT_CHARS, LABEL_CHARS, RECAP_CHARS, seconds},
    port::Access,
    text::one_line,
    view::Record,
};

fn is_of_task(happening: Happening) -> bool {
    use Happening::*;
    matches!(happening, TaskStarted | TaskOutput | TaskFinished | TaskFailed)
}

/// Whether a session has unread mail, and all of it is the relay's own news.
async fn has_only_notices(tx: &mut Tx<'_>, session: &SessionId) -> Result<bool> {
    let pending = ReceiptRecord::by(ReceiptRecord::PENDING, session, 2 * tx.limits.inbox_messages);
    let mut unread = tx.scan(pending).await?.records;
    // What has been offered was shown in an earlier turn, unless a hook has only just shown it.
    let shown_just_now =
        |receipt: &ReceiptRecord| tx.now.since(receipt.at) <= seconds(ALL_IDLE_SECONDS);
    unread.retain(|r| {
        r.state == ReceiptState::Queued || r.state == ReceiptState::Offered && shown_just_now(r)
    });
    for receipt in &unread {
        let message = tx.get::<MessageRecord>(receipt.seq).await.or_skip()?;
        if message
            .is_none_or(|message| message.kind != MessageKind::Notice || message.task.is_some())
        {
            return Ok(false);
        }
    }
    Ok(!unread.is_empty())
}

async fn end_turn(tx: &mut Tx<'_>, session: &mut SessionRecord, text: &str) -> Result<()> {
    let mut informed = Vec::new();
    for (asker, id) in std::mem::take(&mut session.activity.answers) {
        let receipt = receipts::find(tx, &asker, &id).await.or_skip()?;
        informed.extend(
            receipt.filter(|receipt| receipt.state >= ReceiptState::Retrieved).map(|_| asker),
        );
    }
    if !text.is_empty() {
        launches::keep_last_words(session, text);
    }
    // A hook and a monitor may both report one ending, and only the first is news.
    if matches!(session.activity.turn.replace(Turn::Idle), None | Some(Turn::Busy)) {
        watchers::announce(tx, session, WatchEvent::TurnEnd, text, &informed).await?;
    }
    watchers::finish_restart(tx, &session.id).await
}

/// Applies a report to the session's turn, and returns what it is to watchers.
async fn follow(
    tx: &mut Tx<'_>,
    session: &mut SessionRecord,
    report: &Report,
) -> Result<Option<WatchEvent>> {
    let was_waiting = session.activity.needs_input;
    match report.happening {
        Happening::UserPrompt => session.activity.turn = Some(Turn::Busy),
        Happening::TurnStarted if matches!(session.activity.turn, None | Some(Turn::Idle)) => {
            let notices_only = match report.notices_only {
                Some(known) => known,
                None => has_only_notices(tx, &session.id).await?,
            };
            session.activity.turn = Some(if notices_only { Turn::Notices } else { Turn::Busy });
        }
        Happening::TurnStarted | Happening::Progress => {}
        Happening::TurnEnded => {
            end_turn(tx, session, report.text.as_deref().unwrap_or_default()).await?;
        }
        Happening::NeedsInput => {
            session.activity.needs_input = true;
            return Ok((!was_waiting).then_some(WatchEvent::QuestionAsked));
        }
        Happening::Error => {
            let words = report.text.as_deref().unwrap_or("an error");
            session.activity.error = Some(one_line(words, RECAP_CHARS));
            tx.emit(EventKind::SessionError { session_id: session.id.clone() });
            return Ok(Some(WatchEvent::Error));
        }
        Happening::SubagentFinished => return Ok(Some(WatchEvent::SubagentFinished)),
        _ => return background::follow_task(tx, &session.id, report).await,
    }
    session.activity.needs_input = false;
    if report.happening != Happening::TurnEnded {
        session.activity.error = None;
    }
    Ok(None)
}

/// What watchers read of a report.
fn event_text(report: &Report) -> String {
    let exit = report.exit_code.map(|code| format!("exit {code}"));
    let parts = [report.task_id.clone(), exit, report.text.clone()];
    parts.into_iter().flatten().collect::<Vec<_>>().join(": ")
}

impl Rule for Report {
    // Most reports are of progress, which only renews a stamp that is usually fresh.
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.ids("session", &self.session)?;
        input.optional("text", &mut self.text, input.limits.message_chars)?;
        input.ids("task_id", &self.task_id)?;
        if is_of_task(self.happening) && self.task_id.is_none() {
            return Err(Error::invalid(
                "task_id",
                format_args!("is needed for {}", self.happening),
            ));
        }
        spawning::admit_setting(input, "mode", &mut self.mode)?;
        input.optional("checkout", &mut self.checkout, LABEL_CHARS)?;
        input.optional("branch", &mut self.branch, LABEL_CHARS)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Done> {
        let session = sessions::named_or_own(tx, actor, self.session.as_ref()).await?;
        if !session.is_agent() || !actor.is_host() && actor.session_id() != Some(&session.id) {
            return Err(forbidden(
                "only an agent's own session, or the host, reports what it does",
            ));
        }
        sessions::must_be_local(&session, "report for it")?;
        if session.is_closed() {
            return Err(generations::closed());
        }
        let id = session.id.clone();
        if actor.is_host() {
            use Happening::{Progress, TurnStarted, UserPrompt};
            // A monitor runs behind, and its news of what is over must not revive a session.
            let is_over = !matches!(self.happening, UserPrompt | TurnStarted | Progress);
            if session.state == SessionState::Away && is_over || session.is_relaunching() {
                return Ok(Done::default());
            }
            sessions::come_back(tx, &session, None).await?;
            sessions::note_activity(tx, &id, Sign::Progress, Grain::Coalesced).await?;
        }
        let before: SessionRecord = tx.need(&id).await?;
        let mut session = before.clone();
        if let Some(mode) = &self.mode {
            spawning::note_mode(&mut session, mode);
        }
        if let Some(checkout) = &self.checkout {
            session.checkout.clone_from(checkout);
            session.branch.clone_from(&self.branch);
        }
        if let Some(event) = follow(tx, &mut session, self).await? {
            watchers::announce(tx, &session, event, &event_text(self), &[]).await?;
        }
        let has_moved = session.checkout != before.checkout || session.branch != before.branch;
        if has_moved || session.activity != before.activity || session.place != before.place {
            let is_news = has_moved
                || session.is_working() != before.is_working()
                || session.needs_input() != before.needs_input();
            let change = if is_news { Change::Updated } else { Change::Quiet };
            session.renew_progress(tx.now);
            sessions::store(tx, &mut session, change).await?;
        }
        if self.happening == Happening::UserPrompt {
            seams::person_spoke(tx, &id, self.text.as_deref().unwrap_or_default()).await?;
            let in_a_chain = |mailbox: &Mailbox| mailbox.hops > 0 || mailbox.crossings > 0;
            if let Some(mailbox) = tx.get(&id).await?.filter(in_a_chain) {
                tx.put(Mailbox { hops: 0, crossings: 0, ..mailbox });
            }
        }
        Ok(Done::default())
    }
}

impl Rule for AnnounceRestart {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.optional("wanted_by", &mut self.wanted_by, EVENT_CHARS)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, _: &Actor) -> Result<Done> {
        let text =
            self.wanted_by.as_ref().map(|who| format!("wanted by {who}")).unwrap_or_default();
        watchers::announce_restart(tx, &text).await.map(|()| Done::default())
    }
}
