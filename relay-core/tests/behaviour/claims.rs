use relay_core::*;

use crate::{shorthand::*, world::*};

on_every_store![
    a_claim_is_exclusive_advisory_and_half_an_hour_unless_renewed,
    overlapping_claims_conflict_unless_both_are_shared,
    a_tree_covers_by_whole_segments,
    spellings_of_one_path_are_one_resource,
    neither_death_nor_another_agent_frees_a_claim_but_a_person_does,
    racing_claims_have_one_holder,
    a_slow_clock_cannot_revive_an_expired_claim,
];

fn a_claim_is_exclusive_advisory_and_half_an_hour_unless_renewed(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let claim = a.call(AcquireClaim::new("file:src/**")).unwrap().claim;
    assert_eq!((claim.mode, claim.guarded), (ClaimMode::Exclusive, false));
    assert_eq!(claim.expires_at.since(world.now()).as_secs(), 30 * MINUTE);

    world.advance(20 * MINUTE);
    let again = a.call(AcquireClaim::new("file:src/**").guarded(true)).unwrap();
    assert!(again.renewed && again.claim.guarded);
    world.advance(30 * MINUTE - 1);
    assert_eq!(code(b.call(AcquireClaim::new("file:src/a"))), ErrorCode::Conflict);
    world.advance(1);
    b.call(AcquireClaim::new("file:src/a")).unwrap();
    assert_eq!(world.count_events("claim.ended"), 1);
}

fn overlapping_claims_conflict_unless_both_are_shared(world: World) {
    use ClaimMode::{Exclusive, Shared};
    let [a, b] = world.agents(["holder", "b"]);
    for (n, (held, wanted)) in
        [(Exclusive, Exclusive), (Exclusive, Shared), (Shared, Exclusive)].into_iter().enumerate()
    {
        a.call(AcquireClaim::new(format!("{n}/**")).mode(held)).unwrap();
        let error = b.call(AcquireClaim::new(format!("{n}/a")).mode(wanted)).unwrap_err();
        assert_eq!(
            (error.code(), error.details().session_id.as_ref()),
            (ErrorCode::Conflict, Some(a.id()))
        );
        assert!(error.message().contains("holder"), "{error}");
    }
    b.call(AcquireClaim::new("2/a").mode(Shared)).unwrap();
    a.call(AcquireClaim::new("0/own")).unwrap();
}

fn a_tree_covers_by_whole_segments(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    a.call(AcquireClaim::new("file:src/auth/**")).unwrap();
    for inside in ["file:src/auth", "file:src/auth/x/y", "file:src/**"] {
        assert_eq!(code(b.call(AcquireClaim::new(inside))), ErrorCode::Conflict, "{inside}");
    }
    for outside in ["file:src/authors/**", "file:src", "db:src/auth/x"] {
        b.call(AcquireClaim::new(outside)).unwrap();
    }
}

fn spellings_of_one_path_are_one_resource(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    a.call(AcquireClaim::new("file:src/café.rs")).unwrap();
    for spelling in ["./src/café.rs", "src/x/../café.rs", "src//café.rs", "src\\cafe\u{301}.rs"]
    {
        assert_eq!(code(b.call(AcquireClaim::new(spelling))), ErrorCode::Conflict, "{spelling}");
    }
    b.call(AcquireClaim::new("SRC/CAFÉ.rs")).unwrap();
    assert!(b.call(ReleaseClaim::new("./SRC/CAFÉ.rs")).unwrap().released);
    world.owner().call(Configure::new().ignore_case(true)).unwrap();
    assert_eq!(code(b.call(AcquireClaim::new("SRC/CAFÉ.rs"))), ErrorCode::Conflict);
}

fn neither_death_nor_another_agent_frees_a_claim_but_a_person_does(world: World) {
    let a = world.team.open(conversation("a").process(process(1))).unwrap();
    let b = world.agent("b");
    a.call(AcquireClaim::new("src/**")).unwrap();
    world.kill(1);
    world.team.call(Sweep::new()).unwrap();
    assert!(!b.call(ReleaseClaim::new("src/**")).unwrap().released);
    assert_eq!(code(b.call(ReleaseClaim::new("src/**").holder("a"))), ErrorCode::Forbidden);
    assert_eq!(code(b.call(AcquireClaim::new("src/**"))), ErrorCode::Conflict);

    assert!(world.owner().call(ReleaseClaim::new("src/**").holder("a")).unwrap().released);
    b.call(AcquireClaim::new("src/**")).unwrap();
}

fn racing_claims_have_one_holder(world: World) {
    let held = race(&world, 4, |n, world| {
        world.agent(&format!("a{n}")).call(AcquireClaim::new("src/**")).is_ok()
    });
    assert_eq!(held.iter().filter(|&&held| held).count(), 1);
}

fn a_slow_clock_cannot_revive_an_expired_claim(world: World) {
    let a = world.agent("a");
    let start = world.now();
    a.call(AcquireClaim::new("src/**")).unwrap();
    world.advance(HOUR);
    assert!(a.call(ListClaims::new()).unwrap().claims.is_empty());
    world.clock.set(start);
    assert!(world.restarted().team.call(ListClaims::new()).unwrap().claims.is_empty());
}
