//! Making, listing and revoking pairs.

use relay_protocol::{
    AuditAction, Error, ErrorCode, ListPairs, Pair, PairLevel, PairState, Paired, Pairs,
    RevokePair, Role, SetPair, make,
};

use super::{records::PairRecord, registry, stand_ins, unpairing};
use crate::{
    Result,
    features::{
        audit,
        members::records::{Credential, Grants, MemberRecord},
        sessions,
        sessions::Change,
    },
    frame::{Actor, Input, Rule, Tx},
    port::Access,
    secrets,
};

fn view(pair: PairRecord) -> Pair {
    let PairRecord { relay, state, level, granted, contact_at, queued, problem, .. } = pair;
    make!(Pair { relay, state, level, granted, contact_at, queued, problem })
}

async fn create(tx: &mut Tx<'_>, relay: &str, level: PairLevel) -> Result<PairRecord> {
    let pair = PairRecord {
        relay: relay.to_owned(),
        id: tx.host.new_id("pair"),
        member: tx.host.new_id("mem"),
        peer: None,
        key: None,
        level,
        granted: None,
        additions: 0,
        state: PairState::Waiting,
        contact_at: None,
        check_at: None,
        catching_up: false,
        problem: None,
        sent: 0,
        acked: 0,
        queued: 0,
        queued_events: 0,
        taken: 0,
        last_taken: None,
        roster_acked: Default::default(),
        roster_taken: Default::default(),
    };
    let mut whole_relay = stand_ins::unknown_session(tx, &pair);
    tx.put(MemberRecord {
        id: pair.member.clone(),
        name: format!("{relay}/"),
        role: Role::Member,
        session: whole_relay.id.clone(),
        agents: 0,
        tokens: Vec::new(),
        revoked: false,
        paired: true,
        unconfirmed: false,
    });
    sessions::store(tx, &mut whole_relay, Change::Created).await?;
    tx.head.pairs = tx.head.pairs.saturating_add(1);
    Ok(pair)
}

impl Rule for SetPair {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        registry::admit_name(input, &self.relay)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Paired> {
        let known = tx.get::<PairRecord>(&self.relay).await?;
        let max = tx.limits.pairs;
        if known.is_none() && registry::all(tx).await?.len() >= max {
            let message =
                format!("a workspace has at most {max} pairs; reuse a revoked one's name");
            return Err(Error::new(ErrorCode::Limit, message));
        }
        let mut pair = match known.filter(|pair| !pair.is_revoked()) {
            Some(pair) => PairRecord { level: self.level, ..pair },
            None => create(tx, &self.relay, self.level).await?,
        };
        let key = self.key.then(|| {
            let (key, digest) = secrets::mint(tx.host, "pair");
            if let Some(old) = pair.key.replace(digest.clone()) {
                tx.delete::<Credential>(&old);
            }
            let grants = Grants::Pair { relay: pair.relay.clone(), id: pair.id.clone() };
            tx.put(Credential { digest, grants });
            key
        });
        registry::note_change(tx);
        registry::announce(tx, &pair);
        let detail = format!("{} at {}", pair.relay, pair.level);
        audit::record(tx, actor, AuditAction::Paired, &[], &detail).await?;
        Ok(make!(Paired { pair: view(pair), key }))
    }
}

impl Rule for RevokePair {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        registry::admit_name(input, &self.relay)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Pair> {
        let pair = registry::find(tx, &self.relay).await?;
        if !pair.is_revoked() {
            audit::record(tx, actor, AuditAction::Revoked, &[], &pair.relay).await?;
        }
        unpairing::end(tx, pair, "here").await.map(view)
    }
}

impl Rule for ListPairs {
    const ACCESS: Access = Access::Read;

    async fn apply(&self, tx: &mut Tx<'_>, _: &Actor) -> Result<Pairs> {
        let pairs = registry::all(tx).await?.into_iter().map(view).collect();
        Ok(make!(Pairs { pairs }))
    }
}
