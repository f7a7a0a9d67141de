//! The simulator, with actors that are written in the binding's language.
//!
//! It runs on a thread of its own, and stands still whenever the language is running: while that
//! sets a scene, and from an actor's reply to its next call. So a seed decides a run, as in Rust.

mod actor;

use std::{
    sync::mpsc::{self, Receiver, Sender},
    thread,
};

pub(crate) use actor::{Calls, Life, ask, end};
use relay_core::{Error, ErrorCode, Limits, Result};
use relay_sim::{Conditions, Simulation};
use serde::{Deserialize, Serialize};

use crate::{Handle, Style, json::Success};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Options {
    seeds: Vec<u64>,
    faults_within: u32,
    limits: Option<Limits>,
}

/// The actors of one run.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Scene {
    actors: Vec<(Stage, String)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stage {
    Before,
    Race,
    After,
}

/// What the simulator wants of the language next.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Event {
    /// Set the scene afresh, and say what actors it has.
    Scene,
    /// Run this one of them, on the relay that comes with the event.
    Start {
        actor: usize,
    },
    Passed,
    Failed {
        seed: u64,
        check: String,
        problem: String,
        timeline: String,
    },
}

type Events = async_channel::Sender<(Event, Option<Handle>)>;

#[derive(Debug)]
pub(crate) struct Sweep {
    events: async_channel::Receiver<(Event, Option<Handle>)>,
    scenes: Sender<Scene>,
}

impl Sweep {
    pub(crate) fn start(style: Style, options: Options) -> Result<Self> {
        let (tell, events) = async_channel::unbounded();
        let (scenes, hear) = mpsc::channel();
        let simulator = thread::Builder::new().name("relay-sim".to_owned()).stack_size(16 << 20);
        let started = simulator.spawn(move || run(style, &options, &tell, &hear));
        started.map_err(|cause| {
            Error::new(ErrorCode::Unavailable, format!("cannot start a thread: {cause}"))
        })?;
        Ok(Self { events, scenes })
    }

    pub(crate) fn define(&self, scene: Scene) -> Result<Success> {
        self.scenes.send(scene).map_err(|_| stopped())?;
        Ok(Success::NOTHING)
    }

    pub(crate) async fn next_event(&self, style: Style) -> Result<Success> {
        let (event, handle) = self.events.recv().await.map_err(|_| stopped())?;
        Ok(Success(Success::of(style, event).0, handle))
    }
}

fn stopped() -> Error {
    Error::new(ErrorCode::Closed, "the simulator has stopped")
}

fn run(style: Style, options: &Options, events: &Events, scenes: &Receiver<Scene>) {
    // Its faults are in the timeline, and are no news for the host's log.
    let _quiet = tracing::subscriber::set_default(tracing::subscriber::NoSubscriber::new());
    let seeds = options.seeds.iter().copied().take_while(|_| !events.is_closed());
    let outcome = relay_sim::sweep(seeds, |seed| {
        let _then_no_scene_comes = events.try_send((Event::Scene, None));
        let conditions = Conditions::seeded(seed).faults_within(options.faults_within);
        let mut simulation =
            Simulation::new(conditions).limits(options.limits.clone().unwrap_or_default());
        for (nth, (stage, name)) in scenes.recv().unwrap_or_default().actors.into_iter().enumerate()
        {
            let body = async move |node| actor::act(style, node, nth, events).await;
            simulation = match stage {
                Stage::Before => simulation.before(&name, body),
                Stage::Race => simulation.actor(&name, body),
                Stage::After => simulation.after(&name, body),
            };
        }
        simulation
    });
    let event = match outcome {
        Ok(()) => Event::Passed,
        Err(failure) => Event::Failed {
            seed: failure.seed().unwrap_or_default(),
            check: failure.check().to_owned(),
            problem: failure.to_string(),
            timeline: failure.run().timeline(),
        },
    };
    let _no_one_is_listening = events.try_send((event, None));
}
