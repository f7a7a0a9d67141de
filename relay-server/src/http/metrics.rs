//! Counts for operators. No label names a workspace or a member, and only a queue's name comes from a request.

use std::time::Instant;

use axum::{
    extract::{MatchedPath, Request, State},
    http::header::CONTENT_TYPE,
    middleware::Next,
    response::{IntoResponse, Response},
};
use prometheus_client::{
    collector::Collector,
    encoding::{DescriptorEncoder, EncodeMetric, text::encode},
    metrics::{
        counter::{ConstCounter, Counter},
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use relay_core::Relay;

use super::Server;

type Labels<const N: usize> = [(&'static str, String); N];

pub(super) struct Metrics {
    registry: Registry,
    requests: Family<Labels<2>, Counter>,
    seconds: Family<Labels<1>, Histogram, fn() -> Histogram>,
    queue_jobs: Family<Labels<2>, Gauge>,
    queues_read_at: parking_lot::Mutex<Option<Instant>>,
    pub connections: Gauge,
    pub refused_connections: Counter,
    pub timer_failures: Counter,
}

impl Metrics {
    pub(super) fn new(relay: Relay) -> Self {
        let mut metrics = Self {
            registry: Registry::with_prefix("relay"),
            requests: Family::default(),
            seconds: Family::new_with_constructor(|| {
                Histogram::new(exponential_buckets(0.001, 4.0, 9))
            }),
            queue_jobs: Family::default(),
            queues_read_at: parking_lot::Mutex::default(),
            connections: Gauge::default(),
            refused_connections: Counter::default(),
            timer_failures: Counter::default(),
        };
        let Self {
            registry,
            requests,
            seconds,
            connections,
            refused_connections,
            timer_failures,
            queue_jobs,
            ..
        } = &mut metrics;
        registry.register("queue_jobs", "Unfinished jobs, over all workspaces", queue_jobs.clone());
        registry.register("requests", "Requests answered", requests.clone());
        registry.register("request_seconds", "Time to answer, with any wait", seconds.clone());
        registry.register("connections", "Open connections", connections.clone());
        registry.register("refused_connections", "Past the limit", refused_connections.clone());
        registry.register("timer_failures", "Ticks and sweeps that failed", timer_failures.clone());
        registry.register_collector(Box::new(EngineCounters(relay)));
        metrics
    }

    /// It reads every workspace, so however often it is asked it does that only now and then.
    async fn read_queues(&self, relay: &Relay) {
        const FRESH: std::time::Duration = std::time::Duration::from_secs(10);
        const QUEUES: usize = 100;
        {
            let mut read_at = self.queues_read_at.lock();
            if read_at.is_some_and(|at| at.elapsed() < FRESH) {
                return;
            }
            *read_at = Some(Instant::now());
        }
        let Ok(depths) = relay.queue_depths().await else { return };
        self.queue_jobs.clear();
        for (queue, counts) in depths.into_iter().take(QUEUES) {
            // A label's text is not escaped.
            let queue = queue.replace(|c: char| !c.is_alphanumeric() && !"-_./:".contains(c), "_");
            let relay_core::JobCounts {
                waiting, ready, taken, blocked, submitted, landing, ..
            } = counts;
            for (status, count) in [
                ("waiting", waiting),
                ("ready", ready),
                ("taken", taken),
                ("blocked", blocked),
                ("submitted", submitted),
                ("landing", landing),
            ] {
                let labels = [("queue", queue.clone()), ("status", status.to_owned())];
                self.queue_jobs.get_or_create(&labels).inc_by(count.into());
            }
        }
    }

    pub(super) fn encode(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = encode(&mut text, &self.registry);
        text
    }
}

#[derive(Debug)]
struct EngineCounters(Relay);

impl Collector for EngineCounters {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> std::fmt::Result {
        let counters = self.0.counters();
        for (name, help, value) in [
            ("calls", "Calls decided", counters.calls as f64),
            ("refusals", "Calls that got an error", counters.refusals as f64),
            ("lost_jobs", "Jobs that their takers lost", counters.lost_jobs as f64),
            ("batches", "Batches that they were decided in", counters.batches as f64),
            ("transactions", "Transactions begun", counters.transactions as f64),
            ("commits", "Commits sent to the store", counters.commits as f64),
            ("conflicts", "Batches decided again", counters.conflicts as f64),
            ("cache_hits", "Reads that the cache answered", counters.cache_hits as f64),
            ("cache_misses", "Reads that went to the store", counters.cache_misses as f64),
            ("lock_waits", "Write locks asked for", counters.lock_waits as f64),
            ("lock_wait_seconds", "Time waited for those", counters.lock_wait.as_secs_f64()),
            ("timers", "Timers run", counters.timers as f64),
            ("timer_lag_seconds", "How late those were run", counters.timer_lag.as_secs_f64()),
        ] {
            let counter = ConstCounter::new(value);
            counter.encode(encoder.encode_descriptor(
                name,
                help,
                None,
                counter.metric_type(),
            )?)?;
        }
        Ok(())
    }
}

pub(super) async fn observe(
    State(server): State<Server>,
    request: Request,
    next: Next,
) -> Response {
    let path = request.extensions().get::<MatchedPath>().map_or("", MatchedPath::as_str);
    let path = path.strip_suffix("/{command}").unwrap_or(path);
    let is_route = |name: &&str| name.starts_with(char::is_alphabetic);
    let is_file =
        |name: &&str| path.strip_suffix(name).is_some_and(|rest| rest.ends_with("/room/"));
    let name = path.rsplit('/').next().filter(|name| is_route(name) && !is_file(name));
    let route = ("route", name.unwrap_or("page").to_owned());
    let started = Instant::now();
    let response = next.run(request).await;
    let metrics = &server.0.metrics;
    let status = response.status();
    tracing::debug!(route = route.1, status = status.as_u16(), "answered");
    metrics.requests.get_or_create(&[route.clone(), ("status", status.as_str().to_owned())]).inc();
    metrics.seconds.get_or_create(&[route]).observe(started.elapsed().as_secs_f64());
    response
}

pub(super) async fn publish(State(server): State<Server>) -> impl IntoResponse {
    server.0.metrics.read_queues(&server.0.relay).await;
    let kind = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    ([(CONTENT_TYPE, kind)], server.metrics())
}
