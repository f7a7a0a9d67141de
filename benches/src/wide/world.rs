//! A seeded workspace with some of everything.

use relay_core::{
    Request,
    blocking::{SessionClient, Workspace},
    host::{Random, SeededRandom},
};
use relay_store_postgres::PostgresOptions;
use serde_json::{Value, json};

use crate::{
    Result,
    team::{conversation, together},
    worker::workspace_at,
};

const WORDS: [&str; 12] = [
    "auth", "billing", "cache", "deploy", "email", "export", "invoice", "login", "orders",
    "schema", "search", "tenant",
];

struct Dice(SeededRandom);

impl Dice {
    fn below(&self, bound: usize) -> usize {
        let mut bytes = [0; 4];
        self.0.fill(&mut bytes);
        u32::from_le_bytes(bytes) as usize % bound
    }

    fn words(&self, count: usize) -> String {
        (0..count).map(|_| WORDS[self.below(WORDS.len())]).collect::<Vec<_>>().join(" ")
    }

    fn file(&self, nth: usize) -> String {
        format!("packages/{}/{nth}.rs", self.words(2).replace(' ', "/"))
    }
}

pub(super) fn request(command: &str, arguments: &Value) -> Result<Request> {
    Ok(serde_json::from_value(json!({"command": command, "arguments": arguments}))?)
}

/// Has the sessions make `count` calls between them.
fn each(
    sessions: &[SessionClient],
    command: &str,
    count: usize,
    arguments: impl Fn(usize) -> Value,
) -> Result {
    let numbers: Vec<_> = (0..count).collect();
    for some in numbers.chunks(500) {
        let requests = some.iter().map(|&nth| Ok((nth, request(command, &arguments(nth))?)));
        let calls = requests.collect::<Result<Vec<_>>>()?.into_iter();
        together(
            calls.map(|(nth, request)| sessions[nth % sessions.len()].as_async().call(request)),
        )
        .map_err(|error| format!("{command}: {error}"))?;
    }
    Ok(())
}

/// At size 1 it has 20 sessions, each in a checkout of its own, 200 messages and 50 jobs.
pub(super) fn build(store: &str, seed: u64, size: usize) -> Result<Workspace> {
    let team = workspace_at(store, &PostgresOptions::new())?;
    let dice = Dice(SeededRandom::new(seed));
    let open = |nth| team.open(conversation(&format!("agent-{nth}")).focus(dice.words(4)));
    let all = (0..20 * size).map(open).collect::<relay_core::Result<Vec<_>>>()?;
    let another =
        |nth: usize| format!("agent-{}", (nth + 1 + dice.below(all.len() - 1)) % all.len());

    each(
        &all,
        "post",
        200 * size,
        |nth| json!({"kind": "note", "text": dice.words(25), "to": [{"session": another(nth)}]}),
    )?;
    each(&all, "add_job", 50 * size, |nth| {
        let has_earlier = nth > 0 && dice.below(2) == 0;
        let after = Vec::from_iter(has_earlier.then(|| format!("job-{}", dice.below(nth))));
        let (title, description) = (dice.words(4), dice.words(40));
        let resources = [dice.file(nth)];
        json!({"key": format!("job-{nth}"), "title": title, "description": description, "after": after, "resources": resources})
    })?;
    each(&all, "take_job", 3 * size, |_| json!({}))?;
    each(&all, "acquire_claim", 15 * size, |nth| json!({"resource": dice.file(1_000_000 + nth)}))?;
    each(&all, "report_edits", 40 * size, |nth| {
        let checkout = format!("checkout-{}", nth % all.len());
        json!({"checkout_id": checkout, "resources": [dice.file(2_000_000 + nth)]})
    })?;
    each(&all, "set_intent", 10 * size, |_| json!({"summary": dice.words(6)}))?;
    each(&all, "create_task", 5 * size, |nth| {
        let text = dice.words(8);
        json!({"to": {"session": another(nth)}, "objective": text, "criteria": text, "note": text})
    })?;
    each(
        &all,
        "create_schedule",
        5 * size,
        |_| json!({"text": dice.words(8), "every_minutes": 600}),
    )?;
    each(
        &all,
        "subscribe",
        2 * size,
        |nth| json!({"sessions": [another(nth)], "events": ["turn_end"]}),
    )?;
    each(&all, "ask_user", size, |_| json!({"question": dice.words(8)}))?;
    Ok(team)
}
