//! One life of an actor: from its start until it ends, or a fault drops it.

use std::{
    sync::{
        Arc, OnceLock,
        mpsc::{self, Receiver, Sender},
    },
    time::Duration,
};

use relay_core::{Process, Result};
use relay_sim::{ActorResult, Node};
use serde_json::Value;

use super::{Event, Events};
use crate::{
    Handle, Reply, Style,
    family::Family,
    handle::{Engine, Target},
    json::{Success, take},
    operations::unknown,
};

/// How long the simulator stands still for an actor, in real time.
const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) type Calls = Sender<Message>;

#[derive(Debug)]
pub(crate) enum Message {
    Call {
        handle: Handle,
        operation: String,
        arguments: String,
        reply: async_channel::Sender<Reply>,
    },
    End {
        error: Option<String>,
    },
}

/// Has the simulator make a call. It is cancelled if the actor is dropped.
pub(crate) async fn ask(
    calls: &Calls,
    handle: Handle,
    operation: String,
    arguments: String,
) -> Reply {
    let (reply, replied) = async_channel::bounded(1);
    drop(calls.send(Message::Call { handle, operation, arguments, reply }));
    replied.recv().await.unwrap_or_else(|_| Reply::cancelled())
}

pub(crate) fn end(calls: &Calls, error: Option<String>) -> Result<Success> {
    drop(calls.send(Message::End { error }));
    Ok(Success::NOTHING)
}

#[derive(Clone, Debug)]
pub(crate) struct Life {
    pub node: Node,
    process: Arc<OnceLock<Process>>,
}

impl Life {
    pub(crate) fn run_now(
        &self,
        style: Style,
        operation: &str,
        arguments: &mut Value,
    ) -> Result<Success> {
        Ok(match operation {
            "process" => Success::of(style, self.process.get_or_init(|| self.node.start_process())),
            "random" => Success::of(style, self.node.random(take(arguments, "below")?)),
            "note" => {
                self.node.note(take::<String>(arguments, "text")?);
                Success::of(style, ())
            }
            _ => return Err(unknown()),
        })
    }
}

/// Whatever ends a life, the language lets go of its engine and has stopped running it.
struct Ending {
    life: Life,
    family: Arc<Family>,
    messages: Receiver<Message>,
    is_running: bool,
}

impl Drop for Ending {
    fn drop(&mut self) {
        // A call that is dropped unanswered is cancelled.
        while self.is_running
            && matches!(self.messages.recv_timeout(PATIENCE), Ok(Message::Call { .. }))
        {}
        drop(self.family.close());
        if let Some(process) = self.life.process.get() {
            self.life.node.end_process(process);
        }
    }
}

pub(super) async fn act(style: Style, node: Node, actor: usize, events: &Events) -> ActorResult {
    let (calls, messages) = mpsc::channel();
    let life = Life { node, process: Arc::default() };
    let engine = Engine {
        relay: life.node.relay().clone(),
        clock: None,
        dialect: None,
        life: Some(life.clone()),
    };
    let relay = Handle::found(style, Family::simulated(calls), Target::Relay(Arc::new(engine)))?;
    let mut ending = Ending { life, family: relay.family.clone(), messages, is_running: false };
    events.try_send((Event::Start { actor }, Some(relay))).map_err(|_| "the sweep was given up")?;
    loop {
        ending.is_running = false;
        let silent = |_| "it made no call for two minutes of real time; sleep with its node, and wait only on the relay";
        match ending.messages.recv_timeout(PATIENCE).map_err(silent)? {
            Message::Call { handle, operation, arguments, reply } => {
                ending.is_running = true;
                drop(reply.try_send(handle.run_here(&operation, &arguments).await));
            }
            Message::End { error } => return error.map_or(Ok(()), |error| Err(error.into())),
        }
    }
}
