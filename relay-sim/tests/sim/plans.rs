//! Relay's own workload: the quick slice of the soak, and the named races.

use relay_sim::{Coverage, Plan, Race, StoreKind};

#[test]
fn the_first_seeds_are_clean_and_reach_the_rare_states() {
    let mut coverage = Coverage::default();
    for seed in 0..200 {
        let run = Plan::seeded(seed).run();
        let report =
            run.unwrap_or_else(|failure| panic!("relay-sim replay --seed {seed}: {failure}"));
        coverage.add(report.coverage());
    }
    let reached: Vec<_> = coverage.iter().map(|(state, _)| state).collect();
    assert_eq!(reached.iter().filter(|state| state.starts_with("fault")).count(), 11, "{coverage}");
    assert!(!reached.contains(&"model: the search gave up"), "{coverage}");
    for state in [
        "call: a wait ended by mail",
        "call: dropped in flight",
        "call: fenced",
        "call: outcome unknown",
        "effect: outcome unknown",
        "engine: a barrier",
        "engine: a batch of several calls",
        "engine: a commit conflicts",
        "engine: a commit decided from the cache alone",
        "engine: a commit of several request ids",
        "engine: a read that had to write",
        "job: a stale step",
        "job: passed over",
        "job: taken again",
        "model: linearisable",
        "schedule: several slots in one prompt",
        "session: a handover lost",
        "spawn: joined",
        "task: blocked by its deadline",
        "workspace: purged",
    ] {
        assert!(reached.contains(&state), "never reached {state:?}:\n{coverage}");
    }
}

#[test]
fn a_seed_gives_the_same_trace_twice_and_again_from_its_saved_plan() {
    let trace = |plan: &Plan| plan.run().unwrap().timeline();
    let mut traces = std::collections::BTreeSet::new();
    for seed in 0..20 {
        let first = trace(&Plan::seeded(seed));
        let saved = Plan::seeded(seed).to_string();
        assert_eq!(first, trace(&Plan::seeded(seed)));
        assert_eq!(first, trace(&saved.parse().unwrap()));
        assert!(traces.insert(first));
    }
}

#[test]
fn the_model_follows_a_spawn_beside_a_worker_that_has_long_been_silent() {
    for seed in [2_869, 4_004, 50_298, 62_731] {
        let run = Plan::seeded(seed).run();
        assert!(run.is_ok(), "seed {seed}: {}", run.unwrap_err());
    }
}

#[test]
fn a_plan_shrinks_to_the_few_ops_and_the_one_fault_that_matter() {
    let has_barrier = |plan: &Plan| {
        plan.run().unwrap().coverage().iter().any(|(state, _)| state == "engine: a barrier")
    };
    let seed = (0..).find(|&seed| has_barrier(&Plan::seeded(seed))).unwrap();
    let short = Plan::shrunk(seed, has_barrier);
    assert!(has_barrier(&short.to_string().parse().unwrap()));

    let short = serde_json::json!(short);
    let length = |list: &serde_json::Value| list.as_array().unwrap().len();
    let ops: usize = short["agents"].as_array().unwrap().iter().map(|a| length(&a["ops"])).sum();
    assert!(ops <= 3 && length(&short["conditions"]["faults"]) == 1, "{short}");
}

#[test]
fn every_race_of_two_holds_in_every_order_on_both_kinds_of_store() {
    for race in Race::all() {
        for store_kind in [StoreKind::Optimistic, StoreKind::Locking] {
            let explored = race.explore(2, store_kind, 10_000).unwrap();
            assert!(explored.complete && explored.interleavings > 1, "{}", race.name());
        }
    }
}

#[test]
fn three_competing_handovers_hold_in_every_order() {
    let race = Race::all().into_iter().find(|race| race.name() == "competing handovers");
    assert!(race.unwrap().explore(3, StoreKind::Locking, 10_000).unwrap().complete);
}

#[test]
fn a_plan_that_cannot_be_run_is_refused_with_the_reason() {
    for (plan, reason) in [
        (r#"{"conditions": {"engines": 9}, "agents": []}"#, "at most 8"),
        (r#"{"conditions": {"fualts": []}, "agents": []}"#, "fualts"),
        (r#"{"conditions": {}, "agents": [{"ops": ["dance"]}]}"#, "dance"),
        (r#"{"conditions": {}, "agents": [{},{},{},{},{},{},{},{},{}]}"#, "at most 8 agents"),
    ] {
        let error = plan.parse::<Plan>().unwrap_err();
        assert!(error.message().contains(reason), "{error}");
    }
}
