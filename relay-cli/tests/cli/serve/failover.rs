//! Two servers on one PostgreSQL.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use futures_util::future::join_all;
use relay_core::{Acknowledge, Answer, Ask, Check, Command, ListMessages, MessageKind};
use relay_server::Remote;

use super::{LONG, Served};
use crate::machine::Machine;

const PAIRS: usize = 6;
const ROUNDS: usize = 10;

/// One conversation, which turns to its second server when the first fails.
struct Agent<'a> {
    servers: [Remote; 2],
    failures: &'a AtomicUsize,
}

impl Agent<'_> {
    async fn call<C: Command + Clone>(&self, command: C) -> C::Reply {
        match self.servers[0].call(command.clone()).await {
            Err(error) if error.is_retryable() => {
                self.failures.fetch_add(1, SeqCst);
                self.servers[1].call(command).await.unwrap()
            }
            outcome => outcome.unwrap(),
        }
    }

    /// Waits on the server that survives, for a commit that the other may have made.
    async fn receive(&self, expected: &str) -> relay_core::MessageId {
        assert!(!self.servers[1].wait(LONG).await.unwrap().timed_out);
        let messages = self.call(Check::new()).await.inbox.messages;
        assert_eq!(Vec::from_iter(messages.iter().map(|message| &message.text)), [expected]);
        messages[0].id.clone()
    }
}

#[tokio::test]
async fn one_of_two_servers_is_killed_in_mid_exchange_and_nothing_is_lost_or_doubled() {
    let Some(schema) = relay_test_postgres::fresh_schema() else { return };
    let machine = Machine::new();
    let store = ["--store", schema.url()];
    let token = &machine.json(&[&store[..], &["init", "--tokens"]].concat())["agent_token"];
    let mut doomed = Served::start(&machine, &store);
    let survivor = Served::start(&machine, &store);
    let failures = AtomicUsize::new(0);
    let asked = AtomicUsize::new(0);
    let agent = |name: String| Agent {
        servers: [doomed.agent(token, &name), survivor.agent(token, &name)],
        failures: &failures,
    };
    let pairs =
        Vec::from_iter((0..PAIRS).map(|n| (agent(format!("a{n}")), agent(format!("b{n}")))));
    let process = std::cell::RefCell::new(&mut doomed.process);

    let exchange = async |n: usize| {
        let (asker, peer) = &pairs[n];
        peer.call(Check::new()).await;
        for round in 0..ROUNDS {
            let question = format!("q{n}.{round}");
            let answer = format!("a{n}.{round}");
            let ask = Ask::new(format!("b{n}"), &question).request_id(&*question);
            let sent = asker.call(ask.clone()).await.message_id;
            // The other pairs have requests in flight at this moment.
            if asked.fetch_add(1, SeqCst) == PAIRS * ROUNDS / 3 {
                process.borrow_mut().kill().unwrap();
            }
            // As if the reply had been lost, whichever server gave it.
            assert_eq!(asker.servers[1].call(ask).await.unwrap().message_id, sent);
            assert_eq!(peer.receive(&question).await, sent);
            peer.call(Answer::new(sent, &answer).request_id(&*answer)).await;
            asker.call(Acknowledge::one(asker.receive(&answer).await)).await;
        }
        let stored = asker.call(ListMessages::new().limit(500)).await.messages;
        let questions = stored.iter().filter(|message| message.kind == MessageKind::Question);
        assert_eq!((questions.count(), stored.len()), (ROUNDS, 2 * ROUNDS));
    };
    join_all((0..PAIRS).map(exchange)).await;
    assert!(failures.load(SeqCst) > 0);
}

#[tokio::test]
async fn a_server_rides_out_the_failover_of_its_database_as_the_runbook_says() {
    let Some(primary) = relay_test_postgres::Cluster::start() else { return };
    let standby = primary.synchronous_standby();
    let machine = Machine::new();
    let url = primary.url_with(&standby);
    let token = &machine.json(&["--store", &url, "init", "--tokens"])["agent_token"];
    let served = Served::start(&machine, &["--store", &url]);
    let [a, b] = ["a", "b"].map(|name| served.agent(token, name));
    b.call(Check::new()).await.unwrap();
    let asked = a.call(Ask::new("b", "Before?")).await.unwrap().message_id;
    let runbook = |heading| {
        let mut shell = crate::runbook::shell(&machine, heading, &url);
        let origin = served.workspace_url.split("/workspaces").next().unwrap();
        crate::machine::finish(shell.env("STANDBY", standby.url()).env("RELAY_URL", origin), "")
    };

    let failover = async {
        primary.crash();
        assert_ne!(runbook("What to alert on").code, 0);
        let promoted = runbook("Fail over");
        assert_eq!(promoted.code, 0, "{promoted:?}");
        assert_eq!(runbook("What to alert on").code, 0);
        b.call(Answer::new(&asked, "After")).await.unwrap();
    };
    let waiting = a.wait_for_answer(&asked, LONG);
    let failover = async {
        // Long enough for the wait to have begun. One that had not would only fail to be tested.
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        failover.await;
    };
    let (waited, ()) = tokio::join!(waiting, failover);
    assert!(!waited.unwrap().timed_out);
}
