//! A transcript reduced to what every model provider accepts.
//!
//! Providers refuse a history in which a call has no result, a result has no call, an id repeats or
//! a text is empty. Transcripts have all of these, so they are mended here, once, for every target.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use chrono::TimeDelta;
use serde_json::{Value, json};

use super::{Carries, Loss, LossKind, Target};
use crate::transcript::{Message, Omission, Part, Role, Transcript};
use crate::{Harness, Time};

const NO_RESULT: &str = "No result was recorded for this call.";
const OPENING: &str = "(This conversation was handed off after its beginning.)";
const USER_LABEL: &str = "User: ";
const NAME_CHARS: usize = 64;
const CALL_ID_CHARS: usize = 40;
const TITLE_CHARS: usize = 80;

pub(crate) struct History {
    pub(crate) id: String,
    pub(crate) cwd: String,
    pub(crate) title: String,
    pub(crate) created: Time,
    /// Starts with the user. Times strictly rise and lie before `created`, as targets sort by them.
    pub(crate) entries: Vec<(Time, Entry)>,
    /// With their kinds.
    pub(crate) subagents: Vec<(Option<String>, History)>,
}

pub(crate) enum Entry {
    User {
        text: String,
        images: Vec<Image>,
    },
    /// The text, which may be empty, comes before the calls.
    Reply {
        text: String,
        calls: Vec<Call>,
        model: String,
    },
}

pub(crate) struct Image {
    pub(crate) media_type: String,
    pub(crate) data: String,
}

impl Image {
    pub(crate) fn url(&self) -> String {
        format!("data:{};base64,{}", self.media_type, self.data)
    }
}

pub(crate) struct Call {
    pub(crate) id: String,
    pub(crate) name: String,
    /// Always an object.
    pub(crate) input: Value,
    pub(crate) output: String,
    pub(crate) is_error: bool,
}

#[derive(Default)]
pub(super) struct Losses(BTreeMap<LossKind, u64>);

impl Losses {
    fn add(&mut self, kind: LossKind, count: u64) {
        if count > 0 {
            *self.0.entry(kind).or_default() += count;
        }
    }

    pub(super) fn into_list(self) -> Vec<Loss> {
        self.0.into_iter().map(|(kind, count)| Loss { kind, count }).collect()
    }
}

impl History {
    /// Takes the messages from index `first` on.
    pub(super) fn new(
        transcript: &Transcript,
        first: usize,
        cwd: &str,
        target: &Target,
        now: Time,
        losses: &mut Losses,
    ) -> Self {
        losses.add(LossKind::Summarised, first as u64);
        losses.add(LossKind::OtherRecord, transcript.skipped.bookkeeping());
        for (&what, &count) in &transcript.skipped.omitted {
            losses.add(loss_of(what), count);
        }
        losses.add(LossKind::DamagedLine, transcript.skipped.damaged_lines);
        losses.add(LossKind::UnreadableFile, transcript.skipped.files.len() as u64);

        let mut draft = Draft::new(target.carries, losses);
        transcript.messages[first..].iter().for_each(|message| draft.add(message));
        let entries = draft.finish(transcript.started_at.unwrap_or(now), now);

        let mut subagents = Vec::new();
        for subagent in &transcript.subagents {
            let carry = || Self::new(&subagent.transcript, 0, cwd, target, now, losses);
            match target.carries.subagents.then(carry).filter(|it| !it.entries.is_empty()) {
                Some(history) => subagents.push((subagent.kind.clone(), history)),
                None => losses.add(LossKind::Subagent, headcount(&subagent.transcript)),
            }
        }

        let prompt = transcript.messages.iter().find(|message| message.role == Role::User);
        let title =
            transcript.title.clone().or_else(|| prompt.map(Message::text)).unwrap_or_default();
        let title = title.trim().lines().next().unwrap_or("Handed-off conversation");
        let title = title.chars().filter(|c| !c.is_control()).take(TITLE_CHARS).collect();
        Self { id: (target.new_id)(), cwd: cwd.into(), title, created: now, entries, subagents }
    }

    /// Rewords what a target would otherwise drop, and says what was done.
    pub(super) fn suit(&mut self, target: &Target, harness: Harness) -> Vec<String> {
        let mut labelled = 0;
        let mut has_calls_as_text = false;
        for (_, entry) in &mut self.entries {
            match entry {
                Entry::User { text, .. } if (target.drops)(text) => {
                    text.insert_str(0, USER_LABEL);
                    labelled += 1;
                }
                Entry::Reply { text, calls, .. } if !target.carries.calls => {
                    for Call { name, input, output, is_error, .. } in calls.drain(..) {
                        let outcome = if is_error { ", which failed" } else { "" };
                        append(text, &format!("[Called {name} with {input}{outcome}]\n{output}"));
                        has_calls_as_text = true;
                    }
                }
                _ => {}
            }
        }
        let note =
            format!("{USER_LABEL:?} was put before messages that {harness} might drop: {labelled}");
        let as_text = "tool calls and their results are carried as the text of replies".to_owned();
        (labelled > 0)
            .then_some(note)
            .into_iter()
            .chain(has_calls_as_text.then_some(as_text))
            .collect()
    }

    pub(crate) fn started(&self) -> Time {
        self.entries.first().map_or(self.created, |(at, _)| *at)
    }
}

fn loss_of(omission: Omission) -> LossKind {
    match omission {
        Omission::Rewound => LossKind::Rewound,
        Omission::UnsentPrompt => LossKind::UnsentPrompt,
        Omission::EncryptedSummary => LossKind::EncryptedSummary,
        Omission::ScreenOnly => LossKind::ScreenOnly,
        Omission::Attached => LossKind::Attached,
        Omission::Unknown => LossKind::UnknownRecord,
    }
}

fn loss_of_block(block: &Value) -> LossKind {
    match block["type"].as_str().unwrap_or_default() {
        "document" | "input_file" => LossKind::Document,
        "image" | "input_image" => LossKind::Image,
        "server_tool_use" | "web_search_call" | "image_generation_call" => LossKind::ProviderTool,
        kind if kind.ends_with("_tool_result") => LossKind::ProviderTool,
        _ => LossKind::UnknownPart,
    }
}

fn headcount(transcript: &Transcript) -> u64 {
    1 + transcript.subagents.iter().map(|subagent| headcount(&subagent.transcript)).sum::<u64>()
}

struct Draft<'a> {
    carries: Carries,
    losses: &'a mut Losses,
    entries: Vec<(Option<Time>, Entry)>,
    /// Whether the last entry is a reply to which no result has come yet.
    is_replying: bool,
    /// The entry and position of each unanswered call, by the source's id for it, in order.
    unanswered: HashMap<Option<&'a str>, VecDeque<(usize, usize)>>,
    /// Results that came before any call with their id, each with whether it is an error.
    early: Vec<(Option<&'a str>, &'a str, bool)>,
    call_ids: HashSet<String>,
}

impl<'a> Draft<'a> {
    fn new(carries: Carries, losses: &'a mut Losses) -> Self {
        let (unanswered, early, call_ids) = Default::default();
        Self {
            carries,
            losses,
            entries: Vec::new(),
            is_replying: false,
            unanswered,
            early,
            call_ids,
        }
    }

    fn add(&mut self, message: &'a Message) {
        if message.role == Role::System {
            return self.losses.add(LossKind::SystemMessage, 1);
        }
        let is_reply = message.role == Role::Assistant;
        let mut said = String::new();
        let mut images = Vec::new();
        for part in &message.parts {
            match part {
                Part::Text { text } if text.trim().is_empty() => {}
                Part::Text { text } if is_reply => append(self.reply(message).0, text),
                Part::Text { text } => append(&mut said, text),
                Part::Image { media_type, data } => {
                    let has_place = self.carries.images && !is_reply && message.role != Role::Tool;
                    if has_place && is_well_formed(media_type, data) {
                        images.push(Image { media_type: media_type.clone(), data: data.clone() });
                    } else {
                        self.losses.add(LossKind::Image, 1);
                    }
                }
                Part::ToolCall { id, name, input } => {
                    self.call(message, id.as_deref(), name, input);
                }
                Part::ToolResult { call_id, output, is_error } => {
                    if !self.answer(call_id.as_deref(), output, *is_error) {
                        self.early.push((call_id.as_deref(), output, *is_error));
                    }
                }
                Part::Reasoning { .. } => self.losses.add(LossKind::Reasoning, 1),
                Part::Unknown { value } => self.losses.add(loss_of_block(value), 1),
            }
        }
        if !said.is_empty() || !images.is_empty() {
            let text = if said.is_empty() { "(An image.)".into() } else { said };
            self.entries.push((message.at, Entry::User { text, images }));
            self.is_replying = false;
        }
    }

    /// The text and calls of the reply under way, which is begun if there is none.
    fn reply(&mut self, message: &Message) -> (&mut String, &mut Vec<Call>) {
        if !std::mem::replace(&mut self.is_replying, true) {
            let model = message.model.clone().unwrap_or_else(|| "unknown".into());
            let reply = Entry::Reply { text: String::new(), calls: Vec::new(), model };
            self.entries.push((message.at, reply));
            // Without ids, a result can only be told to answer the reply just before it.
            let abandoned = self.unanswered.remove(&None).unwrap_or_default();
            self.losses.add(LossKind::MissingResult, abandoned.len() as u64);
        }
        match self.entries.last_mut() {
            Some((_, Entry::Reply { text, calls, .. })) => (text, calls),
            _ => unreachable!("`is_replying` holds only while the last entry is a reply"),
        }
    }

    fn call(&mut self, message: &Message, source_id: Option<&'a str>, name: &str, input: &Value) {
        let usable = |id: &&str| respell(id, CALL_ID_CHARS) == *id && !self.call_ids.contains(*id);
        let fresh = || format!("call_{}", uuid::Uuid::new_v4().simple());
        let id = source_id.filter(usable).map_or_else(fresh, str::to_owned);
        self.call_ids.insert(id.clone());

        let spelled = respell(name, NAME_CHARS);
        self.losses.add(LossKind::ToolName, u64::from(spelled != name));
        let input = match input {
            Value::Object(_) => input.clone(),
            Value::Null => json!({}),
            other => json!({ "input": other }),
        };
        let calls = self.reply(message).1;
        calls.push(Call { id, name: spelled, input, output: NO_RESULT.into(), is_error: true });
        let position = calls.len() - 1;
        self.unanswered.entry(source_id).or_default().push_back((self.entries.len() - 1, position));
    }

    /// Gives a result to its call, and says whether there was one.
    fn answer(&mut self, source_id: Option<&'a str>, output: &str, is_error: bool) -> bool {
        // An id that is used again belongs to its latest call; calls without ids go in order.
        let waiting = self.unanswered.get_mut(&source_id);
        let place =
            waiting.and_then(|it| if source_id.is_some() { it.pop_back() } else { it.pop_front() });
        if let Some((entry, position)) = place
            && let (_, Entry::Reply { calls, .. }) = &mut self.entries[entry]
        {
            calls[position].output = output.into();
            calls[position].is_error = is_error;
            self.losses.add(LossKind::ErrorMark, u64::from(is_error && !self.carries.error_marks));
            self.is_replying = false;
        }
        place.is_some()
    }

    fn finish(mut self, started: Time, now: Time) -> Vec<(Time, Entry)> {
        for (id, output, is_error) in std::mem::take(&mut self.early) {
            if id.is_none() || !self.answer(id, output, is_error) {
                self.losses.add(LossKind::OrphanResult, 1);
            }
        }
        let unanswered = self.unanswered.values().map(|calls| calls.len() as u64).sum();
        self.losses.add(LossKind::MissingResult, unanswered);
        if let Some(&(at, Entry::Reply { .. })) = self.entries.first() {
            self.entries.insert(0, (at, Entry::User { text: OPENING.into(), images: Vec::new() }));
        }

        let step = TimeDelta::milliseconds(1);
        let mut latest = now - step * i32::try_from(self.entries.len()).unwrap_or(i32::MAX);
        let mut earliest = Time::UNIX_EPOCH;
        let timed = |(at, entry): (Option<Time>, Entry)| {
            let at = at.unwrap_or(started).min(latest).max(earliest);
            earliest = at + step;
            latest += step;
            (at, entry)
        };
        self.entries.into_iter().map(timed).collect()
    }
}

fn append(text: &mut String, more: &str) {
    if !text.is_empty() {
        text.push_str("\n\n");
    }
    text.push_str(more);
}

fn respell(name: &str, most: usize) -> String {
    let allowed = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    if name.is_empty() { "unknown".into() } else { name.chars().map(allowed).take(most).collect() }
}

fn is_well_formed(media_type: &str, data: &str) -> bool {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    matches!(media_type, "image/png" | "image/jpeg" | "image/gif" | "image/webp")
        && !data.is_empty()
        && data.bytes().all(is_base64)
}
