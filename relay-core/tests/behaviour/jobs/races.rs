//! Rare orders of events, which the simulator reaches only now and then.

use std::time::Duration;

use futures_lite::{FutureExt, future};

use super::*;
use crate::faulty::{Fault, finish};

on_every_store![
    a_seeker_that_was_silent_is_told_of_a_ready_job_at_its_next_call,
    a_job_that_is_held_up_by_a_seekers_own_claim_is_offered_to_it,
    work_that_was_put_behind_another_job_lands_only_after_it,
    a_worker_whose_process_has_ended_cannot_take_its_job_back_to_go_on,
    a_wait_that_may_have_taken_a_job_does_not_say_that_there_was_none,
    a_worker_that_sleeps_through_its_lease_as_it_waits_goes_on,
    an_engine_whose_clock_is_ahead_does_not_offer_a_job_again_as_soon_as_it_is_declined,
];

fn a_seeker_that_was_silent_is_told_of_a_ready_job_at_its_next_call(world: World) {
    let worker = world.agent("worker");
    assert_eq!(try_take(&worker), None);
    world.advance(31 * MINUTE);
    let id = add_plain(&world.team.as_host(), "Work");
    worker.call(Heartbeat::new()).unwrap();
    assert!(only_notice(&worker).contains(id.as_str()));
}

fn a_job_that_is_held_up_by_a_seekers_own_claim_is_offered_to_it(world: World) {
    let [other, holder] = world.agents(["other", "holder"]);
    assert_eq!(try_take(&other), None);
    world.advance(1);
    holder.call(AcquireClaim::new("db/**")).unwrap();
    assert_eq!(try_take(&holder), None);
    holder.call(Leave::new()).unwrap();
    let id = add(&world.team.as_host(), AddJob::new("Migrate").resources(["db/a.sql"]));
    assert!(world.job(&id).held_up.is_some());
    holder.call(Heartbeat::new()).unwrap();
    assert!(only_notice(&holder).contains(id.as_str()));
}

fn work_that_was_put_behind_another_job_lands_only_after_it(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    let later = add(&lead, AddJob::new("Use the column").review(true));
    worker.call(take(&worker).submit("Done").to_land(true)).unwrap();
    let earlier = add_plain(&lead, "Add the column");
    lead.call(EditJob::new(&later).after(vec![earlier])).unwrap();
    assert_eq!(decide(&lead, &later, JobDecision::Accept).unwrap().status, Waiting);
    do_next(&worker);
    assert_eq!(world.job(&later).status, Landing);
}

fn a_worker_whose_process_has_ended_cannot_take_its_job_back_to_go_on(world: World) {
    let id = add_plain(&world.agent("lead"), "Work");
    let worker = world.mortal("worker", 7);
    let job = take(&worker);
    world.kill(7);
    world.run_for(MINUTE);
    assert_eq!(code(worker.call(job.step(JobStep::Progress))), ErrorCode::Conflict);
    assert_eq!(world.job(&id).status, Ready);
    assert_eq!(worker.call(job.submit("Done")).unwrap().job.status, Done);
}

fn a_wait_that_may_have_taken_a_job_does_not_say_that_there_was_none(world: World) {
    let lead = world.agent("lead");
    let (faulty, store) = world.faulty();
    let worker = faulty.agent("worker");
    let take = worker.as_async().wait_for_job(TakeJob::new(), Duration::from_secs(60));
    let mut wait = Box::pin(take);
    store.drive(&mut wait, |script| script.watches > 0);

    store.plan([Fault::ReplyLost]);
    store.script().goes_down = true;
    let id = add_plain(&lead, "Work");
    store.drive(&mut wait, |script| script.down);
    let time_passes = async {
        loop {
            world.advance(1);
            future::yield_now().await;
        }
    };
    assert_eq!(code(finish(wait.or(time_passes))), ErrorCode::OutcomeUnknown);
    assert_eq!(world.job(&id).status, Taken);
}

fn a_worker_that_sleeps_through_its_lease_as_it_waits_goes_on(world: World) {
    let lead = world.agent("lead");
    let (faulty, store) = world.faulty();
    let worker = faulty.agent("worker").as_async().worker(TakeJob::new());
    let mut next = Box::pin(worker.next());
    store.drive(&mut next, |script| script.watches > 0);
    world.advance(10 * MINUTE);
    let id = add_plain(&lead, "Work");
    assert_eq!(world.session("worker").state, SessionState::Away);
    assert_eq!(finish(next).unwrap().unwrap().id, id);
}

fn an_engine_whose_clock_is_ahead_does_not_offer_a_job_again_as_soon_as_it_is_declined(
    world: World,
) {
    let ahead = host::ManualClock::new(world.now() + Duration::from_secs(10 * MINUTE));
    let other_host = world.with(|builder| builder.clock(ahead.clone()));
    let worker = world.agent("worker");
    add_plain(&world.team.as_host(), "Work");
    worker.call(take(&worker).step(JobStep::Fail)).unwrap();
    assert_eq!(try_take(&worker), None);
    let offers = || {
        other_host.relay.tick().unwrap();
        peek(&worker).len()
    };
    assert_eq!(offers(), 1);

    assert_eq!(try_take(&worker), None);
    assert_eq!(offers(), 0);
    ahead.advance(Duration::from_secs(5));
    assert_eq!(offers(), 1);
}
