//! Two workspaces of one store stand for the two relays. They share nothing but the clock.

mod access;
mod links;
mod mail;
mod restoring;
mod steering;
mod watching;
mod wire;

use relay_core::{
    blocking::{Client, SessionClient, Workspace, block_on},
    *,
};

use crate::world::*;

/// `laptop` dials `rack`, and each calls the other by that name.
struct Pairing<'a> {
    world: &'a World,
    laptop: Workspace,
    rack: Workspace,
    key: Secret,
}

impl<'a> Pairing<'a> {
    /// `level` is what the laptop may do on the rack, which may itself only read the laptop.
    fn new(world: &'a World, level: PairLevel) -> Self {
        let laptop = world.team.clone();
        let rack = world.relay.workspace("rack").unwrap();
        let key = rack.call(SetPair::new("laptop", level).key(true)).unwrap().key.unwrap();
        laptop.call(SetPair::new("rack", PairLevel::Read)).unwrap();
        Self { world, laptop, rack, key }
    }

    /// An unlocked `lead` on the laptop and a locked `tests` on the rack, each known to the other.
    fn with_agents(world: &'a World, level: PairLevel) -> (Self, SessionClient, SessionClient) {
        let pairing = Self::new(world, level);
        let lead = pairing.unlocked("lead");
        let tests = pairing.on_rack("tests");
        pairing.sync();
        (pairing, lead, tests)
    }

    fn unlocked(&self, name: &str) -> SessionClient {
        let session = self.world.agent(name);
        self.laptop.call(UnlockPair::new("rack", name)).unwrap();
        session
    }

    fn on_rack(&self, name: &str) -> SessionClient {
        self.rack.open(conversation(name)).unwrap()
    }

    fn rack_owner(&self) -> Client {
        self.rack.person(MemberId::owner())
    }

    fn laptop_takes(&self, batch: Option<&str>) -> Result<Exchanged> {
        let mut exchange = Exchange::new().relay("rack");
        exchange.batch = batch.map(str::to_owned);
        self.laptop.call(exchange)
    }

    fn rack_takes(&self, batch: &str) -> Result<Exchanged> {
        self.rack.call(Exchange::new().key(&self.key).batch(batch))
    }

    fn laptops_batch(&self) -> String {
        self.laptop_takes(None).unwrap().batch
    }

    /// Exchanges batches until neither side has news, or a guard holds them.
    fn sync(&self) {
        let mut quiet = 0;
        for _ in 0..100 {
            let reply = self.rack_takes(&self.laptops_batch()).unwrap();
            let taken = self.laptop_takes(Some(&reply.batch)).unwrap();
            quiet = if reply.ready || taken.ready { 0 } else { quiet + 1 };
            if quiet == 2 || taken.held {
                return;
            }
        }
        panic!("the two relays never fall silent");
    }

    fn pair(side: &Workspace) -> Pair {
        side.call(ListPairs::new()).unwrap().pairs.remove(0)
    }
}

impl Drop for Pairing<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let report = block_on(self.rack.as_async().doctor()).unwrap();
            assert_eq!(report.problems, []);
        }
    }
}

/// Reads a session's mail, and returns the texts.
fn read(client: &Client) -> Vec<String> {
    let messages = client.call(Check::new()).unwrap().inbox.messages;
    messages.into_iter().map(|message| message.text).collect()
}

/// Reads the one message that a session must have, which must hold `words`.
#[track_caller]
fn told(client: &Client, words: &str) -> String {
    let mut texts = read(client);
    assert!(texts.len() == 1 && texts[0].contains(words), "{texts:?}");
    texts.remove(0)
}

#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T>, code: ErrorCode, words: &str) {
    let error = result.unwrap_err();
    assert!(error.code() == code && error.message().contains(words), "{error}");
}

fn note(from: &Client, to: &str, text: &str) -> Result<Sent> {
    from.call(Post::note(text).to([to]))
}

fn handles(client: &Client) -> Vec<String> {
    let found = client.call(Discover::new()).unwrap().sessions;
    let mut handles: Vec<_> = found.iter().map(|session| session.handle.to_string()).collect();
    handles.sort();
    handles
}
