//! Decisions: only links between them say which are current, and never the time.

use std::collections::BTreeSet;

use relay_protocol::{Error, ErrorCode, MessageId, MessageKind, Post, Standing};

use super::{
    drafts, ending, lookup,
    records::{DecisionHead, MessageRecord},
};
use crate::{
    Result,
    features::sessions::records::SessionRecord,
    frame::{Actor, Input, Tx},
    limits::DECISION_LINKS,
    view::Record,
};

/// The most first decisions that one decision can descend from, and the most rivals shown.
const LINEAGE: usize = 64;

pub(super) fn admit(input: &Input<'_>, post: &Post) -> Result<()> {
    let links: Vec<_> = post.supersedes.iter().chain(&post.withdraws).collect();
    let field = if post.supersedes.is_empty() { "withdraws" } else { "supersedes" };
    input.list(field, &links, DECISION_LINKS)?;
    input.ids(field, links.iter().copied())?;
    if !links.is_empty() && post.kind != MessageKind::Decision {
        return Err(Error::invalid(field, "is only for a decision"));
    }
    if post.supersedes.iter().any(|id| post.withdraws.contains(id)) {
        return Err(Error::invalid("withdraws", "names a decision that supersedes names too"));
    }
    Ok(())
}

/// Ends the decisions that `decision` replaces, and returns their authors and recipients.
pub(super) async fn link(
    tx: &mut Tx<'_>,
    actor: &Actor,
    decision: &mut MessageRecord,
    post: &Post,
) -> Result<Vec<SessionRecord>> {
    let mut roots = BTreeSet::new();
    let mut concerned = BTreeSet::new();
    let kinds = [
        ("supersedes", &post.supersedes, Standing::Superseded),
        ("withdraws", &post.withdraws, Standing::Withdrawn),
    ];
    for (field, ids, standing) in kinds {
        for id in ids {
            let (earlier, _) = lookup::find(tx, actor, id).await?;
            if earlier.kind != MessageKind::Decision {
                return Err(Error::invalid(
                    field,
                    format_args!("takes decisions, and {id} is none"),
                ));
            }
            if decision.thread.is_none() {
                drafts::join_thread(decision, &earlier);
            }
            roots.extend(
                earlier
                    .roots
                    .iter()
                    .copied()
                    .chain(earlier.roots.is_empty().then_some(earlier.seq)),
            );
            concerned.extend(earlier.to.iter().chain(earlier.sender()).cloned());
            ending::end(tx, earlier, standing).await?;
        }
    }
    if roots.len() > LINEAGE {
        let message = format!("a decision can descend from at most {LINEAGE} separate decisions");
        return Err(Error::new(ErrorCode::Limit, message));
    }
    for &root in &roots {
        tx.put(DecisionHead { root, seq: decision.seq, id: decision.id.clone() });
    }
    decision.roots = roots.into_iter().collect();
    decision.supersedes = post.supersedes.clone();
    decision.withdraws = post.withdraws.clone();
    let mut sessions = Vec::new();
    for id in &concerned {
        sessions.extend(tx.get::<SessionRecord>(id).await?);
    }
    Ok(sessions)
}

/// The other current decisions that share an ancestor with this one.
pub(super) async fn rivals(tx: &mut Tx<'_>, decision: &MessageRecord) -> Result<Vec<MessageId>> {
    if decision.standing != Standing::Current {
        return Ok(Vec::new());
    }
    let mut rivals = BTreeSet::new();
    for &root in &decision.roots {
        let heads = tx.scan(DecisionHead::under(root, LINEAGE)).await?.records;
        rivals.extend(heads.into_iter().map(|head| (head.seq, head.id)));
    }
    let others = rivals.into_iter().filter(|(seq, _)| *seq != decision.seq);
    Ok(others.map(|(_, id)| id).take(LINEAGE).collect())
}
