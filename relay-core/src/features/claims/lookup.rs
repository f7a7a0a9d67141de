//! Finding claims, and showing them.

use std::collections::BTreeSet;

use relay_protocol::{Claim, Error, ErrorCode, JobId, JobStatus, SessionId, Timestamp, make};

use super::{records::ClaimRecord, resource};
use crate::{
    Result,
    features::{
        jobs::records::JobRecord,
        seams, sessions,
        sessions::{Viewpoint, records::SessionRecord},
        settings,
    },
    frame::{Actor, OrSkip, PAGE, Tx},
    limits::seconds,
    port::Key,
    text::quote,
    view::{IntoKey, Record},
};

/// So few claims are read all at once, which a cache can keep.
const FEW: usize = 32;

/// The claims that overlap any of some resources.
pub(crate) struct Overlapping {
    pub claims: Vec<ClaimRecord>,
    ignore_case: bool,
}

impl Overlapping {
    pub(crate) async fn find(tx: &mut Tx<'_>, resources: &[String]) -> Result<Self> {
        let mut found = Self { claims: Vec::new(), ignore_case: false };
        if resources.is_empty() || tx.head.claims == 0 {
            return Ok(found);
        }
        found.ignore_case = settings::current(tx).await?.ignore_case;
        let mut claims = if tx.head.claims as usize <= FEW {
            tx.scan_all(ClaimRecord::under((), FEW + 1)).await?.whole()?
        } else {
            by_stem(tx, resources).await?
        };
        claims.retain(|claim| resources.iter().any(|it| found.overlap(it, &claim.resource)));
        found.claims = claims;
        Ok(found)
    }

    pub(crate) fn overlap(&self, a: &str, b: &str) -> bool {
        resource::overlap(a, b, self.ignore_case)
    }

    /// Those that keep a session from a job: other jobs', and those of sessions that are not its kin.
    pub(crate) async fn against(
        &self,
        tx: &mut Tx<'_>,
        session: &SessionId,
        job: &JobId,
    ) -> Result<Vec<&ClaimRecord>> {
        let mut rivals = Vec::new();
        for claim in &self.claims {
            let is_rival = match &claim.job {
                Some(other) => other != job,
                None if claim.session == *session => false,
                None => !is_kin_of(tx, session, &claim.session).await.or_skip()?,
            };
            if is_rival {
                rivals.push(claim);
            }
        }
        Ok(rivals)
    }

    /// A session's own claim on just this resource, apart from any job.
    pub(super) fn own(&self, session: &SessionId, wanted: &str) -> Option<&ClaimRecord> {
        let mut own = self.claims.iter().filter(|it| it.session == *session && it.job.is_none());
        own.find(|claim| resource::same(&claim.resource, wanted, self.ignore_case))
    }
}

/// The claims above, at and below each resource, and a few that only look so.
async fn by_stem(tx: &mut Tx<'_>, resources: &[String]) -> Result<Vec<ClaimRecord>> {
    let stems: BTreeSet<_> = resources.iter().flat_map(|it| resource::stems_above(it)).collect();
    let above = stems.iter().map(|stem| ClaimRecord::by(ClaimRecord::BY_STEM, stem, FEW));
    let trees = resources.iter().filter(|it| resource::is_tree(it));
    let trees: BTreeSet<_> = trees.map(|tree| resource::stem(tree)).collect();
    // Most paths are files, with nothing under them.
    let below = |after: Key, rows| ClaimRecord::by(ClaimRecord::BY_STEM, (), rows).after(after);
    let scans = above.clone().chain(trees.iter().map(|stem| below(stem.key(), 1)));
    tx.prefetch(scans.map(Into::into).collect::<Vec<_>>()).await?;
    let mut found = Vec::new();
    for scan in Vec::from_iter(above) {
        found.extend(tx.scan_all(scan).await?.whole()?);
    }
    for stem in &trees {
        let mut next = Some(stem.key());
        let mut rows = 1;
        while let Some(after) = next {
            let mut page = tx.scan(below(after, rows)).await?;
            next = page.next.take().filter(|last| last[0].to_string().starts_with(stem));
            found.extend(page.whole()?);
            rows = FEW;
        }
    }
    found.sort_by_cached_key(Record::primary_key);
    found.dedup_by_key(|claim| claim.primary_key());
    Ok(found)
}

/// A session's claims, its jobs' included.
pub(crate) async fn held_by(tx: &mut Tx<'_>, session: &SessionId) -> Result<Vec<ClaimRecord>> {
    Ok(tx.scan(ClaimRecord::by(ClaimRecord::BY_HOLDER, session, tx.limits.claims)).await?.records)
}

/// The claims of one [owner](ClaimRecord::owner_for).
pub(crate) async fn owned_by(tx: &mut Tx<'_>, owner: &str) -> Result<Vec<ClaimRecord>> {
    if tx.head.claims == 0 {
        return Ok(Vec::new());
    }
    Ok(tx.scan_all(ClaimRecord::under(owner, PAGE)).await?.records)
}

/// Whether one is the other's subagent. The two are one agent's work, so neither's claims stand in
/// the other's way.
pub(super) fn are_kin(a: &SessionRecord, b: &SessionRecord) -> bool {
    a.place.subagent_of.as_ref() == Some(&b.id) || b.place.subagent_of.as_ref() == Some(&a.id)
}

async fn is_kin_of(tx: &mut Tx<'_>, a: &SessionId, b: &SessionId) -> Result<bool> {
    let a = tx.get_shared::<SessionRecord>(a).await?;
    let b = tx.get_shared::<SessionRecord>(b).await?;
    Ok(a.zip(b).is_some_and(|(a, b)| are_kin(&a, &b)))
}

/// Whether it stands in the way of an edit. A job's does even when its holder has gone, since it
/// then protects work that was handed in.
pub(super) fn is_in_force(tx: &Tx<'_>, claim: &ClaimRecord, holder: &SessionRecord) -> bool {
    claim.job.is_some() || !sessions::whereabouts(tx, holder).has_gone()
}

fn soonest_end(tx: &Tx<'_>, claim: &ClaimRecord, holder: &SessionRecord) -> Timestamp {
    let patience = match claim.job {
        Some(_) => tx.limits.job_patience(),
        None => seconds(tx.limits.claim_seconds),
    };
    claim.hold.soonest_end(holder.last_seen, patience).max(tx.now)
}

pub(crate) fn view(tx: &Tx<'_>, claim: ClaimRecord, holder: &SessionRecord) -> Claim {
    make!(Claim {
        expires_at: soonest_end(tx, &claim, holder),
        guarded: claim.guarded && is_in_force(tx, &claim, holder),
        handle: holder.handle.clone(),
        resource: claim.resource,
        session_id: claim.session,
        mode: claim.mode,
        reason: claim.reason,
        fence: claim.fence,
        job_id: claim.job,
    })
}

/// A claim as someone who may not be its holder sees it. A job's claim has its title as a reason.
pub(crate) async fn view_for(
    tx: &mut Tx<'_>,
    actor: &Actor,
    claim: ClaimRecord,
    holder: &SessionRecord,
) -> Result<Claim> {
    let mut claim = view(tx, claim, holder);
    if let Some(job) = &claim.job_id
        && !seams::may_see_job(tx, actor, job).await.or_skip()?
    {
        claim.job_id = None;
        claim.reason = None;
    }
    Ok(claim)
}

/// Says who holds a claim that is in the caller's way, and whether it can be taken over.
pub(crate) async fn held_error(
    tx: &mut Tx<'_>,
    actor: &Actor,
    claim: &ClaimRecord,
) -> Result<Error> {
    let holder: SessionRecord = tx.need(&claim.session).await?;
    let until = soonest_end(tx, claim, &holder);
    if !Viewpoint::of(tx, actor).await?.sees(tx, &holder).await? {
        let message =
            format!("that overlaps a claim that is held until {until}; claim something else");
        return Ok(Error::new(ErrorCode::Conflict, message));
    }
    let mut is_handed_in = false;
    if let Some(seq) = claim.job.as_ref().and_then(JobRecord::seq_of) {
        is_handed_in = tx.need_shared::<JobRecord>(seq).await?.status != JobStatus::Taken;
    }
    let stands = is_handed_in || sessions::is_present(tx, &holder);
    let terms = match stands {
        _ if is_handed_in => "for a job that was handed in; wait until that is done".to_owned(),
        true => format!("until {until}; it is still there, so ask it, or claim something else"),
        false => format!("until {until}; it has gone, so you can acquire the claim with take_over"),
    };
    let message = format!(
        "{} ({}) holds {}, {}, {terms}",
        holder.handle,
        holder.id,
        quote(&claim.resource),
        claim.mode
    );
    Ok(Error::new(ErrorCode::Conflict, message).with(|details| {
        details.session_id = Some(holder.id);
        details.holder_present = Some(stands);
    }))
}
