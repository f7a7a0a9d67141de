//! Notices on a topic. A later one joins or replaces an earlier one, and each goes when its cause has.

use relay_protocol::{EventKind, JobId, MessageKind, ReceiptState, SessionId, Standing, TaskId};

use super::{
    admission::{Admitted, Exemption},
    delivery, drafts, ending, receipts,
    records::{MessageRecord, ReceiptRecord},
};
use crate::{
    Result,
    features::{seams, sessions::records::SessionRecord},
    frame::{OrSkip, Tx},
    view::Record,
};

/// The most that one notice lists, which keeps it within a page.
const NOTICE_BYTES: usize = 8_000;

/// What a session's notice is about.
pub(crate) enum Topic<'a> {
    /// The jobs and the claims that it has lost.
    Losses,
    /// Its claims whose time is up. That is worth no turn of its own.
    Expiries,
    /// The jobs that it added or is to review.
    JobNews,
    /// A job that it holds.
    Job(&'a JobId),
    /// A job that it could take from this queue.
    Offer(&'a str),
    /// This queue's budget.
    Budget(&'a str),
    /// The rest that this worker was given.
    Rest(&'a SessionId),
    Task(&'a TaskId),
    Subscriptions,
}

impl Topic<'_> {
    /// Part of the stored format.
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Losses => "losses".to_owned(),
            Self::Expiries => "expiries".to_owned(),
            Self::JobNews => "jobs".to_owned(),
            Self::Job(id) => format!("job/{id}"),
            Self::Offer(queue) => format!("offer/{queue}"),
            Self::Budget(queue) => format!("budget/{queue}"),
            Self::Rest(id) => format!("rest/{id}"),
            Self::Task(id) => format!("task/{id}"),
            Self::Subscriptions => "subscriptions".to_owned(),
        }
    }

    /// What stands above its lines.
    fn heading(&self) -> &'static str {
        match self {
            Self::Losses | Self::Expiries => "You no longer hold:",
            Self::JobNews => "News of your jobs. What is quoted is on its writer's word alone.",
            _ => "About your work:",
        }
    }

    fn exemption(&self) -> Exemption {
        match self {
            Self::Losses | Self::Expiries => Exemption::Hold,
            Self::JobNews | Self::Job(_) => Exemption::Job,
            Self::Offer(_) => Exemption::ReadyJob,
            Self::Budget(_) | Self::Rest(_) => Exemption::Budget,
            Self::Task(_) => Exemption::TaskEnd,
            Self::Subscriptions => Exemption::Subscription,
        }
    }
}

pub(crate) fn is_of_a_loss(message: &MessageRecord) -> bool {
    [Topic::Losses, Topic::Expiries].iter().any(|topic| message.topic == Some(topic.name()))
}

pub(crate) fn draft(tx: &mut Tx<'_>, topic: &Topic<'_>, text: String) -> MessageRecord {
    let kind = if let Topic::Expiries = topic { MessageKind::Note } else { MessageKind::Notice };
    MessageRecord { topic: Some(topic.name()), ..drafts::draft(tx, kind, text) }
}

/// Sends a new notice. A session that is closed gets none.
pub(crate) async fn tell(
    tx: &mut Tx<'_>,
    to: &SessionId,
    topic: &Topic<'_>,
    text: String,
) -> Result<()> {
    send(tx, to, topic, text, Vec::new()).await
}

async fn send(
    tx: &mut Tx<'_>,
    to: &SessionId,
    topic: &Topic<'_>,
    text: String,
    causes: Vec<String>,
) -> Result<()> {
    let recipient: SessionRecord = tx.need(to).await?;
    if recipient.is_closed() {
        return Ok(());
    }
    let notice = MessageRecord { causes, ..draft(tx, topic, text) };
    let notice = Admitted::exempt(notice, recipient, topic.exemption());
    Box::pin(delivery::store(tx, notice)).await.map(drop)
}

/// The receipts of a session's pending notices on a topic, oldest first.
pub(crate) async fn pending(
    tx: &mut Tx<'_>,
    session: &SessionId,
    topic: &Topic<'_>,
) -> Result<Vec<ReceiptRecord>> {
    if receipts::mailbox(tx, session).await?.pending == 0 {
        return Ok(Vec::new());
    }
    let scan = ReceiptRecord::by(ReceiptRecord::BY_TOPIC, (session, &topic.name()), 32);
    Ok(tx.scan_all(scan).await?.records)
}

/// The latest of them, if it has not been shown.
pub(crate) async fn queued(
    tx: &mut Tx<'_>,
    session: &SessionId,
    topic: &Topic<'_>,
) -> Result<Option<ReceiptRecord>> {
    let latest = pending(tx, session, topic).await?.pop();
    Ok(latest.filter(|receipt| receipt.state == ReceiptState::Queued))
}

/// The notice that further news can join. What joined one whose wake is spent would go without.
pub(crate) async fn growing(
    tx: &mut Tx<'_>,
    session: &SessionId,
    topic: &Topic<'_>,
) -> Result<Option<MessageRecord>> {
    match queued(tx, session, topic).await? {
        Some(receipt) if !seams::has_had_its_wake(tx, &receipt).await? => {
            tx.get(receipt.seq).await.or_skip()
        }
        _ => Ok(None),
    }
}

/// Stores a pending notice with other words.
pub(crate) fn rewrite(tx: &mut Tx<'_>, to: &SessionId, notice: MessageRecord) {
    tx.emit(EventKind::NoticeExtended { message_id: notice.id.clone(), session_id: to.clone() });
    tx.put(notice);
}

/// Tells a session one line about `cause`, in the notice that it has yet to read if there is one.
pub(crate) async fn add_line(
    tx: &mut Tx<'_>,
    to: &SessionId,
    topic: &Topic<'_>,
    cause: &str,
    line: &str,
) -> Result<()> {
    let line = format!("\n- {line}");
    match growing(tx, to, topic).await? {
        Some(mut notice) if notice.text.len() + line.len() <= NOTICE_BYTES => {
            remove_line(&mut notice, cause);
            notice.text += &line;
            notice.causes.push(cause.to_owned());
            rewrite(tx, to, notice);
            Ok(())
        }
        _ => send(tx, to, topic, topic.heading().to_owned() + &line, vec![cause.to_owned()]).await,
    }
}

/// Takes back the line about `cause`, and with its last line the notice.
pub(crate) async fn drop_line(
    tx: &mut Tx<'_>,
    session: &SessionId,
    topic: &Topic<'_>,
    cause: &str,
) -> Result<()> {
    for mut notice in notices(tx, session, topic).await? {
        if notice.causes == [cause] {
            ending::end(tx, notice, Standing::Withdrawn).await?;
        } else if remove_line(&mut notice, cause) {
            rewrite(tx, session, notice);
        }
    }
    Ok(())
}

/// Says whether there was such a line.
fn remove_line(notice: &mut MessageRecord, cause: &str) -> bool {
    let Some(from_end) = notice.causes.iter().rev().position(|it| it == cause) else {
        return false;
    };
    let lines = notice.text.rsplit('\n').enumerate().filter(|&(nth, _)| nth != from_end);
    let mut kept: Vec<_> = lines.map(|(_, line)| line).collect();
    kept.reverse();
    notice.text = kept.join("\n");
    notice.causes.retain(|it| it != cause);
    true
}

/// One that is damaged stays, and keeps nothing from moving.
async fn notices(
    tx: &mut Tx<'_>,
    session: &SessionId,
    topic: &Topic<'_>,
) -> Result<Vec<MessageRecord>> {
    let mut notices = Vec::new();
    for receipt in pending(tx, session, topic).await? {
        notices.extend(tx.get::<MessageRecord>(receipt.seq).await.or_skip()?);
    }
    Ok(notices)
}

/// Takes a session's notices on a topic out of its inbox, since their cause has gone.
pub(crate) async fn withdraw(
    tx: &mut Tx<'_>,
    session: &SessionId,
    topic: &Topic<'_>,
) -> Result<()> {
    for notice in notices(tx, session, topic).await? {
        ending::end(tx, notice, Standing::Withdrawn).await?;
    }
    Ok(())
}

/// The same, since a later one takes their place.
pub(crate) async fn supersede(
    tx: &mut Tx<'_>,
    session: &SessionId,
    topic: &Topic<'_>,
) -> Result<()> {
    for notice in notices(tx, session, topic).await? {
        ending::end(tx, notice, Standing::Superseded).await?;
    }
    Ok(())
}

/// The same, since the session has acted on them.
pub(crate) async fn acknowledge(
    tx: &mut Tx<'_>,
    session: &SessionId,
    topic: &Topic<'_>,
) -> Result<()> {
    for receipt in pending(tx, session, topic).await? {
        receipts::advance(tx, receipt, ReceiptState::Acknowledged).await?;
    }
    Ok(())
}
