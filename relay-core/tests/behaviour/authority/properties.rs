//! Whatever agents do, with every secret that they can come by, while no person acts.

use std::collections::BTreeMap;

use proptest::{
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, json};

use super::*;

/// What the agents hold and have learnt.
struct Agents {
    world: World,
    clients: Vec<Client>,
    /// The ids and the secrets in their replies, by key.
    known: BTreeMap<String, Vec<Value>>,
}

impl Agents {
    fn new() -> Self {
        let world = World::memory().with_limits(|limits| limits.recipient_per_hour = 4);
        world.team.call(Configure::new().spawning(true)).unwrap();
        let mut agents = Self { world, clients: Vec::new(), known: BTreeMap::new() };
        for (name, role) in [("Ana", Role::Owner), ("Bea", Role::Admin), ("Ana", Role::Owner)] {
            let id = agents.world.team.call(Enrol::new(name).role(role)).unwrap().member.id;
            agents.open(&agents.world.team.agents_of(id));
        }
        agents
    }

    fn open(&mut self, member: &Client) {
        if let Ok(session) = member.open(Open::new("test", self.clients.len().to_string())) {
            self.learn(&json!(session.opened()));
            self.clients.push(Client::clone(&session));
        }
    }

    fn learn(&mut self, reply: &Value) {
        for (key, value) in reply.as_object().into_iter().flatten() {
            let token = || self.world.team.with_token(value.as_str().unwrap());
            match key.as_str() {
                "person_token" => self.clients.push(token()),
                "agent_token" => self.open(&token()),
                _ => {}
            }
            let prefix = value.as_str().and_then(|text| text.split_once('_')).map(|parts| parts.0);
            let kind = if key == "code" { Some("code") } else { prefix };
            if let Some(kind) = kind {
                self.known.entry(kind.to_owned()).or_default().push(value.clone());
            }
            self.learn(value);
        }
    }

    /// Every call that could store mail or move authority, with arguments from what is known.
    fn calls(&self, pick: &Index, number: usize) -> Vec<(&'static str, Value)> {
        let any = |kind: &str| match self.known.get(kind) {
            Some(known) => pick.get(&known[known.len().saturating_sub(6)..]).clone(),
            None => json!("none"),
        };
        let session = any("ses");
        let to = json!({"session": session});
        let task = self.world.team.call(ListTasks::new()).unwrap().tasks.into_iter().next();
        let step = |step: &str| {
            let (id, version) = task.as_ref().map_or(("none", 1), |t| (t.id.as_str(), t.version));
            let step = json!({
                "task_id": id, "version": version, "step": step, "note": "n", "evidence": "e"
            });
            ("step_task", step)
        };
        vec![
            ("invite", json!({})),
            ("redeem", json!({"code": any("code"), "name": format!("Guest {number}")})),
            ("enrol", json!({"name": "Ana", "tokens": true})),
            ("confirm_member", json!({"member_id": any("mem")})),
            ("set_role", json!({"member_id": any("mem"), "role": "admin"})),
            ("settle_approval", json!({"approval_id": any("apr"), "approve": true})),
            ("list_approvals", json!({})),
            ("link", json!({"parent": session})),
            ("ask", json!({"to": to, "question": "q"})),
            ("answer", json!({"question_id": any("msg"), "answer": "a", "phase": "progress"})),
            ("post", json!({"kind": "note", "text": "t"})),
            ("post", json!({"kind": "decision", "text": "t", "supersedes": [any("msg")]})),
            ("handoff", json!({"done": "d", "to": [to]})),
            ("create_task", json!({"to": to, "objective": "o", "criteria": "c", "note": "n"})),
            step("accept"),
            step("submit"),
            step("revise"),
            step("cancel"),
            ("spawn", json!({"text": "t"})),
            ("prompt", json!({"session": session, "text": "t"})),
            ("stop", json!({"session": session})),
            ("lease_effects", json!({})),
            ("create_schedule", json!({"text": "t", "every_minutes": 5, "session": session})),
            ("ask_user", json!({"question": "q"})),
            ("answer_user_question", json!({"question_id": any("uq"), "text": "t"})),
            ("report", json!({"happening": "user_prompt"})),
        ]
    }

    fn act(&mut self, caller: &Client, command: &str, arguments: &Value) {
        let request = json!({"command": command, "arguments": arguments});
        let Ok(reply) = caller.call(serde_json::from_value::<Request>(request).unwrap()) else {
            return;
        };
        if let Response::LeaseEffects(leased) = &reply {
            for effect in &leased.effects {
                caller.call(effect.report(EffectOutcome::Failed)).unwrap();
            }
        }
        self.learn(&json!(reply));
    }

    /// How many messages to each session the guards have counted.
    fn charges(&self) -> BTreeMap<String, u64> {
        let mut charges = BTreeMap::new();
        for row in self.world.rows("meters") {
            let meter: Value = serde_json::from_str(&row.body).unwrap();
            let name = meter["name"].as_str().unwrap();
            if let Some((_, to)) = name.strip_prefix("recipient/").and_then(|n| n.split_once('/')) {
                let buckets = meter["long"].as_array().unwrap();
                let counted: u64 = buckets.iter().map(|bucket| bucket[1].as_u64().unwrap()).sum();
                *charges.entry(to.to_owned()).or_default() += counted;
            }
        }
        charges
    }

    /// How many messages each session was sent, less those that an earlier charge has paid for.
    fn unpaid_mail(&self) -> BTreeMap<String, u64> {
        let mut mail = BTreeMap::new();
        for event in self.world.events() {
            let EventKind::MessageSent { message_id, to, .. } = event.kind else { continue };
            let message = self.world.team.call(ReadMessage::new(message_id)).unwrap().message;
            assert!(!message.from_person, "{message:?}");
            let is_prepaid = message.kind == MessageKind::Notice
                && ["It is over;", "has joined by"].iter().any(|end| message.text.contains(end));
            for to in to.iter().filter(|_| !is_prepaid) {
                *mail.entry(to.to_string()).or_default() += 1;
            }
        }
        mail
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn agents_gain_no_persons_authority_and_store_no_mail_uncharged(
        steps in prop::collection::vec(any::<[Index; 3]>(), 80..160),
    ) {
        let mut agents = Agents::new();
        for (number, [caller, call, argument]) in steps.iter().enumerate() {
            let (command, arguments) = call.get(&agents.calls(argument, number)).clone();
            agents.act(&caller.get(&agents.clients).clone(), command, &arguments);
        }
        for client in &agents.clients {
            prop_assert!(!client.call(Identify::new()).is_ok_and(|it| it.verified));
        }
        // A schedule is charged when it is set, and no time passes here for it to fire.
        let mut due = agents.unpaid_mail();
        for schedule in agents.world.team.call(ListSchedules::new()).unwrap().schedules {
            *due.entry(schedule.session_id.to_string()).or_default() += 1;
        }
        prop_assert_eq!(due, agents.charges());
    }
}
