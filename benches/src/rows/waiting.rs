//! What waiting costs, and how soon it ends.

use std::{
    sync::mpsc,
    thread,
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use cpu_time::ProcessTime;
use relay_core::{
    Acknowledge, Check, Post,
    blocking::{SessionClient, Workspace},
    port::Store,
};
use relay_store_memory::MemoryStore;
use relay_store_postgres::PostgresOptions;
use relay_store_sqlite::SqliteStore;
use tokio::task::JoinSet;

use super::Figures;
use crate::{
    Result,
    figure::{Figure, Ratio, Spread, Target::AtMost, percentile},
    site::Site,
    team::{self, Caller, TEXT, conversation, in_threads, request_id},
    timing::times,
    worker::{Worker, workspace_at},
};

const PATIENCE: Duration = Duration::from_secs(600);

fn crowd(team: &Workspace, count: usize) -> Result<Vec<SessionClient>> {
    (0..count).map(|nth| Ok(team.open(conversation(&format!("idle-{nth}")))?)).collect()
}

/// Sessions that wait, each in an async task, until this is dropped.
struct Waiters(JoinSet<()>);

impl Waiters {
    fn start(site: &Site, sessions: &[SessionClient]) -> Result<Self> {
        let mut tasks = JoinSet::new();
        for session in sessions {
            let client = session.as_async().clone();
            tasks.spawn_on(async move { drop(client.wait(PATIENCE).await) }, site.runtime.handle());
        }
        // Each first takes a look at its inbox, which is not part of waiting. Waiters that are
        // still busy after ten seconds are measured as they are.
        for _ in 0..site.scaled(20, 0) {
            let cpu = ProcessTime::try_now()?;
            thread::sleep(Duration::from_millis(500));
            if cpu.try_elapsed()? < Duration::from_millis(10) {
                break;
            }
        }
        Ok(Self(tasks))
    }

    fn finish(mut self) -> Result {
        self.0.try_join_next().map_or(Ok(()), |_| Err("a waiter stopped waiting".into()))
    }
}

/// The time of a send while 1,000 other sessions wait, and while they only exist.
fn beside_waiters<S: Store>(site: &Site, store: impl Fn() -> Result<S>) -> Result<[Spread; 2]> {
    let open = || -> Result<_> {
        let team = team::workspace(team::builder(store()?))?;
        Ok((crowd(&team, site.scaled(1_000, 10))?, Caller::open(&team, "agent", 1)?))
    };
    let (sessions, watched) = open()?;
    let (_, alone) = open()?;
    let waiters = Waiters::start(site, &sessions)?;
    let times =
        times(site, [&mut |end| in_threads(&watched, end), &mut |end| in_threads(&alone, end)])?;
    waiters.finish().map(|()| times)
}

pub(super) fn idle_waiters(site: &Site) -> Figures {
    let ratio = |name, what, [with, without]: [_; 2]| Ratio::new(name, what, "µs", with, without);
    let on_sqlite = beside_waiters(site, || Ok(SqliteStore::open(site.file())?))?;
    let in_memory = beside_waiters(site, || Ok(MemoryStore::new()))?;
    let what = "A blocking send on SQLite while 1,000 sessions wait, against none";
    Ok(vec![
        ratio("idle_waiters", what, on_sqlite).aiming(AtMost(1.2)),
        ratio("idle_waiters_memory", "The same in memory", in_memory).aside(),
    ])
}

/// Runs `measure` with the name, the title and the address of a new store of each SQL kind.
fn on_both(site: &Site, measure: impl Fn(&str, &str, &str) -> Figures) -> Figures {
    let mut figures = measure("sqlite", "SQLite", &site.file().to_string_lossy())?;
    if let Some(schema) = site.schema() {
        figures.extend(measure("postgres", "PostgreSQL", schema.url())?);
    }
    Ok(figures)
}

pub(super) fn idle_cpu(site: &Site) -> Figures {
    on_both(site, |name, title, store| {
        let team = workspace_at(store, &PostgresOptions::new())?;
        let sessions = crowd(&team, site.scaled(1_000, 10))?;
        let cost = |(suffix, who, sessions)| {
            let waiters = Waiters::start(site, sessions)?;
            let wall = Instant::now();
            let cpu = ProcessTime::try_now()?;
            thread::sleep(Duration::from_millis(site.scaled(3_000, 20)));
            let share = cpu.try_elapsed()?.as_secs_f64() / wall.elapsed().as_secs_f64();
            waiters.finish()?;
            let name = format!("idle_cpu_{name}{suffix}");
            let what = format!("{who} on {title}");
            Ok(Figure::amount(&name, &what, share * 1e3, "ms of CPU a second"))
        };
        let crowds =
            [("", "One idle waiter", &sessions[..1]), ("_1000", "1,000 idle waiters", &sessions)];
        crowds.into_iter().map(cost).collect()
    })
}

/// Milliseconds on a clock that all processes share.
fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64() * 1e3
}

/// Reports once when it is ready, and then the time at which each of `count` waits ended.
pub(super) fn answer_wakes(team: &Workspace, count: u64, report: impl Fn(f64)) -> Result {
    let sleeper = team.open(conversation("sleeper"))?;
    report(0.0);
    for _ in 0..count {
        if sleeper.wait(Duration::from_secs(60))?.timed_out {
            return Err("no message woke the waiter".into());
        }
        let woke_at = now();
        let read = sleeper.call(Check::new())?.inbox.messages.into_iter();
        sleeper.call(Acknowledge::new().message_ids(read.map(|message| message.id)))?;
        report(woke_at);
    }
    Ok(())
}

/// From the start of each send to the end of its recipient's wait.
fn latencies(
    team: &Workspace,
    count: u64,
    mut woke_at: impl FnMut() -> Result<f64>,
) -> Result<Vec<f64>> {
    let sender = team.open(conversation("sender"))?;
    let one = |nth: u64| {
        // The waiter gets time to fall asleep, and the sends fall all over any polling interval.
        thread::sleep(Duration::from_micros(3_000 + nth * 7_919 % 25_000));
        let sent_at = now();
        sender.call(Post::note(TEXT).to(["sleeper"]).request_id(request_id()))?;
        Ok(woke_at()? - sent_at)
    };
    (0..count).map(one).collect()
}

pub(super) fn wake(site: &Site) -> Figures {
    let count = site.scaled(200, 3);
    on_both(site, |name, title, store| {
        let team = workspace_at(store, &PostgresOptions::new())?;
        let (times, heard) = mpsc::channel();
        let near = thread::scope(|scope| {
            let team = &team;
            scope.spawn(move || answer_wakes(team, count, |time| _ = times.send(time)));
            heard.recv()?;
            latencies(team, count, || Ok(heard.recv()?))
        })?;
        let mut worker = Worker::start(&["wait", store, &count.to_string()])?;
        let far = latencies(&team, count, || worker.hear())?;

        let mut figures = Vec::new();
        if name == "sqlite" {
            let what = "A wake-up across processes on SQLite, against one in a process";
            let ratio =
                Ratio::new("wake_sqlite_remote", what, "ms", Spread::of(&far), Spread::of(&near));
            figures.push(ratio.aiming(AtMost(2.0)));
        }
        for (key, place, samples) in
            [("local", "in one process", near), ("remote", "across processes", far)]
        {
            for (rank, statistic) in [(50, "median"), (99, "p99")] {
                figures.push(Figure::amount(
                    &format!("wake_{name}_{key}_{statistic}"),
                    &format!("Wake-up {place} on {title}, {statistic}"),
                    percentile(&samples, rank),
                    "ms",
                ));
            }
        }
        Ok(figures)
    })
}
