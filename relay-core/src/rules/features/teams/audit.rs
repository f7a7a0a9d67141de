//! The audit trail: who did what to whom, and who was refused.

use std::time::Duration;

use relay_protocol::{AuditAction, AuditPage, AuditRow, Error, ReadAudit, SessionId, make};

use crate::{
    Result,
    limits::seconds,
    port::{Access, Value},
    records::{Meter, Timer, is_from_a_fast_clock},
    rules::{
        base::sessions::Viewpoint,
        frame::{Actor, BoxedResult, Input, KeptOnRefusal, Rule, Tx, timers},
    },
    secrets::Digest,
    view::Record,
};

fn row(
    tx: &Tx<'_>,
    actor: &Actor,
    action: AuditAction,
    sessions: &[&SessionId],
    detail: &str,
) -> AuditRow {
    make!(AuditRow {
        seq: 0,
        at: tx.now,
        action,
        by_member: actor.member.clone(),
        by_session: actor.session_id().cloned(),
        sessions: sessions.iter().copied().cloned().collect(),
        detail: detail.to_owned(),
    })
}

/// Records something done. `detail` must name no session, since only `sessions` are checked for
/// whether a reader may see them.
pub(crate) async fn record(
    tx: &mut Tx<'_>,
    actor: &Actor,
    action: AuditAction,
    sessions: &[&SessionId],
    detail: &str,
) -> Result<()> {
    append(tx, row(tx, actor, action, sessions, detail)).await
}

/// Passes a refusal on, and has it recorded although the command leaves nothing else.
pub(crate) fn refusal(
    tx: &mut Tx<'_>,
    actor: &Actor,
    about: &[&SessionId],
    what: &str,
    error: Error,
) -> Error {
    let row = row(tx, actor, AuditAction::Refused, about, what);
    tx.kept_on_refusal.push(Box::new(row));
    error
}

impl KeptOnRefusal for AuditRow {
    fn keep<'a>(self: Box<Self>, tx: &'a mut Tx<'_>) -> BoxedResult<'a, ()> {
        Box::pin(append_refusal(tx, *self))
    }
}

/// How long a recorded refusal stands for its repeats.
const REPEATS: Duration = Duration::from_secs(60);

/// Records a refusal unless one just like it was recorded lately, so that a flood writes nothing.
async fn append_refusal(tx: &mut Tx<'_>, row: AuditRow) -> Result<()> {
    let kind = serde_json::json!([row.by_member, row.by_session, row.sessions, row.detail]);
    let name = format!("refused/{}", Digest::fingerprint(kind.to_string().as_bytes()).as_str());
    let last = tx.get::<Meter>(&name).await.unwrap_or_default();
    let last = last.map(|last| last.used_at).filter(|&at| !is_from_a_fast_clock(at, tx.now));
    if last.is_some_and(|at| tx.now.since(at) < REPEATS) {
        return Ok(());
    }
    tx.put(Meter { name, used_at: tx.now, ..Meter::default() });
    append(tx, row).await
}

async fn append(tx: &mut Tx<'_>, mut row: AuditRow) -> Result<()> {
    // One timer is set for as long as there is any row.
    if tx.scan(AuditRow::under((), 1)).await?.next.is_none() {
        timers::set(tx, tx.now + seconds(tx.limits.audit_seconds), Timer::Audit);
    }
    row.seq = tx.head.next_audit();
    tx.put(row);
    Ok(())
}

/// Removes the oldest few rows if their time is up, and comes back for the next.
pub(crate) async fn trim(tx: &mut Tx<'_>) -> Result<()> {
    let kept_for = seconds(tx.limits.audit_seconds);
    for _ in 0..16 {
        let first = tx.scan(AuditRow::under((), 1)).await?;
        let Some(key) = first.next else { return Ok(()) };
        if let Some(until) =
            first.records.first().map(|row| row.at + kept_for).filter(|&at| at > tx.now)
        {
            timers::set(tx, until, Timer::Audit);
            return Ok(());
        }
        tx.delete::<AuditRow>(key);
    }
    if tx.scan(AuditRow::under((), 1)).await?.next.is_some() {
        timers::set(tx, tx.now, Timer::Audit);
    }
    Ok(())
}

impl Rule for ReadAudit {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.range("limit", self.limit, 1..=1_000)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<AuditPage> {
        let page = tx
            .scan(AuditRow::under((), self.limit.unwrap_or(100) as usize).after(self.after))
            .await?;
        let next_cursor = match page.next.as_deref() {
            Some(&[Value::Int(seq)]) => Some(seq.unsigned_abs()),
            _ => None,
        };
        let viewpoint = Viewpoint::of(tx, actor).await?;
        let mut rows = Vec::new();
        for row in page.records {
            if viewpoint.sees_all(tx, row.by_session.iter().chain(&row.sessions).collect()).await? {
                rows.push(row);
            }
        }
        Ok(make!(AuditPage { rows, next_cursor, damaged: tx.damaged() }))
    }
}
