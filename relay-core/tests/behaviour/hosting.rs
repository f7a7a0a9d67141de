//! What a host learns of its relay, and how finely it can choose.

use std::error::Error as _;

use relay_core::{host::Proposal, port::StoreError, *};
use serde_json::json;

use crate::world::*;

#[test]
fn an_error_keeps_its_source() {
    let error = Error::from(StoreError::Unavailable("the disk is full".into()));
    assert!(matches!(error.source().unwrap().downcast_ref(), Some(StoreError::Unavailable(_))));
}

#[test]
fn refusals_lost_jobs_and_queues_are_counted() {
    let world = World::memory();
    for workspace in ["shop", "other"] {
        world.relay.workspace(workspace).unwrap().call(AddJob::new("Work")).unwrap();
    }
    let worker = world.agent("worker");
    worker.call(TakeJob::new()).unwrap();
    worker.call(ReadJob::new("absent")).unwrap_err();
    world.run_for(HOUR);
    let counters = world.relay.counters();
    assert_eq!((counters.refusals, counters.lost_jobs), (1, 1));
    let depths = blocking::block_on(world.relay.as_async().queue_depths()).unwrap();
    assert_eq!(depths["default"].ready, 2);
}

#[test]
fn a_guard_sees_whatever_overlaps_a_path() {
    let guard = |proposal: &Proposal<'_>| match proposal.action.touches("vendor/**") {
        true => Err("vendor/ is generated".to_owned()),
        false => Ok(()),
    };
    let agent = World::memory().with(|builder| builder.guard(guard)).agent("a");
    for resource in ["**", "vendor/zlib/a.c", "Vendor/**"] {
        assert_eq!(code(agent.call(AcquireClaim::new(resource))), ErrorCode::Forbidden);
        assert_eq!(
            code(agent.call(AddJob::new("Work").resources([resource]))),
            ErrorCode::Forbidden
        );
    }
    agent.call(AcquireClaim::new("vendors.md")).unwrap();
}

#[test]
fn tools_are_chosen_singly() {
    let agent = World::memory().agent("a");
    let chosen = agent.only_tools(["relay_job", "relay_ask_user"]).unwrap();
    let names: Vec<_> = chosen.tools().into_iter().map(|tool| tool.name).collect();
    assert_eq!(names, ["relay_job", "relay_ask_user"]);
    assert!(chosen.call_tool("relay_check", json!({})).is_error());
    let instructions = chosen.instructions();
    assert!(instructions.contains("relay_job") && !instructions.contains("relay_check"));
    assert!(agent.only_tools(["relay_jobs"]).unwrap_err().message().contains("relay_job?"));
}

#[test]
fn a_tenants_limits_do_not_tune_the_engine() {
    let world = World::memory().with_limits(|limits| limits.tool_wait_seconds = 5);
    let limits = world.relay.as_async().limits().clone();
    let world = world.with(|it| it.limits(limits).limits_of(|_| Some(Limits::default().into())));
    let refusal = world.agent("a").call_tool("relay_wait", json!({"timeout_seconds": 6}));
    assert!(refusal.into_result().unwrap_err().message().contains("takes 0 to 5"));
}

#[test]
fn queue_depths_leave_out_a_frozen_workspace_and_not_an_outage() {
    let (world, store) = World::memory().faulty();
    world.team.call(AddJob::new("Work")).unwrap();
    let depths = || blocking::block_on(world.relay.as_async().queue_depths());
    store.script().down = true;
    assert_eq!(code(depths()), ErrorCode::Unavailable);
    store.script().down = false;
    world.team.freeze().unwrap();
    assert_eq!(depths().unwrap().len(), 0);
}
