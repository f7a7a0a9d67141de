//! The ways in which a user reaches one workspace, each as a session of its own.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Instant,
};

use relay_core::blocking::{SessionClient, Workspace};
use serde_json::{Value, json};

use super::{Feature, world::request};
use crate::{
    Result, command,
    command::Running,
    http::{Agent, Connection},
    site::Site,
    team::{agent_token, conversation},
    worker::{self, Worker},
};

#[derive(Clone, Copy, Debug)]
pub(super) enum Interface {
    Library,
    Command,
    Mcp,
    Hook,
    Http,
    Python,
    Node,
}

impl Interface {
    pub(super) const ALL: [Self; 7] =
        [Self::Library, Self::Command, Self::Mcp, Self::Hook, Self::Http, Self::Python, Self::Node];
}

pub(super) struct Interfaces<'a> {
    site: &'a Site,
    store: &'a str,
    home: PathBuf,
    library: SessionClient,
    mcp: Running,
    _server: Running,
    http: (Connection, Agent),
    python: Option<Worker>,
    node: Option<Worker>,
}

impl<'a> Interfaces<'a> {
    pub(super) fn start(site: &'a Site, store: &'a str, team: &Workspace) -> Result<Self> {
        team.open(conversation("command"))?;
        let agent =
            Agent { workspace: "shop".into(), token: agent_token(team)?, name: "http".into() };
        let (server, address) = Running::serve(site, store)?;
        let binding = |program: &str, script: &str| {
            let mut command = Command::new(program);
            command.arg(Path::new(worker::BINDINGS).join(script)).arg(store);
            worker::has_bindings().then(|| Worker::of(command)).transpose()
        };
        Ok(Self {
            site,
            store,
            home: command::home(site)?,
            library: team.open(conversation("library"))?,
            mcp: Running::mcp(site, store, "mcp", &["--tools", "core,work,team,attention"])?,
            _server: server,
            http: (site.runtime.block_on(Connection::to(&address))?, agent),
            python: binding("python3", "python/bench_calls.py")?,
            node: binding("node", "node/bench-calls.js")?,
        })
    }

    /// The milliseconds of one use, if this interface has the feature.
    pub(super) fn time(&mut self, interface: Interface, feature: &Feature) -> Result<Option<f64>> {
        let started = Instant::now();
        let steps = match interface {
            Interface::Library => each(&feature.calls, |(command, arguments)| {
                Ok(self.library.call(request(command, arguments)?).map(drop)?)
            }),
            Interface::Command => each(&feature.commands, |line| {
                self.run(["--as", "command"].into_iter().chain(line.split(' ')), "")
            }),
            Interface::Mcp => each(&feature.tools, |(tool, arguments)| {
                self.mcp.call_tool(tool, arguments).map(drop)
            }),
            Interface::Hook => each(&feature.hooks, |event| {
                let mut event = event.clone();
                event["session_id"] = "hook".into();
                self.run(["hook", "codex"], &event.to_string())
            }),
            Interface::Http => each(&feature.calls, |(command, arguments)| {
                let (connection, agent) = &mut self.http;
                let fields = format!(r#""command":"{command}","arguments":{arguments}"#);
                self.site.runtime.block_on(connection.call(agent, &fields)).map(drop)
            }),
            Interface::Python => return in_child(&mut self.python, &feature.calls),
            Interface::Node => return in_child(&mut self.node, &feature.calls),
        };
        Ok((steps? > 0).then(|| started.elapsed().as_secs_f64() * 1e3))
    }

    fn run<'w>(&self, words: impl IntoIterator<Item = &'w str>, input: &str) -> Result {
        let mut command = command::relay(&command::program()?, &self.home, self.store);
        command.args(words).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn()?;
        child.stdin.take().ok_or("relay has no input")?.write_all(input.as_bytes())?;
        let output = child.wait_with_output()?;
        // A hook exits with 0 whatever goes wrong.
        let is_sound = output.status.success() && (input.is_empty() || output.stderr.is_empty());
        if is_sound { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
    }
}

/// Returns how many steps there were.
fn each<T>(steps: &[T], step: impl FnMut(&T) -> Result) -> Result<usize> {
    steps.iter().try_for_each(step).map(|()| steps.len())
}

/// The child times the calls itself.
fn in_child(child: &mut Option<Worker>, calls: &[(String, Value)]) -> Result<Option<f64>> {
    let Some(child) = child else { return Ok(None) };
    child.tell(json!(calls))?;
    child.hear().map(Some)
}
