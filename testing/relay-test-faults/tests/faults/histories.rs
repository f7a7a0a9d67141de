//! What racing processes were told, under kills, held to the simulator's model.

use std::{
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use relay_core::*;
use relay_sim::Recording;
use serde_json::{Value, json};

use crate::{kills::setting, site::Site, worker::Worker};

on_both_stores!(what_killed_processes_were_told_has_an_order_that_the_model_explains);

const AGENTS: [&str; 3] = ["ana", "ben", "cy"];
const FILES: [&str; 3] = ["file:src/a", "file:src/b", "file:src/**"];
const CALLS_EACH: usize = 24;
const NOW_MILLIS: i64 = 1_800_000_000_000;

/// The model does not know the backlog's notices, so mail and jobs take turns.
#[derive(Clone, Copy)]
enum Theme {
    Mail,
    Jobs,
}

/// One workspace's history.
struct Round<'a> {
    site: &'a Site,
    workspace: String,
    theme: Theme,
    recording: Mutex<Recording>,
    processes: AtomicUsize,
    unanswered: AtomicUsize,
}

/// One agent, through however many processes it takes.
struct Agent<'a> {
    round: &'a Round<'a>,
    name: &'static str,
    conversation: String,
    generation: u64,
    process: (usize, Worker),
    dice: fastrand::Rng,
    question: String,
    job: (String, u64),
}

impl Round<'_> {
    fn start_process(&self) -> (usize, Worker) {
        let number = self.processes.fetch_add(1, Relaxed);
        let mut worker = self.site.worker(&format!("w{number}"));
        worker.ask(&format!("stop-clock {NOW_MILLIS} {}", self.workspace)).unwrap();
        (number, worker)
    }
}

impl<'a> Agent<'a> {
    fn open(round: &'a Round<'a>, name: &'static str, dice: fastrand::Rng) -> Self {
        let mut agent = Self {
            round,
            name,
            conversation: name.to_owned(),
            generation: 0,
            process: round.start_process(),
            dice,
            question: "msg_0_none".to_owned(),
            job: ("job_0_none".to_owned(), 1),
        };
        agent.call(Open::new("test", name).session_id(name).into(), None).unwrap().unwrap();
        agent
    }

    /// Gives nothing if its process was killed before it answered.
    fn call(&mut self, request: Request, kill_after: Option<Duration>) -> Option<Result<Value>> {
        let from = Some(self.conversation.as_str()).filter(|_| request.name() != "open");
        let (number, worker) = &mut self.process;
        let call = self.round.recording.lock().unwrap().begin(*number, from, request.clone());
        let answer = worker.call(&json!([from, request]).to_string(), kill_after);
        let result = answer.map(|line| serde_json::from_str::<Result<Value>>(&line).unwrap());
        match &result {
            Some(result) => self.round.recording.lock().unwrap().end(call, result.clone()),
            None => _ = self.round.unanswered.fetch_add(1, Relaxed),
        }
        if kill_after.is_some() {
            self.process = self.round.start_process();
        }
        result
    }

    fn next_request(&mut self, nth: usize) -> Request {
        let id = format!("{}-{nth}", self.name);
        let peer = self.dice.choice(AGENTS).unwrap();
        let file = self.dice.choice(FILES).unwrap();
        let (job, attempt) = self.job.clone();
        match (self.round.theme, self.dice.u8(..10)) {
            // After a claim with no lease the model reads no inbox, and so learns no id from one.
            (Theme::Mail, 0) => AcquireClaim::new(file).lease_seconds(600).request_id(id).into(),
            (Theme::Jobs, 0) => AcquireClaim::new(file).request_id(id).into(),
            (_, 1) => ReleaseClaim::new(file).into(),
            (_, 2) => {
                let handover = Handover::new(self.name, self.generation);
                Open::new("test", id).handover(handover).into()
            }
            (Theme::Mail, 3..=5) => Ask::new(peer, &id).request_id(id).into(),
            (Theme::Mail, 6 | 7) => Answer::new(&*self.question, &id).request_id(id).into(),
            (Theme::Mail, _) => Check::new().into(),
            (Theme::Jobs, 3 | 4) => AddJob::new(&id).resources([file]).request_id(id).into(),
            (Theme::Jobs, 5..=7) => TakeJob::new().request_id(id).into(),
            (Theme::Jobs, _) => StepJob::new(job, attempt, JobStep::Release).request_id(id).into(),
        }
    }

    fn learn(&mut self, request: &Request, reply: &Value) {
        let first = &reply["inbox"]["messages"][0];
        match (request, first["id"].as_str(), reply["job"]["id"].as_str()) {
            (Request::Open(open), ..) => {
                self.conversation = open.native_id.clone().unwrap();
                self.generation = reply["generation"].as_u64().unwrap();
            }
            (Request::Check(_), Some(message), _) => self.question = message.to_owned(),
            (Request::TakeJob(_), _, Some(job)) => {
                self.job = (job.to_owned(), reply["job"]["attempt"].as_u64().unwrap());
            }
            _ => {}
        }
    }

    /// Two of its calls meet a kill, and are made again if they had no answer.
    fn work(&mut self) {
        let doomed = [(); 2].map(|()| self.dice.usize(..CALLS_EACH));
        for nth in 0..CALLS_EACH {
            let request = self.next_request(nth);
            let delay = Duration::from_micros(self.dice.u64(..3_000));
            let first = self.call(request.clone(), doomed.contains(&nth).then_some(delay));
            if let Some(Ok(reply)) = first.or_else(|| self.call(request.clone(), None)) {
                self.learn(&request, &reply);
            }
        }
    }
}

fn what_killed_processes_were_told_has_an_order_that_the_model_explains(site: &Site) {
    let rounds = setting("RELAY_TEST_KILLS", 30).div_ceil(6);
    let mut dice = fastrand::Rng::with_seed(setting("RELAY_TEST_SEED", 1));
    let mut unanswered = 0;
    for nth in 0..rounds {
        let round = Round {
            site,
            workspace: format!("round-{nth}"),
            theme: if nth % 2 == 0 { Theme::Mail } else { Theme::Jobs },
            recording: Recording::new(Timestamp::from_millis(NOW_MILLIS)).into(),
            processes: 0.into(),
            unanswered: 0.into(),
        };
        let mut agents = AGENTS.map(|name| Agent::open(&round, name, dice.fork()));
        thread::scope(|scope| {
            for agent in &mut agents {
                scope.spawn(|| agent.work());
            }
        });
        for agent in &mut agents {
            agent.call(Check::new().into(), None).unwrap().unwrap();
            agent.call(ListClaims::new().into(), None).unwrap().unwrap();
        }
        let verdict = round.recording.lock().unwrap().is_linearisable(&Limits::default());
        assert!(verdict.unwrap_or_else(|problem| panic!("{problem}")), "the search gave up");
        unanswered += round.unanswered.load(Relaxed);
    }
    println!("{rounds} histories, in which {unanswered} calls were killed unanswered");
}
