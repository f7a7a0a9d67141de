//! Telling an author what has become of its jobs.

use relay_protocol::{EventKind, JobStatus, ReceiptState, SessionId};

use super::records::{JobNews, JobRecord};
use crate::{
    Result,
    features::{
        mail,
        mail::{Exemption, receipts, records::MessageRecord},
        sessions::records::SessionRecord,
        wakes,
    },
    frame::{OrSkip, Tx},
    text::{one_line, quote},
};

const HEADING: &str = "News of your jobs. What is quoted is on its writer's word alone.";

/// The most that one notice lists, which keeps it within a page.
const NOTICE_BYTES: usize = 8_000;

/// Adds a line on a job to its author's notice, or sends a new one if the last has been shown.
async fn tell_author(tx: &mut Tx<'_>, job: &JobRecord, what: &str) -> Result<()> {
    let Some(author) = job.author_id() else { return Ok(()) };
    if tx.need_shared::<SessionRecord>(author).await?.is_closed() {
        return Ok(());
    }
    let line = format!("\n- {} {} {what}", job.id, quote(&one_line(&job.title, 60)));
    if let Some(mut notice) = open_notice(tx, author).await?
        && notice.text.len() + line.len() <= NOTICE_BYTES
    {
        notice.text += &line;
        tx.emit(EventKind::NoticeExtended {
            message_id: notice.id.clone(),
            session_id: author.clone(),
        });
        tx.put(notice);
        return Ok(());
    }
    let notice = mail::notify(tx, author, format!("{HEADING}{line}"), Exemption::Job).await?;
    tx.replace(JobNews { session: author.clone(), notice }).await
}

/// An author's last notice, while it is still queued and may yet cause a wake.
async fn open_notice(tx: &mut Tx<'_>, author: &SessionId) -> Result<Option<MessageRecord>> {
    let Some(JobNews { notice, .. }) = tx.get(author).await.or_skip()? else { return Ok(None) };
    let Some(receipt) = receipts::find(tx, author, &notice).await.or_skip()? else {
        return Ok(None);
    };
    if receipt.state != ReceiptState::Queued || wakes::has_had_its_wake(tx, &receipt).await? {
        return Ok(None);
    }
    mail::by_id(tx, &notice).await.or_skip()
}

/// A label and the start of a peer's words, or nothing.
pub(super) fn quoting(label: &str, words: Option<&String>) -> String {
    words.map(|words| format!(" {label}: {}", quote(&one_line(words, 120)))).unwrap_or_default()
}

/// Tells the author of a job that has ended, or awaits its review.
pub(super) async fn tell_of_status(tx: &mut Tx<'_>, job: &JobRecord) -> Result<()> {
    let evidence = quoting("Evidence", job.evidence.as_ref());
    let note = quoting("Last note", job.note.as_ref());
    let what = match job.status {
        JobStatus::Submitted => format!("is submitted; accept or revise it.{evidence}"),
        JobStatus::Done => format!("is done.{evidence}"),
        JobStatus::Failed => format!("has failed {} times; you can retry it.{note}", job.failures),
        JobStatus::Cancelled => format!("was cancelled.{note}"),
        _ => return Ok(()),
    };
    tell_author(tx, job, &what).await
}

pub(super) async fn tell_of_being_stuck(tx: &mut Tx<'_>, job: &JobRecord) -> Result<()> {
    let Some(earlier) = job.stuck_on.first() else { return Ok(()) };
    tell_author(tx, job, &format!("is stuck, since {earlier} has failed or was cancelled.")).await
}
