//! A worker under the simulator: two bugs in a hand-written loop are found, shrunk and replayed, and
//! the library's own loop is clean.
//!
//! Run it with `cargo run -p relay-sim --example own_worker`.

use std::time::Duration;

use relay_core::{AddJob, Client, Command, ErrorCode, Open, ReadBacklog, Result, TakeJob};
use relay_sim::{ActorResult, Conditions, Failure, Fault, Node, Simulation, sweep};

const JOBS: u32 = 3;
const WORK: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Bug {
    /// Each try of a take has a request id of its own, so a lost reply leaves a job taken unawares.
    NewIdForEachTry,
    /// It does not open its session as it starts, and so is not given back the job that it held.
    NoRecovery,
}

/// Calls until the relay gives a verdict.
async fn retry<C: Command>(me: &Client, command: impl Fn() -> C) -> Result<C::Reply> {
    loop {
        match me.call(command()).await {
            Err(error) if error.is_retryable() => {}
            verdict => return verdict,
        }
    }
}

async fn by_hand(node: Node, name: &str, bug: Option<Bug>) -> ActorResult {
    let conversation = Open::new("example", name);
    let me = node.relay().workspace("shop")?.attach(conversation.clone())?;
    if bug != Some(Bug::NoRecovery) {
        retry(&me, || conversation.clone()).await?;
    }
    let new_id = || node.random(u64::MAX).to_string();
    loop {
        let id = new_id();
        let take = || match bug {
            Some(Bug::NewIdForEachTry) => TakeJob::new().request_id(new_id()),
            _ => TakeJob::new().request_id(id.as_str()),
        };
        let Some(job) = retry(&me, take).await?.job else { return Ok(()) };
        node.sleep(WORK).await;
        match retry(&me, || job.submit("Done").request_id(format!("{id} done"))).await {
            Err(error) if error.code() != ErrorCode::Conflict => return Err(error.into()),
            _ => {}
        }
    }
}

async fn by_library(node: Node, name: &str) -> ActorResult {
    let me = node.relay().workspace("shop")?.attach(Open::new("example", name))?;
    let worker = me.worker(TakeJob::new().until_done(true));
    let working = worker.run(async |job| {
        node.sleep(WORK).await;
        job.submit("Done").await?;
        Ok(())
    });
    Ok(working.await?)
}

/// Two workers share a few jobs.
fn night<'a>(
    seed: u64,
    worker: impl AsyncFn(Node, &str) -> ActorResult + Copy + 'a,
) -> Simulation<'a> {
    Simulation::new(Conditions::seeded(seed).faults_within(150))
        .before("lead", async |node| {
            for number in 1..=JOBS {
                node.relay().workspace("shop")?.call(AddJob::new(format!("Job {number}"))).await?;
            }
            Ok(())
        })
        .actor("ana", async move |node| worker(node, "ana").await)
        .actor("ben", async move |node| worker(node, "ben").await)
        .after("lead", async |node| {
            match node.relay().workspace("shop")?.call(ReadBacklog::new()).await?.counts.done {
                JOBS => Ok(()),
                done => Err(format!("only {done} of {JOBS} jobs are done").into()),
            }
        })
}

/// Finds a bug, and checks that the conditions which it was shrunk to bring the same run back.
fn find(bug: Bug) -> Failure {
    let worker = async move |node, name: &str| by_hand(node, name, Some(bug)).await;
    let Err(failure) = sweep(0..500, |seed| night(seed, worker)) else {
        unreachable!("{bug:?} was never caught")
    };
    let replayed = night(0, worker).under(failure.conditions().clone()).run();
    assert!(replayed.is_err_and(|again| again.run().trace() == failure.run().trace()));
    println!("{}{bug:?}: {failure}\n", failure.run().timeline());
    failure
}

fn main() -> ActorResult {
    let failure = find(Bug::NewIdForEachTry);
    assert_eq!(failure.run().faults(), [Fault::Partition]);
    assert!(failure.run().timeline().contains("ERROR outcome_unknown"));

    let failure = find(Bug::NoRecovery);
    assert!(matches!(
        failure.run().faults()[..],
        [Fault::Crash | Fault::Cancel(_) | Fault::Abandon(_)]
    ));

    sweep(0..100, |seed| night(seed, async |node, name: &str| by_hand(node, name, None).await))?;
    sweep(0..500, |seed| night(seed, by_library))?;
    println!("With neither bug it is clean, and so is the library's worker in 500 seeds.");
    Ok(())
}

#[test]
fn both_bugs_are_found_shrunk_and_replayed_and_the_librarys_worker_is_clean() {
    main().unwrap();
}
