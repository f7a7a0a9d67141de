//! The rows. Each gives its own figure, and any that belong beside it.

mod bindings;
mod fleet;
mod footprint;
mod history;
mod jobs;
mod peers;
mod processes;
mod runner;
mod scaling;
mod sends;
mod served;
mod waiting;
mod year;

use relay_store_postgres::PostgresOptions;

use crate::{Result, figure::Figure, site::Site, worker};

type Figures = Result<Vec<Figure>>;
type Row = (&'static str, fn(&Site) -> Figures);

pub(crate) const ROWS: &[Row] = &[
    ("sqlite_send", sends::sqlite),
    ("sqlite_send_64", sends::sqlite_64),
    ("sqlite_fairness", processes::sqlite_fairness),
    ("postgres_send", sends::postgres),
    ("postgres_send_32", sends::postgres_32),
    ("memory_send", sends::memory),
    ("server_send_64", served::server_sqlite),
    ("server_send_32_postgres", served::server_postgres),
    ("mcp_send", served::mcp),
    ("bindings", bindings::sends),
    ("drain_python", peers::python),
    ("drain_node_postgres", peers::node),
    ("idle_waiters", waiting::idle_waiters),
    ("scope_size", scaling::scope),
    ("schedule_tick", scaling::schedules),
    ("job_take_size", jobs::take_size),
    ("job_take_held_up", jobs::take_held_up),
    ("plan_size", jobs::plan_size),
    ("job_cycle", jobs::cycle),
    ("job_take_64", jobs::take_64),
    ("runner_cost", runner::cost),
    ("runner_workers", runner::workers),
    ("wake", waiting::wake),
    ("idle_cpu", waiting::idle_cpu),
    ("postgres_shared", processes::postgres_shared),
    ("server_workspaces", fleet::against_release),
    ("servers", fleet::by_servers),
    ("bytes_per_message", footprint::bytes_per_message),
    ("memory_workspaces", footprint::memory_workspaces),
    ("year", year::year),
    // Last, since the disk is busy for a while with the file that it writes.
    ("history", history::history),
];

/// Does the part of a row that runs in a [`worker::Worker`].
pub(crate) fn work(job: &[String]) -> Result {
    let store = std::env::var(worker::STORE)?;
    let say = |number: f64| println!("{number}");
    match job.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["send", prefix, callers] => processes::send(&store, prefix, callers.parse()?),
        ["wait", count] => {
            let team = worker::workspace_at(&store, &PostgresOptions::new())?;
            waiting::answer_wakes(&team, count.parse()?, say)
        }
        ["fill", count] => footprint::fill_workspaces(&store, count.parse()?, say),
        _ => Err("no such job".into()),
    }
}
