//! Rate limits against runaway conversations. Their state is stored, so it holds across processes.

use std::time::Duration;

use relay_protocol::{Error, ErrorCode, MemberId, Role, SessionId};

use super::records::{MessageRecord, Meter};
use crate::{
    Limits, Result,
    features::{audit, scopes, sessions::records::SessionRecord},
    frame::{Actor, Tx},
    limits::seconds,
    text::count,
    view::{Record, is_from_a_fast_clock},
};

const MINUTE: Duration = Duration::from_secs(60);

const HOUR: Duration = Duration::from_secs(3_600);

async fn meter(tx: &mut Tx<'_>, name: String) -> Result<Meter> {
    let mut meter = tx.get(&name).await?.unwrap_or_else(|| Meter { name, ..Meter::default() });
    if is_from_a_fast_clock(meter.used_at, tx.now) {
        meter = Meter { name: meter.name, count: meter.count, ..Meter::default() };
    }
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

/// Counts a message against the limits of its sender's tree and of its thread.
pub(crate) async fn charge_for_message(
    tx: &mut Tx<'_>,
    actor: &Actor,
    message: &MessageRecord,
    recipients: &[SessionRecord],
) -> Result<()> {
    let only_to_people = !message.room && !recipients.iter().any(SessionRecord::is_agent);
    let limits = tx.limits;
    if recipients.len() > 1 {
        Box::pin(charge_fan_out(tx, actor, count(recipients.len() - 1))).await?;
    }
    if actor.verified || only_to_people {
        return Ok(());
    }
    let refuse = |tx: &mut Tx<'_>, what: &str, max: u32| {
        let message = format!("{what} is at its limit of {max}; stop, and tell your user");
        Err(audit::refusal(tx, actor, &[], what, Error::new(ErrorCode::Limit, message)))
    };
    if limits.causal_hops > 0 && message.hops > limits.causal_hops {
        return refuse(tx, "the chain of messages since a person spoke", limits.causal_hops);
    }
    if limits.thread_messages > 0
        && let Some(first) = message.thread.as_ref()
    {
        let mut thread = meter(tx, format!("thread/{first}")).await?;
        thread.count = thread.count.max(1).saturating_add(1);
        if thread.count > limits.thread_messages {
            return refuse(tx, "the length of this thread", limits.thread_messages);
        }
        tx.put(thread);
    }
    if has_tree_limit(limits) {
        Box::pin(charge_tree(tx, actor)).await?;
    }
    Ok(())
}

/// Counts one message that the relay will store later on the caller's behalf.
pub(crate) async fn charge_ahead(tx: &mut Tx<'_>, actor: &Actor, to: &SessionRecord) -> Result<()> {
    charge_for_recipient(tx, actor, to).await?;
    if !actor.verified && to.is_agent() && has_tree_limit(tx.limits) {
        charge_tree(tx, actor).await?;
    }
    Ok(())
}

/// Counts a call that adds, edits or takes jobs.
pub(crate) async fn charge_for_job(tx: &mut Tx<'_>, actor: &Actor) -> Result<()> {
    if tx.limits.jobs_per_minute == 0 || actor.administers(Role::Member) {
        return Ok(());
    }
    let mut used = meter(tx, format!("jobs/{}", actor.own_id()?)).await?;
    if let Err(wait) = spend(&mut used, tx.limits.jobs_per_minute, 0) {
        let error =
            slow_down("too many jobs added and taken, though a whole plan counts once", wait);
        return Err(audit::refusal(tx, actor, &[], "the rate of its jobs", error));
    }
    tx.put(used);
    Ok(())
}

/// The caller's meter of fan-out with `more` counted, unless it is spent or that limit is off.
///
/// A person has a meter apart from their agents', which could otherwise use it up.
async fn fan_out(tx: &mut Tx<'_>, actor: &Actor, more: u32) -> Result<Option<Meter>> {
    let max = tx.limits.fan_out_per_minute;
    if max == 0 {
        return Ok(None);
    }
    let who = if actor.verified { "person" } else { "agents" };
    let mut reached = meter(tx, format!("fan_out/{}/{who}", actor.member_or_owner())).await?;
    match reached.short.admit_many(tx.now, MINUTE, max, more) {
        Ok(()) => Ok(Some(reached)),
        Err(wait) => {
            let error = slow_down("your member has written to too many sessions at once", wait);
            Err(audit::refusal(tx, actor, &[], "the fan-out of its member", error))
        }
    }
}

async fn charge_fan_out(tx: &mut Tx<'_>, actor: &Actor, more: u32) -> Result<()> {
    if let Some(reached) = fan_out(tx, actor, more).await? {
        tx.put(reached);
    }
    Ok(())
}

pub(crate) async fn must_have_fan_out_left(tx: &mut Tx<'_>, actor: &Actor) -> Result<()> {
    fan_out(tx, actor, 0).await.map(drop)
}

fn has_tree_limit(limits: &Limits) -> bool {
    limits.tree_per_minute > 0 || limits.tree_per_hour > 0
}

/// Each member's part of a tree has its own meter, so that a pause falls on whoever flooded.
pub(super) fn tree_meter(root: &SessionRecord, member: &MemberId) -> String {
    if root.member == *member {
        format!("tree/{}", root.id)
    } else {
        format!("tree/{}/{member}", root.id)
    }
}

const TREE_PAUSED: &str =
    "your tree has sent too much and is paused, except for messages to people";

pub(crate) async fn must_not_be_paused(
    tx: &mut Tx<'_>,
    root: &SessionRecord,
    member: &MemberId,
) -> Result<()> {
    match meter(tx, tree_meter(root, member)).await?.paused_until {
        Some(until) if until > tx.now => Err(slow_down(TREE_PAUSED, until.since(tx.now))),
        _ => Ok(()),
    }
}

async fn charge_tree(tx: &mut Tx<'_>, actor: &Actor) -> Result<()> {
    let sender = actor.session(tx).await?;
    let children = tx.scan(SessionRecord::by(SessionRecord::BY_PARENT, &sender.id, 32)).await?;
    let is_alone = children.next.is_none() && children.records.iter().all(SessionRecord::is_closed);
    if sender.place.parent.is_none() && is_alone {
        return Ok(());
    }
    let member = sender.member.clone();
    let Some(root) = scopes::ancestry(tx, sender).await?.pop() else { return Ok(()) };
    must_not_be_paused(tx, &root, &member).await?;
    let mut tree = meter(tx, tree_meter(&root, &member)).await?;
    if spend(&mut tree, tx.limits.tree_per_minute, tx.limits.tree_per_hour).is_err() {
        tx.kept_on_refusal.push(Box::new(TreePause { root, member }));
        let error = slow_down(TREE_PAUSED, seconds(tx.limits.tree_pause_seconds));
        return Err(audit::refusal(tx, actor, &[], "the rate of its tree", error));
    }
    tx.put(tree);
    Ok(())
}

/// The pause of one member's part of a tree, which outlasts the message that was one too many.
pub(super) struct TreePause {
    pub root: SessionRecord,
    pub member: MemberId,
}

fn has_recipient_limit(limits: &Limits) -> bool {
    limits.recipient_per_minute > 0 || limits.recipient_per_hour > 0
}

async fn recipient_meter(tx: &mut Tx<'_>, from: &SessionId, to: &SessionId) -> Result<Meter> {
    meter(tx, format!("recipient/{from}/{to}")).await
}

/// Counts a notice as if `cause` had sent it, and says whether its limit lets it through.
pub(crate) async fn charge_cause(
    tx: &mut Tx<'_>,
    cause: &SessionId,
    to: &SessionId,
) -> Result<bool> {
    let limits = tx.limits;
    if !has_recipient_limit(limits) {
        return Ok(true);
    }
    let mut sent = recipient_meter(tx, cause, to).await?;
    let allowed = spend(&mut sent, limits.recipient_per_minute, limits.recipient_per_hour).is_ok();
    if allowed {
        tx.put(sent);
    }
    Ok(allowed)
}

/// Counts a message against the limits between its sender and one recipient.
pub(crate) async fn charge_for_recipient(
    tx: &mut Tx<'_>,
    actor: &Actor,
    to: &SessionRecord,
) -> Result<()> {
    let limits = tx.limits;
    let from = actor.own_id()?;
    let mut charged = Vec::new();
    let mut refusal = None;
    if !actor.verified && has_recipient_limit(limits) {
        let mut sent = recipient_meter(tx, from, &to.id).await?;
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
