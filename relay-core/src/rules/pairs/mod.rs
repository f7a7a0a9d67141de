//! Paired relays. With no pair none of this reads or writes anything.
//!
//! Each session of the other relay has a **stand-in** here: a session record that takes mail and
//! holds receipts like any other. What happens to a stand-in goes into the outbox, and what comes
//! from the other relay is done by its stand-in under the ordinary rules. So scopes, guards and
//! approvals apply on both sides without knowing of pairs.

pub(super) mod access;
pub(super) mod contact;
mod exchange;
pub(super) mod links;
mod mail;
pub(super) mod outbox;
mod requests;
mod roster;
pub(super) mod steering;
pub(super) mod watching;

use relay_protocol::*;

use super::{Actor, Input, Rule, Tx, sessions, teams::audit};
use crate::{
    Result,
    port::Access,
    records::{Credential, Grants, MemberRecord, PairRecord, RosterRecord, SessionRecord},
    secrets,
    text::quote,
    view::Record,
};

fn view(pair: PairRecord) -> Pair {
    let PairRecord { relay, state, level, granted, contact_at, queued, problem, .. } = pair;
    make!(Pair { relay, state, level, granted, contact_at, queued, problem })
}

async fn all(tx: &mut Tx<'_>) -> Result<Vec<PairRecord>> {
    Ok(tx.scan(PairRecord::under((), tx.limits.pairs)).await?.records)
}

async fn find(tx: &mut Tx<'_>, relay: &str) -> Result<PairRecord> {
    let unknown = || format!("no relay is paired as {}; list the pairs", quote(relay));
    tx.get(relay).await?.ok_or_else(|| Error::new(ErrorCode::NotFound, unknown()))
}

/// The pair that a session stands in for, unless it is local or the pair has been revoked.
async fn of(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<Option<PairRecord>> {
    let Some(stand_in) = &session.stand_in else { return Ok(None) };
    let current = |pair: &PairRecord| pair.member == session.member && !pair.is_revoked();
    Ok(tx.get(&stand_in.relay).await?.filter(current))
}

pub(super) fn revoked(relay: &str) -> Error {
    Error::new(ErrorCode::Closed, format!("the pair with {relay} was revoked; tell your user"))
}

/// Changes a pair as it now stands, since whatever ran before may have added to its outbox.
async fn update(tx: &mut Tx<'_>, relay: &str, change: impl FnOnce(&mut PairRecord)) -> Result<()> {
    let mut pair = tx.need(relay).await?;
    change(&mut pair);
    tx.put(pair);
    Ok(())
}

fn announce(tx: &mut Tx<'_>, pair: &PairRecord) {
    tx.emit(EventKind::PairChanged { relay: pair.relay.clone(), state: pair.state });
    tx.put(pair.clone());
}

/// Refuses to treat a stand-in as if it were the session itself.
pub(super) fn must_be_local(session: &SessionRecord, what: &str) -> Result<()> {
    if session.stand_in.is_some() {
        let message = format!("{} is on a paired relay, so you cannot {what}", session.handle);
        return Err(Error::new(ErrorCode::Forbidden, message));
    }
    Ok(())
}

fn admit_name(input: &Input<'_>, relay: &str) -> Result<()> {
    input.handle("relay", &relay.into())
}

fn create(tx: &mut Tx<'_>, relay: &str, level: PairLevel) -> PairRecord {
    let pair = PairRecord {
        relay: relay.to_owned(),
        id: tx.host.new_id("pair"),
        member: tx.host.new_id("mem"),
        peer: None,
        key: None,
        level,
        granted: None,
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
        roster_acked: Default::default(),
        roster_taken: Default::default(),
    };
    let stranger = roster::stranger(tx, &pair);
    tx.put(MemberRecord {
        id: pair.member.clone(),
        name: format!("{relay}/"),
        role: Role::Member,
        session: stranger.id.clone(),
        agents: 0,
        tokens: Vec::new(),
        revoked: false,
        paired: true,
    });
    tx.put(stranger);
    tx.ledger.pairs = tx.ledger.pairs.saturating_add(1);
    pair
}

impl Rule for SetPair {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        admit_name(input, &self.relay)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Paired> {
        actor.must_administer(Role::Owner, "pair with a relay")?;
        let (known, max) = (tx.get::<PairRecord>(&self.relay).await?, tx.limits.pairs);
        if known.is_none() && all(tx).await?.len() >= max {
            let message =
                format!("a workspace has at most {max} pairs; reuse a revoked one's name");
            return Err(Error::new(ErrorCode::Limit, message));
        }
        let mut pair = match known.filter(|pair| !pair.is_revoked()) {
            Some(pair) => PairRecord { level: self.level, ..pair },
            None => create(tx, &self.relay, self.level),
        };
        let key = self.key.then(|| {
            let (key, digest) = secrets::mint(tx.host, "pair");
            pair.key.replace(digest.clone()).iter().for_each(|old| tx.delete::<Credential>(old));
            let grants = Grants::Pair { relay: pair.relay.clone(), id: pair.id.clone() };
            tx.put(Credential { digest, grants });
            key
        });
        roster::note_change(tx);
        announce(tx, &pair);
        let detail = format!("{} at {}", pair.relay, pair.level);
        audit::record(tx, actor, AuditAction::Paired, &[], &detail).await?;
        Ok(make!(Paired { pair: view(pair), key }))
    }
}

/// Ends a pair. `by` says which side did, in words that follow "revoked".
async fn end(tx: &mut Tx<'_>, mut pair: PairRecord, by: &str) -> Result<PairRecord> {
    if pair.is_revoked() {
        return Ok(pair);
    }
    contact::stop_checking(tx, &mut pair);
    (pair.state, pair.queued) = (PairState::Revoked, 0);
    pair.problem = Some(format!("the pair was revoked {by}"));
    announce(tx, &pair);
    tx.ledger.pairs = tx.ledger.pairs.saturating_sub(1);

    let member: MemberRecord = tx.need(&pair.member).await?;
    tx.put(MemberRecord { revoked: true, ..member });
    outbox::abandon(tx, &pair).await?;
    watching::end(tx, &pair).await?;
    tx.delete::<RosterRecord>(&pair.id);
    let concerned = |session: &SessionRecord| {
        pair.owns(&session.id) || session.place.paired_parent.as_ref().is_some_and(|p| pair.owns(p))
    };
    for mut session in sessions::all_live(tx, concerned).await? {
        links::cut(tx, &mut session);
        if pair.owns(&session.id) {
            sessions::close(tx, session, CloseReason::Revoked).await?;
        }
    }
    Ok(pair)
}

impl Rule for RevokePair {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        admit_name(input, &self.relay)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Pair> {
        actor.must_administer(Role::Owner, "revoke a pair")?;
        let pair = find(tx, &self.relay).await?;
        if !pair.is_revoked() {
            audit::record(tx, actor, AuditAction::Revoked, &[], &pair.relay).await?;
        }
        end(tx, pair, "here").await.map(view)
    }
}

impl Rule for ListPairs {
    const ACCESS: Access = Access::Read;

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Pairs> {
        actor.must_administer(Role::Member, "list the pairs")?;
        let pairs = all(tx).await?.into_iter().map(view).collect();
        Ok(make!(Pairs { pairs, damaged: tx.damaged() }))
    }
}
