//! A backlog that is drained by workers who keep being killed.

use std::collections::BTreeMap;

use relay_core::{AddJob, Event, EventKind, JobId, JobStatus, ReadJob};

use crate::{
    kills::setting,
    site::{Site, follow, until},
    worker::Confirmed,
};

on_both_stores!(eight_workers_killed_at_random_do_each_of_500_jobs_exactly_once);

const JOBS: usize = 500;

/// For each job that is done, the attempts that the log says did it.
fn done(events: &[Event]) -> BTreeMap<&JobId, Vec<u64>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for event in events {
        if let EventKind::JobChanged { job_id, status: JobStatus::Done, attempt, .. } = &event.kind
        {
            found.entry(job_id).or_default().push(*attempt);
        }
    }
    found
}

fn eight_workers_killed_at_random_do_each_of_500_jobs_exactly_once(site: &Site) {
    let mut dice = fastrand::Rng::with_seed(setting("RELAY_TEST_SEED", 1));
    let team = site.team();
    let mut jobs: Vec<JobId> = Vec::new();
    for nth in 0..JOBS {
        let earlier = (nth % 5 == 4).then(|| jobs[dice.usize(..nth)].clone());
        let job = AddJob::new("Work").resources([format!("src/{}", dice.u8(..40))]).after(earlier);
        jobs.push(team.call(job).unwrap().job.id);
    }

    let mut started = 0;
    let mut start = || {
        started += 1;
        let mut worker = site.worker(&format!("w{started}"));
        worker.order("work");
        worker
    };
    let mut workers = [(); 8].map(|()| start());
    let mut confirmed = Confirmed::new();
    let mut events = Vec::new();
    let mut wait_for = |count: usize| {
        until(|| {
            while follow(&team, &mut events) {}
            done(&events).len() >= count
        });
    };
    let kills = usize::try_from(setting("RELAY_TEST_KILLS", 30)).unwrap();
    for kill in 1..=kills {
        wait_for(kill * (JOBS - 20) / kills);
        let victim = &mut workers[dice.usize(..8)];
        victim.kill();
        confirmed.append(&mut victim.confirmed);
        *victim = start();
    }
    wait_for(JOBS);
    for worker in &mut workers {
        worker.kill();
        confirmed.append(&mut worker.confirmed);
    }

    let events = site.events();
    let done = done(&events);
    assert!(done.len() == JOBS && done.values().all(|attempts| attempts.len() == 1));
    for (who_and_job, evidence) in &confirmed {
        let job = team.call(ReadJob::new(who_and_job.split_once(' ').unwrap().1)).unwrap().job;
        assert_eq!(job.evidence.as_ref(), Some(evidence), "{who_and_job}");
    }
    let taken_again = done.values().filter(|attempts| attempts[0] > 1).count();
    println!("{kills} kills, after which {taken_again} jobs were taken again");
    assert!(taken_again > 0 && confirmed.len() + kills + workers.len() >= JOBS);
    assert_eq!(team.doctor().unwrap().problems, []);
}
