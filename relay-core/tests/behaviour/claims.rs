use relay_core::*;

use crate::{shorthand::*, world::*};

on_every_store![
    a_claim_is_exclusive_advisory_and_half_an_hour_unless_renewed,
    overlapping_claims_conflict_unless_both_are_shared,
    a_tree_covers_by_whole_segments,
    spellings_of_one_path_are_one_resource,
    a_path_covers_what_is_under_it_among_few_claims_or_many,
    a_path_in_one_repository_is_not_that_path_in_another,
    a_hosts_guard_sees_the_path_without_its_repository,
    a_checkout_that_ignores_case_makes_the_workspace_do_so,
    a_name_in_quotes_is_one_file,
    neither_death_nor_another_agent_frees_a_claim_but_a_person_does,
    racing_claims_have_one_holder,
    a_slow_clock_cannot_revive_an_expired_claim,
    the_quotes_round_a_name_are_no_part_of_it,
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
    for inside in ["file:src/auth", "file:src/auth/x/y", "file:src"] {
        assert_eq!(code(b.call(AcquireClaim::new(inside))), ErrorCode::Conflict, "{inside}");
    }
    for outside in ["file:src/authors/**", "file:src/a", "db:src/auth/x"] {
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

fn a_path_covers_what_is_under_it_among_few_claims_or_many(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    a.call(AcquireClaim::new("src/billing").also(["file://shop/docs/a/b.md"])).unwrap();
    for _ in 0..2 {
        for overlapping in ["src/billing/api.py", "src", "docs", "file://shop/src/billing/a"] {
            assert_eq!(code(b.call(AcquireClaim::new(overlapping))), ErrorCode::Conflict);
        }
        let others = (0..40).map(|n| format!("docs-{n}"));
        b.call(AcquireClaim::new("src/billing2").also(others)).unwrap();
    }
    assert!(a.call(ReleaseClaim::new("src/billing/**")).unwrap().released);
}

fn a_path_in_one_repository_is_not_that_path_in_another(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    a.call(AcquireClaim::new("file://shop/src")).unwrap();
    b.call(AcquireClaim::new("file://blog/src")).unwrap();
    assert_eq!(code(b.call(AcquireClaim::new("src/a.rs"))), ErrorCode::Conflict);
    assert!(!a.call(ReleaseClaim::new("file://blog/src")).unwrap().released);
    assert!(a.call(ReleaseClaim::new("src")).unwrap().released);
}

fn a_hosts_guard_sees_the_path_without_its_repository(world: World) {
    let world = world.with(|builder| {
        builder.guard(|proposal: &host::Proposal<'_>| match proposal.action {
            host::Action::Claim { resource: "file:vendor/a", .. } => Err("generated".into()),
            _ => Ok(()),
        })
    });
    let claim = AcquireClaim::new("file://shop/vendor/a");
    assert_eq!(code(world.agent("a").call(claim)), ErrorCode::Forbidden);
}

fn a_checkout_that_ignores_case_makes_the_workspace_do_so(world: World) {
    let on_a_mac = world.team.open(conversation("a").ignores_case(true)).unwrap();
    world.agent("b").call(AcquireClaim::new("README.md")).unwrap();
    assert_eq!(code(on_a_mac.call(AcquireClaim::new("readme.md"))), ErrorCode::Conflict);
}

fn a_name_in_quotes_is_one_file(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    a.call(AcquireClaim::new("\"Hello, world.md\"")).unwrap();
    let found = b.call(CheckEdits::new().resources(["Hello, world.md"])).unwrap();
    assert_eq!(found.obstacles.len(), 1);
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

#[test]
fn a_claim_is_found_among_hundreds_from_above_and_from_below() {
    let world = World::memory();
    for holder in 0..6 {
        let holder = world.agent(&format!("holder{holder}"));
        for nth in 0..30 {
            holder.call(AcquireClaim::new(format!("{}/{nth}/**", holder.id()))).unwrap();
        }
    }
    let [holder, rival] = world.agents(["holder0", "rival"]);
    let claim = |path: &str| rival.call(AcquireClaim::new(format!("{}/{path}", holder.id())));
    assert_eq!([claim("**"), claim("7/a.rs")].map(code), [ErrorCode::Conflict; 2]);
    claim("70/a.rs").unwrap();
}

fn the_quotes_round_a_name_are_no_part_of_it(world: World) {
    let a = world.agent("a");
    let longest = format!("file:{}", "a".repeat(1_019));
    for name in ["file:/auth= \"ses_msdq5m8g44dz", &longest] {
        assert_eq!(a.call(AcquireClaim::new(name)).unwrap().claim.resource, name);
        let again = a.call(AcquireClaim::new(format!("\"{name}\""))).unwrap();
        assert_eq!((again.renewed, again.claim.resource.as_str()), (true, name));
    }
}
