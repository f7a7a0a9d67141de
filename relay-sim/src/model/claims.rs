//! Claims. The workload spells each resource in its normal way.

use relay_core::{AcquireClaim, ClaimMode, ErrorCode, ReleaseClaim, Timestamp};
use serde_json::{Value, json};

use super::{Model, Name, Now, Outcome};

#[derive(Clone, Hash)]
pub(super) struct Claim {
    pub holder: Name,
    resource: Name,
    shared: bool,
    fence: u64,
    /// A claim ends at a time, or with the job at this place in the list.
    pub expires_at: Option<Timestamp>,
    pub job: Option<usize>,
}

impl Claim {
    fn view(&self) -> Value {
        let Self { holder, resource, fence, .. } = self;
        let mut view = json!({"session_id": holder, "resource": resource, "fence": fence});
        if let Some(end) = self.expires_at {
            view["expires_at"] = json!(end);
        }
        view
    }
}

/// Whether some path lies within both resources.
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
        let earlier = self.own_claim(own, &wanted.resource);
        let renewed = earlier.is_some();
        if let Some(with_job) = earlier.filter(|claim| claim.job.is_some()) {
            return Ok(json!({"renewed": true, "claim": with_job.view()}));
        }
        let expires_at = Some(now.after(wanted.lease_seconds.unwrap_or(now.limits.claim_seconds)));
        let holder = own.clone();
        let resource = wanted.resource.as_str().into();
        let claim = self.grant(Claim { holder, resource, shared, fence: 0, expires_at, job: None });
        Ok(json!({"renewed": renewed, "claim": claim}))
    }

    /// A renewal keeps its fence, unless it makes a shared claim exclusive.
    fn grant(&mut self, mut claim: Claim) -> Value {
        match self.own_claim(&claim.holder, &claim.resource) {
            Some(earlier) if claim.shared || !earlier.shared => claim.fence = earlier.fence,
            _ => {
                self.last_fence += 1;
                claim.fence = self.last_fence;
            }
        }
        let view = claim.view();
        self.drop_claim(&claim.holder, &claim.resource);
        self.claims.push(claim);
        self.claims.sort_by(|a, b| (&a.holder, &a.resource).cmp(&(&b.holder, &b.resource)));
        view
    }

    pub(super) fn claim_for_job(&mut self, taker: &Name, resource: Name, job: usize) {
        let holder = taker.clone();
        let job = Some(job);
        self.grant(Claim { holder, resource, shared: false, fence: 0, expires_at: None, job });
    }

    /// Whether no claim is in a taker's way. Its own are not, unless they are another job's.
    pub(super) fn are_free_for_a_job(&self, taker: &Name, resources: &[Name]) -> bool {
        let mut rivals = self.claims.iter().filter(|it| it.holder != *taker || it.job.is_some());
        !rivals.any(|rival| resources.iter().any(|wanted| overlap(wanted, &rival.resource)))
    }

    fn own_claim(&self, own: &Name, resource: &str) -> Option<&Claim> {
        self.claims.iter().find(|claim| claim.holder == *own && *claim.resource == *resource)
    }

    fn drop_claim(&mut self, own: &Name, resource: &str) -> bool {
        let held = self.claims.len();
        self.claims.retain(|claim| claim.holder != *own || *claim.resource != *resource);
        self.claims.len() < held
    }

    pub(super) fn release(&mut self, own: &Name, release: &ReleaseClaim) -> Outcome {
        if self.own_claim(own, &release.resource).is_some_and(|claim| claim.job.is_some()) {
            return Err(ErrorCode::Conflict);
        }
        Ok(json!({"released": self.drop_claim(own, &release.resource)}))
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
