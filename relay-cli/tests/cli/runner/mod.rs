//! `relay work`, with real git and real processes.

mod acp;
mod bounds;
mod landing;
mod refusals;
mod restarts;

use std::{fs, path::Path, process::Command};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::machine::{Machine, Ran, Running, eventually, finish};

/// Runs the job's own script from the home folder. Without one, it writes a file named for the job.
const AGENT: &str = r#"
key=$(sed -n 's/^  "key": "\(.*\)",$/\1/p' "$RELAY_JOB")
echo run >>"$HOME/$key.runs"
run=$(wc -l <"$HOME/$key.runs")
cp "$RELAY_JOB" "$HOME/$key.$run.json"
await() { until [ -e "$HOME/$1" ]; do sleep 0.05; done; }
if [ -e "$HOME/$key.sh" ]; then . "$HOME/$key.sh"; else echo "$key" >>"$key.txt"; fi
"#;

/// A repository with a backlog.
struct Shop(Machine);

impl std::ops::Deref for Shop {
    type Target = Machine;

    fn deref(&self) -> &Machine {
        &self.0
    }
}

impl Shop {
    fn new() -> Self {
        let shop = Self::on(Machine::new().with_repository());
        shop.configure("");
        shop
    }

    fn on(machine: Machine) -> Self {
        machine.write("home/.gitconfig", "[user]\nname = Ana\nemail = ana@example.com\n");
        machine.write("home/agent.sh", AGENT);
        Self(machine)
    }

    /// With one job for each key, which is followed by any more of its table.
    fn with_jobs(jobs: &[&str]) -> Self {
        let shop = Self::new();
        shop.plan(jobs);
        shop
    }

    fn plan(&self, jobs: &[&str]) {
        let table = |job: &&str| {
            let (key, rest) = job.split_once(' ').unwrap_or((job, ""));
            format!("[[job]]\nkey = '{key}'\ntitle = 'Do {key}'\n{rest}\n")
        };
        self.write("home/plan.toml", &String::from_iter(jobs.iter().map(table)));
        self.json(&["jobs", "apply", self.path("home/plan.toml").to_str().unwrap()]);
    }

    /// The config's `[work]` table. A job that fails once has failed.
    fn configure(&self, work: &str) {
        let agent = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/runner/acp_agent.py");
        let scripted = format!("[work.agents.scripted]\ncommand = ['python3', {agent:?}]");
        let config = format!("[limits]\njob_attempts = 1\n[work]\n{work}\n{scripted}\n");
        self.write("home/.config/relay/config.toml", &config);
    }

    fn script(&self, key: &str, script: &str) {
        self.write(&format!("home/{key}.sh"), script);
    }

    fn command(&self, flags: &[&str]) -> Command {
        let mut command = self.relay(&[&["work"], flags].concat());
        if !flags.contains(&"--agent") {
            command.args(["--", "sh"]).arg(self.path("home/agent.sh"));
        }
        command
    }

    fn start(&self, flags: &[&str]) -> Running {
        Running::start(&mut self.command(flags))
    }

    /// Runs `relay work`, which must end with this code.
    #[track_caller]
    fn work(&self, flags: &[&str], code: i32) -> Ran {
        let ran = self.start(flags).end();
        assert_eq!(ran.code, code, "{}{}", ran.out, ran.err);
        ran
    }

    #[track_caller]
    fn git_says(&self, words: &[&str]) -> String {
        let ran = self.git(words);
        assert_eq!(ran.code, 0, "{ran:?}");
        ran.out.trim_end().to_owned()
    }

    #[track_caller]
    fn landed_file(&self, name: &str) -> String {
        self.git_says(&["show", &format!("relay/done:{name}")])
    }

    /// The keys of the jobs in the target, in the order in which they landed.
    fn landed(&self) -> Vec<String> {
        let subjects =
            self.git_says(&["log", "--first-parent", "--reverse", "--format=%s", "relay/done"]);
        let key =
            |subject: &str| Some(subject.strip_prefix("Land ")?.split_once(':')?.0.to_owned());
        subjects.lines().filter_map(key).collect()
    }

    fn job(&self, key: &str) -> Value {
        self.json(&["jobs", "show", key])["job"].clone()
    }

    /// What the agent was given at its `run`th run on a job.
    fn given(&self, key: &str, run: u32) -> Value {
        self.read(&format!("home/{key}.{run}.json")).parse().unwrap()
    }

    fn log(&self, key: &str, attempt: u32) -> String {
        let work = fs::read_dir(self.path("home/.local/state/relay/work")).unwrap();
        let logs = work.into_iter().next().unwrap().unwrap().path().join("logs");
        let id = self.job(key)["id"].as_str().unwrap().to_owned();
        fs::read_to_string(logs.join(format!("{key}-{id}.{attempt}.log"))).unwrap()
    }

    /// The handles of all agents' sessions.
    fn agents(&self) -> Vec<Value> {
        let mut sessions = self.json(&["who", "--all"])["sessions"].as_array().unwrap().clone();
        sessions.retain(|session| session["kind"] == "agent");
        sessions.iter().map(|session| session["handle"].clone()).collect()
    }

    fn runs(&self, key: &str) -> usize {
        self.read(&format!("home/{key}.runs")).lines().count()
    }

    /// The first line that appears in a file of the home folder.
    fn await_line(&self, name: &str) -> String {
        eventually(|| {
            let text = fs::read_to_string(self.path("home").join(name)).ok()?;
            Some(text.split_once('\n')?.0.to_owned())
        })
    }

    fn answer_the_question(&self, answer: &str) -> String {
        let pending = || {
            let listed = self.json(&["questions"]);
            listed["questions"].as_array()?.iter().find(|it| it["state"] == "pending").cloned()
        };
        let question = eventually(pending);
        let ran = self.at_terminal(&["answer", question["question_id"].as_str().unwrap(), answer]);
        assert_eq!(ran.code, 0, "{ran:?}");
        question["question"].as_str().unwrap().to_owned()
    }
}

fn signal(running: &Running, signal: Signal) {
    kill_process(Pid::from_child(&running.0), signal).unwrap();
}

fn is_running(pid: &str) -> bool {
    let pid = Pid::from_raw(pid.parse().unwrap()).unwrap();
    rustix::process::test_kill_process(pid).is_ok()
}

#[test]
fn the_demo_lands_its_five_jobs_through_a_failed_check() {
    let machine = Machine::new();
    let ran = finish(machine.relay(&["work", "--demo"]).env("TMPDIR", machine.path("home")), "");
    assert_eq!(ran.code, 0, "{ran:?}");
    assert!(ran.out.contains("sent back: the check failed"), "{}", ran.out);
    assert_eq!(ran.out.matches(" Land ").count(), 5, "{}", ran.out);
}
