use relay_core::{blocking::SessionClient, *};

use crate::{shorthand::*, world::*};

on_every_store![
    a_handover_keeps_all_that_belongs_to_the_address,
    an_old_generation_cannot_touch_its_successor,
    a_handover_needs_the_member_the_generation_and_a_native_id,
    competing_handovers_have_one_winner,
    the_winner_may_repeat_a_handover_until_the_session_closes,
    a_handover_reopens_a_closed_session_with_the_reply_that_was_kept,
    a_handover_displaces_only_a_session_without_a_history,
    a_host_replaces_a_session_only_when_it_is_closed_or_dead,
    no_one_else_replaces_a_closed_session,
];

fn a_handover_keeps_all_that_belongs_to_the_address(world: World) {
    let [a, old] = world.agents(["a", "old"]);
    send_note(&a, "old", "Settled");
    let question = put_question(&a, "old", "Pending");
    read_inbox(&old);
    a.call(Select::new("old")).unwrap();
    old.call(Select::new("a")).unwrap();
    old.call(AcquireClaim::new("src/**")).unwrap();
    let task = offer_task(&old, "a");

    let new = world.hand_over(&old, "new").unwrap();
    assert_eq!((new.id(), new.opened().generation), (old.id(), 1));
    assert_eq!(world.receipt_of(&question), ReceiptState::Retrieved);
    assert_eq!(texts_of(&peek(&new)), ["Pending"]);
    let history = new.call(Check::new().after(0)).unwrap();
    assert_eq!(texts_of(&history.inbox.messages), ["Settled", "Pending"]);
    assert_eq!(&history.selections[0].session_id, a.id());
    let sent = a.call(Ask::new(MemberId::owner(), "By selection")).unwrap();
    assert_eq!(&sent.deliveries[0].session_id, new.id());
    assert!(new.call(AcquireClaim::new("src/**")).unwrap().renewed);
    new.call(task.step(Step::Cancel, "Mine now")).unwrap();
    assert_eq!(world.count_events("session.handed_over"), 1);
}

fn an_old_generation_cannot_touch_its_successor(world: World) {
    let _a = world.agent("a");
    let old = world.team.open(conversation("old").keyed(true)).unwrap();
    let key = old.with_key(old.opened().session_key.as_ref().unwrap());
    let hook = world.team.attach(Open::new("test", "old")).unwrap();
    let new = world.restarted().hand_over(&old, "new").unwrap();
    world.advance(MINUTE);
    let before = world.dump();

    let calls: [Request; 6] = [
        Heartbeat::new().into(),
        SetIntent::new("Late").into(),
        Check::new().into(),
        Ask::new("a", "Late").into(),
        Leave::new().into(),
        Close::new().into(),
    ];
    for client in [&*old, &key, &hook] {
        for call in &calls {
            assert_eq!(code(client.call(call.clone())), ErrorCode::StaleGeneration, "{call:?}");
        }
    }
    assert_eq!(world.dump(), before);

    new.call(Close::new()).unwrap();
    assert_eq!(code(old.call(Heartbeat::new())), ErrorCode::StaleGeneration);
    assert_eq!(world.session(old.id()).state, SessionState::Closed);
    assert_ne!(world.team.open(Open::new("test", "old")).unwrap().id(), old.id());
}

fn a_handover_needs_the_member_the_generation_and_a_native_id(world: World) {
    let old = world.agent("old");
    let ana = world.team.agents_of(world.member("Ana", Role::Admin));
    let take = |generation| Open::new("test", "new").handover(Handover::new(old.id(), generation));
    assert_eq!(code(ana.open(take(0))), ErrorCode::NotFound);
    assert_eq!(code(world.team.open(take(1))), ErrorCode::Conflict);
    let nameless = Open::unbound("test").handover(Handover::new(old.id(), 0));
    assert_eq!(field(world.team.open(nameless)), "native_session_id");
    old.call(Check::new()).unwrap();
}

fn competing_handovers_have_one_winner(world: World) {
    let [_a, old] = world.agents(["a", "old"]);
    let outcomes = race(&world, 4, |n, world| world.hand_over(&old, &format!("new-{n}")));
    let losers: Vec<_> = outcomes.into_iter().filter_map(Result::err).map(|e| e.code()).collect();
    assert_eq!(losers, [ErrorCode::Conflict; 3]);
    assert_eq!(world.session(old.id()).generation, 1);
}

fn the_winner_may_repeat_a_handover_until_the_session_closes(world: World) {
    let [_a, old] = world.agents(["a", "old"]);
    let take = Open::new("test", "new").handover(Handover::new(old.id(), 0)).keyed(true);
    let [first, second] = [(); 2].map(|()| world.team.open(take.clone()).unwrap());
    assert_eq!((first.opened().generation, second.opened().generation), (1, 1));
    let keyed =
        |client: &SessionClient| client.with_key(client.opened().session_key.as_ref().unwrap());
    assert_eq!(code(keyed(&first).call(Check::new())), ErrorCode::Unauthenticated);
    assert_eq!(world.count_events("session.handed_over"), 1);

    keyed(&second).call(Close::new()).unwrap();
    assert_eq!(code(world.team.open(take)), ErrorCode::Conflict);
    assert_eq!(world.session(old.id()).state, SessionState::Closed);
}

fn a_handover_reopens_a_closed_session_with_the_reply_that_was_kept(world: World) {
    let [a, old] = world.agents(["a", "old"]);
    let question = put_question(&old, "a", "Which port?");
    old.call(Close::new()).unwrap();
    a.call(Answer::new(question, "8080")).unwrap();
    assert_eq!(texts_of(&peek(&world.hand_over(&old, "new").unwrap())), ["8080"]);
}

fn a_handover_displaces_only_a_session_without_a_history(world: World) {
    let [old, sender, _receiver, unused] = world.agents(["old", "sender", "receiver", "unused"]);
    send_note(&sender, "receiver", "History");
    for conversation in ["sender", "receiver"] {
        assert_eq!(code(world.hand_over(&old, conversation)), ErrorCode::Conflict);
        assert_eq!(world.session(conversation).state, SessionState::Open);
    }
    assert_eq!(world.hand_over(&old, "unused").unwrap().id(), old.id());
    assert_eq!(world.session(unused.id()).state, SessionState::Closed);
}

fn a_host_replaces_a_session_only_when_it_is_closed_or_dead(world: World) {
    let open = |native_id, pid| Open::new("test", native_id).handle("worker").process(process(pid));
    let a = world.agent("a");
    let first = world.team.open(open("1", 1)).unwrap();
    put_question(&a, "worker", "Kept");
    first.call(Leave::new()).unwrap();
    world.advance(100 * DAY);
    assert_eq!(code(world.team.open(open("2", 2))), ErrorCode::Conflict);

    world.kill(1);
    let second = world.team.open(open("2", 2)).unwrap();
    assert_eq!((second.id(), second.opened().generation), (first.id(), 1));
    assert_eq!(code(first.call(Check::new())), ErrorCode::StaleGeneration);

    second.call(Close::new()).unwrap();
    let third = world.team.open(Open::new("test", "3").session_id(first.id())).unwrap();
    assert_eq!((third.opened().generation, texts_of(&peek(&third))), (2, vec!["Kept"]));
}

fn no_one_else_replaces_a_closed_session(world: World) {
    let [a, closed] = world.agents(["a", "closed"]);
    closed.call(Close::new()).unwrap();
    let named = Open::new("test", "new").handle("closed");

    let ana = world.team.agents_of(world.member("Ana", Role::Admin));
    assert_eq!(code(ana.open(named.clone())), ErrorCode::Conflict);
    let reserved = Open::new("test", "new").session_id(closed.id()).insert_only(true);
    assert_eq!(code(world.team.open(reserved)), ErrorCode::Conflict);

    let token = world
        .team
        .call(Enrol::new("owner").role(Role::Owner).tokens(true))
        .unwrap()
        .agent_token
        .unwrap();
    let untrusted = world.team.with_token(token);
    assert_eq!(code(untrusted.open(named)), ErrorCode::Conflict);
    assert_eq!(
        code(untrusted.open(Open::unbound("test").session_id("mine"))),
        ErrorCode::Forbidden
    );

    let arguments = serde_json::json!({"task": "Mine", "handle": "closed"});
    let fresh = world.team.attach(Open::new("test", "new")).unwrap();
    for client in [&*a, &fresh] {
        let output = client.call_tool("relay_open", arguments.clone());
        assert_eq!(code(output.into_result()), ErrorCode::Conflict);
    }
}
