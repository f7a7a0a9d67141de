use super::*;
use crate::{faulty::finish, waiting::asleep};

on_every_store![
    a_ready_job_ends_the_wait_of_one_whose_take_found_nothing,
    a_ready_job_wakes_one_whose_take_found_nothing,
    only_those_who_sought_in_that_queue_are_told,
    one_is_told_for_each_job,
    one_is_told_of_jobs_that_cannot_be_worked_on_at_once,
    a_take_that_waits_is_served_before_an_older_seeker,
    a_busy_seeker_is_not_told,
    a_seeker_that_has_fallen_silent_is_not_told,
    another_is_told_if_the_job_is_not_taken_within_a_minute,
    a_take_settles_the_notice_that_led_to_it,
    a_seeker_is_told_of_a_job_that_comes_back_or_whose_turn_comes,
    a_seeker_is_told_when_a_jobs_resources_are_freed,
    a_seeker_that_has_gone_is_passed_over_and_told_when_it_is_back,
    a_seeker_whose_death_no_one_noticed_is_told_when_it_resumes,
    a_seeker_that_has_gone_is_woken_once_it_has_a_waker,
];

fn seekers<const N: usize>(world: &World, names: [&str; N]) -> [blocking::SessionClient; N] {
    names.map(|name| {
        world.advance(1);
        let seeker = world.agent(name);
        assert_eq!(try_take(&seeker), None);
        seeker
    })
}

fn told<const N: usize>(sessions: &[blocking::SessionClient; N]) -> [usize; N] {
    sessions.each_ref().map(|session| peek(session).len())
}

fn a_ready_job_ends_the_wait_of_one_whose_take_found_nothing(world: World) {
    let [worker] = seekers(&world, ["worker"]);
    let (wait, _) = asleep(&world, "worker", None);
    let id = add_plain(&world.team.as_host(), "Work");
    assert_eq!(finish(wait).unwrap().reason, WaitReason::Message);
    assert!(only_notice(&worker).contains(id.as_str()));
}

fn a_ready_job_wakes_one_whose_take_found_nothing(world: World) {
    let [worker] = seekers(&world, ["worker"]);
    worker.call(HoldWaker::new()).unwrap();
    add_plain(&world.agent("lead"), "Work");
    assert_eq!(worker.call(LeaseEffects::new()).unwrap().effects.len(), 1);
}

fn only_those_who_sought_in_that_queue_are_told(world: World) {
    let all = world.agents(["lead", "docs", "idle"]);
    all[1].call(TakeJob::new().queue("docs")).unwrap();
    add_plain(&all[0], "Work");
    assert_eq!(told(&all), [0, 0, 0]);
    add(&all[0], AddJob::new("Write").queue("docs"));
    assert_eq!(told(&all), [0, 1, 0]);
}

fn one_is_told_for_each_job(world: World) {
    let lead = world.agent("lead");
    let workers = seekers(&world, ["a", "b", "c"]);
    add_plain(&lead, "One");
    assert_eq!(told(&workers), [1, 0, 0]);
    add_plain(&lead, "Two");
    assert_eq!(told(&workers), [1, 1, 0]);
}

fn another_is_told_if_the_job_is_not_taken_within_a_minute(world: World) {
    let workers = seekers(&world, ["a", "b", "c"]);
    add_plain(&world.agent("lead"), "Work");
    world.run_for(MINUTE - 1);
    assert_eq!(told(&workers), [1, 0, 0]);
    world.run_for(1);
    assert_eq!(told(&workers), [1, 1, 0]);
    take(&workers[1]);
    world.run_for(5 * MINUTE);
    assert_eq!(told(&workers), [0, 0, 0]);
}

fn a_take_settles_the_notice_that_led_to_it(world: World) {
    let lead = world.agent("lead");
    let [worker] = seekers(&world, ["worker"]);
    add_plain(&lead, "Snatched");
    take(&lead);
    assert_eq!(try_take(&worker), None);
    assert!(worker.call(Poll::new()).unwrap().timed_out);
    add_plain(&lead, "Next");
    assert!(only_notice(&worker).contains("Next"));
}

fn a_seeker_is_told_of_a_job_that_comes_back_or_whose_turn_comes(world: World) {
    let [lead, busy] = world.agents(["lead", "busy"]);
    add(&lead, AddJob::new("Later").after([add_plain(&lead, "First")]));
    take(&busy);
    let [worker] = seekers(&world, ["worker"]);
    busy.call(Close::new()).unwrap();
    assert!(only_notice(&worker).contains("First"));
    let first = take(&worker);
    let [next] = seekers(&world, ["next"]);
    worker.call(first.submit("Done")).unwrap();
    assert!(only_notice(&next).contains("Later"));
}

fn a_seeker_is_told_when_a_jobs_resources_are_freed(world: World) {
    let lead = world.agent("lead");
    lead.call(AcquireClaim::new("src/**").lease_seconds(600)).unwrap();
    let workers = seekers(&world, ["worker"]);
    add(&lead, AddJob::new("Work").resources(["src/a"]));
    world.run_for(9 * MINUTE);
    assert_eq!(told(&workers), [0]);
    world.run_for(MINUTE);
    assert_eq!(told(&workers), [1]);
}

fn a_seeker_that_has_gone_is_passed_over_and_told_when_it_is_back(world: World) {
    let lead = world.agent("lead");
    let [gone, there] = seekers(&world, ["gone", "there"]);
    gone.call(Leave::new()).unwrap();
    add_plain(&lead, "One");
    add_plain(&lead, "Two");
    assert!(only_notice(&there).contains("One"));
    assert!(only_notice(&world.agent("gone")).contains("Two"));
}

fn a_seeker_whose_death_no_one_noticed_is_told_when_it_resumes(world: World) {
    let lead = world.agent("lead");
    for (name, pid, next) in [("moved", 7, Some(process(9))), ("unknown", 8, None)] {
        let worker = world.team.open(conversation(name).process(process(pid))).unwrap();
        assert_eq!(try_take(&worker), None);
        world.kill(pid);
        add_plain(&lead, "Work");
        assert_eq!(peek(&worker).len(), 0);

        let mut resume = conversation(name);
        resume.process = next;
        let worker = world.team.open(resume).unwrap();
        assert!(only_notice(&worker).contains("Work"), "{name}");
        take(&worker);
    }
}

fn a_seeker_that_has_gone_is_woken_once_it_has_a_waker(world: World) {
    let [worker] = seekers(&world, ["worker"]);
    worker.call(Leave::new()).unwrap();
    add_plain(&world.agent("lead"), "Work");
    worker.call(HoldWaker::new()).unwrap();
    assert_eq!(world.team.call(LeaseEffects::new()).unwrap().effects.len(), 1);
}

fn one_is_told_of_jobs_that_cannot_be_worked_on_at_once(world: World) {
    let lead = world.agent("lead");
    let workers = seekers(&world, ["a", "b", "c"]);
    for _ in 0..3 {
        add(&lead, AddJob::new("Upgrade").resources(["Cargo.lock"]));
    }
    assert_eq!(told(&workers), [1, 0, 0]);
}

fn a_take_that_waits_is_served_before_an_older_seeker(world: World) {
    let idle = seekers(&world, ["idle"]);
    let waiter = world.agent("waiter");
    waiter.call(TakeJob::new().wait_seconds(600)).unwrap();
    add_plain(&world.agent("lead"), "Work");
    assert_eq!(told(&idle), [0]);
    world.run_for(MINUTE);
    assert_eq!(told(&idle), [1], "the waiter never came");
}

fn a_busy_seeker_is_not_told(world: World) {
    let lead = world.agent("lead");
    let workers = seekers(&world, ["busy", "free"]);
    add(&lead, keyed("docs").queue("docs"));
    take_named(&workers[0], "docs");
    add_plain(&lead, "Work");
    assert_eq!(told(&workers), [0, 1]);
}

fn a_seeker_that_has_fallen_silent_is_not_told(world: World) {
    seekers(&world, ["crashed"]);
    world.run_for(HOUR);
    let live = seekers(&world, ["live"]);
    add_plain(&world.owner(), "Work");
    assert_eq!(told(&live), [1]);
}
