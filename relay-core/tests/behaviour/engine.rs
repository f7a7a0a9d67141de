use std::panic::{AssertUnwindSafe, catch_unwind};

use futures_lite::future::{poll_once, zip};
use relay_core::{blocking::SessionClient, port::StoreError, *};

use crate::{faulty::*, shorthand::*, world::*};

on_every_store![
    a_commit_that_landed_without_a_reply_is_a_success,
    a_lost_commit_is_barred_and_then_decided_again,
    a_commit_that_was_reported_as_failed_cannot_land_later,
    a_commit_that_lands_just_ahead_of_its_barrier_is_a_success,
    a_barrier_may_lose_its_own_reply,
    creation_and_purge_survive_lost_replies,
    a_doubt_that_cannot_be_settled_is_outcome_unknown_and_a_retry_is_safe,
    conflicts_are_retried_a_bounded_number_of_times,
    a_refused_commit_leaves_nothing_in_the_cache,
    a_load_that_fails_at_any_point_is_never_taken_for_absence_or_damage,
    a_load_that_conflicts_is_retried,
    a_caller_dropped_in_mid_commit_frees_the_store_and_takes_effect_whole_or_not,
    a_caller_that_is_dropped_or_left_unpolled_strands_no_one,
    calls_that_wait_together_commit_together_and_a_refusal_spoils_none,
    no_reply_shows_what_its_batch_failed_to_commit,
    an_idle_poll_takes_no_lock_and_loads_nothing,
    a_send_reads_nothing_for_pairs_or_teams_that_are_not_there,
    a_backlog_of_timers_settles_in_bounded_commits_before_the_call,
    a_panicking_store_or_redactor_takes_down_only_its_own_call,
    a_panic_answers_the_others_in_its_batch,
    a_newer_format_in_mid_run_stops_every_call_and_writes_nothing,
    a_commit_is_known_to_have_landed_though_another_engines_follows_it,
    a_panic_leaves_the_calls_queued_behind_its_batch_alone,
];

/// A sender behind a faulty store, and a recipient that reaches the store directly.
fn pair(world: &World) -> (SessionClient, SessionClient, Faulty) {
    let (faulty, store) = world.faulty();
    (faulty.agent("a"), world.agent("b"), store)
}

fn note(text: &str) -> Post {
    Post::note(text).to(["b"])
}

fn a_commit_that_landed_without_a_reply_is_a_success(world: World) {
    let (a, b, store) = pair(&world);
    store.plan([Fault::ReplyLost]);
    let sent = a.call(note("Once")).unwrap();
    assert_eq!(
        peek(&b).into_iter().map(|message| message.id).collect::<Vec<_>>(),
        [sent.message_id]
    );
    assert_eq!(store.script().commits, 1);
}

fn a_lost_commit_is_barred_and_then_decided_again(world: World) {
    let (a, b, store) = pair(&world);
    store.plan([Fault::Delayed]);
    a.call(note("Once")).unwrap();
    assert_eq!(store.script().commits, 3);
    assert!(!finish(store.deliver()));
    assert_eq!(texts_of(&peek(&b)), ["Once"]);
}

fn a_commit_that_was_reported_as_failed_cannot_land_later(world: World) {
    let (a, b, store) = pair(&world);
    store.plan([Fault::Delayed, Fault::None, Fault::NotApplied]);
    assert_eq!(code(a.call(note("Never"))), ErrorCode::Unavailable);
    assert!(!finish(store.deliver()) && peek(&b).is_empty());
}

fn a_commit_that_lands_just_ahead_of_its_barrier_is_a_success(world: World) {
    let (a, b, store) = pair(&world);
    store.plan([Fault::Delayed, Fault::Overtaken]);
    let sent = a.call(note("Once")).unwrap();
    assert_eq!(
        peek(&b).into_iter().map(|message| message.id).collect::<Vec<_>>(),
        [sent.message_id]
    );
}

fn a_barrier_may_lose_its_own_reply(world: World) {
    let (a, b, store) = pair(&world);
    store.plan([Fault::Delayed, Fault::ReplyLost]);
    a.call(note("Once")).unwrap();
    assert_eq!(texts_of(&peek(&b)), ["Once"]);
}

fn creation_and_purge_survive_lost_replies(world: World) {
    let (faulty, store) = world.faulty();
    for fault in [Fault::ReplyLost, Fault::Delayed] {
        store.plan([fault]);
        let lone = faulty.team.open(Open::unbound("test")).unwrap();
        assert!(world.exists() && world.events().is_empty());
        store.plan([fault]);
        lone.call(Close::new()).unwrap();
        assert!(!world.exists());
    }
}

fn a_doubt_that_cannot_be_settled_is_outcome_unknown_and_a_retry_is_safe(world: World) {
    let (a, b, store) = pair(&world);
    store.script().goes_down = true;
    for (fault, text) in [(Fault::ReplyLost, "Landed"), (Fault::Delayed, "Lost")] {
        store.plan([fault]);
        assert_eq!(code(a.call(note(text).request_id(text))), ErrorCode::OutcomeUnknown);
        assert_eq!(code(a.call(Heartbeat::new())), ErrorCode::Unavailable);
        store.script().down = false;
        send_note(&b, "a", "Meanwhile");
        a.call(note(text).request_id(text)).unwrap();
    }
    assert_eq!(texts_of(&peek(&b)), ["Landed", "Lost"]);
}

fn conflicts_are_retried_a_bounded_number_of_times(world: World) {
    let (a, b, store) = pair(&world.with_limits(|limits| limits.attempts = 5));
    store.plan([Fault::Conflict; 4]);
    a.call(note("Fifth time")).unwrap();
    store.plan([Fault::Conflict; 100]);
    assert_eq!(code(a.call(note("Never"))), ErrorCode::Unavailable);
    assert_eq!(store.script().commits, 5);
    assert_eq!(texts_of(&peek(&b)), ["Fifth time"]);
}

fn a_refused_commit_leaves_nothing_in_the_cache(world: World) {
    let (a, _b, store) = pair(&world);
    store.plan([Fault::NotApplied]);
    assert_eq!(code(a.call(Check::new().focus("Never stored"))), ErrorCode::Unavailable);
    assert_eq!(a.call(Check::new()).unwrap().focus, "The work of a");
}

fn a_load_that_fails_at_any_point_is_never_taken_for_absence_or_damage(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    put_question(&a, "b", "There");
    a.call(AcquireClaim::new("src/**").lease_seconds(1)).unwrap();
    let hook = |world: &World| world.team.attach(conversation("b")).unwrap();
    world.advance(1);
    let before = world.dump();
    for healthy_loads in 0.. {
        let (faulty, store) = world.faulty();
        store.script().failing_load = Some((healthy_loads, outage()));
        match hook(&faulty).call(Check::new()) {
            Err(error) => {
                assert_eq!((error.code(), &world.dump()), (ErrorCode::Unavailable, &before));
            }
            Ok(checked) => {
                assert!(healthy_loads > 3 && store.script().failing_load.is_some());
                assert_eq!(texts_of(&checked.inbox.messages), ["There"]);
                break;
            }
        }
    }
}

fn a_load_that_conflicts_is_retried(world: World) {
    let (a, b, store) = pair(&world);
    store.plan([]);
    store.script().failing_load = Some((1, StoreError::Conflict));
    a.call(note("Once")).unwrap();
    assert!(store.script().failing_load.is_none() && peek(&b).len() == 1);
}

fn a_caller_dropped_in_mid_commit_frees_the_store_and_takes_effect_whole_or_not(world: World) {
    let (a, b, store) = pair(&world);
    for (fault, text, landed) in [(Fault::StallsBefore, "One", 0), (Fault::StallsAfter, "Two", 1)] {
        store.plan([fault]);
        let mut call = Box::pin(a.as_async().call(note(text).request_id(text)));
        store.drive(&mut call, |script| script.stalled);
        drop(call);
        store.release();
        send_note(&b, "a", "The lock is free");
        assert_eq!(read_inbox(&b).messages.len(), landed);
        a.call(note(text).request_id(text)).unwrap();
        assert_eq!(read_inbox(&b).messages.len(), 1 - landed);
    }
}

fn a_caller_that_is_dropped_or_left_unpolled_strands_no_one(world: World) {
    let (a, b, store) = pair(&world);
    for dropped in [false, true] {
        store.plan([Fault::StallsBefore]);
        let mut first = Box::pin(a.as_async().call(note("First")));
        store.drive(&mut first, |script| script.stalled);
        let mut second = Box::pin(a.as_async().call(note("Second")));
        assert!(finish(poll_once(&mut second)).is_none());
        let first = (!dropped).then_some(first);
        store.release();
        finish(second).unwrap();
        assert_eq!(texts_of(&read_inbox(&b).messages), ["First", "Second"]);
        if let Some(first) = first {
            finish(first).unwrap();
        }
    }
}

fn calls_that_wait_together_commit_together_and_a_refusal_spoils_none(world: World) {
    let (a, b, store) = pair(&world);
    store.plan([Fault::StallsBefore]);
    let send = |post| Box::pin(a.as_async().call(post));
    let mut first = send(note("0"));
    store.drive(&mut first, |script| script.stalled);
    let posts = [
        note("1").request_id("1"),
        note("x").to(["b", "nobody"]),
        note("1").request_id("1"),
        note("2"),
    ];
    let mut rest = posts.map(send);
    for call in rest.iter_mut() {
        assert!(finish(poll_once(call)).is_none());
    }
    store.release();

    assert_eq!(rest.map(|call| finish(call).is_ok()), [true, false, true, true]);
    assert_eq!(store.script().commits, 2);
    assert_eq!(texts_of(&peek(&b)), ["0", "1", "2"]);
    assert!(world.events().iter().zip(1..).all(|(event, seq)| event.seq == seq));
}

fn no_reply_shows_what_its_batch_failed_to_commit(world: World) {
    let (a, _b, store) = pair(&world);
    store.plan([Fault::StallsBefore, Fault::NotApplied]);
    let mut first = Box::pin(a.as_async().call(note("First")));
    store.drive(&mut first, |script| script.stalled);
    let claim = a.as_async().call(AcquireClaim::new("a"));
    let list = a.as_async().call(ListClaims::new());
    let mut both = Box::pin(zip(claim, list));
    assert!(finish(poll_once(&mut both)).is_none());
    store.release();
    let (claim, list) = finish(both);
    assert_eq!((code(claim), list.unwrap().claims), (ErrorCode::Unavailable, vec![]));
}

fn an_idle_poll_takes_no_lock_and_loads_nothing(world: World) {
    let (a, _b, store) = pair(&world);
    let poll = || {
        read_inbox(&a);
        a.call(NextTurn::new()).unwrap();
        a.call(Heartbeat::new()).unwrap();
        assert!(a.call(Poll::new()).unwrap().timed_out);
    };
    poll();
    store.plan([]);
    for _ in 0..4 {
        world.advance(1);
        poll();
    }
    let script = store.script();
    assert_eq!((script.commits, script.write_locks, script.loads), (0, 0, 0));
}

fn a_send_reads_nothing_for_pairs_or_teams_that_are_not_there(world: World) {
    let (a, b, store) = pair(&world);
    let reads_of = |id: &str| {
        store.plan([]);
        a.call(Post::note("Hello").to([b.id()]).request_id(id)).unwrap();
        let mut reads = store.script().reads.clone();
        reads.sort_unstable();
        reads
    };
    assert_eq!(
        reads_of("cold"),
        ["mailboxes", "mailboxes", "members", "requests", "sessions", "sessions"]
    );
    // The first send created these, and a new row is cached only once it is read.
    assert_eq!(reads_of("second"), ["mailboxes", "mailboxes", "requests"]);
    assert_eq!(reads_of("warm"), ["requests"]);
}

fn a_backlog_of_timers_settles_in_bounded_commits_before_the_call(world: World) {
    let (a, _b, store) = pair(&world);
    for n in 0..100 {
        a.call(AcquireClaim::new(format!("f{n}"))).unwrap();
    }
    world.advance(HOUR);
    store.plan([]);
    assert!(a.call(ListClaims::new()).unwrap().claims.is_empty());
    assert!(store.script().commits > 1);
}

fn a_panicking_store_or_redactor_takes_down_only_its_own_call(world: World) {
    let (a, b, store) = pair(&world);
    store.plan([Fault::Panics]);
    assert!(catch_unwind(AssertUnwindSafe(|| a.call(note("Lost")))).is_err());
    a.call(note("After the store")).unwrap();

    let redactor = |text: &str| if text == "Lost" { panic!("as scripted") } else { None };
    let a = world.with(|builder| builder.redactor(redactor)).agent("a");
    assert!(catch_unwind(AssertUnwindSafe(|| a.call(note("Lost")))).is_err());
    a.call(note("After the redactor")).unwrap();
    assert_eq!(texts_of(&peek(&b)), ["After the store", "After the redactor"]);
}

fn a_panic_answers_the_others_in_its_batch(world: World) {
    let (a, _b, store) = pair(&world);
    store.plan([Fault::StallsBefore, Fault::Panics]);
    let [mut first, mut driver, mut bystander] =
        ["1", "2", "3"].map(|text| Box::pin(a.as_async().call_once(note(text))));
    store.drive(&mut first, |script| script.stalled);
    assert!(
        finish(poll_once(&mut driver)).is_none() && finish(poll_once(&mut bystander)).is_none()
    );
    store.release();
    assert!(catch_unwind(AssertUnwindSafe(|| finish(driver))).is_err());
    assert_eq!(code(finish(bystander)), ErrorCode::OutcomeUnknown);
    finish(first).unwrap();
}

fn a_newer_format_in_mid_run_stops_every_call_and_writes_nothing(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    a.call(AcquireClaim::new("src/**")).unwrap();
    world.tamper(Vec::new(), |_| r#"{"format":999,"shape":"unknown"}"#.to_owned());
    world.advance(HOUR);
    let before = world.dump();
    for error in [a.call(note("x")).unwrap_err(), a.call(Check::new()).unwrap_err()] {
        assert_eq!(error.code(), ErrorCode::IncompatibleStore);
        assert!(error.message().contains("upgrade"), "{error}");
    }
    world.relay.tick().unwrap();
    assert_eq!(world.dump(), before);
}

fn a_commit_is_known_to_have_landed_though_another_engines_follows_it(world: World) {
    let (a, b, store) = pair(&world);
    store.plan([Fault::StallsAndLosesReply]);
    let mut call = Box::pin(a.as_async().call(note("Once")));
    store.drive(&mut call, |script| script.stalled);
    send_note(&b, "a", "Meanwhile");
    store.release();
    finish(call).unwrap();
    assert_eq!(texts_of(&peek(&b)), ["Once"]);
}

fn a_panic_leaves_the_calls_queued_behind_its_batch_alone(world: World) {
    let (a, b, store) = pair(&world);
    store.plan([Fault::StallsAndPanics]);
    let [mut first, mut queued] =
        ["Lost", "Queued"].map(|text| Box::pin(a.as_async().call(note(text))));
    store.drive(&mut first, |script| script.stalled);
    assert!(finish(poll_once(&mut queued)).is_none());
    store.release();
    assert!(catch_unwind(AssertUnwindSafe(|| finish(first))).is_err());
    finish(queued).unwrap();
    assert_eq!(texts_of(&peek(&b)), ["Queued"]);
}
