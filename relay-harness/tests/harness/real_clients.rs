//! The real programs, run offline against a mock model by `scripts/clients`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use relay_harness::activity::{Monitor, Query, Turn};
use relay_harness::handoff::{Handoff, Step};
use relay_harness::transcript::{Message, Role, Transcript};
use relay_harness::{Harness, Home};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::fixtures::*;

const EXEC: [&str; 4] = ["exec", "--skip-git-repo-check", "--sandbox", "danger-full-access"];

struct Jail {
    harness: Harness,
    program: PathBuf,
    root: TempDir,
}

impl Jail {
    fn new(harness: Harness) -> Option<Self> {
        let program = provided(&format!("RELAY_TEST_{}", harness.name().to_uppercase()))?;
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("work")).unwrap();
        Some(Self { harness, program, root })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command =
            Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("../scripts/clients/run"));
        command.arg(self.harness.name()).arg(self.root.path()).arg(&self.program).args(args);
        command
    }

    fn run(&self, args: &[&str]) {
        let output = self.command(args).output().unwrap();
        assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
    }

    fn newest_rollout(&self) -> PathBuf {
        let files = walkdir::WalkDir::new(self.path("home/.codex/sessions")).into_iter().flatten();
        files.map(walkdir::DirEntry::into_path).filter(|it| it.is_file()).max().unwrap()
    }
}

fn tool_call() -> Value {
    let arguments = json!({ "cmd": "echo FIRST_ARGUMENT | sed s/ARGUMENT/RESULT/" }).to_string();
    json!({ "item": { "type": "function_call", "call_id": "c1", "name": "exec_command", "arguments": arguments } })
}

#[test]
fn a_live_codex_shows_a_working_turn_an_idle_one_and_a_subagent() {
    let Some(jail) = Jail::new(Harness::CODEX) else { return };
    let spawn = json!({
        "type": "function_call", "call_id": "s1", "namespace": "multi_agent_v1",
        "name": "spawn_agent", "arguments": r#"{"message":"CHILD_PROMPT"}"#,
    });
    let script = json!([
        tool_call(), { "item": spawn }, { "wait_for": jail.path("parent"), "say": "PARENT_ANSWER" },
        { "thread": "subagent", "wait_for": jail.path("child"), "say": "CHILD_ANSWER" },
    ]);
    append(&jail.path("script.json"), &script.to_string());
    let mut codex = jail
        .command(&EXEC)
        .arg("PROMPT")
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();

    let mut monitor = Monitor::new([Home::new(Harness::CODEX, jail.path("home/.codex"))]).unwrap();
    let query = Query::under([codex.id()]).unwrap();
    let mut wait_for_child = |turn| {
        let began = Instant::now();
        loop {
            let mut sessions = monitor.report(&query).sessions;
            sessions.sort_by_key(|it| it.parent_id.is_some());
            if let [parent, child] = &sessions[..]
                && child.turn == turn
            {
                assert_eq!(parent.turn, Turn::Working);
                assert_eq!(child.parent_id.as_ref(), Some(&parent.locator.native_id));
                return parent.clone();
            }
            assert!(began.elapsed() < Duration::from_secs(200), "{sessions:?}");
            std::thread::sleep(Duration::from_millis(50));
        }
    };
    wait_for_child(Turn::Working);
    append(&jail.path("child"), "");
    let parent = wait_for_child(Turn::Idle);
    append(&jail.path("parent"), "");
    assert!(codex.wait().unwrap().success());
    assert_eq!(monitor.report(&Query::all()).sessions, []);
    assert_eq!(parent.evidence.unwrap().trigger.unwrap(), "exec");

    let transcript = Transcript::load(parent.locator.path.unwrap()).unwrap();
    let prompts = transcript.messages.iter().filter(|it| it.role == Role::User);
    assert_eq!(prompts.map(Message::text).collect::<Vec<_>>(), ["PROMPT"]);
    assert!(texts(&transcript).contains(&"PARENT_ANSWER".into()));
    assert_eq!(transcript.subagents[0].call_id.as_deref(), Some("s1"));
    assert!(
        texts(&transcript.subagents[0].transcript)
            .ends_with(&["CHILD_PROMPT".into(), "CHILD_ANSWER".into()])
    );
}

/// A forked thread, so that most of its history lies in another file.
fn real_codex_conversation() -> Option<Transcript> {
    let jail = Jail::new(Harness::CODEX)?;
    fs::write(
        jail.path("script.json"),
        json!([tool_call(), { "say": "FIRST_ANSWER" }]).to_string(),
    )
    .unwrap();
    jail.run(&[&EXEC[..], &["FIRST_PROMPT"]].concat());
    fs::remove_file(jail.path("script.json")).unwrap();
    let origin = Transcript::load(jail.newest_rollout()).unwrap().locator.native_id;
    jail.run(&[&EXEC[..], &["fork", &origin, "SECOND_PROMPT"]].concat());
    jail.run(&[&EXEC[..], &["resume", &origin, "PRIVATE"]].concat());
    Some(Transcript::load(jail.newest_rollout()).unwrap())
}

/// Follows the artifact's own start, with only the words that make the client run unattended.
fn assert_history_reaches_the_model(harness: Harness, before: &[&str], after: &[&str]) {
    let Some(from_codex) = real_codex_conversation() else { return };
    for source in [read(&claude_conversation()), from_codex] {
        let Some(jail) = Jail::new(harness) else { return };
        let artifact = Handoff::to(harness).cwd(jail.path("work")).build(&source).unwrap();
        let out = if harness == Harness::CODEX { "home/.codex" } else { "out" };
        let start = artifact.write(jail.path(out)).unwrap();
        if let Some(Step::Import { args, .. }) = &start.first {
            jail.run(&args.iter().map(String::as_str).collect::<Vec<_>>());
        }
        let args: Vec<&str> = start.args.iter().map(String::as_str).collect();
        jail.run(&[before, &args, after, &["NEXT_PROMPT"]].concat());

        let log = fs::read_to_string(jail.path("model.log")).unwrap();
        let request = log.lines().rfind(|line| line.contains("NEXT_PROMPT")).unwrap();
        let mut marks = vec![
            "FIRST_PROMPT",
            "FIRST_ARGUMENT",
            "FIRST_RESULT",
            "FIRST_ANSWER",
            "SECOND_PROMPT",
            "NEXT_PROMPT",
        ];
        if source.locator.harness == Harness::CLAUDE_CODE {
            marks.insert(3, "FAILED_RESULT");
            marks.insert(6, "LAST_ARGUMENT");
        }
        let places: Vec<_> = marks.iter().map(|mark| request.find(mark)).collect();
        assert!(places[0].is_some() && places.is_sorted(), "{marks:?} are at {places:?}");
        assert!(!request.contains("PRIVATE"));
    }
}

#[test]
fn codex_continues_a_handed_off_conversation() {
    assert_history_reaches_the_model(Harness::CODEX, &EXEC, &[]);
}

#[test]
#[ignore = "run by scripts/check-handoff"]
fn opencode_continues_a_handed_off_conversation() {
    assert_history_reaches_the_model(Harness::OPENCODE, &["run"], &["--model", "mock/mock-model"]);
}

#[test]
#[ignore = "run by scripts/check-handoff"]
fn pi_continues_a_handed_off_conversation() {
    assert_history_reaches_the_model(
        Harness::PI,
        &[],
        &["--provider", "mock", "--model", "mock-model", "-p"],
    );
}

#[test]
#[ignore = "run by scripts/check-handoff"]
fn gemini_continues_a_handed_off_conversation() {
    assert_history_reaches_the_model(Harness::GEMINI, &[], &["-p"]);
}
