//! What a host's guard may ask of resources.

use super::resource;
use crate::host::Action;

impl Action<'_> {
    /// Whether it claims, or is a job that would claim, any of what `resource` covers, in any letter case.
    ///
    /// A `resource` that is no valid name is taken to be touched, so that a slip in a guard refuses.
    pub fn touches(&self, resource: &str) -> bool {
        let name = resource::unquoted(resource).unwrap_or(resource);
        let kept = resource::normalise(name).ok();
        let overlaps =
            |claimed: &str| kept.as_ref().is_none_or(|kept| resource::overlap(claimed, kept, true));
        match self {
            Self::Claim { resource, .. } => overlaps(resource),
            Self::Job(job) => job.resources.iter().any(|resource| overlaps(resource)),
            _ => false,
        }
    }
}
