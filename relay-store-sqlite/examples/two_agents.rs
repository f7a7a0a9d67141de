//! Two agents work together through one SQLite file, each with a relay of its own as two
//! processes would have. Run it with `cargo run --example two_agents`.

use std::{error::Error as StdError, time::Duration};

use relay_core::{
    blocking::{Relay, SessionClient, Workspace},
    *,
};
use relay_store_sqlite::SqliteStore;

type Outcome<T = ()> = std::result::Result<T, Box<dyn StdError>>;

fn main() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("relay.db");
    let first = Relay::new(SqliteStore::open(&path)?);
    let second = Relay::new(SqliteStore::open(&path)?);
    let here = first.workspace("shop")?;
    let there = second.workspace("shop")?;

    leave_no_trace(&first, &here)?;
    let (auth, schema) = meet(&here, &there)?;
    ask_and_answer(&auth, &schema)?;
    let schema = hand_over(&there, &schema)?;
    finish_a_task(&auth, &schema)
}

fn leave_no_trace(relay: &Relay, team: &Workspace) -> Outcome {
    println!("1. A lone agent leaves no trace");
    let stored = || blocking::block_on(relay.as_async().workspaces(None, 10)).map(|all| all.len());
    let lone = team.open(Open::new("codex", "thread-0").focus("Fix a typo"))?;
    println!("   while it works:  {} workspace, {} events", stored()?, events(team)?.len());
    lone.call(Close::new())?;
    println!("   after it closes: {} workspaces", stored()?);
    Ok(())
}

fn meet(here: &Workspace, there: &Workspace) -> Outcome<(SessionClient, SessionClient)> {
    println!("\n2. A second agent materialises the workspace");
    let auth =
        here.open(Open::new("codex", "thread-1").handle("auth").focus("Split the auth module"))?;
    auth.call(SetIntent::new("Moving the login handler").mode(IntentMode::Edit))?;
    let schema =
        there.open(Open::new("claude", "chat-1").handle("schema").focus("Migrate the schema"))?;
    for event in events(here)? {
        let what = match event.kind {
            EventKind::Materialised { reason, .. } => format!("materialised ({reason})"),
            EventKind::SessionOpened { handle, .. } => format!("{handle} opened"),
            EventKind::IntentChanged { state, .. } => format!("an intent is {state}"),
            other => format!("{other:?}"),
        };
        println!("   event {}: {what}", event.seq);
    }

    println!("\n3. Discovery and selection");
    let peer = auth.call(Discover::new().topic("schema"))?.exactly_one()?;
    println!(
        "   auth finds {} ({}, {}): {:?}",
        peer.handle, peer.harness, peer.presence, peer.recap
    );
    let selection = auth.call(Select::new(&peer.id))?;
    println!("   and selects it, so that writing to {} reaches it", selection.member_id);
    Ok((auth, schema))
}

fn ask_and_answer(auth: &SessionClient, schema: &SessionClient) -> Outcome {
    println!("\n4. A question and its receipts");
    let ask = Ask::new(MemberId::owner(), "Is tenant_id nullable?").request_id("q1");
    let asked = auth.call(ask.clone())?.message_id;
    let show = |what: &str| -> Outcome {
        println!("   {what:<24}{}", auth.call(ReadMessage::new(&asked))?.receipts[0].state);
        Ok(())
    };
    show("auth asks")?;
    schema.wait(Duration::from_secs(5))?;
    schema.call(NextTurn::new())?;
    show("a hook shows it")?;
    schema.call(Check::new())?;
    show("schema reads it")?;
    schema.call(Answer::new(&asked, "Looking.").phase(Phase::Progress))?;
    show("schema says it is on it")?;
    schema.call(Answer::new(&asked, "No: it is NOT NULL since migration 41."))?;
    show("schema answers")?;
    auth.wait_for_answer(&asked, Duration::from_secs(5))?;
    for answer in auth.call(Check::new())?.inbox.messages {
        println!("   auth reads {:?}", answer.text);
        auth.call(Acknowledge::one(answer.id))?;
    }

    println!("\n5. A retry stores nothing twice");
    let again = auth.call(ask)?.message_id;
    let questions = auth.call(ListMessages::new().kind(MessageKind::Question))?.messages.len();
    println!("   first {asked}, again {again}; questions stored: {questions}");
    Ok(())
}

fn hand_over(team: &Workspace, old: &SessionClient) -> Outcome<SessionClient> {
    println!("\n6. A handover fences the old client");
    let new = team.open(
        Open::new("claude", "chat-2").handover(Handover::new(old.id(), old.opened().generation)),
    )?;
    println!("   same address: {}; generation {}", new.id() == old.id(), new.opened().generation);
    let refusal = old.call(Post::note("Still here?")).err().ok_or("the old client could write")?;
    println!("   the old client gets {refusal}");
    Ok(new)
}

fn finish_a_task(coordinator: &SessionClient, peer: &SessionClient) -> Outcome {
    println!("\n7. A task from offer to completion");
    let show = |who: &SessionClient, task: Task| {
        println!(
            "   v{} {:<10}{}: {:?}",
            task.version,
            task.status,
            who.opened().handle,
            task.note
        );
        task
    };
    let offer =
        CreateTask::new(peer.id(), "Index tenant_id", "Login uses the index", "Login is slow");
    let mut task = show(coordinator, coordinator.call(offer)?.task);
    task = show(peer, peer.call(task.step(Step::Accept, "On it"))?.task);
    let submit =
        task.step(Step::Submit, "Added in migration 42").evidence("EXPLAIN shows an index scan");
    task = show(peer, peer.call(submit)?.task);
    let complete = task.step(Step::Complete, "Confirmed").evidence("Ran EXPLAIN myself");
    show(coordinator, coordinator.call(complete)?.task);
    Ok(())
}

fn events(team: &Workspace) -> Outcome<Vec<Event>> {
    Ok(team.call(ReadEvents::new())?.events)
}
