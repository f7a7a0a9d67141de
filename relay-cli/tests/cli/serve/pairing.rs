//! Two `relay serve` processes, each with a store of its own.

use std::os::unix::fs::PermissionsExt;

use relay_core::{Answer, AnswerUserQuestion, AskUser, Link, Post, Prompt, ReadSession};

use super::*;
use crate::machine::{Ran, eventually, finish};

fn add(laptop: &Machine, url: &str, key: &str) -> Ran {
    finish(&mut laptop.relay(&["--json", "pair", "add", "rack", url]), &format!("{key}\r\n"))
}

fn offer(rack: &Machine, level: &str) -> String {
    rack.run(&["pair", "offer", "laptop", "--level", level]).out.trim().to_owned()
}

fn await_pair(machine: &Machine, field: &str, value: &str) {
    eventually(|| (machine.json(&["pair"])["pairs"][0][field] == value).then_some(()));
}

async fn refusal<C: Command>(agent: &Remote, command: C) -> String {
    agent.call(command).await.unwrap_err().to_string()
}

#[tokio::test]
async fn two_servers_pair_talk_link_lose_contact_catch_up_and_part() {
    let laptop = Machine::new();
    let rack = Machine::new();
    laptop.write("home/.config/relay/config.toml", "[limits]\ncontact_seconds = 25");
    let [near, far] = [&laptop, &rack].map(|machine| machine.json(&["init", "--tokens"]));
    let here = Served::start(&laptop, &[]);
    let there = Served::start(&rack, &[]);
    let child = here.agent(&near["agent_token"], "child");
    let parent = there.agent(&far["agent_token"], "parent");
    child.call(Check::new()).await.and(parent.call(Check::new()).await).unwrap();

    let key = offer(&rack, "read");
    let added = add(&laptop, &there.workspace_url, &key).json();
    assert_eq!((&added["state"], &added["granted"]), (&"up".into(), &"read".into()));
    let ask = Ask::new("rack/parent", "Is main green?");
    assert!(refusal(&child, ask.clone()).await.contains("the pair with rack is locked"));
    laptop.run(&["pair", "unlock", "rack", "child"]).assert_failed(4, "at a terminal");
    assert_eq!(laptop.at_terminal(&["pair", "unlock", "rack", "child"]).code, 0);
    assert!(refusal(&child, ask.clone()).await.contains("level read, and this needs prompt"));

    rack.json(&["pair", "level", "laptop", "full"]);
    await_pair(&laptop, "granted", "full");
    child.call(ask).await.unwrap();
    let question = hear(&parent, "Is main green?").await;
    parent.call(Answer::new(question.id, "It is.")).await.unwrap();
    assert_eq!(hear(&child, "It is.").await.from, "rack/parent");

    parent.call(AskUser::new("Deploy?").options(["Yes", "No"])).await.unwrap();
    let id = eventually(|| {
        laptop.json(&["questions"])["questions"][0]["question_id"].as_str().map(str::to_owned)
    });
    here.remote(&near["person_token"]).call(AnswerUserQuestion::new(id).option("2")).await.unwrap();
    hear(&parent, r#"at the paired relay laptop: "No""#).await;

    child.call(Link::new("rack/parent")).await.unwrap();
    child.call(Post::note("Linked").to(["rack/parent"])).await.unwrap();
    hear(&parent, "Linked").await;
    let seen = parent.call(ReadSession::new("laptop/child")).await.unwrap();
    assert!(seen.paired_parent_id.is_some());

    // The rack is killed, and mail is written on both sides while it is gone.
    let address = there.workspace_url.split('/').nth(2).unwrap().to_owned();
    drop(there);
    await_pair(&laptop, "state", "down");
    assert!(laptop.run(&["pair"]).err.contains("cannot be reached"));
    for text in ["one", "two", "three"] {
        child.call(Post::note(text).to(["rack/parent"])).await.unwrap();
    }
    let there = Served::start_on(&rack, &address, &[]);
    parent.call(Prompt::new("laptop/child", "Carry on")).await.unwrap();
    hear(&child, "Carry on").await;
    eventually(|| (laptop.json(&["pair"])["pairs"][0]["queued"] == 0).then_some(()));
    let mail = parent.call(Check::new()).await.unwrap().inbox.messages;
    assert_eq!(
        mail.iter().map(|message| &message.text).collect::<Vec<_>>(),
        ["one", "two", "three"]
    );

    rack.json(&["pair", "revoke", "laptop"]);
    await_pair(&laptop, "state", "revoked");
    assert!(refusal(&child, Post::note("Hi").to(["rack/parent"])).await.contains("was revoked"));
    add(&laptop, &there.workspace_url, &key).assert_failed(4, "the pair's key was revoked");
    for machine in [&laptop, &rack] {
        assert!(
            !log_of(machine).contains(&key) && !machine.run(&["export", "-"]).out.contains(&key)
        );
        assert_eq!(machine.run(&["doctor"]).code, 0);
    }
}

#[test]
fn the_side_that_dials_keeps_the_key_privately_and_can_revoke() {
    let laptop = Machine::new();
    let rack = Machine::new();
    offer(&rack, "prompt");
    let again = rack.json(&["pair", "offer", "laptop"]);
    let there = Served::start(&rack, &[]);
    assert_eq!(again["pair"]["level"], "prompt");
    let key = again["key"].as_str().unwrap().to_owned();
    add(&laptop, "http://rack.example.test/workspaces/shop", &key).assert_failed(2, "takes https");
    add(&laptop, &there.workspace_url, "").assert_failed(2, "on standard input");
    add(&laptop, &there.workspace_url, "rly_pair_wrong").assert_failed(4, "key is unknown");
    add(&laptop, &there.workspace_url, &key).json();

    let workspace = laptop.json(&["init"])["workspace"].as_str().unwrap().to_owned();
    let file = laptop.path(&format!("home/.config/relay/pairs/{workspace}/rack.toml"));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    laptop.json(&["pair", "revoke", "rack"]);
    assert!(!file.exists());
    assert!(rack.run(&["pair"]).err.contains("revoked by the other relay"));
}
