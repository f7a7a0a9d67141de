//! The `relay` command, as a child process.

use std::{
    env, fs,
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

use serde_json::Value;

use crate::{Result, site::Site};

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
";

/// The `relay` that was built beside this program.
pub(crate) fn program() -> Result<std::path::PathBuf> {
    Ok(env::current_exe()?.with_file_name(format!("relay{}", env::consts::EXE_SUFFIX)))
}

pub(crate) struct Running {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Running {
    /// Starts the `relay` that was built beside this program, on the workspace `shop`.
    pub(crate) fn start(site: &Site, store: &str, arguments: &[&str]) -> Result<Self> {
        let program = program()?;
        let home = site.file().with_extension("home");
        fs::create_dir(&home)?;
        fs::write(home.join("config.toml"), CONFIG)?;
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&home).env_clear().env("HOME", &home);
        command.env("RELAY_STORE", store).env("RELAY_WORKSPACE", "shop");
        command.env("RELAY_CONFIG", home.join("config.toml")).env("RELAY_LOG", "warn");
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = started.map_err(|cause| {
            format!("cannot start relay ({cause}); build relay-cli in this profile")
        })?;
        let output = BufReader::new(child.stdout.take().ok_or("relay has no output")?);
        Ok(Self { child, output })
    }

    /// Starts `relay serve`, and gives its address.
    pub(crate) fn serve(site: &Site, store: &str) -> Result<(Self, String)> {
        let mut server = Self::start(site, store, &["--json", "serve", "--listen", "127.0.0.1:0"])?;
        let announced: Value = serde_json::from_str(&server.hear()?)?;
        let address = announced["url"].as_str().and_then(|url| url.strip_prefix("http://"));
        let address = address.ok_or("the server gave no address")?.to_owned();
        Ok((server, address))
    }

    pub(crate) fn tell(&mut self, line: &str) -> Result {
        let mut input = self.child.stdin.as_ref().ok_or("relay has no input")?;
        Ok(input.write_all(format!("{line}\n").as_bytes())?)
    }

    pub(crate) fn hear(&mut self) -> Result<String> {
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
