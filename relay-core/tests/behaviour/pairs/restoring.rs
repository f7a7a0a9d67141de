//! One side of a pair goes back.

use super::*;
use crate::restoring::{back_up, restore};

on_every_store!(
    a_restore_that_undoes_no_crossing_leaves_the_pair_as_it_was,
    a_restore_that_undoes_a_crossing_ends_the_pair_on_both_sides,
    a_relay_that_went_back_by_itself_is_noticed_though_it_has_caught_up,
    a_revoked_pair_stays_revoked,
);

fn a_restore_that_undoes_no_crossing_leaves_the_pair_as_it_was(world: World) {
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Prompt);
    let backup = back_up(&pairing.laptop);
    world.agent("later");
    pairing.sync();
    restore(&pairing.laptop, &backup);
    note(&lead, "rack/tests", "Still here").unwrap();
    pairing.sync();
    assert_eq!(read(&tests), ["Still here"]);
}

fn a_restore_that_undoes_a_crossing_ends_the_pair_on_both_sides(world: World) {
    let (pairing, lead, _tests) = Pairing::with_agents(&world, PairLevel::Prompt);
    let backup = back_up(&pairing.laptop);
    note(&lead, "rack/tests", "Undone").unwrap();
    pairing.sync();
    restore(&pairing.laptop, &backup);
    assert!(Pairing::pair(&pairing.laptop).problem.unwrap().contains("restore"));
    pairing.rack_takes(&pairing.laptops_batch()).unwrap();
    assert_eq!(Pairing::pair(&pairing.rack).state, PairState::Revoked);
}

/// As after a failover, or a provider's snapshot. Either side may be the first to hear.
fn a_relay_that_went_back_by_itself_is_noticed_though_it_has_caught_up(world: World) {
    for laptop_hears_first in [true, false] {
        let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Prompt);
        let snapshot = world.exported();
        note(&lead, "rack/tests", "Old").unwrap();
        let racks_batch = pairing.rack_takes(&pairing.laptops_batch()).unwrap().batch;
        world.team.delete().unwrap();
        world.team.import(snapshot.as_bytes()).unwrap();
        for text in ["New", "Newer"] {
            note(&lead, "rack/tests", text).unwrap();
        }

        let noticed = match laptop_hears_first {
            true => pairing.laptop_takes(Some(&racks_batch)),
            false => pairing.rack_takes(&pairing.laptops_batch()),
        };
        let noticed = noticed.unwrap();
        assert_eq!(noticed.state, PairState::Revoked);
        pairing
            .laptop_takes(Some(&noticed.batch).filter(|_| !laptop_hears_first).map(|it| &**it))
            .unwrap();
        assert_eq!(read(&tests), ["Old"]);
        told(&lead, "before it confirmed 2 of your messages");
        world.team.delete().unwrap();
        pairing.rack.delete().unwrap();
        pairing.on_rack("for-the-doctor");
    }
}

fn a_revoked_pair_stays_revoked(world: World) {
    let (pairing, _lead, _tests) = Pairing::with_agents(&world, PairLevel::Prompt);
    let backup = back_up(&pairing.rack);
    pairing.rack.call(RevokePair::new("laptop")).unwrap();
    restore(&pairing.rack, &backup);
    refused(pairing.rack_takes(&pairing.laptops_batch()), ErrorCode::Unauthenticated, "revoked");
}
