//! The library's worker, a step at a time.

use std::{sync::Arc, thread};

use futures_lite::FutureExt;
use relay_core::{
    Error, Result, TakeJob, blocking,
    worker::{Interruption, Worker},
};
use serde_json::Value;

use crate::{
    Cancel, Handle, Style,
    handle::{Caller, Engine, Target},
    json::{Success, read, take},
    operations::{take_span, unknown},
};

#[derive(Debug)]
pub(crate) struct Working {
    engine: Arc<Engine>,
    pub worker: Worker,
    forgotten: Cancel,
}

/// One that no one holds any more stops renewing, and so is taken for dead.
impl Drop for Working {
    fn drop(&mut self) {
        self.forgotten.cancel();
    }
}

pub(crate) fn start(caller: &Caller, take: TakeJob) -> Target {
    let worker = caller.client.worker(take);
    let forgotten = Cancel::default();
    let renewal = worker.renewal();
    match &caller.engine.life {
        Some(life) => drop(life.node.spawn(renewal)),
        // The language's own thread is busy with the job, and may hold its global lock.
        None => {
            let forgotten = forgotten.clone();
            thread::spawn(move || blocking::block_on(renewal.or(forgotten.cancelled())));
        }
    }
    Target::Worker(Arc::new(Working { engine: caller.engine.clone(), worker, forgotten }))
}

fn name(interruption: Interruption) -> &'static str {
    match interruption {
        Interruption::Cancelled => "cancelled",
        Interruption::Stopping => "stopping",
        _ => "lost",
    }
}

pub(crate) fn run_now(style: Style, target: &Target, operation: &str) -> Result<Success> {
    match (target, operation) {
        (Target::Worker(working), "stop") => working.worker.stop(),
        (Target::Job(_, job), "interruption") => {
            return Ok(Success::of(style, job.interruption().map(name)));
        }
        _ => return Err(unknown()),
    }
    Ok(Success::NOTHING)
}

pub(crate) async fn run(
    handle: &Handle,
    target: &Target,
    operation: &str,
    mut arguments: Value,
) -> Result<Success> {
    let style = handle.style;
    let outcome = match (target, operation) {
        (Target::Worker(working), "next_job") => match working.worker.next().await? {
            Some(job) => handle
                .making(Success::of(style, job.taken()), Target::Job(working.engine.clone(), job)),
            None => Ok(Success::NOTHING),
        },
        (Target::Worker(working), "close_worker") => {
            working.worker.close().await.map(|()| Success::NOTHING)
        }
        (Target::Job(_, job), "step") => {
            arguments["job_id"] = job.id.as_str().into();
            arguments["attempt"] = job.attempt.into();
            job.make(read(style, arguments)?).await.map(|mut reply| {
                // The loop gives that job next, and it is dear to decode twice.
                reply.next = None;
                Success::of(style, reply)
            })
        }
        (Target::Job(_, job), "abandon") => {
            job.abandon(take::<String>(&mut arguments, "reason")?).await.map(|()| Success::NOTHING)
        }
        (Target::Job(engine, job), "wait_for_interruption") => {
            let timeout = take_span(&mut arguments, "timeout")?;
            let timed_out = async {
                engine.relay.clock().sleep(timeout).await;
                None
            };
            Ok(Success::of(
                style,
                async { Some(name(job.interrupted().await)) }.or(timed_out).await,
            ))
        }
        _ => Err(unknown()),
    };
    outcome.map_err(Error::for_the_wire)
}
