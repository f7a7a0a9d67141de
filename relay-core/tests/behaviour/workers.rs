//! The worker's loop, and the retries that every call gets.

use std::{pin::pin, time::Duration};

use futures_lite::future::{self, FutureExt};
use relay_core::{
    host::Clock,
    worker::{Interruption, Worker},
    *,
};

use crate::{
    faulty::{Fault, Faulty, finish},
    world::{HOUR, MINUTE, World, code, conversation, peek},
};

on_every_store![
    a_worker_drains_a_plan_in_order_with_one_commit_for_each_job,
    an_error_a_panic_and_a_job_left_open_each_fail_an_attempt,
    a_step_whose_reply_is_lost_in_an_outage_is_made_once,
    a_cancellation_interrupts_the_handler_and_the_loop_goes_on,
    a_job_that_went_to_another_is_told_as_lost,
    a_stopped_worker_hands_back_its_job_with_no_attempt_used,
    a_worker_that_is_dropped_hands_back_the_job_that_it_took_ahead,
    a_panic_in_a_loop_over_jobs_fails_the_attempt,
    renewal_keeps_a_long_job,
    the_job_of_a_worker_that_died_is_ready_after_its_lease,
    a_worker_that_slept_through_its_lease_keeps_a_job_that_no_other_took,
    a_worker_that_starts_again_is_given_the_job_that_it_held,
    work_that_is_sent_back_is_given_to_its_worker_again,
    a_step_that_is_refused_leaves_the_job_in_hand,
    a_call_with_no_request_id_outlasts_an_outage_and_is_stored_once,
    a_call_that_stays_in_doubt_names_the_request_id_that_it_was_given,
    a_report_of_progress_is_given_no_request_id_and_so_writes_nothing,
];

fn until_done() -> TakeJob {
    TakeJob::new().until_done(true)
}

fn plan(world: &World, keys: &[&str]) {
    let jobs = keys.iter().map(|&key| AddJob::new(key).key(key));
    world.team.call(ApplyPlan::new().jobs(jobs)).unwrap();
}

fn read(world: &World, key: &str) -> Job {
    world.team.call(ReadJob::new(key)).unwrap().job
}

fn worker(world: &World, name: &str) -> Worker {
    world.agent(name).as_async().worker(until_done())
}

/// Runs `work`, and moves the clock on a second whenever it has been idle for a moment.
fn while_time_passes<T>(world: &World, work: impl Future<Output = T>) -> T {
    finish(work.or(async {
        loop {
            futures_timer::Delay::new(Duration::from_millis(2)).await;
            world.advance(1);
        }
    }))
}

/// Runs `work` with the worker's renewal beside it.
fn renewed<T>(world: &World, worker: &Worker, work: impl Future<Output = T>) -> T {
    let renewal = async {
        worker.renewal().await;
        future::pending().await
    };
    while_time_passes(world, work.or(renewal))
}

/// Runs a call whose commit loses its reply and takes the store down, until it has been tried again.
fn through_an_outage<T>(world: &World, store: &Faulty, call: impl Future<Output = T>) -> T {
    store.plan([Fault::ReplyLost]);
    store.script().goes_down = true;
    let restore = async {
        while !store.script().down {
            world.clock.sleep(Duration::from_secs(1)).await;
        }
        world.clock.sleep(Duration::from_secs(2)).await;
        store.script().down = false;
        future::pending().await
    };
    while_time_passes(world, call.or(restore))
}

fn a_worker_drains_a_plan_in_order_with_one_commit_for_each_job(world: World) {
    let jobs = [AddJob::new("b").key("b").after(["a"]), AddJob::new("c").key("c").after(["b"])];
    world
        .team
        .call(ApplyPlan::new().jobs(jobs.into_iter().chain([AddJob::new("a").key("a")])))
        .unwrap();
    let (world, store) = world.faulty();
    let mut seen = Vec::new();
    let handled = world.agent("w").worker(until_done()).run(|job| {
        let earlier = job.taken().earlier.first().and_then(|earlier| earlier.evidence.clone());
        seen.push((job.title.clone(), earlier, store.script().commits));
        job.submit(format!("did {}", job.title))?;
        Ok(())
    });
    handled.unwrap();
    let first = seen[0].2;
    let did = |key| Some(format!("did {key}"));
    let expected = [("a", None, first), ("b", did("a"), first + 1), ("c", did("b"), first + 2)];
    assert_eq!(seen, expected.map(|(key, earlier, commits)| (key.to_owned(), earlier, commits)));
}

fn an_error_a_panic_and_a_job_left_open_each_fail_an_attempt(world: World) {
    let world = world.with_limits(|limits| limits.job_backoff_seconds = 0);
    plan(&world, &["a"]);
    let worker = worker(&world, "w");
    finish(worker.run(async |job| match job.attempt {
        1 => Err("the tests fail ".repeat(1_000).into()),
        2 => panic!("index {} is out of range", job.attempt),
        _ => Ok(()),
    }))
    .unwrap();
    let read = world.team.call(ReadJob::new("a")).unwrap();
    assert_eq!((read.job.status, read.job.failures), (JobStatus::Failed, 3));
    let notes: Vec<_> = read.notes.into_iter().filter_map(|note| note.text).collect();
    assert!(notes[0].starts_with("the tests fail"));
    assert_eq!(notes[1], "the worker panicked: index 2 is out of range");
    assert_eq!(notes[2], "the worker went on without ending the job");
}

fn a_step_whose_reply_is_lost_in_an_outage_is_made_once(world: World) {
    plan(&world, &["a", "b"]);
    let (faulty, store) = world.faulty();
    let worker = worker(&faulty, "w");
    let job = finish(worker.next()).unwrap().unwrap();
    let done = through_an_outage(&world, &store, job.submit("Done")).unwrap().job;
    assert_eq!((done.status, done.submission), (JobStatus::Done, 1));
    let next = finish(worker.next()).unwrap().unwrap();
    assert_eq!((next.name(), next.attempt), ("b", 1));
}

fn a_cancellation_interrupts_the_handler_and_the_loop_goes_on(world: World) {
    plan(&world, &["a", "b"]);
    let worker = worker(&world, "w");
    let host = world.team.as_async();
    let handled = worker.run(async |job| {
        if job.name() == "a" {
            host.call(DecideJob::new("a", JobDecision::Cancel)).await?;
            host.call(AddJob::new(job.interrupted().await.to_string()).key("why")).await?;
        }
        job.submit("Done").await?;
        Ok(())
    });
    while_time_passes(&world, handled).unwrap();
    assert_eq!(read(&world, "a").status, JobStatus::Cancelled);
    assert_eq!(read(&world, "b").status, JobStatus::Done);
    assert_eq!(read(&world, "why").title, "the job was cancelled");
}

fn a_job_that_went_to_another_is_told_as_lost(world: World) {
    plan(&world, &["a"]);
    let worker = worker(&world, "w");
    let job = finish(worker.next()).unwrap().unwrap();
    world.run_for(5 * MINUTE);
    world.agent("other").call(TakeJob::new()).unwrap().job.unwrap();
    assert_eq!(renewed(&world, &worker, job.interrupted()), Interruption::Lost);
    assert_eq!(code(finish(job.submit("Late"))), ErrorCode::Conflict);
}

fn a_stopped_worker_hands_back_its_job_with_no_attempt_used(world: World) {
    plan(&world, &["a", "b"]);
    let worker = worker(&world, "w");
    finish(worker.run(async |job| {
        worker.stop();
        Err(job.interrupted().await.into())
    }))
    .unwrap();
    let job = read(&world, "a");
    assert_eq!((job.status, job.failures), (JobStatus::Ready, 0));
    assert_eq!(job.attempts[0].end, Some(AttemptEnd::Released));
    assert_eq!(read(&world, "b").attempt, 0);
}

fn a_worker_that_is_dropped_hands_back_the_job_that_it_took_ahead(world: World) {
    plan(&world, &["a", "b"]);
    let mut worker = world.agent("w").worker(until_done());
    worker.next().unwrap().unwrap().submit("Done").unwrap();
    assert_eq!(read(&world, "b").status, JobStatus::Taken);
    drop(worker);
    let job = read(&world, "b");
    assert_eq!((job.status, job.failures), (JobStatus::Ready, 0));
}

fn a_panic_in_a_loop_over_jobs_fails_the_attempt(world: World) {
    plan(&world, &["a"]);
    let worker = world.agent("w").worker(until_done());
    let looping = || worker.for_each(|job| assert_ne!(job.unwrap().name(), "a"));
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(looping)).unwrap_err();
    let job = read(&world, "a");
    assert_eq!((job.status, job.failures), (JobStatus::Ready, 1));
}

fn renewal_keeps_a_long_job(world: World) {
    plan(&world, &["a"]);
    let worker = worker(&world, "w");
    let job = finish(worker.next()).unwrap().unwrap();
    let mut renewal = pin!(worker.renewal());
    for _ in 0..HOUR / 15 {
        world.advance(15);
        // The second call ends after any that the renewal has begun.
        for _ in 0..2 {
            finish(future::poll_once(&mut renewal));
            world.team.call(Sweep::new()).unwrap();
        }
        assert_eq!(read(&world, "a").status, JobStatus::Taken);
    }
    assert_eq!(job.interruption(), None);
}

fn the_job_of_a_worker_that_died_is_ready_after_its_lease(world: World) {
    plan(&world, &["a"]);
    let attached = world.team.attach(conversation("w")).unwrap();
    finish(attached.as_async().worker(until_done()).next()).unwrap().unwrap();
    world.run_for(MINUTE - 1);
    assert_eq!(read(&world, "a").status, JobStatus::Taken);
    world.run_for(2);
    let job = read(&world, "a");
    assert_eq!((job.status, job.attempts[0].end), (JobStatus::Ready, Some(AttemptEnd::Died)));
}

fn a_worker_that_slept_through_its_lease_keeps_a_job_that_no_other_took(world: World) {
    plan(&world, &["a"]);
    let worker = worker(&world, "w");
    let job = finish(worker.next()).unwrap().unwrap();
    world.run_for(10 * MINUTE);
    assert_eq!(read(&world, "a").failures, 1);
    renewed(&world, &worker, async {
        let host = world.team.as_async();
        while host.call(ReadJob::new("a")).await.unwrap().job.status != JobStatus::Taken {
            world.clock.sleep(Duration::from_secs(1)).await;
        }
    });
    assert_eq!((job.interruption(), read(&world, "a").failures), (None, 0));
}

fn a_worker_that_starts_again_is_given_the_job_that_it_held(world: World) {
    plan(&world, &["a", "b"]);
    let start = || {
        let attached = world.restarted().team.attach(conversation("w")).unwrap();
        finish(attached.as_async().worker(until_done()).next()).unwrap().unwrap()
    };
    let (first, second) = (start(), start());
    assert_eq!((&second.id, second.attempt, second.taken().resumed), (&first.id, 1, true));
}

fn work_that_is_sent_back_is_given_to_its_worker_again(world: World) {
    let lead = world.agent("lead");
    lead.call(AddJob::new("a").key("a").review(true)).unwrap();
    let worker = world.agent("w").as_async().worker(TakeJob::new());
    let job = finish(worker.next()).unwrap().unwrap();
    let submitted = finish(job.submit("First")).unwrap().job;
    let revise = lead.as_async().call(submitted.decide(JobDecision::Revise).note("Add a test"));
    let (again, _) = finish(future::zip(worker.next(), revise));
    let again = again.unwrap().unwrap();
    assert_eq!((again.attempt, again.note.as_deref()), (1, Some("Add a test")));
}

fn a_step_that_is_refused_leaves_the_job_in_hand(world: World) {
    plan(&world, &["a", "b"]);
    let worker = worker(&world, "w");
    let job = finish(worker.next()).unwrap().unwrap();
    finish(job.split(vec![AddJob::new("Again").key("b")])).unwrap_err();
    assert_eq!(code(finish(job.submit(""))), ErrorCode::Invalid);
    assert!(job.is_in_hand());
    assert_eq!(finish(job.block("Which?")).unwrap().job.status, JobStatus::Blocked);
}

fn a_call_with_no_request_id_outlasts_an_outage_and_is_stored_once(world: World) {
    let (faulty, store) = world.faulty();
    let [a, b] = faulty.agents(["a", "b"]);
    through_an_outage(&world, &store, a.as_async().call(Post::note("Once").to(["b"]))).unwrap();
    assert_eq!(peek(&b).len(), 1);
}

fn a_call_that_stays_in_doubt_names_the_request_id_that_it_was_given(world: World) {
    let (faulty, store) = world.faulty();
    let [a, b] = faulty.agents(["a", "b"]);
    let note = Post::note("Once").to(["b"]);
    store.plan([Fault::ReplyLost]);
    store.script().goes_down = true;
    let error = while_time_passes(&world, a.as_async().call(note.clone())).unwrap_err();
    assert_eq!(error.code(), ErrorCode::OutcomeUnknown);
    store.script().down = false;
    let id = error.message().split("request id ").nth(1).unwrap().split(' ').next().unwrap();
    a.call(note.request_id(id)).unwrap();
    assert_eq!(peek(&b).len(), 1);
}

fn a_report_of_progress_is_given_no_request_id_and_so_writes_nothing(world: World) {
    let (faulty, store) = world.faulty();
    let a = faulty.agent("a");
    a.call(Report::new(Happening::TurnStarted)).unwrap();
    store.plan([]);
    a.call(Report::new(Happening::Progress)).unwrap();
    assert_eq!(store.script().write_locks, 0);
}
