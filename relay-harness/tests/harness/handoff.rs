use std::fs;

use relay_harness::handoff::{Branch, Handoff, LossKind, Step};
use relay_harness::transcript::{Part, Transcript};
use relay_harness::{Error, Harness};
use serde_json::json;

use crate::fixtures::*;

#[test]
fn every_target_gets_the_history_a_fresh_id_and_its_own_start() {
    let source = read(&claude_conversation());
    let out = tempfile::tempdir().unwrap();
    let expected = [
        ("claude-code", "place; claude --resume ID"),
        ("codex", "place; codex resume ID"),
        ("gemini", "gemini --session-file FILE"),
        ("goose", "goose session import FILE; goose session --resume --session-id <ID>"),
        ("grok", "place; grok --resume ID"),
        ("hermes", "hermes sessions import --from codex FILE; hermes --resume <ID>"),
        ("opencode", "opencode import FILE; opencode --session ID"),
        ("pi", "pi --session FILE"),
    ];
    assert_eq!(Harness::all().filter(|it| it.is_target()).count(), expected.len());
    for (name, command) in expected {
        let handoff = Handoff::to(name.parse().unwrap());
        let artifact = handoff.build(&source).unwrap();
        assert_ne!(artifact.native_id, handoff.build(&source).unwrap().native_id);
        let start = artifact.write(out.path()).unwrap();
        let first = match start.first {
            Some(Step::Import { program, args, .. }) => format!("{program} {}; ", args.join(" ")),
            Some(_) => "place; ".into(),
            None => String::new(),
        };
        let file = out.path().canonicalize().unwrap().join(&artifact.files[0].path);
        let shown = format!("{first}{} {}", start.program, start.args.join(" "));
        assert_eq!(
            shown.replace(file.to_str().unwrap(), "FILE").replace(&artifact.native_id, "ID"),
            command
        );

        let all: String = artifact
            .files
            .iter()
            .map(|it| fs::read_to_string(out.path().join(&it.path)).unwrap())
            .collect();
        for mark in
            ["FIRST_PROMPT", "FIRST_ARGUMENT", "FIRST_RESULT", "FAILED_RESULT", "FIRST_ANSWER"]
        {
            assert!(all.contains(mark), "{name} lost {mark}");
        }
        let is_lost = |kind| artifact.losses.iter().any(|loss| loss.kind == kind);
        assert!(
            is_lost(LossKind::Reasoning)
                && is_lost(LossKind::MissingResult)
                && !all.contains("PRIVATE")
        );
        assert_ne!(is_lost(LossKind::Image), all.contains(PIXEL), "{name}");
    }
}

#[test]
fn a_conversation_and_its_subagent_survive_a_trip_through_codex_and_back() {
    let folder = tempfile::tempdir().unwrap();
    append(&folder.path().join("s1.jsonl"), &lines(&claude_conversation()));
    append(
        &folder.path().join("s1/subagents/agent-1.jsonl"),
        &lines(&[claude("user", 4, None, json!("go"))]),
    );
    let mut transcript = Transcript::load(folder.path().join("s1.jsonl")).unwrap();
    let original = texts(&transcript);
    for target in [Harness::CODEX, Harness::CLAUDE_CODE] {
        let artifact = Handoff::to(target).build(&transcript).unwrap();
        artifact.write(folder.path()).unwrap();
        transcript = Transcript::load(folder.path().join(&artifact.files[0].path)).unwrap();
        assert_eq!(transcript.locator.native_id, artifact.native_id);
        assert_eq!(texts(&transcript), original);
        assert_eq!(texts(&transcript.subagents[0].transcript), ["go"]);
    }
}

#[test]
fn calls_get_unique_ids_and_exactly_one_result_each() {
    let call = json!([{ "type": "tool_use", "id": "k", "name": "a.b", "input": "free text" }]);
    let result = |id, text| json!([{ "type": "tool_result", "tool_use_id": id, "content": text }]);
    let source = read(&[
        claude("assistant", 1, None, call.clone()),
        claude("user", 2, Some(1), result("k", "one")),
        claude("assistant", 3, Some(2), call),
        claude("user", 4, Some(3), result("k", "two")),
        claude("user", 5, Some(4), result("stray", "three")),
    ]);
    let artifact = Handoff::to(Harness::CODEX).build(&source).unwrap();
    let lost: Vec<_> = artifact.losses.iter().map(|it| (it.kind, it.count)).collect();
    assert_eq!(lost, [(LossKind::ToolName, 2), (LossKind::OrphanResult, 1)]);
    let loaded = Transcript::read(artifact.files[0].contents.as_bytes()).unwrap();
    let results =
        loaded.messages.into_iter().flat_map(|it| it.parts).filter_map(|part| match part {
            Part::ToolResult { call_id, output, .. } => Some((call_id.unwrap() == "k", output)),
            _ => None,
        });
    assert_eq!(results.collect::<Vec<_>>(), [(true, "one".into()), (false, "two".into())]);
}

#[test]
fn a_handoff_can_be_cut_moved_or_started_from_a_summary() {
    let mut records = claude_conversation();
    records.push(claude("user", 10, Some(9), json!("SUMMARY")));
    records[9]["isCompactSummary"] = true.into();
    let source = read(&records);
    let to = Handoff::to(Harness::CLAUDE_CODE);

    let cut = to.clone().before("m8").cwd("/no/such 😀").build(&source).unwrap();
    assert!(
        cut.files[0].contents.contains("FIRST_ANSWER")
            && !cut.files[0].contents.contains("SECOND_PROMPT")
    );
    assert!(cut.files[0].path.starts_with("projects/-no-such---"));
    assert!(cut.warnings[0].contains("does not exist"));
    let short = to.clone().since_summary().build(&source).unwrap();
    assert_eq!(texts(&Transcript::read(short.files[0].contents.as_bytes()).unwrap()), ["SUMMARY"]);

    assert!(matches!(to.clone().before("m1").build(&source), Err(Error::EmptyConversation)));
    assert!(matches!(to.build(&read(&[codex_says("user", "hi")])), Err(Error::NoWorkingFolder)));
    assert!(matches!(
        Handoff::to(Harness::OPENCLAW).build(&source),
        Err(Error::Unsupported { .. })
    ));
}

#[test]
fn a_write_replaces_nothing_and_leaves_nothing_when_it_fails() {
    let out = tempfile::tempdir().unwrap();
    let artifact = Handoff::to(Harness::GROK).build(&read(&claude_conversation())).unwrap();
    let taken = out.path().join(&artifact.files[0].path);
    append(&taken, "mine");
    assert!(matches!(artifact.write(out.path()), Err(Error::Unwritable { .. })));
    assert_eq!(fs::read_to_string(&taken).unwrap(), "mine");
    assert_eq!(fs::read_dir(taken.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn a_branch_says_where_its_parent_is_and_where_it_is_frozen() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().canonicalize().unwrap().join("s1.jsonl");
    append(&path, &lines(&claude_conversation()));
    let branch = Branch::new(Transcript::load(&path).unwrap(), Some("m8"))
        .unwrap()
        .with_artifact(&Handoff::to(Harness::PI))
        .unwrap();
    assert!(branch.prompt.contains(path.to_str().unwrap()) && branch.prompt.contains("at line 7"));
    assert_eq!(branch.parent.native_id, "s1");
    assert!(!branch.artifact.unwrap().files[0].contents.contains("SECOND_PROMPT"));
}

#[test]
fn starting_from_a_summary_says_when_it_could_not() {
    let warnings = |records: &[_]| {
        Handoff::to(Harness::PI).cwd("/").since_summary().build(&read(records)).unwrap().warnings
    };
    let prompt = codex_says("user", "Plan");
    let [plain, sealed] = ["So far", ""].map(|it| codex("compacted", json!({ "message": it })));
    assert!(warnings(std::slice::from_ref(&prompt))[0].contains("no summary"));
    assert!(warnings(&[prompt.clone(), sealed.clone()])[0].contains("is encrypted"));
    assert!(warnings(&[prompt.clone(), plain.clone(), sealed])[0].contains("latest that is not"));
    assert_eq!(warnings(&[prompt, plain]), [""; 0]);
}

#[test]
fn hermes_gets_everything_as_the_text_of_messages_that_it_keeps() {
    let mut records = claude_conversation();
    records.push(claude("user", 10, Some(9), json!("<command-name>/review</command-name>")));
    let artifact = Handoff::to(Harness::HERMES).build(&read(&records)).unwrap();
    let loaded = Transcript::read(artifact.files[0].contents.as_bytes()).unwrap();
    let mut parts = loaded.messages.iter().flat_map(|message| &message.parts);
    assert!(parts.all(|part| matches!(part, Part::Text { .. })));
    let said = texts(&loaded);
    assert!(said[1].contains("FIRST_RESULT") && said[1].contains("which failed]\nFAILED_RESULT"));
    assert!(said.last().unwrap().starts_with("User: <command-name>"));
}

#[test]
fn grok_finds_a_long_folder_by_its_short_name() {
    let out = tempfile::tempdir().unwrap();
    let deep = format!("/{}", "深".repeat(40));
    for (cwd, name) in [
        (format!("{deep}/My App!"), "my-app-77c5349d52572d51"),
        (deep, "workspace-964e05d24c7b2288"),
    ] {
        for _ in 0..2 {
            let handoff = Handoff::to(Harness::GROK).cwd(&cwd);
            handoff.build(&read(&claude_conversation())).unwrap().write(out.path()).unwrap();
        }
        let folder = out.path().join("sessions").join(name);
        assert_eq!(fs::read_to_string(folder.join(".cwd")).unwrap(), cwd);
        assert_eq!(fs::read_dir(folder).unwrap().count(), 3);
    }
}
