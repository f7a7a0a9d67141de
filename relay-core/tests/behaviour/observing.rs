//! Counters and spans.

use std::{
    fmt::Write,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_lite::future::zip;
use relay_core::*;
use tracing::{Event, Metadata, Subscriber, field::Field, span};

use crate::{faulty::*, world::*};

on_every_store![counters_show_batches_conflicts_the_cache_locks_and_late_timers];

fn counters_show_batches_conflicts_the_cache_locks_and_late_timers(world: World) {
    let (world, store) = world.faulty();
    let [a, _b] = world.agents(["a", "b"]);
    a.call(AcquireClaim::new("a").lease_seconds(10)).unwrap();
    world.advance(25);
    let before = world.relay.counters();

    store.plan([Fault::Conflict, Fault::StallsBefore]);
    let note = || a.as_async().call(Post::note("Hello"));
    let mut all = Box::pin(zip(note(), zip(note(), note())));
    store.drive(&mut all, |script| script.stalled);
    store.release();
    drop(finish(all));

    let after = world.relay.counters();
    let grown = |count: fn(&Counters) -> u64| count(&after) - count(&before);
    assert_eq!([grown(|it| it.calls), grown(|it| it.batches), grown(|it| it.conflicts)], [3, 2, 1]);
    assert_eq!([grown(|it| it.commits), grown(|it| it.lock_waits)], [3, 3]);
    assert_eq!((after.timers, after.timer_lag), (1, Duration::from_secs(15)));
    assert!(grown(|it| it.cache_hits) > 0 && grown(|it| it.cache_misses) > 0);
}

/// Writes down every span and event, with all of its fields.
#[derive(Clone, Default)]
struct Recorder(Arc<Mutex<String>>);

impl Recorder {
    fn write(&self) -> impl FnMut(&Field, &dyn std::fmt::Debug) {
        |field, value| write!(self.0.lock().unwrap(), " {field}={value:?}").unwrap()
    }
}

impl Subscriber for Recorder {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, span: &span::Attributes<'_>) -> span::Id {
        write!(self.0.lock().unwrap(), "\n{}", span.metadata().name()).unwrap();
        span.record(&mut self.write());
        span::Id::from_u64(1)
    }

    fn event(&self, event: &Event<'_>) {
        event.record(&mut self.write());
    }

    fn record(&self, _: &span::Id, values: &span::Record<'_>) {
        values.record(&mut self.write());
    }

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}

#[test]
fn spans_name_each_call_batch_and_store_operation_and_hold_no_text_or_secret() {
    let world = World::memory();
    let token = world.team.call(Enrol::new("Bo").tokens(true)).unwrap().agent_token.unwrap();
    let recorder = Recorder::default();
    // With one subscriber, tracing lets whichever thread first reaches a span decide for all.
    let _second = tracing::Dispatch::new(Recorder::default());
    tracing::subscriber::with_default(recorder.clone(), || {
        let me = world.team.with_token(&token).open(conversation("a").focus("PRIVATE")).unwrap();
        me.call(Post::note("PRIVATE").request_id("PRIVATE")).unwrap();
    });
    let log = recorder.0.lock().unwrap();
    for line in ["relay.call workspace=shop command=\"post\"", "relay.batch workspace=shop calls=1"]
    {
        assert!(log.contains(line), "{log}");
    }
    assert!(
        ["begin", "load", "commit"].iter().all(|name| log.contains(&format!("relay.store.{name}"))),
        "{log}"
    );
    assert!(!log.contains("PRIVATE") && !log.contains("rly_"), "{log}");
}
