//! Relay's own workload: the quick slice of the soak, and the named races.

use std::sync::LazyLock;

use relay_sim::{Coverage, Plan, Race, Run, StoreKind};
use serde_json::{Value, json};

/// The model knows only who may call these.
const RANK_ONLY: &str = "announce_restart arrange_group dismiss_user_question list_pairs prune \
    publish_catalog read_usage rename_machine report_exit revoke_pair";
/// These run under the invariants alone.
const NEVER_MODELLED: &str = "brief browse_inbox browse_jobs browse_messages browse_sessions \
    cancel_invitation check_edits discover explain handoff inspect keep_alive list_approvals list_groups \
    list_messages list_schedules list_subscriptions list_tasks list_user_questions pause \
    poll_jobs prompt read_attachment read_audit read_catalog read_output read_thread \
    release_waker renew_tokens report_edits report_effect resume search_messages stop \
    transfer_subscriptions unsubscribe";
/// No scripted agent calls these. Paired relays do, outside the recorded calls.
const NEVER_REACHED: &str = "exchange set_pair unlock_pair";

static FIRST_SEEDS: LazyLock<Coverage> = LazyLock::new(|| {
    let mut coverage = Coverage::default();
    for seed in 0..200 {
        let run = Plan::seeded(seed).run();
        let run = run.map_err(|failure| format!("relay-sim replay --seed {seed}: {failure}"));
        coverage.add(run.unwrap().coverage());
    }
    coverage
});

fn run_script(before: Value, ops: Value) -> Run {
    let open = json!({"session": {"open": {"conversation": null, "keyed": true, "named": false}}});
    let agents = json!([{"before": [open]}, {"before": before, "ops": ops}]);
    let plan = json!({"conditions": {}, "agents": agents});
    plan.to_string().parse::<Plan>().unwrap().run().unwrap()
}

#[test]
fn every_command_is_modelled_or_is_listed_as_left_out() {
    let mut coverage = FIRST_SEEDS.clone();
    // Too few of the first seeds draw these.
    let unmodelled = (0..40).map(|nth| json!({"free": {"command": [nth, 0]}}));
    let ranked = (0..20).map(|nth| json!({"member": {"overreach": ["host", nth]}}));
    for ops in [unmodelled.collect(), ranked.collect()] {
        coverage.add(run_script(json!([{"session": "heartbeat"}]), ops).coverage());
    }
    let gaps = coverage.gaps().map(|(_, commands)| commands.join(" "));
    assert_eq!(gaps, [RANK_ONLY, NEVER_MODELLED, NEVER_REACHED]);
}

#[test]
fn the_first_seeds_are_clean_and_reach_the_rare_states() {
    let coverage = &*FIRST_SEEDS;
    let reached: Vec<_> = coverage.iter().map(|(state, _)| state).collect();
    assert_eq!(reached.iter().filter(|state| state.starts_with("fault")).count(), 11, "{coverage}");
    assert!(!reached.contains(&"model: the search gave up"), "{coverage}");
    for state in [
        "call: a wait ended by mail",
        "call: dropped in flight",
        "call: fenced",
        "call: met a rate guard",
        "call: outcome unknown",
        "effect: outcome unknown",
        "engine: a barrier",
        "engine: a batch of several calls",
        "engine: a commit conflicts",
        "engine: a commit decided from the cache alone",
        "engine: a commit of several request ids",
        "engine: a read that had to write",
        "job: a cycle refused",
        "job: a stale step",
        "job: a worker is rested",
        "job: blocked",
        "job: its worker died",
        "job: out of time",
        "job: passed over",
        "job: regained",
        "job: sent back",
        "job: snoozed",
        "job: split",
        "job: stuck",
        "job: taken again",
        "member: a token or key refused",
        "member: joined unconfirmed",
        "member: revoked",
        "model: linearisable",
        "presence: idle",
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
    let spawn = json!({"team": "spawn"});
    let before = json!([{"team": "allow_spawning"}, spawn, {"team": "launch"}]);
    let creator = json!({"use": {"conversation": 1}});
    let ops = json!([{"team": {"join": 0}}, {"sleep": 2_000}, creator, spawn, spawn]);
    let run = run_script(before, ops);
    for state in ["spawn: joined", "call: met a cap", "model: linearisable"] {
        assert!(run.coverage().iter().any(|(reached, _)| reached == state), "{state}");
    }
}

/// Each is a rare and right behaviour, which takes a soak tens of thousands of seeds to reach.
#[test]
fn the_checks_accept_each_saved_plan() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/plans");
    for file in std::fs::read_dir(folder).unwrap() {
        let path = file.unwrap().path();
        let plan: Plan = std::fs::read_to_string(&path).unwrap().parse().unwrap();
        let run = plan.run().map_err(|failure| format!("{}: {failure}", path.display())).unwrap();
        let is_modelled = run.coverage().iter().any(|(state, _)| state == "model: linearisable");
        assert!(is_modelled, "{}", path.display());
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
fn every_race_of_two_holds_in_every_order_on_each_kind_of_store() {
    for race in Race::all() {
        for store_kind in [StoreKind::Optimistic, StoreKind::Locking, StoreKind::Hybrid] {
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
