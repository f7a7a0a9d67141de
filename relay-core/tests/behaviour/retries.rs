use relay_core::{blocking::Client, *};

use crate::{shorthand::*, world::*};

on_every_store![
    a_retry_of_anything_that_creates_returns_the_first_result_and_changes_nothing,
    a_request_id_with_other_content_is_a_conflict,
    a_request_id_belongs_to_one_generation_of_one_session,
    a_refusal_does_not_use_up_its_request_id,
    a_retry_keeps_its_first_addressee_whatever_is_selected_now,
    racing_retries_store_one_message,
];

fn a_retry_of_anything_that_creates_returns_the_first_result_and_changes_nothing(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let question = put_question(&b, "a", "Well?");
    let task = offer_task(&b, "a");
    let requests: [Request; 8] = [
        Ask::new("b", "x").request_id("1").into(),
        Answer::new(question, "x").request_id("2").into(),
        Post::decision("x").request_id("3").into(),
        AcquireClaim::new("src/**").request_id("4").into(),
        CreateTask::new("b", "x", "y", "z").request_id("5").into(),
        task.step(Step::Accept, "x").request_id("6").into(),
        Open::unbound("test").request_id("7").into(),
        Handoff::new("x").close(true).request_id("8").into(),
    ];
    let run = || requests.clone().map(|request| a.call(request).unwrap());
    let mut first = run();
    // The handoff has ended the claim, which is all that a retry tells afresh.
    let Response::AcquireClaim(acquired) = &mut first[3] else { panic!() };
    acquired.held = false;
    b.call(Close::new()).unwrap();
    world.advance(MINUTE);
    let before = world.dump();
    assert_eq!(run(), first);
    assert_eq!(world.dump(), before);
}

fn a_request_id_with_other_content_is_a_conflict(world: World) {
    let [a, b, _c] = world.agents(["a", "b", "c"]);
    a.call(Ask::new("b", "One").request_id("1")).unwrap();
    assert_eq!(code(a.call(Ask::new("b", "Two").request_id("1"))), ErrorCode::Conflict);
    assert_eq!(code(a.call(Ask::new("c", "One").request_id("1"))), ErrorCode::Conflict);
    assert_eq!(code(a.call(Post::note("One").request_id("1"))), ErrorCode::Conflict);
    assert_eq!(texts_of(&peek(&b)), ["One"]);
}

fn a_request_id_belongs_to_one_generation_of_one_session(world: World) {
    let [a, b, c] = world.agents(["a", "b", "c"]);
    let ask = |from: &Client| from.call(Ask::new("c", "Same").request_id("1")).unwrap();
    ask(&a);
    ask(&b);
    ask(&world.hand_over(&a, "next").unwrap());
    assert_eq!(peek(&c).len(), 3);
}

fn a_refusal_does_not_use_up_its_request_id(world: World) {
    let a = world.agent("a");
    let ask = Ask::new("b", "There?").request_id("1");
    assert_eq!(code(a.call(ask.clone())), ErrorCode::NotFound);
    world.agent("b");
    a.call(ask).unwrap();
}

fn a_retry_keeps_its_first_addressee_whatever_is_selected_now(world: World) {
    let [me, _a, b] = world.agents(["me", "a", "b"]);
    let ask = Ask::new(MemberId::owner(), "Hello?").request_id("1");
    me.call(Select::new("a")).unwrap();
    let first = me.call(ask.clone()).unwrap();
    me.call(Select::new("b").expected("a")).unwrap();
    assert_eq!(me.call(ask).unwrap(), first);
    assert!(peek(&b).is_empty());
}

fn racing_retries_store_one_message(world: World) {
    let [_a, b] = world.agents(["a", "b"]);
    let sent = race(&world, 4, |_, world| {
        world.agent("a").call(Ask::new("b", "Once").request_id("1")).unwrap()
    });
    assert!(sent.iter().all(|other| *other == sent[0]));
    assert_eq!(peek(&b).len(), 1);
}
