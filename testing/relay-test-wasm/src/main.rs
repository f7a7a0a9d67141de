//! A question and a job, on a relay that takes nothing from an operating system.

use std::process::ExitCode;

use relay_core::{
    AddJob, Answer, Ask, Check, JobStatus, Open, Relay, Result, TakeJob, Timestamp, blocking,
    host::{ManualClock, SeededRandom},
};
use relay_store_memory::MemoryStore;

/// WebAssembly has no output, so this returns 40, and one more for each of the two that went right.
fn main() -> Result<ExitCode> {
    let clock = ManualClock::new(Timestamp::from_millis(1_800_000_000_000));
    let relay = Relay::builder_with(MemoryStore::new(), clock, SeededRandom::new(1)).build();
    let team = blocking::Relay::from(relay).workspace("shop")?;
    let lead = team.open(Open::new("wasm", "lead"))?;
    let worker = team.open(Open::new("wasm", "worker"))?;

    let question = lead.call(Ask::new(worker.id(), "Is tenant_id nullable?"))?;
    worker.call(Answer::new(question.message_id, "No."))?;
    let is_answered = lead.call(Check::new())?.inbox.messages.iter().any(|it| it.text == "No.");

    lead.call(AddJob::new("Add tenant_id").resources(["db/**"]))?;
    let mut is_done = false;
    if let Some(job) = worker.call(TakeJob::new())?.job {
        is_done = worker.call(job.submit("It migrates"))?.job.status == JobStatus::Done;
    }
    Ok(ExitCode::from(u8::from(is_answered) + u8::from(is_done) + 40))
}
