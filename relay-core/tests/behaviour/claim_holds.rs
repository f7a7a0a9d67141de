//! How long a claim lasts, what a renewal keeps, and that no claim is lost untold.

use relay_core::{blocking::Client, *};

use crate::{faulty::Fault, world::*};

on_every_store![
    it_lasts_while_its_holder_is_there_and_a_day_at_most,
    a_holder_that_cannot_be_seen_keeps_it_by_calling,
    a_lease_ends_on_time_though_its_holder_is_there,
    it_guards_through_silence_for_as_long_as_it_is_listed_as_guarded,
    a_renewal_keeps_its_guard_its_reason_and_its_fence,
    every_loss_is_told_and_the_news_goes_when_it_is_claimed_again,
    several_are_taken_in_one_commit,
    if_one_of_several_is_refused_nothing_changes,
    a_folder_is_taken_over_from_a_dead_holder_of_many_files,
    a_job_leaves_its_takers_own_claim_as_it_was,
    a_jobs_files_are_guarded_through_review_though_its_taker_has_gone,
    reads_go_on_while_a_timer_is_due_and_nothing_can_be_written,
];

fn guard(resource: &str) -> AcquireClaim {
    AcquireClaim::new(resource).guarded(true)
}

fn listed(world: &World) -> Vec<Claim> {
    world.team.call(ListClaims::new()).unwrap().claims
}

fn is_refused(editor: &Client, file: &str) -> bool {
    let found = editor.call(CheckEdits::new().resources([file])).unwrap();
    found.obstacles.iter().any(|obstacle| obstacle.guarded)
}

fn is_told_of(holder: &Client, file: &str) -> bool {
    peek(holder).iter().any(|message| message.text.contains(file))
}

fn it_lasts_while_its_holder_is_there_and_a_day_at_most(world: World) {
    let holder = world.mortal("holder", 1);
    holder.call(guard("a.rs")).unwrap();
    world.run_for(12 * HOUR);
    holder.call(Heartbeat::new()).unwrap();
    world.run_for(12 * HOUR - 1);
    assert_eq!(listed(&world).len(), 1);
    world.run_for(1);
    assert!(listed(&world).is_empty() && is_told_of(&holder, "a.rs"));
}

fn a_holder_that_cannot_be_seen_keeps_it_by_calling(world: World) {
    let holder = world.agent("holder");
    holder.call(guard("a.rs")).unwrap();
    for _ in 0..6 {
        world.run_for(25 * MINUTE);
        holder.call(Heartbeat::new()).unwrap();
    }
    assert_eq!(listed(&world).len(), 1);
    world.run_for(30 * MINUTE);
    assert!(listed(&world).is_empty() && is_told_of(&holder, "a.rs"));
}

fn a_lease_ends_on_time_though_its_holder_is_there(world: World) {
    let holder = world.mortal("holder", 1);
    holder.call(guard("a.rs").lease_seconds(60_u32)).unwrap();
    world.run_for(60);
    assert!(listed(&world).is_empty() && is_told_of(&holder, "a.rs"));
}

fn it_guards_through_silence_for_as_long_as_it_is_listed_as_guarded(world: World) {
    let [holder, other] = world.agents(["holder", "other"]);
    holder.call(guard("a.rs").lease_seconds(14_400_u32)).unwrap();
    world.run_for(3 * HOUR);
    assert!(listed(&world)[0].guarded && is_refused(&other, "a.rs"));
    holder.call(Leave::new()).unwrap();
    assert!(!listed(&world)[0].guarded && !is_refused(&other, "a.rs"));
}

fn a_renewal_keeps_its_guard_its_reason_and_its_fence(world: World) {
    let holder = world.agent("holder");
    let first = holder.call(guard("src").reason("Mine")).unwrap().claim;
    let again = holder.call(AcquireClaim::new("src/**")).unwrap();
    assert!(again.renewed && again.claim.guarded);
    assert_eq!((again.claim.reason, again.claim.fence), (first.reason, first.fence));
    assert_eq!(listed(&world).len(), 1);
}

fn every_loss_is_told_and_the_news_goes_when_it_is_claimed_again(world: World) {
    let [holder, other] = world.agents(["holder", "other"]);
    holder.call(guard("expired.rs").lease_seconds(5_u32)).unwrap();
    holder.call(guard("freed.rs").also(["taken.rs"])).unwrap();
    world.run_for(5);
    world.owner().call(ReleaseClaim::new("freed.rs").holder("holder")).unwrap();
    holder.call(Leave::new()).unwrap();
    other.call(AcquireClaim::new("taken.rs").take_over(true)).unwrap();
    let told = || ["expired.rs", "freed.rs", "taken.rs"].map(|file| is_told_of(&holder, file));
    assert_eq!(told(), [true; 3]);
    holder.call(guard("expired.rs").also(["freed.rs"])).unwrap();
    assert_eq!(told(), [false, false, true]);
}

fn several_are_taken_in_one_commit(world: World) {
    let (world, store) = world.faulty();
    let holder = world.agent("holder");
    store.plan([]);
    let acquired = holder.call(guard("a.rs").also(["b.rs", "c"])).unwrap();
    let also: Vec<_> = acquired.also.iter().map(|it| (it.resource.as_str(), it.guarded)).collect();
    assert_eq!(also, [("file:b.rs", true), ("file:c", true)]);
    assert_eq!(store.script().commits, 1);
}

fn if_one_of_several_is_refused_nothing_changes(world: World) {
    let [holder, other] = world.agents(["holder", "other"]);
    holder.call(guard("b.rs")).unwrap();
    other.call(guard("c.rs")).unwrap();
    let before = listed(&world);
    let several = AcquireClaim::new("a.rs").also(["b.rs", "c.rs"]).mode(ClaimMode::Shared);
    assert_eq!(code(holder.call(several)), ErrorCode::Conflict);
    assert_eq!(listed(&world), before);
}

fn a_folder_is_taken_over_from_a_dead_holder_of_many_files(world: World) {
    let world = world.with(|builder| builder.limits(Limits::supervised()));
    let files = (1..40).map(|n| format!("src/{n}.rs"));
    world.mortal("dead", 1).call(guard("src/0.rs").also(files)).unwrap();
    world.kill(1);
    world.agent("heir").call(guard("src").take_over(true)).unwrap();
    assert_eq!(listed(&world).len(), 1);
}

fn a_job_leaves_its_takers_own_claim_as_it_was(world: World) {
    let worker = world.agent("worker");
    worker.call(guard("src").reason("Uncommitted work")).unwrap();
    let before = listed(&world);
    worker.call(AddJob::new("Rename").resources(["src"])).unwrap();
    let job = worker.call(TakeJob::new()).unwrap().job.unwrap();
    worker.call(job.step(JobStep::Release)).unwrap();
    assert_eq!(listed(&world), before);
}

fn a_jobs_files_are_guarded_through_review_though_its_taker_has_gone(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    lead.call(AddJob::new("Write it").review(true).resources(["src/billing"])).unwrap();
    let job = worker.call(TakeJob::new()).unwrap().job.unwrap();
    worker.call(job.submit("Done")).and(worker.call(Leave::new())).unwrap();
    world.run_for(2 * HOUR);
    assert!(is_refused(&lead, "src/billing/api.py"));
    assert_eq!(code(lead.call(guard("src").take_over(true))), ErrorCode::Conflict);
    lead.call(DecideJob::new(&job.id, JobDecision::Accept)).unwrap();
    assert!(!is_refused(&lead, "src/billing/api.py"));
}

fn reads_go_on_while_a_timer_is_due_and_nothing_can_be_written(world: World) {
    let (world, store) = world.faulty();
    let [holder, other] = world.agents(["holder", "other"]);
    holder.call(guard("src")).unwrap();
    holder.call(guard("notes.md").lease_seconds(5_u32)).unwrap();
    let log = world.events();
    world.advance(5);
    store.plan([Fault::NotApplied; 50]);
    assert!(is_refused(&other, "src/a.rs") && !is_refused(&other, "notes.md"));
    assert_eq!((listed(&world).len(), world.events()), (1, log));
    // The news of the loss has not been stored, and so must not be shown.
    assert_eq!(code(holder.call(Check::new().peek(true))), ErrorCode::Unavailable);

    store.plan([]);
    assert!(is_told_of(&holder, "notes.md"));
    assert_eq!(world.count_events("claim.ended"), 1);
}
