//! The audit trail: who did what to whom, and who was refused.

use std::time::Duration;

use relay_protocol::{AuditAction, AuditRow, Error, SessionId, make};
use serde::{Deserialize, Serialize};

use crate::{
    Result,
    features::mail::records::Meter,
    frame::{
        Actor, BoxedResult, Chore, ChoreKind, Feature, KeptOnRefusal, OrSkip, Tx, chores, kinds,
    },
    limits::seconds,
    port::{Column, Key, Table},
    secrets::Digest,
    view::{Findings, IntoKey, Record, is_from_a_fast_clock},
};

pub(super) static FEATURE: Feature =
    Feature { records: kinds![AuditRow], chores: &[ChoreKind::of::<Trim>()], ..Feature::EMPTY };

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
    let last = tx.get::<Meter>(&name).await.or_skip()?;
    let last = last.map(|last| last.used_at).filter(|&at| !is_from_a_fast_clock(at, tx.now));
    if last.is_some_and(|at| tx.now.since(at) < REPEATS) {
        return Ok(());
    }
    tx.put(Meter { name, used_at: tx.now, ..Meter::default() });
    append(tx, row).await
}

async fn append(tx: &mut Tx<'_>, mut row: AuditRow) -> Result<()> {
    // One chore is set for as long as there is any row.
    if tx.scan(AuditRow::under((), 1)).await?.next.is_none() {
        chores::set(tx, tx.now + seconds(tx.limits.audit_seconds), Trim).await?;
    }
    tx.head.last_audit = tx.head.last_audit.saturating_add(1);
    row.seq = tx.head.last_audit;
    tx.put(row);
    Ok(())
}

impl Record for AuditRow {
    const TABLE: &'static Table = &Table::new("audit", &[Column::int("seq")], 1, &[]);

    fn cells(&self) -> Key {
        self.seq.key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        it.require(self.seq <= it.head.last_audit, "is numbered past the head's last audit row");
    }
}

/// Removes the oldest few rows if their time is up, and comes back for the next.
#[derive(Serialize, Deserialize)]
struct Trim;

impl Chore for Trim {
    const KIND: &'static str = "audit";

    async fn run(self, tx: &mut Tx<'_>) -> Result<()> {
        let kept_for = seconds(tx.limits.audit_seconds);
        for _ in 0..16 {
            let first = tx.scan(AuditRow::under((), 1)).await?;
            let Some(key) = first.next else { return Ok(()) };
            if let Some(until) =
                first.records.first().map(|row| row.at + kept_for).filter(|&at| at > tx.now)
            {
                chores::set(tx, until, Trim).await?;
                return Ok(());
            }
            tx.delete::<AuditRow>(key);
        }
        if tx.scan(AuditRow::under((), 1)).await?.next.is_some() {
            chores::set(tx, tx.now, Trim).await?;
        }
        Ok(())
    }
}
