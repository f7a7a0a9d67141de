//! How a job moves.

use relay_protocol::{
    JobDecision::{self, Accept, Cancel, Retry, Revise},
    JobStatus::{self, Cancelled, Done, Failed, Ready, Submitted, Taken, Waiting},
};

/// Where a job goes when an attempt has failed or was lost, and that made `failures` of them.
pub(crate) fn after_failure(failures: u32, allowed: u32) -> JobStatus {
    if failures >= allowed { Failed } else { Ready }
}

/// Where a decision takes a job, if it can be made now. Work that is sent back is `Taken` only if
/// its taker can still have it.
pub(crate) fn decide(status: JobStatus, decision: JobDecision) -> Option<JobStatus> {
    match (status, decision) {
        (Submitted, Accept) => Some(Done),
        (Submitted, Revise) => Some(Taken),
        (Waiting | Ready | Taken | Submitted, Cancel) => Some(Cancelled),
        (Failed, Retry) => Some(Ready),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One row for each status and one column for each decision, in their declared order. A letter
    /// is the initial of the next status.
    #[test]
    fn every_decision_from_every_status() {
        let cell = |status, decision| decide(status, decision).map_or("-", |to| &to.as_str()[..1]);
        let row = |&status| JobDecision::ALL.iter().map(|&it| cell(status, it)).collect::<String>();
        let table: Vec<_> = JobStatus::ALL.iter().map(row).collect();
        assert_eq!(table, ["--c-", "--c-", "--c-", "dtc-", "----", "---r", "----"]);
    }

    #[test]
    fn the_last_allowed_failure_ends_a_job() {
        assert_eq!([1, 2, 3].map(|failures| after_failure(failures, 3)), [Ready, Ready, Failed]);
    }
}
