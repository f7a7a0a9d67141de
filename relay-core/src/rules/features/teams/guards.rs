//! Guards against runaway conversations. Their state is stored, so it holds across processes.

use std::time::Duration;

use relay_protocol::{Error, ErrorCode, SessionId};

use super::{audit, scopes};
use crate::{
    Result,
    limits::seconds,
    records::{MemberRecord, MessageRecord, Meter, SessionRecord},
    rules::{
        base::messages::{self, Prepaid},
        frame::{Actor, BoxedResult, KeptOnRefusal, Tx},
    },
    view::Record,
};

const MINUTE: Duration = Duration::from_secs(60);

const HOUR: Duration = Duration::from_secs(3_600);

async fn meter(tx: &mut Tx<'_>, name: String) -> Result<Meter> {
    let meter = tx.get(&name).await?.unwrap_or_else(|| Meter { name, ..Meter::default() });
    Ok(Meter { used_at: tx.now, ..meter })
}

fn spend(meter: &mut Meter, per_minute: u32, per_hour: u32) -> Result<(), Duration> {
    let now = meter.used_at;
    let waits = [meter.short.admit(now, MINUTE, per_minute), meter.long.admit(now, HOUR, per_hour)];
    waits.into_iter().filter_map(Result::err).max().map_or(Ok(()), Err)
}

fn slow_down(what: &str, wait: Duration) -> Error {
    let message = format!(
        "{what}; try again in {} s, and say more at once",
        wait.as_millis().div_ceil(1_000)
    );
    let millis = u64::try_from(wait.as_millis()).ok();
    Error::new(ErrorCode::RateLimited, message).with(|details| details.retry_after_ms = millis)
}

/// Counts a message against the guards of its sender's tree and of its thread.
pub(crate) async fn charge_for_message(
    tx: &mut Tx<'_>,
    actor: &Actor,
    message: &MessageRecord,
    recipients: &[SessionRecord],
) -> Result<()> {
    let only_to_people = !message.room && !recipients.iter().any(SessionRecord::is_agent);
    let limits = tx.limits;
    if message.is_from_person() || only_to_people {
        return Ok(());
    }
    let refuse = |tx: &mut Tx<'_>, what: &str, max: u32| {
        let message = format!("{what} is at its limit of {max}; stop, and tell your user");
        Err(audit::refusal(tx, actor, &[], what, Error::new(ErrorCode::Limit, message)))
    };
    if limits.causal_hops > 0 && message.hops > limits.causal_hops {
        return refuse(tx, "the chain of messages since a person spoke", limits.causal_hops);
    }
    if let Some(first) = message.thread.as_ref().filter(|_| limits.thread_messages > 0) {
        let mut thread = meter(tx, format!("thread/{first}")).await?;
        thread.count = thread.count.max(1).saturating_add(1);
        if thread.count > limits.thread_messages {
            return refuse(tx, "the length of this thread", limits.thread_messages);
        }
        tx.put(thread);
    }
    if limits.tree_per_minute > 0 || limits.tree_per_hour > 0 {
        Box::pin(charge_tree(tx, actor)).await?;
    }
    Ok(())
}

const TREE_PAUSED: &str =
    "your tree has sent too much and is paused, except for messages to people";

pub(super) async fn must_not_be_paused(tx: &mut Tx<'_>, root: &SessionId) -> Result<()> {
    match meter(tx, format!("tree/{root}")).await?.paused_until {
        Some(until) if until > tx.now => Err(slow_down(TREE_PAUSED, until.since(tx.now))),
        _ => Ok(()),
    }
}

async fn charge_tree(tx: &mut Tx<'_>, actor: &Actor) -> Result<()> {
    let sender = actor.session(tx).await?;
    let children = tx.scan(SessionRecord::by(SessionRecord::BY_PARENT, &sender.id, 32)).await?;
    let is_alone = children.next.is_none() && children.records.iter().all(SessionRecord::is_closed);
    if sender.place().parent.is_none() && is_alone {
        return Ok(());
    }
    let Some(root) = scopes::ancestry(tx, sender).await?.pop() else { return Ok(()) };
    must_not_be_paused(tx, &root.id).await?;
    let mut tree = meter(tx, format!("tree/{}", root.id)).await?;
    if spend(&mut tree, tx.limits.tree_per_minute, tx.limits.tree_per_hour).is_err() {
        tx.kept_on_refusal.push(Box::new(TreePause(root.id)));
        let error = slow_down(TREE_PAUSED, seconds(tx.limits.tree_pause_seconds));
        return Err(audit::refusal(tx, actor, &[], "the rate of its tree", error));
    }
    tx.put(tree);
    Ok(())
}

/// The pause of the tree with this root, which outlasts the message that was one too many.
struct TreePause(SessionId);

impl KeptOnRefusal for TreePause {
    fn keep<'a>(self: Box<Self>, tx: &'a mut Tx<'_>) -> BoxedResult<'a, ()> {
        Box::pin(async move { pause_tree(tx, &self.0).await })
    }
}

async fn pause_tree(tx: &mut Tx<'_>, root: &SessionId) -> Result<()> {
    let paused_until = Some(tx.now + seconds(tx.limits.tree_pause_seconds));
    // The windows start afresh, or the pause would be followed by another at once.
    tx.put(Meter {
        name: format!("tree/{root}"),
        used_at: tx.now,
        paused_until,
        ..Meter::default()
    });
    let root: SessionRecord = tx.need(root).await?;
    let member: MemberRecord = tx.need(&root.member).await?;
    let text = format!(
        "The tree of {} sent too many messages, and can write only to people for {} minutes.",
        root.handle,
        tx.limits.tree_pause_seconds / 60
    );
    messages::notify(tx, &member.session, text, Prepaid::Budget).await.map(drop)
}

/// Counts a message against the guards between its sender and one recipient.
pub(crate) async fn charge_for_recipient(
    tx: &mut Tx<'_>,
    actor: &Actor,
    to: &SessionRecord,
) -> Result<()> {
    let limits = tx.limits;
    let from = actor.own_id()?;
    let mut charged = Vec::new();
    let mut refusal = None;
    if !actor.verified && (limits.recipient_per_minute > 0 || limits.recipient_per_hour > 0) {
        let mut sent = meter(tx, format!("recipient/{from}/{}", to.id)).await?;
        refusal = spend(&mut sent, limits.recipient_per_minute, limits.recipient_per_hour).err();
        charged.push(sent);
    }
    if !actor.verified && limits.alternations > 0 && to.is_agent() {
        let mut turns =
            meter(tx, format!("turns/{}/{}", from.min(&to.id), from.max(&to.id))).await?;
        if turns.last_sender.replace(from.clone()).is_some_and(|last| last != *from) {
            let span = seconds(limits.alternation_seconds);
            refusal = refusal.max(turns.short.admit(tx.now, span, limits.alternations).err());
        }
        charged.push(turns);
    }
    if let Some(wait) = refusal {
        let error = slow_down(&format!("too many messages to {}", to.handle), wait);
        return Err(audit::refusal(tx, actor, &[&to.id], "the rate to one recipient", error));
    }
    charged.into_iter().for_each(|meter| tx.put(meter));
    Ok(())
}
