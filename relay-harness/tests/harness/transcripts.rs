use std::fs;
use std::io::Read;

use relay_harness::follower::LINE_LIMIT;
use relay_harness::transcript::{Part, Role, Transcript};
use relay_harness::{Error, Harness, handoff::Handoff};
use serde_json::json;

use crate::fixtures::*;

#[test]
fn every_public_sample_loads_in_every_spelling_and_hands_off() {
    let Some(samples) = provided("RELAY_TEST_SAMPLES") else { return };
    let files = walkdir::WalkDir::new(&samples).into_iter().map(|entry| entry.unwrap().into_path());
    let files: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|it| it == "jsonl")).collect();
    assert!(files.len() >= 8);
    for path in files {
        let transcript = Transcript::load(&path).unwrap();
        let is_codex = path.starts_with(samples.join("codex"));
        assert_eq!(transcript.locator.harness == Harness::CODEX, is_codex, "{path:?}");
        assert_eq!(transcript.skipped.damage, [], "{path:?}");
        for role in [Role::User, Role::Assistant] {
            assert!(
                transcript.messages.iter().any(|it| it.role == role),
                "{path:?} has no {role:?}"
            );
        }
        let has_folder = path.with_extension("").is_dir();
        assert_eq!(transcript.subagents.len(), usize::from(has_folder), "{path:?}");
        assert_same_in_every_spelling(&fs::read_to_string(&path).unwrap());
        for target in Harness::all().filter(|it| it.is_target()) {
            Handoff::to(target).cwd("/").build(&transcript).unwrap();
        }
    }
}

fn assert_same_in_every_spelling(plain: &str) {
    let content = |bytes: &[u8]| {
        let transcript = Transcript::read(bytes).unwrap();
        let messages: Vec<_> =
            transcript.messages.into_iter().map(|it| (it.role, it.parts)).collect();
        (messages, transcript.skipped.damaged_lines)
    };
    let pack = |text: &[u8]| zstd::encode_all(text, 1).unwrap();
    let (expected, _) = content(plain.as_bytes());
    let (front, back) = plain.as_bytes().split_at(plain.len() / 2);
    for (name, bytes, damaged) in [
        ("mark", format!("\u{FEFF}{plain}").into_bytes(), 0),
        ("crlf", plain.replace('\n', "\r\n").into_bytes(), 0),
        ("blank", format!("\n{}", plain.replace('\n', "\n \r\n\n")).into_bytes(), 0),
        ("unended", plain.trim_end().into(), 0),
        ("torn", format!("{plain}\n{{\"type\":\"us").into_bytes(), 1),
        ("zstd", pack(plain.as_bytes()), 0),
        ("zstd frames", [pack(front), pack(back)].concat(), 0),
        (
            "torn zstd",
            [pack(format!("{plain}\n").as_bytes()), pack(front)[..12].to_vec()].concat(),
            1,
        ),
    ] {
        assert_eq!(content(&bytes), (expected.clone(), damaged), "{name}");
    }
}

#[test]
fn marks_line_endings_torn_ends_and_compression_change_nothing() {
    assert_same_in_every_spelling(&lines(&claude_conversation()));
    assert_same_in_every_spelling(&lines(&[codex_header("t", None), codex_says("user", "hi")]));
}

#[test]
fn the_lines_of_one_reply_are_one_message_and_parallel_results_all_stay() {
    use Role::*;
    let transcript = read(&claude_conversation());
    let shape: Vec<_> = transcript.messages.iter().map(|it| (it.role, it.parts.len())).collect();
    assert_eq!(
        shape,
        [
            (User, 1),
            (Assistant, 4),
            (Tool, 1),
            (Tool, 1),
            (Assistant, 1),
            (User, 2),
            (Assistant, 1)
        ]
    );
}

#[test]
fn rewound_turns_are_left_out_and_counted() {
    let mut records = claude_conversation();
    records.push(claude("user", 10, Some(7), json!("INSTEAD")));
    let transcript = read(&records);
    assert_eq!(texts(&transcript)[2..], ["FIRST_ANSWER", "INSTEAD"]);
    assert_eq!(transcript.skipped.records["rewound"], 2);

    let back = codex("event_msg", json!({ "type": "thread_rolled_back", "num_turns": 1 }));
    let transcript = read(&[
        codex_says("user", "a"),
        codex_says("user", "b"),
        codex_says("assistant", "c"),
        back,
    ]);
    assert_eq!(texts(&transcript), ["a"]);
    assert_eq!(transcript.skipped.records["rewound"], 2);
}

#[test]
fn a_damaged_or_over_long_line_is_named_and_hides_no_neighbour() {
    let records = claude_conversation();
    let front = lines(&records[..6]) + "{oops\n";
    let back = format!("\n{}", lines(&records[7..]));
    let long = std::io::repeat(b'x').take(LINE_LIMIT as u64 + 1);
    let transcript = Transcript::read(front.as_bytes().chain(long).chain(back.as_bytes())).unwrap();
    assert_eq!(texts(&transcript), ["/src has FIRST_PROMPT", "LOOKING", "SECOND_PROMPT"]);
    assert_eq!(transcript.skipped.damage.iter().map(|it| it.line).collect::<Vec<_>>(), [7, 8]);
    assert!(transcript.skipped.damage[1].cause.contains("limit"));
}

#[test]
fn unknown_records_are_counted_and_unknown_blocks_carried() {
    let novel = claude("assistant", 1, None, json!([{ "type": "hologram" }]));
    let transcript = read(&[json!({ "type": "preamble" }), novel, json!({})]);
    assert!(
        matches!(&transcript.messages[0].parts[0], Part::Unknown { value, .. } if value["type"] == "hologram")
    );
    assert_eq!(json!(transcript.skipped.records), json!({ "preamble": 1, "untyped": 1 }));
}

#[test]
fn an_unreadable_file_is_reported_with_its_path_and_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    let refusal = |path| Transcript::load(path).unwrap_err().to_string();
    assert!(refusal(path.as_path()).contains(path.to_str().unwrap()));
    assert!(refusal(folder.path()).contains("not a regular file"));
    for (bytes, cause) in [
        (&b""[..], "empty"),
        (b"\xFF\xFE{\0", "UTF-16"),
        (b"hi", "line 1"),
        (b"{}", "another kind"),
    ] {
        fs::write(&path, bytes).unwrap();
        assert!(refusal(path.as_path()).contains(cause), "{cause}");
    }
}

#[test]
fn a_cut_keeps_only_the_subagents_started_before_it() {
    let folder = tempfile::tempdir().unwrap();
    append(&folder.path().join("s1.jsonl"), &lines(&claude_conversation()));
    let agent = |name: &str| folder.path().join("s1/subagents").join(name);
    for (name, second) in
        [("agent-early.jsonl", 4), ("agent-late.jsonl", 9), ("agent-linked.jsonl", 20)]
    {
        append(&agent(name), &lines(&[claude("user", second, None, json!("go"))]));
    }
    append(&agent("agent-linked.meta.json"), r#"{"toolUseId":"k1"}"#);
    append(&agent("agent-broken.jsonl"), "?");

    let whole = Transcript::load(folder.path().join("s1.jsonl")).unwrap();
    assert_eq!((whole.subagents.len(), whole.skipped.files.len()), (3, 1));
    let cut = whole.before("m8").unwrap();
    let kept: Vec<_> =
        cut.subagents.iter().map(|it| it.transcript.locator.native_id.as_str()).collect();
    assert_eq!(kept, ["agent-early", "agent-linked"]);
    assert_eq!((texts(&cut).pop().unwrap().as_str(), cut.lines), ("FIRST_ANSWER", 7));
}

#[test]
fn a_cut_must_name_exactly_one_user_message() {
    let mut records = claude_conversation();
    for id in ["m7", "m5", "0", ""] {
        assert!(matches!(read(&records).before(id), Err(Error::NoSuchMessage(_))), "{id}");
    }
    records.push(claude("user", 8, Some(9), json!("again")));
    assert!(matches!(read(&records).before("m8"), Err(Error::AmbiguousMessage { matches: 2, .. })));
    assert_eq!(texts(&read(&records).before("m8#2").unwrap()).pop().unwrap(), "SECOND_PROMPT");
}

#[test]
fn a_subagent_inside_its_parents_file_is_set_apart() {
    let mut records = claude_conversation();
    for mut side in
        [claude("user", 20, None, json!("go")), claude("assistant", 21, Some(20), json!("gone"))]
    {
        side["isSidechain"] = true.into();
        records.push(side);
    }
    let transcript = read(&records);
    assert_eq!(texts(&transcript), texts(&read(&claude_conversation())));
    assert_eq!(texts(&transcript.subagents[0].transcript), ["go", "gone"]);
}

#[test]
fn a_cycle_of_parents_ends_and_a_missing_origin_is_reported() {
    let home = tempfile::tempdir().unwrap();
    let mut header = codex_header("a", Some("b"));
    header["payload"]["history_base"] = json!({ "thread_id": "gone" });
    append(&rollout(home.path(), "a"), &lines(&[header]));
    append(&rollout(home.path(), "b"), &lines(&[codex_header("b", Some("a"))]));
    let transcript = Transcript::load(rollout(home.path(), "a")).unwrap();
    assert_eq!(transcript.subagents[0].transcript.subagents, []);
    assert!(transcript.skipped.files[0].cause.contains("gone"));
}

#[test]
fn a_prompt_that_only_a_compaction_has_kept_is_carried_once() {
    let item = |text| codex_says("user", text)["payload"].take();
    let kept = [item("Never change the API"), item("Port it"), item("In short: ported")];
    let compacted = json!({"message": "ported", "replacement_history": kept});
    let transcript = read(&[
        codex_header("t1", None),
        codex_says("user", "Port it"),
        codex("compacted", compacted.clone()),
        codex("compacted", compacted),
    ]);
    assert_eq!(texts(&transcript), ["Port it", "Never change the API", "ported", "ported"]);
}

#[test]
fn subagents_beside_the_sessions_file_are_its_own_and_no_other_sessions() {
    let project = tempfile::tempdir().unwrap();
    let mut result = claude("user", 1, None, json!("Survey"));
    result["toolUseResult"] = json!({"agentId": "named"});
    append(&project.path().join("s1.jsonl"), &lines(&[result]));
    for (name, session) in [("named", "resumed-from"), ("unfinished", "s1"), ("other", "s2")] {
        let mut record = claude("user", 1, None, json!(name));
        record["sessionId"] = session.into();
        record["isSidechain"] = true.into();
        append(&project.path().join(format!("agent-{name}.jsonl")), &lines(&[record]));
    }
    let subagents = Transcript::load(project.path().join("s1.jsonl")).unwrap().subagents;
    let found: Vec<_> = subagents.iter().flat_map(|it| texts(&it.transcript)).collect();
    assert_eq!(found, ["named", "unfinished"]);
}
