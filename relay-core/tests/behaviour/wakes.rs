use std::time::Duration;

use relay_core::{blocking::Client, *};

use crate::world::*;

on_every_store![
    only_a_session_with_a_waker_is_woken_and_only_once_at_a_time,
    notes_progress_and_the_room_wake_no_one,
    a_wake_of_unknown_outcome_is_never_tried_again,
    a_failed_wake_is_tried_again_later,
    a_wake_is_dropped_once_its_mail_has_been_read,
    a_ring_slows_to_the_budget_and_the_owner_is_told_once,
    a_person_and_a_task_are_exempt_from_the_budget,
    a_pause_holds_until_it_is_named,
    a_request_budget_latches_a_pause,
    a_waker_keeps_its_session_idle_and_listed_until_it_lapses,
    a_newer_waker_replaces_the_older,
    a_waiting_waker_is_woken_through_another_relay,
    answering_and_asking_again_does_not_escape_the_budget,
    a_handover_ends_the_old_conversations_waker,
    a_person_is_woken_as_soon_as_a_pause_is_lifted,
];

fn hold(session: &Client) -> WakerLease {
    session.call(HoldWaker::new().lease_seconds(3_600)).unwrap()
}

fn lease(client: &Client) -> Vec<Effect> {
    client.call(LeaseEffects::new()).unwrap().effects
}

/// Carries out the session's wake, if it has one.
fn wake(session: &Client) -> bool {
    let effect = lease(session).pop();
    effect.map(|effect| session.call(effect.report(EffectOutcome::Done)).unwrap()).is_some()
}

fn only_a_session_with_a_waker_is_woken_and_only_once_at_a_time(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let host = world.team.as_host();
    a.call(Ask::new("b", "First?")).unwrap();
    assert_eq!(lease(&host), []);

    hold(&b);
    a.call(Ask::new("b", "Second?")).unwrap();
    assert_eq!(lease(&a), []);
    let [effect] = lease(&host).try_into().unwrap();
    assert_eq!((effect.kind, &effect.session_id, effect.messages), (EffectKind::Wake, b.id(), 2));
    assert!(!format!("{effect:?}").contains("First"));

    a.call(Ask::new("b", "Third?")).unwrap();
    assert_eq!(lease(&host), []);
    assert_eq!(code(a.call(effect.report(EffectOutcome::Done))), ErrorCode::Forbidden);
    host.call(effect.report(EffectOutcome::Done)).unwrap();
    assert_eq!(lease(&b)[0].messages, 1);
}

fn notes_progress_and_the_room_wake_no_one(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let question = b.call(Ask::new("a", "Well?")).unwrap().message_id;
    hold(&b);
    a.call(Post::note("For you").to(["b"])).unwrap();
    a.call(Post::decision("For all")).unwrap();
    a.call(Answer::new(&question, "Soon").phase(Phase::Progress)).unwrap();
    assert!(!wake(&b));
    a.call(Answer::new(&question, "Yes")).unwrap();
    assert!(wake(&b));
}

fn a_wake_of_unknown_outcome_is_never_tried_again(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    hold(&b);
    a.call(Ask::new("b", "Well?")).unwrap();
    let [effect] = lease(&b).try_into().unwrap();
    world.advance(MINUTE);
    assert_eq!(code(b.call(effect.report(EffectOutcome::Done))), ErrorCode::Conflict);

    let next = world.team.open(Open::new("test", "next").handover(Handover::new("b", 0))).unwrap();
    hold(&next);
    world.run_for(20 * MINUTE);
    assert!(!wake(&next));
    assert_eq!(peek(&next).len(), 1);
}

fn a_failed_wake_is_tried_again_later(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    hold(&b);
    a.call(Ask::new("b", "Well?")).unwrap();
    b.call(lease(&b)[0].report(EffectOutcome::Failed)).unwrap();
    assert!(!wake(&b));
    world.advance(MINUTE);
    assert!(wake(&b));
}

fn a_wake_is_dropped_once_its_mail_has_been_read(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    hold(&b);
    a.call(Ask::new("b", "Well?")).unwrap();
    b.call(Check::new()).unwrap();
    assert!(!wake(&b));
}

fn a_ring_slows_to_the_budget_and_the_owner_is_told_once(world: World) {
    let world = world.with_limits(|limits| limits.wakes_per_hour = 3);
    let ring = world.agents(["a", "b", "c"]);
    for session in ring.iter() {
        drop(hold(session));
    }
    ring[2].call(Ask::new("a", "Go")).unwrap();
    let mut minutes = Vec::new();
    for minute in 0..25 {
        for (at, session) in ring.iter().enumerate().cycle().take(15) {
            if wake(session) {
                session.call(Ask::new(ring[(at + 1) % 3].id(), "Go")).unwrap();
                minutes.extend((at == 0).then_some(minute));
            }
        }
        world.advance(MINUTE);
    }
    assert_eq!(minutes, [0, 0, 0, 10, 20]);
    assert_eq!(peek(&ring[0]).len(), 6);
    let notices = peek(&world.owner());
    assert_eq!(notices.iter().filter(|notice| notice.text.starts_with("a was woken")).count(), 1);
}

fn a_person_and_a_task_are_exempt_from_the_budget(world: World) {
    let world = world.with_limits(|limits| limits.wakes_per_hour = 1);
    let [a, b] = world.agents(["a", "b"]);
    hold(&b);
    for expected in [true, false] {
        a.call(Ask::new("b", "Well?")).unwrap();
        assert_eq!(wake(&b), expected);
    }
    world.owner().call(Ask::new("b", "Well?")).unwrap();
    assert!(wake(&b));
    a.call(CreateTask::new("b", "Do", "Done", "Please")).unwrap();
    assert!(wake(&b));
    let question = b.call(AskUser::new("May I?")).unwrap();
    world.owner().call(AnswerUserQuestion::new(question.id).text("Yes")).unwrap();
    assert!(wake(&b));
}

fn a_pause_holds_until_it_is_named(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    hold(&b);
    a.call(Ask::new("b", "Before?")).unwrap();
    assert_eq!(code(a.call(Pause::new())), ErrorCode::Forbidden);
    let pause = world.owner().call(Pause::new()).unwrap().pause.unwrap();
    a.call(Ask::new("b", "During?")).unwrap();
    assert!(!wake(&b) && b.call(NextTurn::new()).unwrap().messages.is_empty());
    assert_eq!(peek(&b).len(), 2);

    assert_eq!(code(world.owner().call(Resume::new("pause_other"))), ErrorCode::Conflict);
    world.owner().call(Resume::new(pause.id)).unwrap();
    assert_eq!(lease(&b)[0].messages, 2);
}

fn a_request_budget_latches_a_pause(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    world.owner().call(Configure::new().request_budget(2)).unwrap();
    hold(&b);
    a.call(Ask::new("b", "First?")).unwrap();
    assert!(wake(&b));
    assert_eq!(b.call(NextTurn::new()).unwrap().messages.len(), 1);
    a.call(Ask::new("b", "Second?")).unwrap();
    assert!(!wake(&b));
    assert!(world.owner().call(Configure::new().request_budget(9)).unwrap().pause.is_some());
    assert!(peek(&world.owner())[0].text.contains("budget is spent"));
}

fn a_waker_keeps_its_session_idle_and_listed_until_it_lapses(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let listed = || a.call(Discover::new()).unwrap().sessions.pop().map(|session| session.presence);
    world.advance(8 * DAY);
    let waker = hold(&b);
    assert_eq!(listed(), Some(Presence::Idle));
    b.call(ReleaseWaker::new(waker.lease).linger(true)).unwrap();
    world.advance(MINUTE - 1);
    assert_eq!(listed(), Some(Presence::Idle));
    world.advance(1);
    assert_eq!(listed(), None);

    b.call(HoldWaker::new().process(process(7))).unwrap();
    world.kill(7);
    a.call(Ask::new("b", "Well?")).unwrap();
    assert!(!wake(&b));
    assert_eq!(listed(), Some(Presence::Offline));
}

fn a_newer_waker_replaces_the_older(world: World) {
    let b = world.agent("b");
    let old = hold(&b);
    let new = hold(&b);
    assert_eq!(code(b.call(HoldWaker::new().renew(&old.lease))), ErrorCode::Conflict);
    b.call(ReleaseWaker::new(old.lease)).unwrap();
    assert!(b.call(ReadSession::new("b")).unwrap().wakeable);
    b.call(ReleaseWaker::new(new.lease)).unwrap();
    assert!(!b.call(ReadSession::new("b")).unwrap().wakeable);
    assert_eq!(world.events(), []);
}

fn a_waiting_waker_is_woken_through_another_relay(world: World) {
    let b = world.agent("b");
    let a = world.restarted().agent("a");
    hold(&b);
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| b.wait_for_effects(LeaseEffects::new(), Duration::MAX));
        a.call(Ask::new("b", "Well?")).unwrap();
        assert_eq!(waiter.join().unwrap().unwrap().effects[0].messages, 1);
    });
}

fn answering_and_asking_again_does_not_escape_the_budget(world: World) {
    let world = world.with_limits(|limits| limits.wakes_per_hour = 3);
    let pair = world.agents(["a", "b"]);
    for session in pair.iter() {
        drop(hold(session));
    }
    let mut question = pair[1].call(Ask::new("a", "Go")).unwrap().message_id;
    let mut turns = 0;
    while turns < 20 && wake(&pair[turns % 2]) {
        let own = &pair[turns % 2];
        let other = &pair[(turns + 1) % 2];
        own.call(Answer::new(question, "Done")).unwrap();
        question = own.call(Ask::new(other.id(), "Go")).unwrap().message_id;
        turns += 1;
    }
    assert_eq!(turns, 6);
}

fn a_handover_ends_the_old_conversations_waker(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    hold(&b);
    world.hand_over(&b, "heir").unwrap();
    a.call(Ask::new("b", "Anyone?")).unwrap();
    assert_eq!(lease(&world.team.as_host()), []);
}

fn a_person_is_woken_as_soon_as_a_pause_is_lifted(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    let owner = world.owner();
    hold(&owner);
    let pause = owner.call(Pause::new()).unwrap().pause.unwrap();
    let person = owner.call(Identify::new()).unwrap().session_id.unwrap();
    a.call(Ask::new(person, "May I?")).unwrap();
    owner.call(Resume::new(pause.id)).unwrap();
    assert!(wake(&owner));
}
