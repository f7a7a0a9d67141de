//! The `relay` command, as a child process.

use std::{
    env,
    fmt::Display,
    fs,
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Child, ChildStdout, Command, Stdio},
};

use serde_json::{Value, json};

use crate::{Result, site::Site, team::request_id};

/// The limits of the library's callers: the command's rate limits would refuse a flood.
const CONFIG: &str = "\
[limits]
recipient_per_minute = 0
recipient_per_hour = 0
tree_per_minute = 0
tree_per_hour = 0
fan_out_per_minute = 0
approvals = false
pending_messages = 4_294_967_295

[serve.limits]
requests_per_second = 1_000_000
connections = 4_000
";

/// The `relay` that was built beside this program.
pub(crate) fn program() -> Result<PathBuf> {
    Ok(env::current_exe()?.with_file_name(format!("relay{}", env::consts::EXE_SUFFIX)))
}

/// A new home folder, with the config.
pub(crate) fn home(site: &Site) -> Result<PathBuf> {
    let home = site.file().with_extension("home");
    fs::create_dir(&home)?;
    fs::write(home.join("config.toml"), CONFIG)?;
    Ok(home)
}

/// A `relay` on the workspace `shop`.
pub(crate) fn relay(program: &Path, home: &Path, store: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(home).env_clear().env("HOME", home);
    command.env("RELAY_STORE", store).env("RELAY_WORKSPACE", "shop");
    command.env("RELAY_CONFIG", home.join("config.toml")).env("RELAY_LOG", "error");
    command
}

pub(crate) struct Running {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Running {
    fn start(program: &Path, site: &Site, store: &str, arguments: &[&str]) -> Result<Self> {
        let mut command = relay(program, &home(site)?, store);
        command.args(arguments);
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = started.map_err(|cause| {
            format!("cannot start relay ({cause}); build relay-cli in this profile")
        })?;
        let output = BufReader::new(child.stdout.take().ok_or("relay has no output")?);
        Ok(Self { child, output })
    }

    /// Starts `relay serve`, and gives its address.
    pub(crate) fn serve(site: &Site, store: &str) -> Result<(Self, String)> {
        Self::serve_with(&program()?, site, store)
    }

    pub(crate) fn serve_with(program: &Path, site: &Site, store: &str) -> Result<(Self, String)> {
        let flags = ["--json", "serve", "--listen", "127.0.0.1:0"];
        let mut server = Self::start(program, site, store, &flags)?;
        let announced: Value = serde_json::from_str(&server.hear()?)?;
        let address = announced["url"].as_str().and_then(|url| url.strip_prefix("http://"));
        let address = address.ok_or("the server gave no address")?.to_owned();
        Ok((server, address))
    }

    /// Starts `relay mcp` for one conversation, and greets it.
    pub(crate) fn mcp(site: &Site, store: &str, conversation: &str, more: &[&str]) -> Result<Self> {
        let flags =
            [&["mcp", "--harness", "benchmark", "--native-id", conversation], more].concat();
        let mut server = Self::start(&program()?, site, store, &flags)?;
        let client = json!({"name": "benchmark", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        let greeting = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello});
        server.tell(&greeting.to_string())?;
        server.hear()?;
        server.tell(r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#)?;
        Ok(server)
    }

    /// Any refusal is an error.
    pub(crate) fn call_tool(&mut self, name: &str, arguments: impl Display) -> Result<String> {
        let id = request_id();
        let params = format!(r#"{{"name":"{name}","arguments":{arguments}}}"#);
        self.tell(&format!(
            r#"{{"jsonrpc":"2.0","id":"{id}","method":"tools/call","params":{params}}}"#
        ))?;
        let reply = self.hear()?;
        let is_sound = reply.contains(r#""result":"#) && !reply.contains(r#""isError":true"#);
        if is_sound { Ok(reply) } else { Err(reply.into()) }
    }

    fn tell(&mut self, line: &str) -> Result {
        let mut input = self.child.stdin.as_ref().ok_or("relay has no input")?;
        Ok(input.write_all(format!("{line}\n").as_bytes())?)
    }

    fn hear(&mut self) -> Result<String> {
        let mut line = String::new();
        self.output.read_line(&mut line)?;
        Ok(line)
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
