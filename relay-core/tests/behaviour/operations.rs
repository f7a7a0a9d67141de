//! What an operator relies on: health, settings, and an engine that confines a failure.

use std::sync::{Arc, Mutex};

use futures_lite::future::{or, poll_once, zip};
use relay_core::{blocking::block_on, host::Liveness, *};

use crate::{faulty::*, shorthand::*, waiting::LONG, world::*};

on_every_store![
    a_waiter_that_is_no_longer_polled_strands_no_other,
    a_crowd_of_unpolled_waiters_strands_no_other,
    a_read_succeeds_though_a_write_in_its_batch_fails,
    a_sign_of_life_that_could_not_be_stored_is_not_confirmed,
    a_read_that_consumed_mail_shares_its_batchs_doubt,
    a_lane_with_a_commit_in_doubt_is_never_evicted,
    a_process_is_probed_once_for_a_batch_and_before_its_lock,
    a_commit_that_is_only_found_is_made_safe_before_it_is_confirmed,
    health_fails_from_a_failed_commit_until_one_gets_through,
    the_doctor_names_the_limits_in_which_another_engine_differs,
    a_workspace_is_replaced_by_a_copy_of_another,
];

#[test]
fn limits_under_which_nothing_could_work_are_refused_by_name() {
    assert_eq!(Limits::default().check().and(Limits::supervised().check()), Ok(()));
    let world = World::memory().with_limits(|limits| limits.discovery_page = 0);
    let error = block_on(world.relay.as_async().prepare()).unwrap_err();
    assert!(error.code() == ErrorCode::Invalid && error.message().contains("discovery_page"));
}

/// Leaves this many waits asleep and unpolled, and has another relay write to one more.
fn wait_behind(world: &World, unpolled: usize, meanwhile: impl Fn()) {
    let (elsewhere, store) = world.faulty();
    let sender = world.agent("sender");
    let idle = elsewhere.agent("idle").as_async().clone();
    let reader = elsewhere.agent("reader").as_async().clone();
    // Each is polled until it has made its call, and so is asleep.
    let fall_asleep = |client: &Client| {
        let client = client.clone();
        let mut wait = Box::pin(async move { client.wait(LONG).await });
        let calls = elsewhere.relay.counters().calls + 1;
        while elsewhere.relay.counters().calls < calls || store.script().watches == 0 {
            let moment = async {
                futures_timer::Delay::new(std::time::Duration::from_millis(5)).await;
                None
            };
            assert!(finish(or(async { Some((&mut wait).await) }, moment)).is_none());
        }
        finish(idle.call(Identify::new())).unwrap();
        assert!(finish(poll_once(&mut wait)).is_none());
        wait
    };
    let _forgotten: Vec<_> = (0..unpolled).map(|_| fall_asleep(&idle)).collect();
    let wait = fall_asleep(&reader);
    sender.call(Post::note("Wake up").to(["reader"])).unwrap();
    let time_passing = async {
        loop {
            meanwhile();
            futures_timer::Delay::new(std::time::Duration::from_millis(50)).await;
        }
    };
    assert!(!finish(or(wait, time_passing)).unwrap().timed_out);
}

fn a_waiter_that_is_no_longer_polled_strands_no_other(world: World) {
    wait_behind(&world, 1, || {});
}

fn a_crowd_of_unpolled_waiters_strands_no_other(world: World) {
    wait_behind(&world, 12, || world.advance(1));
}

/// Runs a write and another call in one batch, whose commit meets these faults.
fn beside_a_write<C: Command>(
    world: &World,
    call: C,
    script: impl FnOnce(&Faulty),
) -> Result<C::Reply> {
    let (faulty, store) = world.faulty();
    let [a, b] = faulty.agents(["a", "b"]);
    a.call(Post::note("Earlier").to(["b"])).unwrap();
    store.plan([Fault::StallsBefore]);
    let mut first = Box::pin(a.as_async().call(SetIntent::new("Holding the lane")));
    store.drive(&mut first, |script| script.stalled);
    let write = a.as_async().call_once(Post::note("Refused").to(["b"]));
    let mut both = Box::pin(zip(write, b.as_async().call(call)));
    assert!(finish(poll_once(&mut both)).is_none());
    script(&store);
    store.release();
    let (_, (written, outcome)) = finish(zip(first, both));
    assert!(written.unwrap_err().is_retryable());
    outcome
}

fn a_read_succeeds_though_a_write_in_its_batch_fails(world: World) {
    let peeked =
        beside_a_write(&world, Check::new().peek(true), |store| store.plan([Fault::NotApplied]));
    assert_eq!(texts_of(&peeked.unwrap().inbox.messages), ["Earlier"]);
}

fn a_sign_of_life_that_could_not_be_stored_is_not_confirmed(world: World) {
    let (faulty, store) = world.faulty();
    let [a, _] = faulty.agents(["a", "b"]);
    let unstored = |request: Request| {
        store.plan([Fault::NotApplied]);
        a.call(request).map(drop).map_err(|error| error.code())
    };
    world.advance(60);
    assert_eq!(unstored(Heartbeat::new().into()), Err(ErrorCode::Unavailable));
    assert_eq!(unstored(Report::new(Happening::Progress).into()), Err(ErrorCode::Unavailable));
    assert_eq!(unstored(Check::new().into()), Ok(()));
    a.call(Leave::new()).unwrap();
    assert_eq!(unstored(Check::new().into()), Err(ErrorCode::Unavailable));
}

fn a_read_that_consumed_mail_shares_its_batchs_doubt(world: World) {
    let checked = beside_a_write(&world, Check::new(), |store| {
        store.plan([Fault::ReplyLost]);
        store.script().goes_down = true;
    });
    assert_eq!(code(checked), ErrorCode::OutcomeUnknown);
}

fn a_lane_with_a_commit_in_doubt_is_never_evicted(world: World) {
    let (faulty, store) = world.with_limits(|limits| limits.cached_workspaces = 1).faulty();
    let [a, b] = faulty.agents(["a", "b"]);
    store.plan([Fault::Delayed]);
    store.script().goes_down = true;
    assert_eq!(code(a.call_once(Post::note("Late").to(["b"]))), ErrorCode::OutcomeUnknown);
    store.script().down = false;
    for nth in 0..4 {
        faulty.relay.workspace(format!("other-{nth}")).unwrap().call(Sweep::new()).unwrap();
    }
    assert_eq!(peek(&b), []);
    assert!(!finish(store.deliver()), "it landed after an answer that did not show it");
}

fn a_process_is_probed_once_for_a_batch_and_before_its_lock(world: World) {
    let (_, store) = world.faulty();
    let locks_at_each_look = Arc::new(Mutex::new(Vec::new()));
    let looks = locks_at_each_look.clone();
    let counted = store.clone();
    let probe = move |_: &Process| {
        looks.lock().unwrap().push(counted.script().write_locks);
        Liveness::Alive
    };
    let world = world.through(store.clone(), |builder| builder.process_probe(probe));
    let a = world.agent("a");
    for name in ["b", "c", "d"] {
        let session = world.team.open(conversation(name).process(process(1))).unwrap();
        session.call(HoldWaker::new().process(process(1))).unwrap();
    }
    a.call(Post::note("First")).unwrap();
    store.plan([]);
    locks_at_each_look.lock().unwrap().clear();
    assert_eq!(a.call(Post::note("Second")).unwrap().deliveries.len(), 3);
    assert_eq!(*locks_at_each_look.lock().unwrap(), [0]);
}

fn a_commit_that_is_only_found_is_made_safe_before_it_is_confirmed(world: World) {
    let (faulty, store) = world.faulty();
    let [a, _b] = faulty.agents(["a", "b"]);
    let note = || Post::note("Once").to(["b"]).request_id("n1");
    store.plan([Fault::ReplyLost]);
    store.script().cannot_confirm = true;
    assert_eq!(code(a.call(note())), ErrorCode::OutcomeUnknown);

    let (other, others_store) = world.faulty();
    others_store.script().cannot_confirm = true;
    assert_eq!(code(other.agent("a").call(note())), ErrorCode::OutcomeUnknown);
    store.script().cannot_confirm = false;
    a.call(note()).unwrap();
    assert_eq!(texts_of(&peek(&world.agent("b"))), ["Once"]);
}

fn health_fails_from_a_failed_commit_until_one_gets_through(world: World) {
    let (faulty, store) = world.faulty();
    let health = || block_on(faulty.relay.as_async().check_health());
    let a = faulty.agent("a");
    store.plan([]);
    assert_eq!((health(), store.script().commits), (Ok(()), 0));

    store.plan([Fault::NotApplied, Fault::NotApplied]);
    assert_eq!(code(a.call(Post::note("On a full disk"))), ErrorCode::Unavailable);
    assert_eq!(code(health()), ErrorCode::Unavailable);
    assert_eq!(health(), Ok(()));
    assert_eq!(block_on(world.relay.as_async().workspaces(None, 10)).unwrap().len(), 1);
}

fn the_doctor_names_the_limits_in_which_another_engine_differs(world: World) {
    let warnings = |world: &World| world.team.doctor().unwrap().warnings;
    world.agents(["a", "b"]);
    world.with_limits(|limits| limits.cache_bytes = 1).agent("tuned");
    assert_eq!(warnings(&world), [""; 0]);

    world.with_limits(|limits| limits.message_chars = 99).agent("other");
    world.agent("c");
    assert!(
        matches!(&warnings(&world)[..], [one] if one.ends_with("message_chars=99 there, the defaults here"))
    );
    world.advance(2 * DAY);
    assert_eq!(warnings(&world), [""; 0]);

    let mut policy = Policy::default();
    policy.strict = true;
    assert!(warnings(&world.with(|builder| builder.policy(policy)))[0].contains("policy="));
}

fn a_workspace_is_replaced_by_a_copy_of_another(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    a.call(Post::note("Before").to(["b"])).unwrap();
    let copy = World::memory().team;
    copy.replace_with(&world.team).unwrap();
    a.call(Post::note("After").to(["b"])).unwrap();

    world.restarted().team.replace_with(&copy).unwrap();
    assert_eq!(texts_of(&peek(&b)), ["Before"]);
    let absent = world.relay.workspace("absent").unwrap();
    assert_eq!(code(world.team.replace_with(&absent)), ErrorCode::NotFound);
    assert_eq!(world.team.doctor().unwrap().problems, []);
}
