//! Users' own actors.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
    time::Duration,
};

use relay_core::{AcquireClaim, ListClaims, Open, ReadSession, SessionState};
use relay_sim::{ActorResult, Conditions, Fault, Node, Simulation, StoreKind, explore};

const HOUR: Duration = Duration::from_secs(3_600);

fn calm() -> Simulation<'static> {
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
