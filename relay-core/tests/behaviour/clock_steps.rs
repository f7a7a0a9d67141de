//! A clock that is wrong for a moment.

use std::time::Duration;

use relay_core::*;

use crate::{shorthand::*, world::*};

on_every_store![
    a_rate_guard_forgets_what_a_fast_clock_counted,
    a_session_that_was_seen_in_the_future_still_falls_silent,
    a_series_goes_on_from_now_and_keeps_its_grid,
    whatever_was_given_a_span_ends_after_that_span,
    a_watcher_hears_of_what_a_fast_clock_held,
    a_clock_that_is_slow_for_a_moment_shortens_nothing,
];

fn while_a_day_fast<T>(world: &World, calls: impl FnOnce() -> T) -> T {
    let right = world.now();
    world.advance(DAY);
    let outcome = calls();
    world.clock.set(right);
    world.team.call(Sweep::new()).unwrap();
    assert_eq!(world.team.doctor().unwrap().problems, []);
    outcome
}

fn a_rate_guard_forgets_what_a_fast_clock_counted(world: World) {
    let world = world.with_limits(|limits| limits.recipient_per_minute = 2);
    let [a, _b] = world.agents(["a", "b"]);
    let send = || a.call(Post::note("Hello").to(["b"]));
    while_a_day_fast(&world, || [send().unwrap(), send().unwrap()]);
    for _ in 0..5 {
        world.advance(MINUTE);
        send().unwrap();
    }
    send().unwrap();
    assert_eq!(code(send()), ErrorCode::RateLimited);
}

fn a_session_that_was_seen_in_the_future_still_falls_silent(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    while_a_day_fast(&world, || a.call(Heartbeat::new()).unwrap());
    world.advance(HOUR);
    assert_eq!(world.team.call(ReadSession::new("a")).unwrap().presence, Presence::Offline);
}

fn a_series_goes_on_from_now_and_keeps_its_grid(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    let first = a.call(CreateSchedule::new("Look").every_minutes(7)).unwrap().next_at;
    let next_week = world.now() + Duration::from_secs(6 * DAY);
    while_a_day_fast(&world, || a.call(CreateSchedule::new("Once").at(next_week)).unwrap());
    let listed = a.call(ListSchedules::new()).unwrap().schedules;
    assert_eq!(Vec::from_iter(listed.iter().map(|it| it.next_at)), [first, Some(next_week)]);
}

fn whatever_was_given_a_span_ends_after_that_span(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let (task, job) = while_a_day_fast(&world, || {
        a.call(AcquireClaim::new("file:a")).unwrap();
        a.call(HoldWaker::new()).unwrap();
        b.call(Post::note("Soon stale").to(["a"]).ttl_seconds(600_u32)).unwrap();
        b.call(AddJob::new("Split")).unwrap();
        let task = a.call(CreateTask::new("b", "Split", "Tests pass", "Please")).unwrap().task;
        (task, a.call(TakeJob::new()).unwrap().job.unwrap())
    });
    world.run_for(29 * MINUTE);
    assert_eq!(world.team.call(ListClaims::new()).unwrap().claims.len(), 1);

    world.run_for(32 * MINUTE);
    assert_eq!(world.team.call(ListClaims::new()).unwrap().claims, []);
    assert!(!world.team.call(ReadSession::new("a")).unwrap().wakeable);
    assert_eq!(world.team.call(ReadTask::new(task.id)).unwrap().task.status, TaskStatus::Blocked);
    assert_eq!(world.team.call(ReadJob::new(job.id)).unwrap().job.status, JobStatus::Ready);
    assert!(peek(&a).iter().all(|message| message.text != "Soon stale"));
    assert_eq!(world.team.doctor().unwrap().problems, []);
}

fn a_watcher_hears_of_what_a_fast_clock_held(world: World) {
    let [watcher, worker] = world.agents(["watcher", "worker"]);
    watcher.call(Subscribe::new().sessions(["worker"])).unwrap();
    while_a_day_fast(&world, || {
        for happening in [Happening::TurnStarted, Happening::TurnEnded] {
            worker.call(Report::new(happening)).unwrap();
        }
    });
    world.run_for(MINUTE);
    assert!(texts_of(&peek(&watcher))[0].contains("worker turn_end"));
}

fn a_clock_that_is_slow_for_a_moment_shortens_nothing(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    world.advance(10 * HOUR);
    a.call(AcquireClaim::new("file:a")).unwrap();
    let right = world.now();
    world.clock.set(right - Duration::from_secs(DAY));
    b.call(Post::note("Hello")).unwrap();
    world.clock.set(right);
    assert_eq!(world.team.call(ListClaims::new()).unwrap().claims.len(), 1);
}
