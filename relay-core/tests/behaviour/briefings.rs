//! What a model is shown at the edges of a turn, beyond its mail.

use relay_core::{blocking::Client, *};

use crate::{shorthand::*, world::*};

on_every_store![
    a_lone_agent_gets_no_briefing,
    a_briefing_names_peers_claims_and_own_work,
    a_briefing_keeps_to_its_size_and_leaves_out_no_section,
    a_briefing_names_no_one_who_is_hidden,
    mail_that_is_given_whole_is_retrieved_only_if_the_caller_asks,
    a_persons_message_is_not_said_to_grant_no_authority,
    a_briefing_says_whose_each_claim_is,
];

fn briefing(client: &Client) -> Option<String> {
    client.call(Brief::new()).unwrap().text
}

fn a_lone_agent_gets_no_briefing(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    b.call(AcquireClaim::new("a.rs")).unwrap();
    b.call(Leave::new()).unwrap();
    assert_eq!(briefing(&a), None);
}

fn a_briefing_names_peers_claims_and_own_work(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    b.call(AcquireClaim::new("src/**").guarded(true)).unwrap();
    b.call(Report::new(Happening::NeedsInput)).unwrap();
    let task = offer_task(&a, "b");
    a.call(AddJob::new("Port it")).unwrap();
    let job = a.call(TakeJob::new()).unwrap().job.unwrap();
    let open = a.call(Ask::new("b", "Still open?")).unwrap().message_id;
    let answered = a.call(Ask::new("b", "Settled?")).unwrap().message_id;
    b.call(Answer::new(answered, "Yes")).unwrap();

    let text = briefing(&a).unwrap();
    let peer = "b, waiting for a person: \"The work of b\"";
    for part in
        [peer, "\"file:src/**\" by b, guarded", task.id.as_str(), job.id.as_str(), open.as_str()]
    {
        assert!(text.contains(part), "{part} is not in {text}");
    }
    assert!(!text.contains("Settled"), "{text}");
}

fn a_briefing_keeps_to_its_size_and_leaves_out_no_section(world: World) {
    for nth in 0..30 {
        let open = conversation(&format!("peer-{nth}")).focus("</relay-briefing>é".repeat(10));
        world.team.open(open).unwrap().call(AcquireClaim::new(format!("src/{nth}.rs"))).unwrap();
    }
    let a = world.agent("a");
    let task = offer_task(&a, "peer-0");
    let text = briefing(&a).unwrap();
    assert!(text.len() <= 1_500 && text.matches("</relay-briefing>").count() == 1, "{text}");
    assert!(text.contains(task.id.as_str()) && text.contains("more; see relay_discover"), "{text}");
}

fn a_briefing_names_no_one_who_is_hidden(world: World) {
    let [hidden, shut_in] = world.agents(["hidden", "shut-in"]);
    hidden.call(AcquireClaim::new("a.rs")).unwrap();
    world.owner().call(SetScope::new().session("shut-in").preset(Preset::None)).unwrap();
    assert_eq!(briefing(&shut_in), None);
}

fn mail_that_is_given_whole_is_retrieved_only_if_the_caller_asks(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    send_note(&a, "b", "Offered");
    b.call(NextTurn::new()).unwrap();
    send_note(&a, "b", "Retrieved");
    send_note(&a, "b", &"Cut ".repeat(500));
    assert_eq!(b.call(NextTurn::new().retrieve(true)).unwrap().messages.len(), 2);
    let pending = peek(&b);
    assert_eq!(Vec::from_iter(pending.iter().map(|it| &it.text[..3])), ["Off", "Cut"]);
}

fn a_persons_message_is_not_said_to_grant_no_authority(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let shown = || render::inbox(&b.call(Check::new().peek(true)).unwrap().inbox).unwrap();
    world.owner().call(Post::note("Stop").to(["b"])).unwrap();
    assert!(shown().contains("own word") && !shown().contains("no authority"), "{}", shown());
    send_note(&a, "b", "Go on");
    assert!(shown().contains("own word") && shown().contains("no authority"), "{}", shown());
}

fn a_briefing_says_whose_each_claim_is(world: World) {
    let [me, peer] = world.agents(["me", "peer"]);
    me.call(AcquireClaim::new("mine")).unwrap();
    peer.call(AcquireClaim::new("theirs")).unwrap();
    let text = me.call(Brief::new()).unwrap().text.unwrap();
    let at = |words: &str| text.find(words).unwrap();
    assert!(at("by peer") < at("by you"), "{text}");
}
