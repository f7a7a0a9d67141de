use relay_core::blocking::SessionClient;

use super::*;
use crate::{attention::report, faulty::finish, waiting::asleep};

on_every_store![
    a_lease_ends_after_half_an_hour_of_silence,
    any_activity_renews_the_lease_and_the_claims,
    a_taker_that_goes_away_loses_its_job,
    a_taker_that_dies_loses_its_job_within_30_seconds_with_no_sweep,
    a_taker_that_closes_loses_its_job,
    a_taker_that_is_revoked_loses_its_job,
    a_handover_keeps_the_job,
    a_job_lost_three_times_has_failed,
    freeing_a_jobs_claim_takes_the_job_back,
    a_taker_is_watched_from_when_it_names_its_process,
    taking_over_several_claims_of_one_job_costs_it_one_attempt,
    a_live_process_keeps_its_job_through_a_long_build,
    an_attempt_that_hangs_ends_at_its_time_limit,
    a_worker_keeps_its_job_while_it_waits,
    late_work_is_taken_if_no_other_has_the_job,
    a_lost_job_comes_back_at_its_takers_next_step_with_its_claims,
    the_notice_of_a_loss_goes_when_the_job_comes_back,
    a_worker_on_another_machine_that_is_killed_is_noticed_within_90_seconds,
    a_worker_that_was_only_cut_off_gets_its_job_back_at_no_cost,
    a_worker_that_restarts_is_given_the_job_that_it_holds,
    a_job_leaves_its_takers_own_claim_on_the_same_file,
    a_short_lease_ends_a_process_that_called_just_before_it_was_killed,
];

/// Has `taker` take a new job and get half way.
fn start(world: &World, taker: &SessionClient) -> Job {
    add(&world.agent("lead"), AddJob::new("Work").resources(["src/**"]));
    taker.call(take(taker).step(JobStep::Progress).note("Half way")).unwrap().job
}

#[track_caller]
fn assert_lost(world: &World, job: &Job) {
    assert_is_back(world, job, 1);
}

#[track_caller]
fn assert_is_back(world: &World, job: &Job, failures: u32) {
    assert_eq!((world.job(&job.id).status, world.job(&job.id).failures), (Ready, failures));
    assert_eq!(world.claimed(), [""; 0]);
    let next = take(&world.agent("next"));
    assert_eq!((next.attempt, next.note.as_deref()), (2, Some("Half way")));
}

fn a_lease_ends_after_half_an_hour_of_silence(world: World) {
    let worker = world.agent("worker");
    let job = start(&world, &worker);
    assert_eq!(job.lease_ends_at.unwrap().since(world.now()).as_secs(), 30 * MINUTE);
    world.advance(30 * MINUTE - 1);
    assert_eq!(world.job(&job.id).status, Taken);
    world.advance(1);
    assert_lost(&world.restarted(), &job);
    assert_eq!(code(worker.call(job.submit("Another has it"))), ErrorCode::Conflict);
}

fn any_activity_renews_the_lease_and_the_claims(world: World) {
    let worker = world.agent("worker");
    let job = start(&world, &worker);
    for _ in 0..6 {
        world.run_for(20 * MINUTE);
        read_inbox(&worker);
    }
    let ends = world.job(&job.id).lease_ends_at.unwrap();
    assert_eq!(ends.since(world.now()).as_secs(), 30 * MINUTE);
    assert_eq!(world.team.call(ListClaims::new()).unwrap().claims[0].expires_at, ends);
    world.run_for(30 * MINUTE);
    assert_lost(&world, &job);
}

fn a_taker_that_goes_away_loses_its_job(world: World) {
    let worker = world.agent("worker");
    let job = start(&world, &worker);
    worker.call(Leave::new()).unwrap();
    assert_is_back(&world, &job, 0);
}

fn a_taker_that_dies_loses_its_job_within_30_seconds_with_no_sweep(world: World) {
    let job = start(&world, &world.mortal("worker", 1));
    world.run_for(10 * MINUTE + 1);
    assert_eq!(world.job(&job.id).status, Taken);
    world.kill(1);
    world.run_for(30);
    assert_lost(&world, &job);
}

fn a_taker_that_closes_loses_its_job(world: World) {
    let worker = world.agent("worker");
    let job = start(&world, &worker);
    worker.call(Close::new()).unwrap();
    assert_is_back(&world, &job, 0);
}

fn a_taker_that_is_revoked_loses_its_job(world: World) {
    let ana = world.member("Ana", Role::Member);
    let job = start(&world, &world.agent_of(&ana, "worker"));
    world.owner().call(Revoke::new(ana)).unwrap();
    assert_is_back(&world, &job, 0);
}

fn a_handover_keeps_the_job(world: World) {
    let worker = world.agent("worker");
    let job = start(&world, &worker);
    let heir = world.hand_over(&worker, "heir").unwrap();
    assert_eq!((&heir.opened().jobs[0].id, heir.opened().jobs[0].attempt), (&job.id, 1));
    assert_eq!(world.claimed(), ["file:src/**"]);
    assert_eq!(code(worker.call(job.submit("Old"))), ErrorCode::StaleGeneration);
    assert_eq!(heir.call(job.submit("New")).unwrap().job.status, Done);
}

fn a_job_lost_three_times_has_failed(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    let id = add_plain(&lead, "Work");
    for _ in 0..3 {
        assert_eq!(peek(&lead), []);
        take(&worker);
        world.run_for(30 * MINUTE);
    }
    assert_eq!(world.job(&id).status, Failed);
    assert!(only_notice(&lead).contains("has failed 3 times"));
}

fn freeing_a_jobs_claim_takes_the_job_back(world: World) {
    let worker = world.agent("worker");
    let job = start(&world, &worker);
    world.owner().call(ReleaseClaim::new("src/**").holder("worker")).unwrap();
    assert_eq!((world.job(&job.id).status, world.job(&job.id).failures), (Ready, 0));
    assert!(only_notice(&worker).contains("no longer yours"));
}

fn a_taker_is_watched_from_when_it_names_its_process(world: World) {
    let job = start(&world, &world.agent("worker"));
    world.run_for(MINUTE);
    world.mortal("worker", 1);
    world.kill(1);
    world.run_for(30);
    assert_lost(&world, &job);
}

fn taking_over_several_claims_of_one_job_costs_it_one_attempt(world: World) {
    let lead = world.agent("lead");
    let id = add(&lead, AddJob::new("Work").resources(["src/a", "src/b"]));
    take(&world.mortal("worker", 1));
    world.kill(1);
    lead.call(AcquireClaim::new("src/**").take_over(true)).unwrap();
    assert_eq!((world.job(&id).status, world.job(&id).failures), (Ready, 1));
}

fn a_live_process_keeps_its_job_through_a_long_build(world: World) {
    let worker = world.mortal("worker", 1);
    report(&worker, Happening::TurnStarted);
    let job = start(&world, &worker);
    world.run_for(3 * HOUR);
    assert_eq!((world.job(&job.id).status, world.claimed().len()), (Taken, 1));
}

fn an_attempt_that_hangs_ends_at_its_time_limit(world: World) {
    let worker = world.mortal("worker", 1);
    report(&worker, Happening::TurnStarted);
    let job = start(&world, &worker);
    world.run_for(u64::from(Limits::default().attempt_seconds) - 1);
    assert_eq!(world.job(&job.id).status, Taken);
    world.run_for(1);
    assert_eq!(world.job(&job.id).attempts[0].end, Some(AttemptEnd::TimedOut));
    assert!(only_notice(&worker).contains("no longer yours"));
}

fn a_worker_keeps_its_job_while_it_waits(world: World) {
    let worker = world.agent("worker");
    let job = start(&world, &worker);
    let (mut wait, _store) = asleep(&world, "worker", None);
    for _ in 0..50 {
        world.advance(MINUTE);
        assert!(finish(futures_lite::future::poll_once(&mut wait)).is_none());
        // Lets a sign of life that is on its way to the store get there.
        finish(futures_lite::future::or(async { drop(wait.as_mut().await) }, async {
            futures_timer::Delay::new(std::time::Duration::from_millis(5)).await;
        }));
    }
    assert_eq!(world.job(&job.id).status, Taken);
}

fn late_work_is_taken_if_no_other_has_the_job(world: World) {
    let worker = world.agent("worker");
    let job = start(&world, &worker);
    world.run_for(DAY);
    world.agent("other").call(AcquireClaim::new("src/a")).unwrap();
    let done = worker.call(job.submit("Late")).unwrap().job;
    assert_eq!((done.status, done.attempt, done.failures), (Done, 1, 0));
}

fn a_lost_job_comes_back_at_its_takers_next_step_with_its_claims(world: World) {
    let worker = world.agent("worker");
    start(&world, &worker);
    world.run_for(HOUR);
    assert_eq!(world.claimed(), [""; 0]);
    let back = worker.call(StepJob::current(JobStep::Progress)).unwrap().job;
    assert_eq!((back.status, back.attempt, back.failures), (Taken, 1, 0));
    assert_eq!(world.claimed(), ["file:src/**"]);
}

fn the_notice_of_a_loss_goes_when_the_job_comes_back(world: World) {
    let worker = world.agent("worker");
    let job = start(&world, &worker);
    world.run_for(HOUR);
    assert!(only_notice(&worker).contains("no longer yours"));
    worker.call(job.step(JobStep::Progress)).unwrap();
    assert_eq!(peek(&worker), []);
}

/// A worker whose process cannot be looked at, and whose last promise to be alive was just now.
fn start_far_away(world: &World) -> (SessionClient, Job) {
    let worker = world.agent("worker");
    let job = start(world, &worker);
    for _ in 0..10 {
        worker.call(KeepAlive::new("process-1")).unwrap();
        world.run_for(20);
    }
    worker.call(KeepAlive::new("process-1")).unwrap();
    assert_eq!(world.job(&job.id).status, Taken);
    (worker, job)
}

fn a_worker_on_another_machine_that_is_killed_is_noticed_within_90_seconds(world: World) {
    let (_, job) = start_far_away(&world);
    world.run_for(90);
    assert_lost(&world, &job);
}

fn a_worker_that_was_only_cut_off_gets_its_job_back_at_no_cost(world: World) {
    let (worker, job) = start_far_away(&world);
    world.run_for(8 * HOUR);
    worker.call(KeepAlive::new("process-1")).unwrap();
    let job = world.job(&job.id);
    assert_eq!((job.status, job.attempt, job.failures), (Taken, 1, 0));
}

fn a_worker_that_restarts_is_given_the_job_that_it_holds(world: World) {
    let job = start(&world, &world.mortal("worker", 1));
    add_plain(&world.agent("lead"), "Other");
    let restarted = world.mortal("worker", 2);
    let taken = restarted.call(TakeJob::new()).unwrap();
    assert_eq!((taken.resumed, taken.claims.len()), (true, 1));
    assert_eq!(taken.job.map(|job| (job.id, job.attempt)), Some((job.id, 1)));
    assert_eq!(take(&restarted).title, "Other");
}

fn a_job_leaves_its_takers_own_claim_on_the_same_file(world: World) {
    let worker = world.agent("worker");
    worker.call(AcquireClaim::new("src/**")).unwrap();
    let job = start(&world, &worker);
    worker.call(job.submit("Done")).unwrap();
    assert_eq!(world.claimed(), ["file:src/**"]);
}

fn a_short_lease_ends_a_process_that_called_just_before_it_was_killed(world: World) {
    let worker = world.agent("worker");
    world.agent("lead");
    world.run_for(HOUR);
    worker.call(KeepAlive::new("process-1").lease_seconds(10)).unwrap();
    let job = start(&world, &worker);
    world.run_for(MINUTE);
    assert_lost(&world, &job);
}
