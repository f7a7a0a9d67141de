//! Dialling every relay that `relay pair add` has left an address for.

use std::{collections::BTreeMap, time::Duration};

use relay_core::{Relay, WorkspaceId};
use tokio::task::JoinHandle;

use crate::{
    commands::pair::addresses::{Address, Addresses},
    config::Config,
    failure::Outcome,
};

/// Pairs are added and moved by other processes, which say nothing when they do.
const LOOK_AGAIN: Duration = Duration::from_secs(1);

/// An address as it was last read, or what is wrong with it.
type Read = Result<Option<Address>, String>;

struct Call(Read, JoinHandle<()>);

impl Drop for Call {
    fn drop(&mut self) {
        self.1.abort();
    }
}

pub(super) async fn run(relay: Relay, config: Config) {
    let mut calls = BTreeMap::<(WorkspaceId, String), Call>::new();
    loop {
        let mut before = std::mem::take(&mut calls);
        for workspace in Addresses::workspaces(&config) {
            let addresses = Addresses::of(&config, &workspace);
            for name in addresses.relays() {
                let read = addresses.read(&name).map_err(|failure| failure.to_string());
                let key = (workspace.clone(), name);
                let call = before.remove(&key).filter(|call| call.0 == read).unwrap_or_else(|| {
                    let dialling =
                        keep_dialling(relay.clone(), addresses.clone(), key.clone(), read.clone());
                    Call(read, tokio::spawn(dialling))
                });
                calls.insert(key, call);
            }
        }
        drop(before);
        tokio::time::sleep(LOOK_AGAIN).await;
    }
}

async fn keep_dialling(
    relay: Relay,
    addresses: Addresses,
    (workspace, name): (WorkspaceId, String),
    read: Read,
) {
    let dial = async |address: Address| -> Outcome {
        relay.workspace(&workspace)?.dial(&name, &address.transport()?).await?;
        // The key opens nothing now, and must not be tried for a later pair of the same name.
        if addresses.read(&name)? == Some(address) { addresses.remove(&name) } else { Ok(()) }
    };
    let problem = match read {
        Ok(Some(address)) => dial(address).await.err().map(|failure| failure.to_string()),
        Ok(None) => return,
        Err(problem) => Some(problem),
    };
    match problem {
        Some(problem) => tracing::warn!(%workspace, relay = name, problem, "a pair is not dialled"),
        None => tracing::info!(%workspace, relay = name, "a pair has been revoked"),
    }
}
