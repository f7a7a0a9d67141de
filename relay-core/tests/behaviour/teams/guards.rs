use super::*;

on_every_store![
    a_pair_is_limited_by_the_minute_and_the_hour_across_restarts,
    retries_and_people_are_exempt,
    a_tree_past_its_rate_is_paused_and_its_person_told_once,
    a_chain_of_hops_ends_until_a_person_speaks,
    threads_and_alternations_can_be_bounded,
    no_rate_is_guarded_by_default,
    a_session_whose_children_have_closed_is_no_tree,
    a_full_inbox_still_takes_a_first_reply_and_a_person,
    a_prompt_typed_to_a_session_ends_its_chain_of_hops,
];

fn a_pair_is_limited_by_the_minute_and_the_hour_across_restarts(world: World) {
    let world = supervised(&world).with_limits(|limits| limits.recipient_per_hour = 40);
    let [a, _, _] = world.agents(["a", "b", "c"]);
    for _ in 0..30 {
        note(&a, "b").unwrap();
    }
    world.advance(20);
    let error = note(&supervised(&world).agent("a"), "b").unwrap_err();
    assert_eq!(
        (error.code(), error.details().retry_after_ms),
        (ErrorCode::RateLimited, Some(40_000))
    );
    assert_eq!(a.call(Post::note("All")).unwrap().skipped, 1);

    world.advance(40);
    for _ in 0..10 {
        note(&a, "b").unwrap();
    }
    assert_eq!(note(&a, "b").unwrap_err().details().retry_after_ms, Some(59 * 60_000));
}

fn retries_and_people_are_exempt(world: World) {
    let world = world.with_limits(|limits| limits.recipient_per_minute = 1);
    let [a, b] = world.agents(["a", "b"]);
    let ask = Ask::new("b", "Well?").request_id("1");
    assert_eq!(a.call(ask.clone()).unwrap(), a.call(ask).unwrap());
    assert_eq!(code(note(&a, "b")), ErrorCode::RateLimited);

    for _ in 0..3 {
        note(&world.owner(), "b").unwrap();
    }
    assert_eq!(peek(&b).len(), 4);
}

fn a_tree_past_its_rate_is_paused_and_its_person_told_once(world: World) {
    let world = world.with_limits(|limits| limits.tree_per_minute = 2);
    let [a, b, alone] = tree(&world, ["a", "a/b", "alone"]);
    note(&a, "b").and(note(&b, "a")).unwrap();
    assert_eq!(note(&a, "b").unwrap_err().details().retry_after_ms, Some(600_000));
    world.advance(10 * MINUTE - 1);
    assert_eq!(note(&b, "alone").unwrap_err().details().retry_after_ms, Some(1_000));
    assert_eq!(code(a.call(Link::new("alone"))), ErrorCode::RateLimited);
    for _ in 0..3 {
        note(&alone, "a").unwrap();
    }
    note(&b, "owner").unwrap();
    let kinds: Vec<_> = peek(&world.owner()).iter().map(|message| message.kind).collect();
    assert_eq!(kinds, [MessageKind::Notice, MessageKind::Note]);
    world.advance(1);
    note(&a, "b").unwrap();
}

fn a_chain_of_hops_ends_until_a_person_speaks(world: World) {
    let world = world.with_limits(|limits| limits.causal_hops = 3);
    let [a, b, c] = world.agents(["a", "b", "c"]);
    note(&a, "b").and(note(&b, "c")).and(note(&c, "a")).unwrap();
    assert_eq!(code(note(&a, "b")), ErrorCode::Limit);
    note(&world.owner(), "a").and(note(&a, "b")).unwrap();
}

fn threads_and_alternations_can_be_bounded(world: World) {
    let world = world.with_limits(|limits| (limits.thread_messages, limits.alternations) = (3, 2));
    let [a, b] = world.agents(["a", "b"]);
    let more = Post::note("More").thread_id(note(&a, "b").unwrap().message_id).to(["b"]);
    a.call(more.clone()).and(a.call(more.clone())).unwrap();
    assert_eq!(code(a.call(more)), ErrorCode::Limit);

    note(&b, "a").and(note(&a, "b")).unwrap();
    assert_eq!(code(note(&b, "a")), ErrorCode::RateLimited);
    world.advance(10 * MINUTE);
    note(&b, "a").unwrap();
}

fn no_rate_is_guarded_by_default(world: World) {
    let [a, b] = tree(&world, ["a", "a/b"]);
    for _ in 0..125 {
        note(&a, "b").unwrap();
    }
    assert_eq!(b.call(Check::new().peek(true)).unwrap().inbox.pending, 125);
}

fn a_session_whose_children_have_closed_is_no_tree(world: World) {
    let world = world.with_limits(|limits| limits.tree_per_minute = 1);
    let [lead, child, _other] = tree(&world, ["lead", "lead/child", "other"]);
    child.call(Close::new()).unwrap();
    note(&lead, "other").and(note(&lead, "other")).unwrap();
}

fn a_full_inbox_still_takes_a_first_reply_and_a_person(world: World) {
    let world = world.with_limits(|limits| limits.pending_messages = 1);
    let [a, b] = world.agents(["a", "b"]);
    let question = a.call(Ask::new("b", "Well?")).unwrap().message_id;
    note(&b, "a").unwrap();
    assert_eq!(code(note(&b, "a")), ErrorCode::Limit);
    let progress = Answer::new(question, "Soon").phase(Phase::Progress);
    b.call(progress.clone()).unwrap();
    assert_eq!(code(b.call(progress)), ErrorCode::Limit);
    note(&world.owner(), "a").unwrap();
    assert_eq!(peek(&a).len(), 3);
}

fn a_prompt_typed_to_a_session_ends_its_chain_of_hops(world: World) {
    let world = world.with_limits(|limits| limits.causal_hops = 2);
    let [a, b] = world.agents(["a", "b"]);
    note(&a, "b").and(note(&b, "a")).unwrap();
    assert_eq!(code(note(&a, "b")), ErrorCode::Limit);
    a.call(Report::new(Happening::UserPrompt)).unwrap();
    note(&a, "b").unwrap();
}
