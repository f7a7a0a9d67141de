use relay_core::blocking::SessionClient;

use super::*;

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
];

/// Has `taker` take a new job and get half way.
fn start(world: &World, taker: &SessionClient) -> Job {
    add(&world.agent("lead"), AddJob::new("Work").resources(["src/**"]));
    taker.call(take(taker).step(JobStep::Progress).note("Half way")).unwrap().job
}

#[track_caller]
fn assert_lost(world: &World, job: &Job) {
    assert_eq!((world.job(&job.id).status, world.job(&job.id).failures), (Ready, 1));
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
    assert_eq!(code(worker.call(job.submit("Too late"))), ErrorCode::Conflict);
    assert_lost(&world.restarted(), &job);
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
    assert_lost(&world, &job);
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
    assert_lost(&world, &job);
}

fn a_taker_that_is_revoked_loses_its_job(world: World) {
    let ana = world.member("Ana", Role::Member);
    let job = start(&world, &world.agent_of(&ana, "worker"));
    world.owner().call(Revoke::new(ana)).unwrap();
    assert_lost(&world, &job);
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
