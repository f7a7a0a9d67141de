//! Users' own actors.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
    time::Duration,
};

use relay_core::{
    AcquireClaim, AddJob, JobReply, ListClaims, ListJobs, Open, ReadSession, SessionState,
};
use relay_sim::{ActorResult, Conditions, Fault, HostTable, Node, Simulation, StoreKind, explore};

const HOUR: Duration = Duration::from_secs(3_600);

fn calm<'a>() -> Simulation<'a> {
    Simulation::new(Conditions::default())
}

async fn open(node: Node, name: &str) -> ActorResult {
    node.relay().workspace("shop")?.open(Open::new("test", name).handle(name)).await?;
    Ok(())
}

#[test]
fn an_actor_that_fails_panics_hangs_or_spins_fails_the_run_by_name() {
    let fails =
        |simulation: Simulation<'_>| simulation.max_steps(100).run().unwrap_err().to_string();
    let failed = fails(calm().actor("ana", async |_| Err("no luck".into())));
    assert_eq!(failed, "actor_succeeds broke at step 0: ana: no luck");
    assert_eq!(
        fails(calm().actor("ana", async |_| panic!("oops"))),
        "no_panic broke at step 0: oops"
    );
    assert!(
        fails(calm().actor("ana", async |_| std::future::pending().await))
            .contains("ana will never")
    );
    let restless = calm().actor("ana", async |node| {
        loop {
            node.sleep(HOUR).await;
        }
    });
    assert!(fails(restless).ends_with("ana had not ended after 100 steps"));
    let spinning = calm().actor("ana", async |_| {
        loop {
            futures_lite::future::yield_now().await;
        }
    });
    assert!(fails(spinning).ends_with("ana spun without ever waiting"));
}

#[test]
fn a_crash_restarts_its_actors_and_a_skew_lasts_until_the_race_ends() {
    let starts = Cell::new(0);
    let mut conditions = Conditions::default();
    conditions.faults = vec![(1, Fault::Skew(-90)), (3, Fault::Crash)];
    let times = RefCell::new(Vec::new());
    let note_time = |node: &Node| times.borrow_mut().push(node.now().to_string());
    let simulation = Simulation::new(conditions).actor("ana", async |node| {
        starts.set(starts.get() + 1);
        node.sleep(HOUR).await;
        note_time(&node);
        open(node, "ana").await
    });
    simulation
        .after("check", async |node| {
            note_time(&node);
            Ok(())
        })
        .run()
        .unwrap();
    assert_eq!(starts.get(), 2);
    assert_eq!(
        times.take(),
        ["2027-01-04T10:00:00Z", "2027-01-04T10:58:30Z", "2027-01-04T11:00:00Z"]
    );
}

#[test]
fn a_session_is_away_once_its_fake_process_ends() {
    let simulation = calm().actor("ana", async |node| {
        let team = node.relay().workspace("shop")?;
        let process = node.start_process();
        let me = team.open(Open::new("test", "ana").process(process.clone())).await?;
        assert_eq!(team.call(ReadSession::new(me.id())).await?.state, SessionState::Open);
        node.end_process(&process);
        assert_eq!(team.call(ReadSession::new(me.id())).await?.state, SessionState::Away);
        Ok(())
    });
    simulation.run().unwrap();
}

#[test]
fn exploring_finds_every_outcome_of_a_look_before_a_claim() {
    for store_kind in [StoreKind::Optimistic, StoreKind::Locking] {
        let seen = RefCell::new(BTreeSet::new());
        let outcomes = RefCell::new(BTreeSet::new());
        let agent = async |node: Node, name: &'static str| {
            let me = node.relay().workspace("shop")?.attach(Open::new("test", name))?;
            let free = me.call(ListClaims::new()).await?.claims.is_empty();
            let won = me.call(AcquireClaim::new("a.rs")).await.is_ok();
            seen.borrow_mut().insert((name, free, won));
            Ok(())
        };
        let explored = explore(10_000, || {
            seen.take();
            Simulation::new(Conditions::calm(2, store_kind))
                .before("ana", async |node| open(node, "ana").await)
                .before("ben", async |node| open(node, "ben").await)
                .actor("ana", async |node| agent(node, "ana").await)
                .actor("ben", async |node| agent(node, "ben").await)
                .after("tally", async |_| Ok(_ = outcomes.borrow_mut().insert(seen.take())))
        });
        assert!(explored.unwrap().complete);
        // Either may win, and the loser may or may not have seen it coming.
        assert_eq!(outcomes.take().len(), 4, "{store_kind:?}");
    }
}

#[test]
fn exploring_says_when_its_limit_cut_it_short() {
    let explored = explore(3, || {
        Simulation::new(Conditions::calm(2, StoreKind::Optimistic))
            .actor("ana", async |node| open(node, "ana").await)
            .actor("ben", async |node| open(node, "ben").await)
    });
    let explored = explored.unwrap();
    assert_eq!((explored.interleavings, explored.complete), (3, false));
}

#[test]
fn faults_can_be_brought_within_a_short_run_and_a_failure_names_its_seed() {
    let careless = |conditions| {
        let open = async |node: relay_sim::Node| {
            Ok(node.relay().workspace("shop")?.open(Open::new("test", "a")).await.map(drop)?)
        };
        Simulation::new(conditions).actor("a", open).run()
    };
    let failing = |steps| {
        let run = move |seed| {
            Some((seed, careless(Conditions::seeded(seed).faults_within(steps)).err()?))
        };
        (0..40).filter_map(run).collect::<Vec<_>>()
    };
    let near = failing(3);
    let far = failing(u32::MAX);
    assert!(near.len() > far.len());
    let (seed, failure) = &near[0];
    assert!(failure.to_string().ends_with(&format!("(Conditions::seeded({seed}))")));
    assert!(!failure.run().faults().is_empty());
}

#[test]
fn a_spawned_task_gives_its_result_and_ends_with_its_actor() {
    let ticks = std::rc::Rc::new(Cell::new(0));
    let run = calm().actor("ana", async |node| {
        let (clock, ticks) = (node.clone(), ticks.clone());
        node.spawn(async move {
            loop {
                clock.sleep(HOUR).await;
                ticks.set(ticks.get() + 1);
            }
        });
        assert_eq!(node.spawn(async { 7 }).await, 7);
        assert_eq!(node.timeout(HOUR, async { 8 }).await, Some(8));
        assert_eq!(node.timeout(HOUR * 5 / 2, std::future::pending::<()>()).await, None);
        Ok(())
    });
    let sleep_on = async |node: Node| {
        node.sleep(9 * HOUR).await;
        Ok(())
    };
    run.after("later", sleep_on).run().unwrap();
    assert_eq!(ticks.get(), 2);
}

#[test]
fn a_crash_drops_what_its_actor_had_spawned() {
    let alive = std::rc::Rc::new(());
    let mut conditions = Conditions::default();
    conditions.faults = vec![(2, Fault::Crash)];
    let run = Simulation::new(conditions).actor("ana", async |node| {
        assert_eq!(std::rc::Rc::strong_count(&alive), 1);
        let held = alive.clone();
        node.spawn(async move { (std::future::pending::<()>().await, held) });
        open(node, "ana").await
    });
    assert_eq!(run.run().unwrap().timeline().matches("ana: starts").count(), 2);
}

#[test]
fn a_draw_follows_the_seed_and_is_noted_under_its_actor() {
    let timeline = |seed| {
        let mut conditions = Conditions::default();
        conditions.seed = seed;
        let draw = async |node: Node| {
            node.note(format!("drew {}", node.random(1_000_000)));
            Ok(())
        };
        Simulation::new(conditions).actor("ana", draw).run().unwrap().timeline()
    };
    assert!(timeline(1) == timeline(1) && timeline(1) != timeline(2));
    assert!(timeline(1).contains("ana: drew") && timeline(1).contains("ana: ends"));
}

#[test]
fn a_check_at_the_end_sees_the_run_and_fails_by_its_name() {
    let simulation = calm().actor("ana", async |node| open(node, "ana").await);
    let failure = simulation
        .check("quiet", |run| Err(format!("{} commits", run.commits().len())))
        .run()
        .unwrap_err();
    assert!(failure.check() == "quiet" && failure.to_string().ends_with("1 commits"), "{failure}");
}

#[test]
fn an_actor_with_chance_of_its_own_is_named_before_any_failure() {
    let runs = Cell::new(0);
    let build = || {
        calm().actor("ana", async |node| {
            open(node.clone(), "first").await?;
            runs.set(runs.get() + 1);
            node.note(format!("takes branch {}", runs.get() % 2));
            Err("no luck".into())
        })
    };
    for failure in [
        relay_sim::twice(build).err(),
        relay_sim::sweep([1], |_| build()).err(),
        explore(9, build).err(),
    ] {
        let told = failure.unwrap().to_string();
        assert!(told.starts_with("repeatable broke at step") && !told.contains("step 0"), "{told}");
        assert!(
            told.contains("takes branch 0")
                && told.contains("takes branch 1")
                && told.contains("no luck")
        );
    }
    let steady = || calm().actor("ana", async |_| Err("no luck".into()));
    assert_eq!(relay_sim::sweep([1], |_| steady()).unwrap_err().check(), "actor_succeeds");
}

#[test]
fn a_hosts_guard_runs_under_the_simulator() {
    let guarded = calm().guard(|_: &relay_core::host::Proposal<'_>| Err("not today".to_owned()));
    let claim = async |node: Node| {
        node.relay()
            .workspace("shop")?
            .attach(Open::new("test", "c1"))?
            .call(AcquireClaim::new("a"))
            .await?;
        Ok(())
    };
    assert!(guarded.actor("ana", claim).run().unwrap_err().to_string().contains("not today"));
}

#[test]
fn the_timeline_has_an_actors_commands_replies_and_errors_and_the_trace_adds_storage() {
    let simulation = calm().actor("ana", async |node| {
        let me = node.relay().workspace("shop")?.attach(Open::new("test", "ana"))?;
        me.call(AcquireClaim::new("a.rs")).await?;
        me.call(AcquireClaim::new("*.rs")).await.unwrap_err();
        let waiter = me.clone();
        node.spawn(async move { waiter.wait(HOUR).await }).await?;
        Ok(())
    });
    let run = simulation.run().unwrap();
    let timeline = run.timeline();
    let mut rest = timeline.as_str();
    for part in [
        "ana calls #1 acquire_claim {",
        "[workspace.materialised",
        "ana gets #1 {\"claim\":",
        "ana calls #2 acquire_claim {",
        "ana gets #2 ERROR invalid",
        "ana calls #3 poll",
        "ana gets #3 {",
    ] {
        rest = rest
            .split_once(part)
            .unwrap_or_else(|| panic!("no {part} in its place:\n{timeline}"))
            .1;
    }
    assert!(!timeline.contains("loads") && run.trace().contains("loads"));
}

#[test]
fn a_sweep_shrinks_a_failure_to_the_one_fault_that_matters_and_keeps_its_seed() {
    let build = |seed| {
        let work = async |node: Node| {
            _ = open(node.clone(), "ana").await;
            open(node, "ben").await.or(Ok(()))
        };
        Simulation::new(Conditions::seeded(seed).faults_within(20)).actor("ana", work).check(
            "no crash",
            |run| {
                if run.faults().contains(&Fault::Crash) { Err("it crashed".into()) } else { Ok(()) }
            },
        )
    };
    let is_busy = |&seed: &u64| build(seed).run().is_err_and(|it| it.run().faults().len() > 4);
    let seed = (0..).find(is_busy).unwrap();
    let failure = relay_sim::sweep([seed], build).unwrap_err();
    let Conditions { faults, schedule, engines, .. } = failure.conditions();
    assert_eq!((&faults[..], &schedule[..], *engines), (&[(0, Fault::Crash)][..], &[][..], 1));
    assert_eq!((failure.check(), failure.seed()), ("no crash", Some(seed)));
}

#[test]
fn a_hosts_own_row_lands_with_its_call_or_not_at_all() {
    let outcomes = RefCell::new(BTreeSet::new());
    let outcome = relay_sim::sweep(0..100, |seed| {
        let table = HostTable::new();
        let written = table.clone();
        let outcomes = &outcomes;
        Simulation::new(Conditions::seeded(seed).faults_within(15))
            .actor("host", async move |node| {
                let host = node.relay().workspace("shop")?.as_host();
                let refused = table.insert(|_| Err("the disk is full".into()));
                host.call_with(AddJob::new("Never"), refused).await.unwrap_err();
                let row = table.insert(|reply: JobReply| Ok(reply.job.id));
                _ = host.call_with(AddJob::new("Perhaps"), row).await;
                Ok(())
            })
            .after("auditor", async move |node| {
                let jobs = node.relay().workspace("shop")?.call(ListJobs::new()).await?.jobs;
                assert!(jobs.iter().all(|job| job.title == "Perhaps"));
                assert_eq!(Vec::from_iter(jobs.iter().map(|job| job.id.clone())), written.rows());
                outcomes.borrow_mut().insert(jobs.len());
                Ok(())
            })
    });
    outcome.unwrap();
    assert!(outcomes.take().is_superset(&[0, 1].into()));
}
