//! Queues: their settings and their budgets.

use std::time::Duration;

use relay_protocol::{ConfigureQueue, EventKind, MemberId, Queue, SessionId, Spend, Timestamp};

use super::queue_records::QueueRecord;
use crate::{
    Result,
    features::{
        mail::{topics, topics::Topic},
        members::records::MemberRecord,
    },
    frame::{Actor, Input, Rewind, Rule, Timed, Tx},
    text::quote,
};

/// The most queues that are listed.
pub(super) const LISTED: usize = 200;
/// How many of a queue's latest workers it remembers.
const WORKERS: usize = 8;
/// The least time between two offers of a job that one engine finds due and another does not.
const SKEWED_PAUSE: Duration = Duration::from_secs(5);

pub(super) fn admit(input: &Input<'_>, queue: &mut Option<String>) -> Result<()> {
    queue.iter_mut().try_for_each(|queue| admit_name(input, queue))
}

fn admit_name(input: &Input<'_>, queue: &mut String) -> Result<()> {
    *queue = queue.trim().to_lowercase();
    input.id("queue", queue)
}

pub(super) async fn get(tx: &mut Tx<'_>, name: &str) -> Result<QueueRecord> {
    Ok(tx.get(name).await?.unwrap_or_else(|| QueueRecord::new(name)))
}

pub(super) fn store(tx: &mut Tx<'_>, queue: QueueRecord) {
    if queue.is_empty() {
        tx.remove(&queue);
    } else {
        tx.put(queue);
    }
}

/// Has the queue's seekers looked after once the current command has ended.
pub(super) fn stir(tx: &mut Tx<'_>, name: &str) {
    let backlog = &mut tx.head.backlog;
    if backlog.seekers > 0 && !backlog.stirred.contains(name) {
        backlog.stirred.insert(name.to_owned());
    }
}

pub(super) fn note_worker(queue: &mut QueueRecord, session: &SessionId, now: Timestamp) {
    queue.workers.retain(|(other, _)| other != session);
    queue.workers.insert(0, (session.clone(), now));
    queue.workers.truncate(WORKERS);
}

pub(super) async fn look_again(tx: &mut Tx<'_>, name: &str, at: Timestamp) -> Result<()> {
    // An engine whose clock is past that time would offer the job again at once, and without end.
    let latest = tx.head.clock.latest(tx.now);
    let at = if at > latest { at } else { latest + SKEWED_PAUSE };
    let queue = get(tx, name).await?;
    if queue.look_again_at.is_none_or(|set| at < set) {
        store(tx, QueueRecord { look_again_at: Some(at), ..queue });
    }
    Ok(())
}

/// Adds what a step has spent, and tells a person if that stops the queue.
pub(super) async fn spend(tx: &mut Tx<'_>, name: &str, usage: Spend) -> Result<()> {
    let mut record = get(tx, name).await?;
    let was_over = record.queue.is_over_budget();
    record.queue.usage += usage;
    tx.head.backlog.usage += usage;
    if record.queue.is_over_budget() && !was_over {
        let Spend { tokens_in, tokens_out, cost, .. } = record.queue.usage;
        let text = format!(
            "The queue {} has reached its budget, at a cost of {cost} and {} tokens. Nothing more is \
             taken from it until you raise that.",
            quote(name),
            tokens_in.saturating_add(tokens_out)
        );
        let keeper = keeper_of(tx, &record).await?;
        topics::tell(tx, &keeper, &Topic::Budget(name), text).await?;
        tx.emit(EventKind::QueueChanged { queue: name.to_owned() });
        stir(tx, name);
    }
    store(tx, record);
    Ok(())
}

async fn keeper_of(tx: &mut Tx<'_>, queue: &QueueRecord) -> Result<SessionId> {
    let member = queue.keeper.clone().unwrap_or_else(MemberId::owner);
    Ok(tx.need::<MemberRecord>(&member).await?.session)
}

impl Rule for ConfigureQueue {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        admit_name(input, &mut self.queue)?;
        input.range("budget", self.budget, 0.0..=1e12)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Queue> {
        fn set<N: Default + PartialEq>(limit: &mut Option<N>, given: Option<N>) {
            if let Some(given) = given {
                *limit = (given != N::default()).then_some(given);
            }
        }

        let before = get(tx, &self.queue).await?;
        let mut record = before.clone();
        let queue = &mut record.queue;
        queue.paused = self.paused.unwrap_or(queue.paused);
        set(&mut queue.max_taken, self.max_taken);
        set(&mut queue.budget, self.budget);
        set(&mut queue.token_budget, self.token_budget);
        let queue = queue.clone();
        if queue == before.queue {
            return Ok(queue);
        }
        if before.queue.is_over_budget() && !queue.is_over_budget() {
            let keeper = keeper_of(tx, &before).await?;
            topics::withdraw(tx, &keeper, &Topic::Budget(&self.queue)).await?;
        }
        if self.budget.is_some() || self.token_budget.is_some() {
            record.keeper = Some(actor.member_or_owner());
        }
        tx.emit(EventKind::QueueChanged { queue: self.queue.clone() });
        stir(tx, &self.queue);
        store(tx, record);
        Ok(queue)
    }
}

impl Timed for QueueRecord {
    async fn on_due(self, tx: &mut Tx<'_>) -> Result<()> {
        stir(tx, &self.queue.name);
        store(tx, Self { look_again_at: None, ..self });
        Ok(())
    }

    fn rewind(&mut self, rewind: Rewind) {
        self.look_again_at.iter_mut().for_each(|at| rewind.apply(at));
    }
}
