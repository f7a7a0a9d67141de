//! The functions that every call goes through, each alone. Run with `cargo bench -p relay-benches`.
#![allow(missing_docs, reason = "criterion's macros write public functions")]
#![allow(clippy::unwrap_used, reason = "a broken fixture ends the run")]

use std::hint::black_box;

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use relay_core::{
    Check, Discover, Event, Open, Post, ReadEvents, Timestamp,
    blocking::{Relay, SessionClient, Workspace},
    host::{Redactor, StandardRedactor},
};
use relay_store_memory::MemoryStore;
use serde_json::json;

const PROSE: &str = "I moved the login handler into auth/session.rs and kept the old path as a \
    re-export. The migration for tenant_id is not merged yet, so please hold your changes.";

/// A workspace in memory with this many sessions besides the two that it returns.
fn team(others: usize) -> (Workspace, SessionClient, SessionClient) {
    let team = Relay::new(MemoryStore::new()).workspace("shop").unwrap();
    let open = |name: &str| team.open(Open::new("benchmark", name).focus(PROSE)).unwrap();
    for nth in 0..others {
        drop(open(&format!("other-{nth}")));
    }
    let sender = open("sender");
    let reader = open("reader");
    (team, sender, reader)
}

fn send(from: &SessionClient, to: &SessionClient, nth: usize) {
    from.call(Post::note(PROSE).to([to.id()]).request_id(format!("req-{nth}"))).unwrap();
}

fn text(criterion: &mut Criterion) {
    let secret = format!("{PROSE} It connects with password = \"correct horse battery\".");
    for (name, text) in [("redact/prose", PROSE), ("redact/secret", &secret)] {
        criterion.bench_function(name, |b| b.iter(|| StandardRedactor.redact(black_box(text))));
    }
    let time = Timestamp::from_millis(1_800_000_000_250);
    criterion.bench_function("encode/time", |b| b.iter(|| serde_json::to_vec(black_box(&time))));

    let (team, sender, reader) = team(0);
    send(&sender, &reader, 0);
    let event = team.call(ReadEvents::new()).unwrap().events.pop().unwrap();
    let json = serde_json::to_string(&event).unwrap();
    criterion.bench_function("encode/event", |b| b.iter(|| serde_json::to_vec(black_box(&event))));
    criterion.bench_function("decode/event", |b| {
        b.iter(|| serde_json::from_str::<Event>(black_box(&json)).unwrap());
    });
}

fn calls(criterion: &mut Criterion) {
    criterion.bench_function("call/100 sends", |b| {
        let hundred = |(_, from, to): &mut (_, _, _)| (0..100).for_each(|nth| send(from, to, nth));
        b.iter_batched_ref(|| team(0), hundred, BatchSize::PerIteration);
    });

    let (_, sender, reader) = team(100);
    for nth in 0..10 {
        send(&sender, &reader, nth);
    }
    criterion.bench_function("call/retried send", |b| b.iter(|| send(&sender, &reader, 0)));
    for (name, session) in [("call/empty check", &sender), ("call/check of 10", &reader)] {
        criterion.bench_function(name, |b| b.iter(|| session.call(Check::new()).unwrap()));
    }
    criterion.bench_function("call/discovery among 100", |b| {
        b.iter(|| sender.call(Discover::new().topic("login")).unwrap());
    });
    criterion.bench_function("tool/check of 10", |b| {
        b.iter(|| assert!(!reader.call_tool("relay_check", json!({})).is_error()));
    });
}

criterion_group!(hot, text, calls);
criterion_main!(hot);
