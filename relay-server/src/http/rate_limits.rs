//! Rate limits, kept in this process's memory.

use std::{
    collections::{HashMap, HashSet},
    hash::{BuildHasher, Hash, RandomState},
    net::{IpAddr, Ipv6Addr},
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use relay_core::{Error, ErrorCode, Identity, MemberId, Result, WorkspaceId};

use super::HttpLimits;

/// How many members, addresses and credentials are remembered, each.
pub(super) const CAPACITY: usize = 100_000;

pub(super) struct RateLimits {
    requests: Rate,
    failures: Rate,
    open_requests: usize,
    members: Mutex<HashMap<(WorkspaceId, Account), Usage>>,
    addresses: Mutex<HashMap<Option<IpAddr>, Instant>>,
    /// Hashes of credentials that have worked. Many may share an address, and a stranger's failures
    /// must not lock members out.
    proven: Mutex<HashSet<u64>>,
    /// Those that have failed. Each counts against its address once, and then against itself, so a
    /// client that keeps trying an expired one holds up no other.
    refused: Mutex<HashMap<u64, Instant>>,
    hasher: RandomState,
}

/// Whose requests are counted together.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Account {
    Host,
    Agents(MemberId),
    /// Apart from their agents, who must not be able to use up what it takes to pause them.
    Person(MemberId),
    /// The hash of a credential that is no member's, such as a pair's key.
    Credential(u64),
}

impl Account {
    pub(super) fn of(identity: &Identity) -> Self {
        match &identity.member {
            None => Self::Host,
            Some(member) if identity.session_id.as_ref() == Some(&member.session_id) => {
                Self::Person(member.id.clone())
            }
            Some(member) => Self::Agents(member.id.clone()),
        }
    }
}

struct Usage {
    paid_until: Instant,
    /// Each open request holds a clone.
    open: Slot,
}

/// One of a member's open requests, until it is dropped.
pub(super) type Slot = Arc<()>;

/// A leaky bucket, held as the time at which it will be empty.
struct Rate {
    cost: Duration,
    burst: Duration,
}

impl Rate {
    fn admit(&self, paid_until: Instant, now: Instant, what: &str) -> Result<()> {
        let over = (paid_until + self.cost).duration_since(now).saturating_sub(self.burst);
        if over.is_zero() { Ok(()) } else { Err(slow_down(what, over)) }
    }

    fn charge(&self, paid_until: &mut Instant, now: Instant) {
        *paid_until = now.max(*paid_until) + self.cost;
    }
}

/// A request that has not yet proved who sent it.
pub(super) struct Attempt {
    address: Option<IpAddr>,
    credential: u64,
}

impl Attempt {
    pub(super) fn account(&self) -> Account {
        Account::Credential(self.credential)
    }
}

impl RateLimits {
    pub(super) fn new(limits: &HttpLimits) -> Self {
        let second = Duration::from_secs(1);
        let minute = Duration::from_secs(60);
        Self {
            requests: Rate { cost: second / limits.requests_per_second, burst: 10 * second },
            failures: Rate { cost: minute / limits.failures_per_minute, burst: minute },
            open_requests: limits.open_requests as usize,
            members: Mutex::default(),
            addresses: Mutex::default(),
            proven: Mutex::default(),
            refused: Mutex::default(),
            hasher: RandomState::new(),
        }
    }

    /// Refuses, without troubling the store, a credential that keeps failing, or a new one from an
    /// address where many have.
    pub(super) fn attempt(&self, peer: Option<IpAddr>, credential: impl Hash) -> Result<Attempt> {
        let attempt = self.vouched(peer, credential);
        if !self.proven.lock().contains(&attempt.credential) {
            let own = self.refused.lock().get(&attempt.credential).copied();
            let shared = self.addresses.lock().get(&attempt.address).copied();
            for paid_until in own.into_iter().chain(shared) {
                self.failures.admit(paid_until, Instant::now(), "too many refused credentials")?;
            }
        }
        Ok(attempt)
    }

    /// For a caller whom the host has recognised, and whom no one else's failures may hold up.
    pub(super) fn vouched(&self, peer: Option<IpAddr>, credential: impl Hash) -> Attempt {
        Attempt { address: peer.map(network), credential: self.hasher.hash_one(credential) }
    }

    /// Passes on the authenticator's refusal, or asks for fewer requests once it has made many.
    pub(super) fn refuse(&self, peer: Option<IpAddr>, at: &WorkspaceId, refusal: Error) -> Error {
        if refusal.code() != ErrorCode::Unauthenticated {
            return refusal;
        }
        match self.attempt(peer, (peer.map(network), at)) {
            Ok(attempt) => self.conclude::<()>(&attempt, &Err(refusal.clone())),
            Err(too_many) => return too_many,
        }
        refusal
    }

    pub(super) fn conclude<T>(&self, attempt: &Attempt, outcome: &Result<T>) {
        match outcome.as_ref().map_err(Error::code) {
            Ok(_) => {
                let mut proven = self.proven.lock();
                if proven.len() >= CAPACITY {
                    proven.clear();
                }
                proven.insert(attempt.credential);
            }
            Err(ErrorCode::Unauthenticated) => {
                self.proven.lock().remove(&attempt.credential);
                let is_new = !self.refused.lock().contains_key(&attempt.credential);
                self.charge_failure(&self.refused, attempt.credential);
                if is_new {
                    self.charge_failure(&self.addresses, attempt.address);
                }
            }
            Err(_) => {}
        }
    }

    fn charge_failure<K: Eq + Hash>(&self, buckets: &Mutex<HashMap<K, Instant>>, key: K) {
        let mut buckets = buckets.lock();
        let now = Instant::now();
        if buckets.len() >= CAPACITY {
            buckets.clear();
        }
        self.failures.charge(buckets.entry(key).or_insert(now), now);
    }

    pub(super) fn enter(&self, workspace: &WorkspaceId, account: Account) -> Result<Slot> {
        let mut members = self.members.lock();
        let now = Instant::now();
        if members.len() >= CAPACITY {
            members.retain(|_, usage| Arc::strong_count(&usage.open) > 1);
        }
        let fresh = || Usage { paid_until: now, open: Slot::default() };
        let usage = members.entry((workspace.clone(), account)).or_insert_with(fresh);
        self.requests.admit(usage.paid_until, now, "too many requests from this member")?;
        self.requests.charge(&mut usage.paid_until, now);
        if Arc::strong_count(&usage.open) > self.open_requests {
            let what = format!("this member already has {} requests open", self.open_requests);
            return Err(slow_down(&what, Duration::from_secs(1)));
        }
        Ok(usage.open.clone())
    }
}

fn slow_down(what: &str, span: Duration) -> Error {
    let millis = u64::try_from(span.as_micros().div_ceil(1_000)).unwrap_or(u64::MAX);
    Error::new(ErrorCode::RateLimited, format!("{what}; try again in {millis} ms"))
        .with(|details| details.retry_after_ms = Some(millis))
}

/// One subscriber has a whole /64 of IPv6 addresses.
fn network(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_let_through_and_then_one_for_each_interval() {
        let second = Duration::from_secs(1);
        let rate = Rate { cost: second, burst: 3 * second };
        let now = Instant::now();
        let mut paid_until = now;
        for _ in 0..3 {
            rate.admit(paid_until, now, "").unwrap();
            rate.charge(&mut paid_until, now);
        }
        let refused = rate.admit(paid_until, now, "").unwrap_err();
        assert_eq!(refused.details().retry_after_ms, Some(1_000));
        rate.admit(paid_until, now + second, "").unwrap();
    }
}
