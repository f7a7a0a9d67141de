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
        let name = harness.name().to_uppercase().replace('-', "_");
        let program = provided(&format!("RELAY_TEST_{name}"))?;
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

    fn last_file_in(&self, folder: &str) -> PathBuf {
        let files = walkdir::WalkDir::new(self.path(folder)).into_iter().flatten();
        let is_transcript = |path: &PathBuf| path.extension().is_some_and(|it| it == "jsonl");
        files.map(walkdir::DirEntry::into_path).filter(is_transcript).max().unwrap()
    }

    fn newest_rollout(&self) -> PathBuf {
        self.last_file_in("home/.codex/sessions")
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

fn real_claude_conversation() -> Option<Transcript> {
    let jail = Jail::new(Harness::CLAUDE_CODE)?;
    let input = json!({ "command": "echo FIRST_ARGUMENT | sed s/ARGUMENT/RESULT/" });
    let script = json!([{ "item": { "name": "Bash", "input": input } }, { "say": "FIRST_ANSWER" }]);
    fs::write(jail.path("script.json"), script.to_string()).unwrap();
    jail.run(&["-p", "FIRST_PROMPT"]);
    fs::remove_file(jail.path("script.json")).unwrap();
    jail.run(&["--continue", "-p", "SECOND_PROMPT"]);
    Some(Transcript::load(jail.last_file_in("home/.claude/projects")).unwrap())
}

#[test]
fn claude_code_and_a_handoff_give_a_long_folder_the_same_name() {
    let Some(jail) = Jail::new(Harness::CLAUDE_CODE) else { return };
    let folder = jail.path("work").join("語😀".repeat(30)).join("deep".repeat(30));
    fs::create_dir_all(&folder).unwrap();
    let mut run =
        Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("../scripts/clients/run"));
    run.arg("claude-code").arg(jail.root.path()).args(["env", "-C"]).args([&folder, &jail.program]);
    assert!(run.args(["-p", "hello"]).output().unwrap().status.success());
    let theirs = jail.last_file_in("home/.claude/projects");
    let ours =
        Handoff::to(Harness::CLAUDE_CODE).build(&Transcript::load(&theirs).unwrap()).unwrap();
    assert_eq!(jail.path("home/.claude").join(&ours.files[0].path).parent(), theirs.parent());
}

/// Follows the artifact's own start, with only the words that make the client run unattended.
fn assert_history_reaches_the_model(harness: Harness, before: &[&str], after: &[&str]) {
    let Some(from_codex) = real_codex_conversation() else { return };
    let Some(from_claude) = real_claude_conversation() else { return };
    for (nth, source) in [read(&claude_conversation()), from_codex, from_claude].iter().enumerate()
    {
        let Some(jail) = Jail::new(harness) else { return };
        let artifact = Handoff::to(harness).cwd(jail.path("work")).build(source).unwrap();
        let out = match harness.name() {
            "codex" => "home/.codex",
            "claude-code" => "home/.claude",
            _ => "out",
        };
        let start = artifact.write(jail.path(out)).unwrap();
        if let Some(Step::Import { args, .. }) = &start.first {
            jail.run(&args.iter().map(String::as_str).collect::<Vec<_>>());
        }
        let args: Vec<&str> = start.args.iter().map(String::as_str).collect();
        jail.run(&[before, &args, after, &["NEXT_PROMPT"]].concat());

        let log = fs::read_to_string(jail.path("model.log")).unwrap();
        let request =
            log.lines().filter(|line| line.contains("NEXT_PROMPT")).max_by_key(|it| it.len());
        let request = request.unwrap();
        let mut marks = vec![
            "FIRST_PROMPT",
            "FIRST_ARGUMENT",
            "FIRST_RESULT",
            "FIRST_ANSWER",
            "SECOND_PROMPT",
            "NEXT_PROMPT",
        ];
        if nth == 0 {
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
fn claude_code_continues_a_handed_off_conversation() {
    assert_history_reaches_the_model(Harness::CLAUDE_CODE, &[], &["-p"]);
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
