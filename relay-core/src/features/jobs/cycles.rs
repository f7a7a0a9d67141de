//! Putting jobs in an order in which each follows all that it comes after, or finding that there is none.

use std::collections::{BTreeMap, btree_map::Entry};

use relay_protocol::{Error, JobStatus};

use super::records::JobRecord;
use crate::{Result, frame::Tx};

/// A ring of jobs, each of which comes after the next.
pub(super) struct Cycle {
    /// One of the jobs that were to be ordered.
    pub nth: usize,
    pub error: Error,
}

/// One job on the way down, with those that it comes after and that are still to be visited.
struct Visit {
    seq: u64,
    name: String,
    earlier: Vec<u64>,
}

/// The positions of some new or changed jobs, the earliest first.
pub(super) async fn order(
    tx: &mut Tx<'_>,
    jobs: &[&JobRecord],
    last_stored: u64,
) -> Result<Result<Vec<usize>, Cycle>> {
    let given: BTreeMap<_, _> = jobs.iter().enumerate().map(|(nth, job)| (job.seq, nth)).collect();
    // No job that is stored comes after a new one, so only a change can close a ring through them.
    let has_changes = given.keys().next().is_some_and(|&first| first <= last_stored);
    let visit = |job: &JobRecord| Visit {
        seq: job.seq,
        name: job.name().to_owned(),
        earlier: job.earlier().filter_map(JobRecord::seq_of).collect(),
    };
    let mut order = Vec::new();
    let mut is_left = BTreeMap::new();
    for start in jobs {
        let mut path = Vec::new();
        if let Entry::Vacant(entry) = is_left.entry(start.seq) {
            entry.insert(false);
            path.push(visit(start));
        }
        while let Some(last) = path.last_mut() {
            let Some(seq) = last.earlier.pop() else {
                is_left.insert(last.seq, true);
                order.extend(given.get(&last.seq));
                path.pop();
                continue;
            };
            let next = match (is_left.get(&seq), given.get(&seq)) {
                (Some(false), _) => return Ok(Err(cycle(&path, seq, &given))),
                (None, Some(&nth)) => Some(visit(jobs[nth])),
                (None, None) if has_changes => {
                    let stored = tx.get_shared::<JobRecord>(seq).await?;
                    stored.filter(|job| job.status != JobStatus::Done).map(|job| visit(&job))
                }
                _ => None,
            };
            if let Some(next) = next {
                is_left.insert(seq, false);
                path.push(next);
            }
        }
    }
    Ok(Ok(order))
}

fn cycle(path: &[Visit], back_to: u64, given: &BTreeMap<u64, usize>) -> Cycle {
    const SHOWN: usize = 8;
    let mut ring: Vec<_> = path.iter().skip_while(|visit| visit.seq != back_to).collect();
    let first_given = ring.iter().position(|visit| given.contains_key(&visit.seq)).unwrap_or(0);
    ring.rotate_left(first_given);
    let mut names: Vec<_> = ring.iter().take(SHOWN).map(|visit| visit.name.as_str()).collect();
    names.extend((ring.len() > SHOWN).then_some("..."));
    names.extend(names.first().copied());
    Cycle {
        nth: ring.first().and_then(|visit| given.get(&visit.seq)).copied().unwrap_or(0),
        error: Error::invalid("after", format_args!("makes a cycle: {}", names.join(" after "))),
    }
}
