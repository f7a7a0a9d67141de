use super::*;
use crate::retention::acknowledge_all;

on_every_store![
    a_failed_job_goes_to_another_worker_at_once,
    a_worker_leaves_a_job_that_it_failed_to_another_that_is_there,
    the_back_off_grows_and_the_third_failure_is_the_last,
    a_worker_that_fails_three_different_jobs_is_rested_and_they_are_forgiven,
    a_rested_workers_person_is_told_once,
    a_success_between_failures_shows_that_a_worker_is_sound,
];

fn a_failed_job_goes_to_another_worker_at_once(world: World) {
    let [first, second] = world.agents(["first", "second"]);
    add(&world.owner(), keyed("a"));
    fail(&first, &take(&first));
    assert_eq!(why_not(&first), NoJob::HeldUp);
    assert_eq!(take(&second).note.as_deref(), Some("It broke"));
}

fn a_worker_leaves_a_job_that_it_failed_to_another_that_is_there(world: World) {
    let [first, second] = world.agents(["first", "second"]);
    world.owner().call(ApplyPlan::new().jobs(["a", "b"].map(keyed))).unwrap();
    fail(&first, &take(&first));
    take_named(&second, "b");
    world.run_for(10 * MINUTE);
    assert_eq!(why_not(&first), NoJob::HeldUp);
    second.call(Close::new()).unwrap();
    assert_eq!(take(&first).title, "a");
}

fn the_back_off_grows_and_the_third_failure_is_the_last(world: World) {
    let worker = world.agent("worker");
    add(&world.owner(), keyed("a"));
    for back_off in [30, 120] {
        fail(&worker, &take(&worker));
        world.run_for(back_off - 1);
        assert_eq!(why_not(&worker), NoJob::HeldUp);
        world.run_for(1);
    }
    assert_eq!(fail(&worker, &take(&worker)).status, Failed);
    assert_eq!(why_not(&worker), NoJob::Finished);
}

/// Has a worker fail three jobs of the twelve that there are.
fn broken_worker(world: &World) -> blocking::SessionClient {
    let plan = (0..12).map(|n| keyed(&format!("j{n}")));
    world.team.call(ApplyPlan::new().jobs(plan)).unwrap();
    let worker = world.agent("broken");
    (0..3).for_each(|_| drop(fail(&worker, &take(&worker))));
    worker
}

fn a_worker_that_fails_three_different_jobs_is_rested_and_they_are_forgiven(world: World) {
    let worker = broken_worker(&world);
    assert_eq!(why_not(&worker), NoJob::Resting);
    assert_eq!(["j0", "j1", "j2"].map(|key| world.named(key).failures), [0; 3]);
    assert!(world.backlog().workers[0].rests_until.is_some());
    world.run_for(30 * MINUTE);
    take(&worker);
}

fn a_rested_workers_person_is_told_once(world: World) {
    let worker = broken_worker(&world);
    assert!(only_notice(&world.owner()).contains("broken has failed 3 different jobs"));
    acknowledge_all(&world.owner());
    world.run_for(30 * MINUTE);
    (0..3).for_each(|_| drop(fail(&worker, &take(&worker))));
    assert_eq!((why_not(&worker), peek(&world.owner())), (NoJob::Resting, vec![]));
}

fn a_success_between_failures_shows_that_a_worker_is_sound(world: World) {
    world.team.call(ApplyPlan::new().jobs(["a", "b", "c", "d", "e"].map(keyed))).unwrap();
    let worker = world.agent("worker");
    (0..2).for_each(|_| drop(fail(&worker, &take(&worker))));
    do_next(&worker);
    fail(&worker, &take(&worker));
    assert_eq!((take(&worker).title.as_str(), world.named("a").failures), ("e", 1));
}
