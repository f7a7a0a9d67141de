//! Claims. The workload spells each resource in its normal way.

use relay_core::{AcquireClaim, ClaimMode, ErrorCode, JobStatus, Timestamp};
use serde_json::{Value, json};

use super::{Model, Name, Now, Outcome, holds::Loss};

#[derive(Clone, Hash)]
pub(super) struct Claim {
    pub holder: Name,
    pub resource: Name,
    shared: bool,
    fence: u64,
    /// A claim ends at a time, or is kept while its holder is there, or goes with the job at this
    /// place in the list.
    pub expires_at: Option<Timestamp>,
    pub kept_since: Option<Timestamp>,
    pub job: Option<usize>,
}

impl Claim {
    fn is_on(&self, holder: &Name, resource: &str) -> bool {
        self.holder == *holder && *self.resource == *resource
    }

    fn view(&self) -> Value {
        let Self { holder, resource, fence, .. } = self;
        let mut view = json!({"session_id": holder, "resource": resource, "fence": fence});
        if let Some(end) = self.expires_at {
            view["expires_at"] = json!(end);
        }
        view
    }
}

/// Whether some path lies within both resources. A file's path covers whatever is under it.
pub(crate) fn overlap(a: &str, b: &str) -> bool {
    let (Some((a_scheme, a)), Some((b_scheme, b))) = (a.split_once(':'), b.split_once(':')) else {
        return a == b;
    };
    let mut a = a.split('/');
    let mut b = b.split('/');
    a_scheme == b_scheme
        && loop {
            match (a.next(), b.next()) {
                (Some("**"), _) | (_, Some("**")) | (None, None) => break true,
                (None, _) | (_, None) => break a_scheme == "file",
                (left, right) if left != right => break false,
                _ => {}
            }
        }
}

impl Model {
    pub(super) fn acquire(&mut self, own: &Name, wanted: &AcquireClaim, now: &Now<'_>) -> Outcome {
        let shared = wanted.mode == ClaimMode::Shared;
        let is_in_the_way = |other: &Claim| {
            other.holder != *own
                && !(shared && other.shared)
                && overlap(&other.resource, &wanted.resource)
        };
        if self.claims.iter().any(is_in_the_way) {
            return Err(ErrorCode::Conflict);
        }
        let renewed = self.own_claim(own, &wanted.resource).is_some();
        let expires_at = wanted.lease_seconds.map(|lease| now.after(lease));
        let kept_since = expires_at.is_none().then_some(now.time);
        self.has_unknown_notices |= kept_since.is_some();
        let holder = own.clone();
        let resource = wanted.resource.as_str().into();
        let claim = self.grant(Claim {
            holder,
            resource,
            shared,
            fence: 0,
            expires_at,
            kept_since,
            job: None,
        });
        Ok(json!({"renewed": renewed, "claim": claim}))
    }

    /// A renewal keeps its fence, unless it makes a shared claim exclusive.
    fn grant(&mut self, mut claim: Claim) -> Value {
        let is_earlier = |other: &Claim| {
            let has_same_owner =
                other.job == claim.job && (claim.job.is_some() || other.holder == claim.holder);
            has_same_owner && other.resource == claim.resource
        };
        let earlier = self.claims.iter().position(is_earlier).map(|at| self.claims.remove(at));
        match earlier {
            Some(earlier)
                if earlier.holder == claim.holder && (claim.shared || !earlier.shared) =>
            {
                claim.fence = earlier.fence;
            }
            _ => {
                self.last_fence += 1;
                claim.fence = self.last_fence;
            }
        }
        self.take_back_expiry(&claim.holder, &claim.resource);
        let view = claim.view();
        self.claims.push(claim);
        self.claims.sort_by_key(|claim| {
            (claim.holder.clone(), claim.resource.clone(), claim.job.is_none())
        });
        view
    }

    pub(super) fn claim_for_job(&mut self, job: usize, taker: &Name) {
        for resource in self.jobs[job].terms.resources.clone() {
            let holder = taker.clone();
            let job = Some(job);
            self.grant(Claim {
                holder,
                resource,
                shared: false,
                fence: 0,
                expires_at: None,
                kept_since: None,
                job,
            });
        }
    }

    /// Whether no claim is in a taker's way. Its own are not, unless they are another job's.
    pub(super) fn is_free_for(&self, job: usize, taker: &Name) -> bool {
        let is_rival =
            |claim: &&Claim| claim.job.map_or(claim.holder != *taker, |other| other != job);
        let wanted = &self.jobs[job].terms.resources;
        !self
            .claims
            .iter()
            .filter(is_rival)
            .any(|rival| wanted.iter().any(|it| overlap(it, &rival.resource)))
    }

    /// The place of a session's own claim, apart from any job's.
    fn own_claim(&self, own: &Name, resource: &str) -> Option<usize> {
        self.claims.iter().position(|claim| claim.is_on(own, resource) && claim.job.is_none())
    }

    pub(super) fn release(&mut self, own: &Name, resource: &str) -> Outcome {
        let released = self.own_claim(own, resource).map(|at| self.claims.remove(at));
        if released.is_none() && self.claims.iter().any(|claim| claim.is_on(own, resource)) {
            return Err(ErrorCode::Conflict);
        }
        Ok(json!({"released": released.is_some()}))
    }

    /// The host frees a session's claims on a resource, and a job cannot go on without its own.
    pub(super) fn free(&mut self, holder: &Name, resource: &str, now: &Now<'_>) -> Outcome {
        let session = self.sessions.get(holder)?;
        let freed: Vec<_> =
            self.claims.extract_if(.., |claim| claim.is_on(holder, resource)).collect();
        session.has_history |= !freed.is_empty();
        self.has_unknown_notices |= !freed.is_empty();
        for job in freed.iter().filter_map(|claim| claim.job) {
            if self.jobs[job].status == JobStatus::Taken {
                self.lose_job(job, Loss::TakenBack, now);
            }
        }
        Ok(json!({"released": !freed.is_empty()}))
    }

    pub(super) fn expire_claim(&mut self, at: usize, now: &Now<'_>) {
        let Claim { holder, resource, fence, .. } = self.claims.remove(at);
        self.tell_of_expiry(format!("$expiry{fence}").into(), holder, resource, now);
    }

    /// They are listed by their holders' ids, and a holder's id is learnt when it claims. One whose
    /// reply was lost has no known place, so then only the number of claims is compared.
    pub(super) fn list_claims(&self) -> Outcome {
        let by_id = self.claims.iter().map(|claim| Some((self.names.id_of(&claim.holder)?, claim)));
        let Some(mut claims) = by_id.collect::<Option<Vec<_>>>() else {
            return Ok(json!({"claims": vec![json!({}); self.claims.len()]}));
        };
        claims.sort_by(|(a, _), (b, _)| a.cmp(b));
        Ok(json!({"claims": claims.into_iter().map(|(_, claim)| claim.view()).collect::<Vec<_>>()}))
    }
}
