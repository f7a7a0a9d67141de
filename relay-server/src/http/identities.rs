//! Whose requests a credential's are, remembered for a while.
//!
//! This decides only which rate limit a request counts against. Its command is authenticated again
//! inside its own transaction, so a revoked token does nothing even while it is remembered.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use relay_core::{Client, Identify, MemberId, Result};

use super::rate_limits::{Account, CAPACITY};

const KEPT_FOR: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(super) struct Known {
    pub account: Account,
    pub member_id: Option<MemberId>,
    /// When the store was asked.
    pub since: Instant,
}

#[derive(Default)]
pub(super) struct Identities(Mutex<HashMap<String, Known>>);

impl Identities {
    pub(super) fn recall(&self, client: &Client) -> Option<Known> {
        let key = client.identity_key()?;
        self.0.lock().get(&key).filter(|known| known.since.elapsed() < KEPT_FOR).cloned()
    }

    pub(super) async fn ask(&self, client: &Client) -> Result<Known> {
        let since = Instant::now();
        let known = client.call(Identify::new()).await.map(|identity| Known {
            account: Account::of(&identity),
            member_id: identity.member.map(|member| member.id),
            since,
        });
        if let Some(key) = client.identity_key() {
            let mut all = self.0.lock();
            if all.len() >= CAPACITY {
                all.clear();
            }
            match &known {
                Ok(known) => all.insert(key, known.clone()),
                Err(_) => all.remove(&key),
            };
        }
        known
    }
}
