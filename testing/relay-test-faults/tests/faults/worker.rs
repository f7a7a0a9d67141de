//! A child process that takes orders.

use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader, Lines, Write},
    process::{Child, ChildStdout, Command, Stdio},
    time::Duration,
};

/// The id that each confirmed note was given, by its text.
pub(crate) type Confirmed = BTreeMap<String, String>;

pub(crate) struct Worker {
    name: String,
    child: Child,
    answers: Lines<BufReader<ChildStdout>>,
    pub(crate) confirmed: Confirmed,
}

impl Worker {
    pub(crate) fn start(location: &str, name: &str) -> Self {
        // With the signal ignored, a write past a size limit fails as it does on a full disk.
        let mut child = Command::new("sh")
            .args(["-c", r#"trap '' XFSZ; exec "$0" "$@""#])
            .args([env!("CARGO_BIN_EXE_relay-test-faults"), location, name])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap()).lines();
        Self { name: name.into(), child, answers, confirmed: Confirmed::new() }
    }

    /// Another process for the same conversation, which must be given the same ids.
    pub(crate) fn successor(&self, location: &str) -> Self {
        let mut successor = Self::start(location, &self.name);
        successor.confirmed = self.confirmed.clone();
        successor
    }

    pub(crate) fn order(&mut self, order: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{order}").unwrap();
    }

    /// Reads one line. It gives `None` for a confirmed note, and otherwise ends an order.
    pub(crate) fn step(&mut self) -> Option<Result<String, String>> {
        let Some(Ok(line)) = self.answers.next() else { return Some(Err("it died".into())) };
        let Some(answer) = line.strip_prefix("ok ") else { return Some(Err(line)) };
        let Some((number, id)) = answer.split_once(' ') else { return Some(Ok(answer.into())) };
        let earlier = self.confirmed.insert(format!("{} {number}", self.name), id.into());
        assert!(earlier.is_none_or(|earlier| earlier == id), "a retry of {number} got a new id");
        None
    }

    pub(crate) fn answer(&mut self) -> Result<String, String> {
        std::iter::repeat_with(|| self.step()).flatten().next().unwrap()
    }

    pub(crate) fn ask(&mut self, order: &str) -> Result<String, String> {
        self.order(order);
        self.answer()
    }

    /// Has it make one call, and gives the result unless a kill came first.
    pub(crate) fn call(&mut self, call: &str, kill_after: Option<Duration>) -> Option<String> {
        self.order(&format!("call {call}"));
        if let Some(delay) = kill_after {
            std::thread::sleep(delay);
            self.child.kill().unwrap();
        }
        let line = self.answers.next()?.unwrap();
        Some(line.strip_prefix("ok ").unwrap_or_else(|| panic!("{line}")).to_owned())
    }

    /// Orders `count` more notes. It first repeats the last that was confirmed, so that both a
    /// settled request and any doubtful one are retried.
    pub(crate) fn send(&mut self, count: usize) {
        let first = self.confirmed.len().saturating_sub(1);
        self.order(&format!("send {first} {}", self.confirmed.len() - first + count));
    }

    pub(crate) fn send_all(&mut self, count: usize) -> Result<String, String> {
        self.send(count);
        self.answer()
    }

    /// Kills it, and collects what it had confirmed.
    pub(crate) fn kill(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
        assert_eq!(self.answer(), Err("it died".into()));
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
