//! What a job's taker is given of the jobs that it comes after.

use relay_protocol::{Attachment, EarlierJob, make};

use super::{records::JobRecord, visibility};
use crate::{
    Result,
    features::mail,
    frame::{Actor, OrSkip, Tx},
    text::{first_bytes, json_bytes},
    view::Record,
};

/// What came of a job, within `bytes`. Its data goes first, and then its evidence is cut.
fn summary(mut job: JobRecord, bytes: usize) -> EarlierJob {
    // Nothing that came of an attempt which failed is passed on.
    let is_kept = |it: &Attachment| {
        job.attached_in.get(&it.id).is_none_or(|&attempt| attempt >= job.result_attempt)
    };
    job.attachments.retain(is_kept);
    let mut summary = make!(EarlierJob {
        id: job.id,
        key: job.key,
        title: first_bytes(&job.title, 60).to_owned(),
        evidence: job.evidence,
        data: job.output.or(job.data),
        attachments: job.attachments,
        truncated: false,
    });
    while json_bytes(&summary) > bytes {
        summary.truncated = true;
        if summary.data.take().is_some() {
            continue;
        }
        match &mut summary.evidence {
            Some(text)
                if text.len() > bytes / 2 || summary.attachments.is_empty() && !text.is_empty() =>
            {
                text.truncate(first_bytes(text, text.len() * 3 / 4).len());
            }
            _ if summary.attachments.pop().is_some() => {}
            _ => break,
        }
    }
    summary
}

/// The jobs that one comes after, as far as the caller may see them, within one page.
pub(super) async fn of(tx: &mut Tx<'_>, actor: &Actor, job: &JobRecord) -> Result<Vec<EarlierJob>> {
    let all: Vec<_> = job.earlier().collect();
    let seqs = job.earlier().filter_map(JobRecord::seq_of);
    tx.prefetch(seqs.map(JobRecord::at).collect::<Vec<_>>()).await?;
    let mut left = tx.limits.inbox_bytes.saturating_sub(mail::ENVELOPE_BYTES);
    let mut summaries = Vec::new();
    for (at, id) in all.iter().enumerate() {
        // One may have been pruned while this job had failed.
        if let Some(earlier) = visibility::by_id(tx, id).await.or_skip()?
            && visibility::may_see(tx, actor, &earlier).await.or_skip()?
        {
            let summary = summary(earlier, left / (all.len() - at));
            left = left.saturating_sub(json_bytes(&summary) + 1);
            summaries.push(summary);
        }
    }
    Ok(summaries)
}
