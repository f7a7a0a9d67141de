//! How often a batch has to go to the store.

use futures_lite::future::zip;
use relay_core::{blocking::Client, *};

use crate::{faulty::*, shorthand::*, world::*};

on_every_store![
    after_another_engines_commit_a_repeated_call_reads_its_rows_together,
    after_another_engines_commit_only_what_it_changed_is_read_again,
    callers_that_come_by_token_have_their_request_ids_read_together,
    a_full_cache_keeps_the_rows_in_steady_use,
    callers_that_take_turns_each_read_their_rows_together,
    even_two_calls_have_their_request_ids_read_together,
    the_rows_of_a_workspace_long_unused_are_let_go,
];

fn note(id: usize) -> Post {
    Post::note("Hello").to(["b"]).request_id(format!("r{id}"))
}

fn after_another_engines_commit_a_repeated_call_reads_its_rows_together(world: World) {
    let (here, store) = world.faulty();
    let [a, _b] = here.agents(["a", "b"]);
    let elsewhere = world.agent("elsewhere");
    let mut loads = Vec::new();
    for id in 0..4 {
        send_note(&elsewhere, "b", "From another engine");
        let before = store.script().loads;
        a.call(note(id)).unwrap();
        loads.push(store.script().loads - before);
    }
    assert!(loads[0] > 1 && loads[1..] == [1, 1, 1], "{loads:?}");
    assert_eq!(read_inbox(&world.agent("b")).pending, 8);
}

fn after_another_engines_commit_only_what_it_changed_is_read_again(world: World) {
    let (here, store) = world.faulty();
    let [a, _b] = here.agents(["a", "b"]);
    let elsewhere = world.agent("elsewhere");
    a.call(note(0)).unwrap();
    send_note(&elsewhere, "b", "From another engine");
    store.script().reads.clear();
    a.call(note(1)).unwrap();
    let reads = store.script().reads.clone();
    assert!(reads.contains(&"mailboxes") && !reads.contains(&"sessions"), "{reads:?}");
    assert_eq!(read_inbox(&world.agent("b")).pending, 3);
}

fn callers_that_come_by_token_have_their_request_ids_read_together(world: World) {
    let (world, store) = world.faulty();
    world.agents(["a", "b"]);
    let token = world.team.call(Enrol::new("owner").role(Role::Owner).tokens(true)).unwrap();
    let member = world.team.with_token(token.agent_token.unwrap());
    let a: Client = member.attach(conversation("a")).unwrap();
    a.call(note(0)).unwrap();
    a.call(note(1)).unwrap();

    store.plan([Fault::StallsBefore]);
    let send = |id| a.as_async().call(note(id));
    let mut all = Box::pin(zip(zip(send(2), send(3)), zip(send(4), send(5))));
    store.drive(&mut all, |script| script.stalled);
    let before = store.script().loads;
    store.release();
    let ((_, third), (_, fifth)) = finish(all);
    assert_ne!(third.unwrap().message_id, fifth.unwrap().message_id);
    assert_eq!(store.script().loads - before, 1);
}

fn a_full_cache_keeps_the_rows_in_steady_use(world: World) {
    let (world, store) = world.with_limits(|limits| limits.cache_bytes = 30_000).faulty();
    let [a, b] = world.agents(["a", "b"]);
    let mut round = |id| {
        let sent = a.call(Post::note("x".repeat(2_000)).to([b.id()]).request_id(format!("r{id}")));
        b.call(ReadMessage::new(sent.unwrap().message_id).peek(true)).unwrap();
    };
    (0..20).for_each(&mut round);
    store.script().reads.clear();
    (20..100).for_each(&mut round);
    let reads = store.script().reads.clone();
    assert!(reads.contains(&"messages") && !reads.contains(&"sessions"), "{reads:?}");
}

fn callers_that_take_turns_each_read_their_rows_together(world: World) {
    let (here, store) = world.faulty();
    let [a, _b, c] = here.agents(["a", "b", "c"]);
    let elsewhere = world.agent("elsewhere");
    let loads_of = |(id, caller): (usize, &blocking::SessionClient)| {
        send_note(&elsewhere, "b", "From another engine");
        store.plan([]);
        caller.call(note(id)).unwrap();
        store.script().loads
    };
    let loads: Vec<_> = [&a, &c, &a, &c].into_iter().enumerate().map(loads_of).collect();
    assert_eq!(loads[2..], [1, 1]);
}

fn even_two_calls_have_their_request_ids_read_together(world: World) {
    let (world, store) = world.faulty();
    let [a, _b] = world.agents(["a", "b"]);
    a.call(note(0)).and(a.call(note(1))).unwrap();
    store.plan([Fault::StallsBefore]);
    let send = |id| a.as_async().call(note(id));
    let mut all = Box::pin(zip(send(2), zip(send(3), send(4))));
    store.drive(&mut all, |script| script.stalled);
    let before = store.script().loads;
    store.release();
    let (first, (second, third)) = finish(all);
    first.and(second).and(third).unwrap();
    assert_eq!(store.script().loads - before, 1);
}

fn the_rows_of_a_workspace_long_unused_are_let_go(world: World) {
    let (world, store) = world.with_limits(|limits| limits.cached_workspaces = 4).faulty();
    let [a, _b] = world.agents(["a", "b"]);
    let loads_of_a_check = || {
        store.plan([]);
        read_inbox(&a);
        store.script().loads
    };
    loads_of_a_check();
    assert_eq!(loads_of_a_check(), 0);
    for number in 0..8 {
        world.relay.workspace(format!("other-{number}")).unwrap().call(ListClaims::new()).unwrap();
    }
    assert!(loads_of_a_check() > 0);
}
