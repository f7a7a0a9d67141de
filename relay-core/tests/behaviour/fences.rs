use relay_core::{blocking::Client, *};

use crate::{shorthand::*, world::*};

on_every_store![
    fences_rise_across_the_workspace_and_across_restarts,
    a_renewal_keeps_its_fence,
    a_retried_acquire_says_whether_the_claim_is_still_held,
    a_refusal_says_whether_the_holder_is_still_there,
    a_claim_is_taken_over_only_from_a_holder_that_has_gone,
    a_holder_is_told_when_a_person_frees_its_claim,
];

fn fence(client: &Client, resource: &str) -> u64 {
    client.call(AcquireClaim::new(resource)).unwrap().claim.fence
}

fn fences_rise_across_the_workspace_and_across_restarts(world: World) {
    let a = world.agent("a");
    let mut fences = vec![0, fence(&a, "one"), fence(&world.agent("b"), "two")];
    a.call(ReleaseClaim::new("one")).unwrap();
    fences.push(fence(&world.restarted().agent("a"), "one"));
    world.advance(HOUR);
    fences.push(fence(&a, "one"));
    a.call(AddJob::new("Work").resources(["three"])).unwrap();
    fences.push(a.call(TakeJob::new()).unwrap().claims[0].fence);
    assert!(fences.is_sorted_by(|a, b| a < b), "{fences:?}");
}

fn a_renewal_keeps_its_fence(world: World) {
    let a = world.agent("a");
    let first = fence(&a, "one");
    fence(&a, "two");
    world.advance(MINUTE);
    assert_eq!(fence(&a, "./one"), first);
}

fn a_retried_acquire_says_whether_the_claim_is_still_held(world: World) {
    let a = world.agent("a");
    let held = || a.call(AcquireClaim::new("one").request_id("1")).unwrap().held;
    assert!(held() && held());
    world.advance(HOUR);
    assert!(!held());
    fence(&a, "one");
    assert!(!held(), "that is another grant");
}

fn a_refusal_says_whether_the_holder_is_still_there(world: World) {
    fence(&world.mortal("holder", 1), "one");
    let other = world.agent("other");
    let is_there = || other.call(AcquireClaim::new("one")).unwrap_err().details().holder_present;
    assert_eq!(is_there(), Some(true));
    world.kill(1);
    assert_eq!(is_there(), Some(false));
}

fn a_claim_is_taken_over_only_from_a_holder_that_has_gone(world: World) {
    let before = fence(&world.mortal("holder", 1), "src/**");
    let other = world.agent("other");
    let take_over = AcquireClaim::new("src/a").take_over(true);
    assert_eq!(code(other.call(take_over.clone())), ErrorCode::Conflict);
    world.kill(1);
    assert!(other.call(take_over).unwrap().claim.fence > before);
    assert!(peek(&world.mortal("holder", 2))[0].text.contains("taken over"));
}

fn a_holder_is_told_when_a_person_frees_its_claim(world: World) {
    let holder = world.agent("holder");
    fence(&holder, "one");
    world.owner().call(ReleaseClaim::new("one").holder("holder")).unwrap();
    assert!(texts_of(&peek(&holder))[0].contains("freed by a person"));
}
