//! What the upgrade to the third format leaves until it can see the whole workspace, and not one row.

use relay_protocol::JobStatus;
use serde::{Deserialize, Serialize};

use crate::{
    Result,
    features::{
        claims::records::ClaimRecord,
        jobs::{
            life,
            records::{JobRecord, Outlook},
            writer,
        },
        mail::{
            records::{MessageRecord, ReceiptRecord},
            topics::Topic,
        },
        sessions::records::SessionRecord,
    },
    frame::{Chore, ChoreKind, Feature, OrSkip, PAGE, Tx, chores},
    limits::seconds,
    text::count,
    view::{Cells, Record},
};

pub(super) static FEATURE: Feature =
    Feature { chores: &[ChoreKind::of::<Adopt>()], ..Feature::EMPTY };

/// The rows that one step goes through.
const STEP: usize = 200;

/// Its name sorts before that of any other chore that could be due at once, so it runs first.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Adopt {
    Claims,
    /// Goes on from the job with this `seq`.
    Jobs(u64),
    /// Goes on from this place among the pending receipts.
    Notices(Cells),
}

impl Chore for Adopt {
    const KIND: &'static str = "adopting";

    async fn run(self, tx: &mut Tx<'_>) -> Result<()> {
        let next = match self {
            Self::Claims => {
                let all = tx.scan_all(ClaimRecord::under((), PAGE)).await?;
                tx.head.claims = count(all.records.len() + all.damaged.len());
                Some(Self::Jobs(0))
            }
            Self::Jobs(after) => {
                let page = tx.scan(JobRecord::under((), STEP).after(after)).await?;
                let next = page.next_number();
                for job in page.records {
                    adopt_job(tx, job).await?;
                }
                Some(next.map_or(Self::Notices(Cells::default()), Self::Jobs))
            }
            Self::Notices(after) => {
                let after = after.in_table(ReceiptRecord::TABLE).unwrap_or_default();
                let page = tx
                    .scan(ReceiptRecord::by(ReceiptRecord::PENDING, (), STEP).after(after))
                    .await?;
                for receipt in page.records {
                    adopt_notice(tx, receipt).await?;
                }
                page.next.map(|key| Self::Notices(Cells::of(&key)))
            }
        };
        match next {
            Some(next) => chores::go_on(tx, next).await,
            None => Ok(()),
        }
    }
}

/// Counts a job. It comes only after older ones, so those know already whether they are stuck.
async fn adopt_job(tx: &mut Tx<'_>, mut job: JobRecord) -> Result<()> {
    if job.status == JobStatus::Waiting {
        for seq in Vec::from_iter(job.waiting_for.iter().filter_map(JobRecord::seq_of)) {
            if let Some(earlier) = tx.get_shared::<JobRecord>(seq).await.or_skip()?
                && let Outlook::Stuck(cause) = earlier.outlook()
            {
                job.stuck_by.insert(earlier.id.clone(), cause);
            }
        }
    }
    if let (Some(hold), Some(taker)) = (&mut job.hold, &job.taker)
        && let Some(taker) = tx.get_shared::<SessionRecord>(taker).await.or_skip()?
    {
        // An attempt had no time limit, so it gets all of one.
        hold.ends_at = hold.check_at.max(tx.now + seconds(tx.limits.attempt_seconds));
        let since = hold.since;
        life::open_attempt(&mut job, &taker, since);
    }
    writer::write(tx, None, &job).await
}

/// A task used to remember its notices, which are now found by their topic.
async fn adopt_notice(tx: &mut Tx<'_>, receipt: ReceiptRecord) -> Result<()> {
    if receipt.from.is_none()
        && let Some(notice) = tx.get_shared::<MessageRecord>(receipt.seq).await.or_skip()?
        && let Some(task) = &notice.task
    {
        tx.put(ReceiptRecord { topic: Some(Topic::Task(task).name()), ..receipt });
    }
    Ok(())
}
