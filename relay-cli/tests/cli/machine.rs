//! A scratch home and project in which `relay` runs with nothing of the real environment.

use std::{
    fs,
    io::{Read, Write},
    path::PathBuf,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use rustix::pty;
use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct Machine(TempDir);

#[derive(Debug)]
pub(crate) struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Machine {
    pub(crate) fn new() -> Self {
        let machine = Self(tempfile::tempdir().unwrap());
        machine.write("shop/.git/HEAD", "ref: refs/heads/main\n");
        fs::create_dir(machine.path("home")).unwrap();
        machine
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(relative)
    }

    pub(crate) fn write(&self, relative: &str, text: &str) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub(crate) fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// Any program, in the project's folder.
    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("shop")).env_clear();
        command.env("HOME", self.path("home")).env("USER", "ana").env("PATH", "/usr/bin:/bin");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub(crate) fn git(&self, arguments: &[&str]) -> Ran {
        let identity = ["-c", "user.name=Ana", "-c", "user.email=ana@example.com"];
        finish(self.program("git").args(identity).args(arguments), "")
    }

    /// Makes the project a real repository, with one commit.
    pub(crate) fn with_repository(self) -> Self {
        self.write("shop/api/README", "");
        for arguments in [&["init", "--quiet"][..], &["add", "."], &["commit", "-m", "Start"]] {
            assert_eq!(self.git(arguments).code, 0);
        }
        self
    }

    pub(crate) fn relay(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_relay"));
        command.args(arguments);
        command
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Ran {
        finish(&mut self.relay(arguments), "")
    }

    /// Runs a command as a person does, with a terminal for its input and output.
    pub(crate) fn at_terminal(&self, arguments: &[&str]) -> Ran {
        Self::on_terminal(self.relay(arguments))
    }

    pub(crate) fn on_terminal(mut command: Command) -> Ran {
        let flags = pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY;
        let screen = pty::openpt(flags).unwrap();
        pty::grantpt(&screen).and_then(|()| pty::unlockpt(&screen)).unwrap();
        let name = pty::ptsname(&screen, Vec::new()).unwrap().into_string().unwrap();
        let terminal = || fs::File::options().read(true).write(true).open(&name).unwrap();
        let child = command.stdin(terminal()).stdout(terminal()).spawn().unwrap();
        // It holds the terminal open, and the screen would never come to an end.
        drop(command);
        let mut out = Vec::new();
        let _ends_with_an_error_on_linux = fs::File::from(screen).read_to_end(&mut out);
        Ran { out: String::from_utf8(out).unwrap().replace("\r\n", "\n"), ..collect(child) }
    }

    /// What a command that must succeed prints under `--json`.
    #[track_caller]
    pub(crate) fn json(&self, arguments: &[&str]) -> Value {
        self.run(&[&["--json"], arguments].concat()).json()
    }
}

pub(crate) fn finish(command: &mut Command, input: &str) -> Ran {
    let mut child = command.spawn().unwrap();
    let _it_may_not_read = child.stdin.take().unwrap().write_all(input.as_bytes());
    collect(child)
}

fn collect(child: Child) -> Ran {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

impl Ran {
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        assert_eq!(self.code, 0, "{self:?}");
        serde_json::from_str(&self.out).unwrap()
    }

    #[track_caller]
    pub(crate) fn assert_failed(&self, code: i32, explanation: &str) {
        assert!(self.code == code && self.err.contains(explanation), "{self:?}");
        assert_eq!(self.out, "");
    }
}

/// A process that ends with its test.
pub(crate) struct Running(pub Child);

impl Running {
    pub(crate) fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap())
    }

    /// Waits for it to end by itself.
    pub(crate) fn end(mut self) -> Ran {
        let code = eventually(|| self.0.try_wait().unwrap()).code().unwrap();
        let out = std::io::read_to_string(self.0.stdout.take().unwrap()).unwrap();
        Ran { code, out, err: std::io::read_to_string(self.0.stderr.take().unwrap()).unwrap() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _it_may_have_ended = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[track_caller]
pub(crate) fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < Duration::from_secs(120), "it never happened");
        thread::sleep(Duration::from_millis(50));
    }
}
