//! Request ids for a model that gives none. A call that is the same as its session's last, and soon
//! after it, is a repeat, and gets the same id.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use relay_protocol::Timestamp;
use serde_json::Value;

use crate::{Client, retry, secrets::Digest};

/// Longer than a client takes to give a call up and make it again.
const SOON: Duration = Duration::from_secs(120);
/// The most sessions whose last call is remembered.
const SESSIONS: usize = 10_000;

#[derive(Default)]
pub(crate) struct Repeats(Mutex<BTreeMap<String, LastCall>>);

struct LastCall {
    call: Digest,
    at: Timestamp,
    request_id: String,
}

fn session_of(client: &Client, key: Option<&Value>) -> String {
    let key = key.map(|key| Digest::fingerprint(key.to_string().as_bytes()));
    format!("{} {}", client.caller_key(), serde_json::json!(key))
}

impl Repeats {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<String, LastCall>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Also says whether the call is a repeat.
    pub(super) fn request_id(
        &self,
        client: &Client,
        key: Option<&Value>,
        call: &str,
    ) -> (String, bool) {
        let host = &client.relay().engine.host;
        let at = host.clock.now();
        let session = session_of(client, key);
        let call = Digest::fingerprint(call.as_bytes());
        let mut all = self.lock();
        if let Some(last) =
            all.get(&session).filter(|last| last.call == call && at.since(last.at) < SOON)
        {
            return (last.request_id.clone(), true);
        }
        if all.len() >= SESSIONS {
            all.retain(|_, last| at.since(last.at) < SOON);
        }
        let request_id = retry::fresh_name(&*host.random);
        if all.len() < SESSIONS {
            all.insert(session, LastCall { call, at, request_id: request_id.clone() });
        }
        (request_id, false)
    }

    /// Has the same call again count as a new one.
    pub(super) fn forget(&self, client: &Client, key: Option<&Value>) {
        self.lock().remove(&session_of(client, key));
    }
}
