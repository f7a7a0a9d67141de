//! Claims. The workload spells each resource in its normal way.

use relay_core::{AcquireClaim, ClaimMode, ErrorCode, ReleaseClaim, Timestamp};
use serde_json::json;

use super::{Model, Name, Now, Outcome};

#[derive(Clone, Hash)]
pub(super) struct Claim {
    pub holder: Name,
    resource: Name,
    shared: bool,
    pub expires_at: Timestamp,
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
        let renewed = self.drop_claim(own, &wanted.resource);
        let expires_at = now.after(wanted.lease_seconds.unwrap_or(now.limits.claim_seconds));
        let holder = own.clone();
        let resource = wanted.resource.as_str().into();
        self.claims.push(Claim { holder, resource, shared, expires_at });
        self.claims.sort_by(|a, b| (&a.holder, &a.resource).cmp(&(&b.holder, &b.resource)));
        Ok(json!({"renewed": renewed, "claim": {"session_id": own, "expires_at": expires_at}}))
    }

    fn drop_claim(&mut self, own: &Name, resource: &str) -> bool {
        let held = self.claims.len();
        self.claims.retain(|claim| claim.holder != *own || *claim.resource != *resource);
        self.claims.len() < held
    }

    pub(super) fn release(&mut self, own: &Name, release: &ReleaseClaim) -> Outcome {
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
        let view = |(id, claim): (_, &Claim)| json!({"session_id": id, "resource": claim.resource, "expires_at": claim.expires_at});
        Ok(json!({"claims": claims.into_iter().map(view).collect::<Vec<_>>()}))
    }
}
