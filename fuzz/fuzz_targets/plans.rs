//! Any plans, applied over one another while their jobs are worked on, go in whole or not at all. A
//! dry run foretells which, a repeat changes nothing, and what went in can be finished.
#![no_main]

use libfuzzer_sys::arbitrary::{self, Arbitrary};
use relay_core::{
    blocking::{Client, Relay},
    *,
};
use relay_store_memory::MemoryStore;

const PATHS: [&str; 4] = ["src", "src/a.rs", "docs/**", "db:users"];

#[derive(Arbitrary, Debug)]
enum Act {
    Apply(Vec<Entry>),
    Take,
    Submit,
    Release,
    Split(Vec<Entry>),
    Cancel(u8),
}

#[derive(Arbitrary, Debug)]
struct Entry {
    key: u8,
    /// A bit for each of the eight keys.
    after: u8,
    path: Option<u8>,
    priority: u8,
    description: Option<String>,
}

fn key(number: u8) -> String {
    format!("k{}", number % 8)
}

fn job(entry: &Entry) -> AddJob {
    let after = (0..8).filter(|bit| entry.after >> bit & 1 == 1).map(key);
    let path = entry.path.map(|path| PATHS[usize::from(path) % PATHS.len()]);
    let mut job = AddJob::new("A job").key(key(entry.key)).after(after).resources(path);
    job.description.clone_from(&entry.description);
    job.priority(u32::from(entry.priority % 6))
}

fn backlog(host: &Client) -> Vec<Job> {
    host.call(ListJobs::new().limit(500_u32)).unwrap().jobs
}

fn apply(host: &Client, entries: &[Entry]) {
    let plan = ApplyPlan::new().jobs(entries.iter().take(8).map(job));
    let changes = |plan: ApplyPlan| {
        let applied = host.call(plan).map_err(|error| error.code())?;
        Ok::<_, ErrorCode>(Vec::from_iter(applied.jobs.iter().map(|job| job.change)))
    };
    let before = backlog(host);
    let foretold = changes(plan.clone().dry_run(true));
    assert_eq!(backlog(host), before);
    assert_eq!(changes(plan.clone()), foretold);
    if let Err(code) = foretold {
        assert_ne!(code, ErrorCode::Corrupt);
        assert_eq!(backlog(host), before);
        return;
    }
    for change in changes(plan).unwrap() {
        assert!(matches!(change, PlanChange::Unchanged | PlanChange::Finished), "{change}");
    }
}

libfuzzer_sys::fuzz_target!(|acts: Vec<Act>| {
    let team = Relay::new(MemoryStore::new()).workspace("shop").unwrap();
    let host = team.as_host();
    let worker = team.open(Open::new("fuzz", "worker")).unwrap();
    let take = || worker.call(TakeJob::new().idle(true)).unwrap().job;
    for act in acts.iter().take(24) {
        match act {
            Act::Apply(entries) => apply(&host, entries),
            Act::Take => drop(take()),
            Act::Submit => drop(worker.call(StepJob::current(JobStep::Submit).evidence("Done"))),
            Act::Release => drop(worker.call(StepJob::current(JobStep::Release))),
            Act::Split(parts) => {
                let split = StepJob::current(JobStep::Split).parts(parts.iter().take(3).map(job));
                drop(worker.call(split));
            }
            Act::Cancel(number) => {
                drop(host.call(DecideJob::new(key(*number), JobDecision::Cancel)));
            }
        }
    }

    while let Some(job) = take() {
        worker.call(job.submit("Done")).unwrap();
    }
    for job in backlog(&host) {
        assert!(job.status.is_finished() || job.stuck, "{job:?}");
    }
});
