use std::time::Duration;

use relay_core::host::Proposal;
use serde_json::json;

use super::*;
use crate::faulty::finish;

on_every_store![
    a_take_goes_by_priority_and_then_age_within_one_queue,
    a_job_can_be_taken_by_id,
    a_take_claims_the_jobs_resources,
    a_job_whose_resources_are_held_is_passed_over,
    a_takers_own_claim_is_not_in_its_way_but_its_other_job_is,
    a_take_that_cannot_claim_takes_nothing,
    the_search_is_bounded_and_says_when_it_stopped,
    no_number_of_held_up_jobs_hides_one_that_is_free,
    a_job_that_the_guard_refuses_is_passed_over_and_shown_as_such,
    an_urgent_job_on_a_folder_is_not_starved_by_lesser_ones_inside_it,
    a_take_that_finds_nothing_says_why,
    a_take_waits_for_a_job,
    a_wait_until_all_is_done_ends_with_the_last_job,
    one_commit_ends_a_job_and_takes_the_next,
    a_lead_waits_for_jobs_and_gets_their_results,
    of_racing_takes_of_one_job_exactly_one_wins,
    racing_takes_are_never_handed_colliding_work,
    a_retried_take_gets_the_same_job,
    a_take_carries_what_came_of_the_earlier_jobs,
    what_came_of_earlier_jobs_fits_a_page,
    what_came_of_earlier_jobs_fits_a_page_though_escaping_doubles_it,
    a_session_holds_at_most_five,
    a_step_of_an_older_attempt_is_a_conflict_and_writes_nothing,
    only_the_taker_steps_a_job,
    a_release_uses_no_attempt,
    a_submit_needs_evidence_and_frees_the_claims,
    a_briefing_names_a_ready_job_behind_many_that_are_held_up,
];

fn a_take_goes_by_priority_and_then_age_within_one_queue(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    for (title, priority) in [("d", 4), ("b", 2), ("a", 0), ("c", 2)] {
        add(&lead, AddJob::new(title).priority(priority));
    }
    add(&lead, AddJob::new("other").priority(0).queue("docs"));
    assert_eq!([(); 4].map(|()| take(&worker).title).concat(), "abcd");
    assert_eq!(try_take(&worker), None);
    assert_eq!(worker.call(TakeJob::new().queue("docs")).unwrap().job.unwrap().title, "other");
}

fn a_job_can_be_taken_by_id(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    add_plain(&lead, "First");
    let second = add_plain(&lead, "Second");
    let job = worker.call(TakeJob::new().job_id(&second)).unwrap().job.unwrap();
    assert_eq!((&job.id, job.status, job.attempt), (&second, Taken, 1));
    assert_eq!(job.taker.as_ref(), Some(worker.id()));
    assert_eq!(code(lead.call(TakeJob::new().job_id(second))), ErrorCode::Conflict);
}

fn a_take_claims_the_jobs_resources(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    let id = add(&lead, AddJob::new("Auth").resources(["./src/auth/**", "db:users"]));
    let claims = worker.call(TakeJob::new()).unwrap().claims;
    assert!(claims.len() == 2 && claims.iter().all(|claim| claim.job_id.as_ref() == Some(&id)));
    assert_eq!(code(lead.call(AcquireClaim::new("src/auth/a.rs"))), ErrorCode::Conflict);
    assert_eq!(code(worker.call(ReleaseClaim::new("db:users"))), ErrorCode::Conflict);
}

fn a_job_whose_resources_are_held_is_passed_over(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    lead.call(AcquireClaim::new("src/**").mode(ClaimMode::Shared)).unwrap();
    let held = add(&lead, AddJob::new("Held").resources(["docs/a", "src/a"]));
    let free = add(&lead, AddJob::new("Free").resources(["docs/b"]));
    let taken = worker.call(TakeJob::new()).unwrap();
    assert_eq!((taken.job.unwrap().id, taken.passed_over, taken.capped), (free, 1, false));
    let refusal = worker.call(TakeJob::new().job_id(&held)).unwrap_err();
    assert_eq!(refusal.details().session_id.as_ref(), Some(lead.id()));
    lead.call(ReleaseClaim::new("src/**")).unwrap();
    assert_eq!(take(&worker).id, held);
}

fn a_takers_own_claim_is_not_in_its_way_but_its_other_job_is(world: World) {
    let worker = world.agent("worker");
    worker.call(AcquireClaim::new("src/**")).unwrap();
    for title in ["One", "Two"] {
        add(&worker, AddJob::new(title).resources(["src/a"]));
    }
    let first = take(&worker);
    assert_eq!(try_take(&worker), None);
    worker.call(first.submit("Done")).unwrap();
    assert_eq!(world.claimed(), ["file:src/**"]);
    assert_eq!(take(&worker).title, "Two");
}

fn a_take_that_cannot_claim_takes_nothing(world: World) {
    let world = world.with_limits(|limits| limits.claims_per_session = 1);
    let [lead, worker] = world.agents(["lead", "worker"]);
    let id = add(&lead, AddJob::new("Two files").resources(["a", "b"]));
    assert_eq!(code(worker.call(TakeJob::new().job_id(&id))), ErrorCode::Limit);
    let free = add_plain(&lead, "Needs nothing");
    assert_eq!(take(&worker).id, free);
    assert_eq!((world.job(&id).status, world.job(&id).attempt), (Ready, 0));
    assert_eq!(world.claimed(), [""; 0]);
}

fn the_search_is_bounded_and_says_when_it_stopped(world: World) {
    let world = world.with_limits(|limits| limits.job_search = 3);
    let [lead, worker] = world.agents(["lead", "worker"]);
    lead.call(SetScope::new().preset(Preset::None)).unwrap();
    let is_capped = || worker.call(TakeJob::new()).unwrap().capped;
    add_plain(&lead, "Not for the worker");
    assert!(!is_capped());
    (0..3).for_each(|_| drop(add_plain(&lead, "Nor this")));
    assert!(is_capped());
}

fn of_racing_takes_of_one_job_exactly_one_wins(world: World) {
    let id = add_plain(&world.agent("lead"), "Only");
    let won = race(&world, 4, |n, world| try_take(&world.agent(&format!("w{n}"))).is_some());
    assert_eq!((won.iter().filter(|&&won| won).count(), world.job(&id).attempt), (1, 1));
}

fn racing_takes_are_never_handed_colliding_work(world: World) {
    let lead = world.agent("lead");
    for resource in ["src/**", "src/a/**", "src/a/b/**", "src/a/b/c"] {
        add(&lead, AddJob::new("Overlapping").resources([resource]));
    }
    let won = race(&world, 4, |n, world| try_take(&world.agent(&format!("w{n}"))).is_some());
    assert_eq!(won.iter().filter(|&&won| won).count(), 1);
}

fn a_retried_take_gets_the_same_job(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    add_plain(&lead, "First");
    let second = add_plain(&lead, "Second");
    let take = TakeJob::new().request_id("1");
    assert_eq!(worker.call(take.clone()).unwrap(), worker.call(take).unwrap());
    assert_eq!(world.job(&second).status, Ready);
}

fn a_take_carries_what_came_of_the_earlier_jobs(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    let first = add_plain(&lead, "Schema");
    add(&lead, AddJob::new("API").after([&first]).data(json!({"version": 2})));
    let submit = take(&worker).submit("It migrates").data(json!({"table": "users"}));
    worker.call(submit.attachments([("schema.diff", "+users")])).unwrap();

    let taken = lead.call(TakeJob::new()).unwrap();
    assert_eq!(taken.job.unwrap().data, Some(json!({"version": 2})));
    let [earlier] = taken.earlier.try_into().unwrap();
    assert_eq!((earlier.id, earlier.evidence.as_deref()), (first, Some("It migrates")));
    assert_eq!((earlier.data, earlier.truncated), (Some(json!({"table": "users"})), false));
    assert_eq!(lead.call(ReadAttachment::new(&earlier.attachments[0].id)).unwrap().text, "+users");
}

fn what_came_of_earlier_jobs_fits_a_page(world: World) {
    assert_earlier_jobs_fit(&world, &"語".repeat(2_000));
}

fn what_came_of_earlier_jobs_fits_a_page_though_escaping_doubles_it(world: World) {
    assert_earlier_jobs_fit(&world, &"\"".repeat(2_000));
}

fn assert_earlier_jobs_fit(world: &World, evidence: &str) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    let earlier: Vec<_> = (0..32).map(|_| add_plain(&lead, &"語".repeat(200))).collect();
    add(&lead, AddJob::new("Last").after(earlier));
    for _ in 0..32 {
        worker.call(take(&worker).submit(evidence).data(json!("x".repeat(9_000)))).unwrap();
    }
    let earlier = worker.call(TakeJob::new()).unwrap().earlier;
    assert!(earlier.len() == 32 && earlier.iter().all(|job| job.truncated));
    assert!(json!(earlier).to_string().len() <= Limits::default().inbox_bytes);
}

fn a_session_holds_at_most_five(world: World) {
    let worker = world.agent("worker");
    for _ in 0..6 {
        add_plain(&worker, "Work");
    }
    let held = [(); 5].map(|()| take(&worker));
    assert_eq!(code(worker.call(TakeJob::new())), ErrorCode::Limit);
    assert_eq!(world.agent("worker").opened().jobs.len(), 5);
    worker.call(held[0].submit("Done")).unwrap();
    take(&worker);
}

fn a_step_of_an_older_attempt_is_a_conflict_and_writes_nothing(world: World) {
    let worker = world.agent("worker");
    let id = add_plain(&worker, "Work");
    let first = take(&worker);
    worker.call(first.step(JobStep::Release)).unwrap();
    assert_eq!((first.attempt, take(&worker).attempt), (1, 2));
    let before = (world.job(&id), world.events());
    for step in [JobStep::Progress, JobStep::Submit, JobStep::Fail, JobStep::Release, JobStep::Land]
    {
        let error = worker.call(first.step(step).note("Late").evidence("Late")).unwrap_err();
        assert_eq!((error.code(), error.details().version), (ErrorCode::Conflict, Some(2)));
    }
    assert_eq!((world.job(&id), world.events()), before);
}

fn only_the_taker_steps_a_job(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    add_plain(&lead, "Work");
    let job = take(&worker);
    for other in [&lead, &world.owner(), &world.team.as_host()] {
        assert_eq!(code(other.call(job.submit("Mine"))), ErrorCode::Forbidden);
    }
}

fn a_release_uses_no_attempt(world: World) {
    let worker = world.agent("worker");
    add(&worker, AddJob::new("Work").resources(["a"]));
    for _ in 0..5 {
        let job = worker.call(take(&worker).step(JobStep::Release)).unwrap().job;
        assert_eq!((job.status, job.failures, job.taker), (Ready, 0, None));
        assert_eq!(world.claimed(), [""; 0]);
    }
}

fn a_submit_needs_evidence_and_frees_the_claims(world: World) {
    let worker = world.agent("worker");
    add(&worker, AddJob::new("Work").resources(["a"]));
    let job = take(&worker);
    assert_eq!(field(worker.call(job.step(JobStep::Submit))), "evidence");
    let done = worker.call(job.submit("Green")).unwrap().job;
    assert_eq!((done.status, done.evidence.as_deref()), (Done, Some("Green")));
    assert_eq!(world.claimed(), [""; 0]);
    assert_eq!(code(worker.call(job.submit("Again"))), ErrorCode::Conflict);
}

fn no_number_of_held_up_jobs_hides_one_that_is_free(world: World) {
    let world = world.with_limits(|limits| limits.job_search = 3);
    let [lead, busy, idle] = world.agents(["lead", "busy", "idle"]);
    let upgrades = (0..100).map(|n| keyed(&format!("crate-{n}")).resources(["Cargo.lock"]));
    lead.call(ApplyPlan::new().jobs(upgrades)).unwrap();
    let first = take(&busy);
    add_plain(&lead, "Free");
    assert_eq!(take(&idle).title, "Free");
    assert_eq!(world.named("crate-99").held_up.unwrap(), "\"file:Cargo.lock\" is claimed");
    busy.call(first.submit("Done")).unwrap();
    assert_eq!(take(&busy).title, "crate-1");
}

fn a_job_that_the_guard_refuses_is_passed_over_and_shown_as_such(world: World) {
    world
        .owner()
        .call(ApplyPlan::new().jobs([keyed("deploy").resources(["prod"]), keyed("test")]))
        .unwrap();
    let guard = |proposal: &Proposal<'_>| match format!("{:?}", proposal.action).contains("prod") {
        true => Err("prod is Ana's".to_owned()),
        false => Ok(()),
    };
    assert_eq!(take(&world.with(|builder| builder.guard(guard)).agent("worker")).title, "test");
    assert!(world.named("deploy").held_up.unwrap().contains("prod is Ana's"));
    assert_eq!(take(&world.agent("trusted")).title, "deploy");
}

fn an_urgent_job_on_a_folder_is_not_starved_by_lesser_ones_inside_it(world: World) {
    let [lead, a, b] = world.agents(["lead", "a", "b"]);
    for n in 0..6 {
        add(&lead, AddJob::new("Tidy").priority(4).resources([format!("src/{n}.py")]));
    }
    let in_hand = [take(&a), take(&b)];
    add(&lead, AddJob::new("Urgent").priority(0).resources(["src/**"]));
    a.call(in_hand[0].submit("Done")).unwrap();
    assert_eq!(why_not(&a), NoJob::HeldUp);
    b.call(in_hand[1].submit("Done")).unwrap();
    assert_eq!(do_next(&b).title, "Urgent");
    assert_eq!(take(&a).title, "Tidy");
}

fn a_take_that_finds_nothing_says_why(world: World) {
    let [lead, a, b] = world.agents(["lead", "a", "b"]);
    assert_eq!(why_not(&a), NoJob::NoSuchQueue);
    add(&lead, keyed("first"));
    add(&lead, keyed("second").after(["first"]));
    let first = take(&a);
    assert_eq!(why_not(&b), NoJob::HeldUp);
    a.call(first.submit("Done")).unwrap();
    do_next(&a);
    assert_eq!(why_not(&b), NoJob::Finished);
}

/// Begins a wait in another relay, has `act` happen once it sleeps, and gives what the wait gave.
fn while_waiting<T, Wait: Future<Output = Result<T>>>(
    world: &World,
    wait: impl FnOnce(relay_core::Client, Duration) -> Wait,
    act: impl FnOnce(),
) -> T {
    let (elsewhere, store) = world.faulty();
    let waiter = elsewhere.agent("waiter").as_async().clone();
    let mut wait = Box::pin(wait(waiter, Duration::from_secs(HOUR)));
    store.drive(&mut wait, |script| script.watches > 0);
    act();
    finish(wait).unwrap()
}

fn a_take_waits_for_a_job(world: World) {
    let wait =
        async |waiter: relay_core::Client, time| waiter.wait_for_job(TakeJob::new(), time).await;
    let taken = while_waiting(&world, wait, || drop(add_plain(&world.owner(), "Work")));
    assert_eq!(taken.job.unwrap().title, "Work");
    assert_eq!(peek(&world.agent("waiter")), []);
}

fn a_wait_until_all_is_done_ends_with_the_last_job(world: World) {
    let worker = world.agent("worker");
    add_plain(&world.owner(), "Work");
    let job = take(&worker);
    let wait = async |waiter: relay_core::Client, time| {
        waiter.wait_for_job(TakeJob::new().until_done(true), time).await
    };
    let taken = while_waiting(&world, wait, || drop(worker.call(job.submit("Done")).unwrap()));
    assert_eq!((taken.reason, taken.at_rest), (Some(NoJob::Finished), true));
}

fn one_commit_ends_a_job_and_takes_the_next(world: World) {
    let (world, store) = world.faulty();
    let [lead, worker] = world.agents(["lead", "worker"]);
    let plan = [keyed("first").queue("api"), keyed("second").queue("api").after(["first"])];
    lead.call(ApplyPlan::new().jobs(plan)).unwrap();
    let first = take_named(&worker, "first");
    store.plan([]);
    let next = worker.call(first.submit("Done").next(TakeJob::new())).unwrap().next.unwrap();
    assert_eq!((next.job.unwrap().title.as_str(), next.earlier.len()), ("second", 1));
    assert_eq!(store.script().write_locks, 1);
}

fn a_lead_waits_for_jobs_and_gets_their_results(world: World) {
    let worker = world.agent("worker");
    world.owner().call(ApplyPlan::new().jobs([keyed("a"), keyed("b"), keyed("c")])).unwrap();
    let wait = async |lead: relay_core::Client, time| {
        lead.wait_for_jobs(PollJobs::new().job_ids(["a", "b"]), time).await
    };
    let results = while_waiting(&world, wait, || drop([do_next(&worker), do_next(&worker)]));
    assert!(results.is_over);
    assert_eq!(results.jobs[1].evidence.as_deref(), Some("The tests pass"));
    assert_eq!(results.counts.ready, 1);
}

fn a_briefing_names_a_ready_job_behind_many_that_are_held_up(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    lead.call(AcquireClaim::new("src/**")).unwrap();
    for nth in 0..25 {
        add(&lead, AddJob::new(format!("Held {nth}")).resources(["src/a"]));
    }
    assert_eq!(try_take(&worker), None);
    add_plain(&lead, "Free to take");
    let briefing = worker.call(Brief::new()).unwrap().text.unwrap();
    assert!(briefing.contains("Free to take"), "{briefing}");
}
