//! What a person typed, a model said or a tool returned is carried, or is reported for what it was.

use std::fs;

use proptest::prelude::*;
use relay_harness::Harness;
use relay_harness::handoff::{Artifact, Handoff, LossKind};
use relay_harness::transcript::{Role, Transcript};
use serde_json::{Value, json};

use crate::fixtures::*;

/// A file under construction, in which each thing that is said is a mark of its own.
#[derive(Default)]
struct Story {
    records: Vec<Value>,
    carried: Vec<String>,
    lost: Vec<(LossKind, String)>,
    /// The last record of Claude Code's chain.
    tip: Value,
}

impl Story {
    fn mark(&self) -> String {
        format!("MARK{}X", self.carried.len() + self.lost.len())
    }

    fn carry(&mut self) -> String {
        self.carried.push(self.mark());
        self.carried[self.carried.len() - 1].clone()
    }

    fn lose(&mut self, kind: LossKind) -> String {
        self.lost.push((kind, self.mark()));
        self.lost[self.lost.len() - 1].1.clone()
    }

    /// Hangs a record from `parent`, and makes it the tip.
    fn hang(&mut self, parent: Value, mut record: Value) -> Value {
        self.tip = format!("r{}", self.records.len()).into();
        record["uuid"] = self.tip.clone();
        record["parentUuid"] = parent;
        record["sessionId"] = "s1".into();
        self.records.push(record);
        self.tip.clone()
    }

    fn say(&mut self, role: &str, content: impl Into<Value>) -> Value {
        self.hang(
            self.tip.clone(),
            json!({ "type": role, "message": { "role": role, "content": content.into() } }),
        )
    }

    fn say_carried(&mut self, role: &str) {
        let mark = self.carry();
        self.say(role, mark);
    }

    fn queue(&mut self, operation: &str, content: Option<&str>) {
        let record = json!({ "type": "queue-operation", "operation": operation, "content": content, "sessionId": "s1" });
        self.records.push(record);
    }

    fn swap_last_two(&mut self) {
        let last = self.records.len() - 1;
        self.records.swap(last - 1, last);
    }

    /// A call, and its result, which is not yet in the file.
    fn claude_call(&mut self) -> (Value, Value) {
        let id = format!("k{}", self.records.len());
        let input = json!({ "path": self.carry() });
        let call = self.say(
            "assistant",
            json!([{ "type": "tool_use", "id": id, "name": "Read", "input": input }]),
        );
        let result = json!([{ "type": "tool_result", "tool_use_id": id, "content": self.carry() }]);
        (call, json!({ "type": "user", "message": { "role": "user", "content": result } }))
    }

    fn claude_scene(&mut self, scene: u8) {
        match scene {
            0 | 1 => {
                let (call, result) = self.claude_call();
                self.hang(call, result);
                if scene == 1 {
                    self.swap_last_two();
                }
            }
            // A prompt typed between parallel results, with and without a record of its own.
            2 | 3 => {
                let [(first, early), (second, late)] = [self.claude_call(), self.claude_call()];
                let typed = self.carry();
                self.queue("enqueue", Some(&typed));
                let parent = self.hang(first, early);
                self.queue("remove", None);
                if scene == 3 {
                    let attachment = json!({ "type": "queued_command", "prompt": typed });
                    self.hang(parent, json!({ "type": "attachment", "attachment": attachment }));
                }
                self.hang(second, late);
            }
            4 => {
                let typed = self.carry();
                self.queue("enqueue", Some(&typed));
                self.queue("dequeue", None);
                self.say("user", typed);
            }
            5 => {
                let typed = self.lose(LossKind::UnsentPrompt);
                self.queue("enqueue", Some(&typed));
                self.queue("popAll", Some(&typed));
            }
            6 => {
                let fork = self.tip.clone();
                for role in ["user", "assistant"] {
                    let mark = self.lose(LossKind::Rewound);
                    self.say(role, mark);
                }
                self.tip = fork;
                self.say_carried("user");
            }
            // A compaction that writes the first turn again, and goes on from there.
            7 => {
                self.records.extend_from_within(..2);
                let boundary = json!({ "type": "system", "subtype": "compact_boundary", "logicalParentUuid": "r1" });
                let boundary = self.hang(Value::Null, boundary);
                let message = json!({ "role": "user", "content": self.carry() });
                self.hang(
                    boundary,
                    json!({ "type": "user", "isCompactSummary": true, "message": message }),
                );
            }
            8 => {
                self.hang("r1".into(), json!({ "type": "progress" }));
                self.say_carried("user");
            }
            9 => {
                let text = self.carry();
                self.hang(self.tip.clone(), json!({ "type": "user", "message": text }));
            }
            10 => {
                let text = self.lose(LossKind::UnknownRecord);
                self.hang(self.tip.clone(), json!({ "type": "novelty", "text": text }));
            }
            _ => self.say_carried("user"),
        }
        self.say_carried("assistant");
    }

    fn claude(scenes: &[u8]) -> Self {
        let mut story = Self::default();
        for &scene in [&u8::MAX].into_iter().chain(scenes) {
            story.claude_scene(scene);
        }
        // A forgotten terminal, which is on another branch if there has been another prompt.
        if scenes.contains(&11) && !scenes.contains(&7) {
            story.tip = "r1".into();
            let mark = story.lose(LossKind::Rewound);
            story.say("user", format!("<command-name>/exit {mark}</command-name>"));
        }
        story
    }

    fn codex_scene(&mut self, scene: u8) {
        let event =
            |kind: &str, text: &str| codex("event_msg", json!({ "type": kind, "message": text }));
        self.records.push(codex_event("task_started", &format!("t{}", self.records.len())));
        let prompt = self.carry();
        self.records.extend([codex_says("user", &prompt), event("user_message", &prompt)]);
        match scene {
            0..=2 => {
                let id = format!("k{}", self.records.len());
                let arguments = json!({ "cmd": self.carry() }).to_string();
                let call = json!({ "type": "function_call", "call_id": id, "name": "run", "arguments": arguments });
                let output = json!({ "type": "function_call_output", "call_id": id, "output": self.carry() });
                // The oldest layout has nothing around an item.
                let wrap = |item| if scene == 2 { item } else { codex("response_item", item) };
                self.records.extend([wrap(call), wrap(output)]);
                if scene == 1 {
                    self.swap_last_two();
                }
            }
            3 | 4 => {
                let typed = self.carry();
                self.records.extend([event("user_message", &typed), codex_says("user", &typed)]);
            }
            5 => {
                let shown = self.lose(LossKind::ScreenOnly);
                self.records.push(event("agent_message", &shown));
            }
            6 => {
                let undone = self.lose(LossKind::Rewound);
                let back =
                    codex("event_msg", json!({ "type": "thread_rolled_back", "num_turns": 1 }));
                self.records.extend([codex_says("user", &undone), back]);
            }
            7 => {
                let sealed = json!([{ "type": "compaction", "encrypted_content": self.lose(LossKind::EncryptedSummary) }]);
                self.records.push(codex(
                    "compacted",
                    json!({ "message": "", "replacement_history": sealed }),
                ));
            }
            8 => {
                let summary = self.carry();
                self.records.push(codex("compacted", json!({ "message": summary })));
            }
            9 => {
                let query = self.lose(LossKind::ProviderTool);
                self.records.push(codex(
                    "response_item",
                    json!({ "type": "web_search_call", "query": query }),
                ));
            }
            _ => {
                let text = self.lose(LossKind::UnknownRecord);
                self.records
                    .push(codex("response_item", json!({ "type": "novelty", "text": text })));
            }
        }
        let reply = self.carry();
        self.records.extend([event("agent_message", &reply), codex_says("assistant", &reply)]);
    }

    fn codex(scenes: &[u8]) -> Self {
        let mut story = Self { records: vec![codex_header("t", None)], ..Self::default() };
        for &scene in scenes {
            story.codex_scene(scene);
        }
        story
    }

    /// Loads it with some records run together, and some after what a crash left of another.
    fn load(&self, joints: &[u8]) -> Transcript {
        let joint = |nth: usize| match joints[nth % joints.len()] {
            0 => "",
            1 => "\n{\"type\":\"user\",\"message\":{\"content\":\"to",
            _ => "\n",
        };
        let lines = self.records.iter().enumerate().map(|(nth, it)| format!("{it}{}", joint(nth)));
        Transcript::read(lines.collect::<String>().as_bytes()).unwrap()
    }

    fn assert_accounted_for(&self, transcript: &Transcript) {
        for target in Harness::all().filter(|it| it.is_target()) {
            let artifact = Handoff::to(target).cwd("/").build(transcript).unwrap();
            let all = written(&artifact);
            for mark in &self.carried {
                assert!(all.contains(mark), "{target} lost {mark}");
            }
            let mut expected: Vec<_> = self.lost.iter().map(|(kind, _)| *kind).collect();
            expected.sort();
            let told = artifact.losses.iter().flat_map(|it| (0..it.count).map(|_| it.kind));
            let told =
                told.filter(|it| !matches!(it, LossKind::OtherRecord | LossKind::DamagedLine));
            assert_eq!(told.collect::<Vec<_>>(), expected, "{target}");
        }
        // This target writes each thing once.
        let all = written(&Handoff::to(Harness::PI).cwd("/").build(transcript).unwrap());
        assert!(self.carried.iter().all(|mark| all.matches(mark).count() == 1), "{all}");
        assert!(self.lost.iter().all(|(_, mark)| !all.contains(mark)), "{all}");

        for (at, prompt) in
            transcript.messages.iter().enumerate().filter(|(_, it)| it.role == Role::User)
        {
            assert_eq!(transcript.before(prompt.id.as_ref().unwrap()).unwrap().messages.len(), at);
        }
    }
}

fn written(artifact: &Artifact) -> String {
    artifact.files.iter().map(|file| file.contents.as_str()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn all_of_a_generated_file_is_accounted_for(
        scenes in prop::collection::vec(0..12_u8, 1..10),
        joints in prop::collection::vec(0..6_u8, 1..8),
    ) {
        for story in [Story::claude(&scenes), Story::codex(&scenes)] {
            story.assert_accounted_for(&story.load(&joints));
        }
    }
}

/// Puts a mark in place of each text that someone wrote, and says how many there are by now.
fn mark_texts(value: &mut Value, marks: &mut usize) {
    match value {
        Value::String(text) if !text.trim().is_empty() => {
            *marks += 1;
            text.push_str(&format!(" MARK{marks}X"));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| mark_texts(item, marks)),
        Value::Object(fields) => {
            let is_reasoning = fields.get("type").is_some_and(|kind| kind == "reasoning");
            for name in ["message", "content", "text", "output", "prompt"] {
                fields
                    .get_mut(name)
                    .filter(|_| !is_reasoning)
                    .into_iter()
                    .for_each(|it| mark_texts(it, marks));
            }
        }
        _ => {}
    }
}

#[test]
fn all_of_every_public_sample_is_accounted_for() {
    let Some(samples) = provided("RELAY_TEST_SAMPLES") else { return };
    let files = walkdir::WalkDir::new(samples).into_iter().map(|entry| entry.unwrap().into_path());
    for path in files.filter(|path| path.extension().is_some_and(|it| it == "jsonl")) {
        let text = fs::read_to_string(&path).unwrap();
        let mut records: Vec<Value> = text.lines().filter_map(|line| line.parse().ok()).collect();
        let mut marks = 0;
        let mut marks_of_each = Vec::new();
        for record in &mut records {
            let first = marks + 1;
            match record["type"].as_str().unwrap_or_default() {
                "system" | "event_msg" | "session_meta" | "compacted" => {}
                "assistant" if record["isApiErrorMessage"] == true => {}
                "response_item" => mark_texts(&mut record["payload"], &mut marks),
                "attachment" => mark_texts(&mut record["attachment"], &mut marks),
                _ => mark_texts(record, &mut marks),
            }
            marks_of_each.push(first..=marks);
        }
        let artifact = Handoff::to(Harness::PI).cwd("/").build(&read(&records)).unwrap();
        let all = written(&artifact);
        let is_missing = |mark| !all.contains(&format!("MARK{mark}X"));
        let missing = marks_of_each.into_iter().filter(|marks| marks.clone().any(is_missing));
        let of_words = |kind| {
            use LossKind::*;
            !matches!(kind, OtherRecord | Reasoning | Image | MissingResult | ToolName | ScreenOnly)
        };
        let told = artifact.losses.iter().filter(|it| of_words(it.kind)).map(|it| it.count);
        assert!(
            marks > 0 && missing.count() as u64 <= told.sum(),
            "{path:?}: {:?}",
            artifact.losses
        );
    }
}

#[test]
fn a_short_prompt_is_not_taken_for_part_of_a_later_one() {
    let mut story = Story::claude(&[]);
    story.queue("enqueue", Some("stop"));
    story.queue("remove", None);
    story.say("user", "Do not stop now");
    assert_eq!(texts(&read(&story.records))[2..], ["stop", "Do not stop now"]);
}
