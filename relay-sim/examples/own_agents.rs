//! Your own agents under the simulator: a careless asker is caught, and a careful one is not.
//!
//! Run it with `cargo run -p relay-sim --example own_agents`.

use std::time::Duration;

use relay_core::{Answer, Ask, Check, Client, Command, EventKind, MessageKind, Open, Result};
use relay_sim::{ActorResult, Conditions, Node, Simulation, sweep};

fn attach(node: &Node, name: &str) -> Result<Client> {
    node.relay().workspace("shop")?.attach(Open::new("example", name).handle(name))
}

/// Calls until the store gives a verdict.
async fn retry<C: Command + Clone>(client: &Client, command: C) -> Result<C::Reply> {
    loop {
        match client.call(command.clone()).await {
            Err(error) if error.is_retryable() => {}
            verdict => return verdict,
        }
    }
}

async fn asker(node: Node, request_id: Option<&str>) -> ActorResult {
    let mut ask = Ask::new("expert", "Is tenant_id nullable?");
    ask.request_id = request_id.map(Into::into);
    retry(&attach(&node, "asker")?, ask).await?;
    Ok(())
}

async fn expert(node: Node) -> ActorResult {
    let me = attach(&node, "expert")?;
    loop {
        for question in retry(&me, Check::new()).await?.inbox.messages {
            retry(&me, Answer::new(&question.id, "No.").request_id(question.id.as_str())).await?;
        }
        if me.wait(Duration::from_secs(3_600)).await.is_ok_and(|waited| waited.timed_out) {
            return Ok(());
        }
    }
}

fn simulation(seed: u64, request_id: Option<&str>) -> Simulation<'_> {
    let mut questions = 0;
    Simulation::new(Conditions::seeded(seed))
        .before("set-up", async |node| {
            attach(&node, "expert")?.call(Check::new()).await?;
            Ok(())
        })
        .actor("asker", async move |node| asker(node, request_id).await)
        .actor("expert", expert)
        .invariant("the expert is asked once", move |commit| {
            for event in commit.events() {
                if let EventKind::MessageSent { kind: MessageKind::Question, .. } = event.kind {
                    questions += 1;
                }
            }
            if questions > 1 { Err(format!("it was asked {questions} times")) } else { Ok(()) }
        })
}

fn main() -> ActorResult {
    let failure =
        sweep(0..1_000, |seed| simulation(seed, None)).err().ok_or("it was never caught")?;
    assert_eq!(failure.check(), "the expert is asked once");
    println!("{}Without a request id: {failure}", failure.run().timeline());

    sweep(0..200, |seed| simulation(seed, Some("tenant")))?;
    println!("With one, 200 seeds are clean.");
    Ok(())
}

#[test]
fn only_the_careless_asker_is_caught() {
    main().unwrap();
}
