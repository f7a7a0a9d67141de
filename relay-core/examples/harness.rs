//! A harness that embeds the relay: it gives the tools to its model, shows it mail as each turn
//! starts, and wakes it when a peer asks. A few lines of script stand in for the model.
//!
//!     cargo run -p relay-core --example harness

use std::{thread, time::Duration};

use relay_core::{
    Ask, Check, EffectOutcome, HoldWaker, LeaseEffects, Leave, NextTurn, Open, Result,
    blocking::{Client, Relay},
    render, tools,
};
use relay_store_memory::MemoryStore;
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(30);

fn main() -> Result<()> {
    // With `SqliteStore::open(path)?` here, agents in other processes could take part.
    let team = Relay::new(MemoryStore::new()).workspace("shop")?;
    let agent = team.open(Open::new("my-harness", "conversation-1").handle("schema"))?;
    let instructions = tools::INSTRUCTIONS;
    let tools = agent.tools();
    println!(
        "The model gets {} bytes of instructions and {} tools.",
        instructions.len(),
        tools.len()
    );

    // While the agent is idle its harness holds a waker, and renews it within each minute.
    agent.call(HoldWaker::new())?;
    let peer = team.open(Open::new("another-harness", "conversation-2").handle("auth"))?;
    #[expect(clippy::disallowed_methods, reason = "the thread stands for another process")]
    let peer = thread::spawn(move || {
        let sent = peer.call(Ask::new("schema", "Is tenant_id nullable?"))?;
        peer.wait_for_answer(sent.message_id, PATIENCE)?;
        peer.call(Check::new())
    });
    for wake in agent.wait_for_effects(LeaseEffects::new(), PATIENCE)?.effects {
        agent.call(wake.report(EffectOutcome::Done))?;
        turn(&agent, &render::wake(&wake))?;
    }
    agent.call(Leave::new())?;

    if let Ok(checked) = peer.join() {
        for answer in checked?.inbox.messages.iter() {
            println!("\nThe peer reads: {}", answer.text);
        }
    }
    Ok(())
}

fn turn(agent: &Client, prompt: &str) -> Result<()> {
    let mail = render::inbox(&agent.call(NextTurn::new().retrieve(true))?).unwrap_or_default();
    let context = format!("{prompt}\n{mail}");
    println!("\nThe model reads:\n{context}");
    if let Some((tool, arguments)) = model(&context) {
        println!("\nIt calls {tool} with {arguments}");
        // A refusal is also text for the model, so there is no error to handle.
        println!("and reads {}", agent.call_tool(tool, arguments));
    }
    Ok(())
}

fn model(context: &str) -> Option<(&'static str, Value)> {
    let question = context.split("- question ").nth(1)?.split(' ').next()?;
    Some(("relay_reply", json!({"question_id": question, "answer": "No.", "request_id": "1"})))
}
