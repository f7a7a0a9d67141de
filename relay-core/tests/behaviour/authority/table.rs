//! Every command against every role and standing.

use serde_json::{Value, json};

use super::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Standing {
    Host,
    Person,
    /// The host names a person, but does not vouch that it is they who call.
    Unverified,
    /// The person token of a member whom an agent invited.
    Unconfirmed,
    /// An agent's token, in a session.
    Agent,
    /// An agent's token, and no session.
    Sessionless,
    /// A person token whose member was revoked.
    Revoked,
}

/// Whom a call is not refused to. Any session that it names is of a member of its own, Tess.
#[derive(Clone, Copy, Debug)]
enum May {
    Anyone,
    Sessions,
    SessionsAndHost,
    /// The owner, an admin or the host, whether or not in person.
    Inviters,
    /// The host, or a verified person with at least this role.
    Overseers(Role),
    /// A verified person with at least this role.
    People(Role),
    /// A member in person, confirmed or not.
    InPerson,
    Host,
    NoOne,
}

impl May {
    fn admits(self, standing: Standing, role: Role) -> bool {
        let is_host = standing == Standing::Host;
        let is_person = |least| standing == Standing::Person && role >= least;
        match self {
            Self::Anyone => true,
            Self::Sessions => !is_host && standing != Standing::Sessionless,
            Self::SessionsAndHost => standing != Standing::Sessionless,
            Self::Inviters => role >= Role::Admin,
            Self::Overseers(least) => is_host || is_person(least),
            Self::People(least) => is_person(least),
            Self::InPerson => matches!(standing, Standing::Person | Standing::Unconfirmed),
            Self::Host => is_host,
            Self::NoOne => false,
        }
    }
}

const PEOPLE: May = May::Overseers(Role::Member);
const ADMINS: May = May::Overseers(Role::Admin);
const OWNER: May = May::Overseers(Role::Owner);

#[rustfmt::skip]
fn rows(tess: &MemberId) -> Vec<(&'static str, Value, May)> {
    use May::*;
    let it = || json!({"session": "tess-agent"});
    let to = || json!({"session": "tess-agent"});
    let none = || json!({});
    vec![
        ("enrol", json!({"name": "New"}), Host),
        ("invite", none(), Inviters),
        ("cancel_invitation", json!({"invitation_id": "none"}), Inviters),
        ("renew_tokens", none(), InPerson),
        ("redeem", json!({"code": "none", "name": "New"}), Anyone),
        ("set_role", json!({"member_id": tess, "role": "admin"}), OWNER),
        ("confirm_member", json!({"member_id": tess}), ADMINS),
        ("issue_tokens", json!({"member_id": tess}), ADMINS),
        ("revoke", json!({"member_id": tess}), ADMINS),
        ("revoke", json!({"member_id": MemberId::owner()}), NoOne),
        ("list_members", none(), Anyone),
        ("identify", none(), Anyone),
        ("configure", none(), Anyone),
        ("configure", json!({"spawning": false}), OWNER),
        ("prune", json!({"older_than_seconds": 86_400}), OWNER),

        ("open", json!({"provider": "test"}), Anyone),
        ("heartbeat", none(), Sessions),
        ("keep_alive", json!({"lease": "one"}), Anyone),
        ("leave", it(), ADMINS),
        ("sweep", none(), PEOPLE),
        ("set_intent", json!({"summary": "Work"}), Sessions),
        ("clear_intent", none(), Sessions),
        ("acquire_claim", json!({"resource": "file:a"}), Sessions),
        ("release_claim", json!({"resource": "file:a"}), Sessions),
        ("release_claim", json!({"resource": "file:a", "holder": "tess-agent"}), PEOPLE),
        ("read_usage", none(), ADMINS),
        ("list_claims", none(), Anyone),
        ("check_edits", json!({"resources": ["a"]}), Anyone),
        ("report_edits", json!({"checkout_id": "c", "resources": ["a"]}), Sessions),
        ("brief", none(), Sessions),
        ("discover", none(), Anyone),
        ("read_session", it(), Anyone),
        ("select", json!({"target_session_id": "tess-agent"}), Sessions),

        ("ask", json!({"to": to(), "question": "Well?"}), Sessions),
        ("answer", json!({"question_id": "none", "answer": "Yes"}), Anyone),
        ("post", json!({"kind": "note", "text": "Hello"}), Sessions),
        ("handoff", json!({"done": "All"}), Sessions),
        ("withdraw", json!({"event_id": "none"}), Anyone),
        ("check", none(), Sessions),
        ("next_turn", none(), Sessions),
        ("acknowledge", json!({"event_ids": ["none"]}), Sessions),
        ("read_message", json!({"event_id": "none"}), Anyone),
        ("list_messages", none(), Sessions),
        ("list_messages", json!({"all": true}), PEOPLE),
        ("poll", none(), Sessions),
        ("search_messages", none(), Anyone),
        ("browse_sessions", none(), Anyone),
        ("browse_messages", none(), Anyone),
        ("browse_inbox", none(), Sessions),
        ("browse_jobs", none(), Anyone),
        ("read_thread", json!({"thread_id": "none"}), Anyone),
        ("read_attachment", json!({"attachment_id": "none"}), Anyone),

        ("add_job", json!({"title": "Work"}), SessionsAndHost),
        ("take_job", none(), Sessions),
        ("step_job", json!({"job_id": "none", "attempt": 1, "step": "fail"}), Sessions),
        ("decide_job", json!({"job_id": "none", "decision": "cancel"}), Anyone),
        ("read_job", json!({"job_id": "none"}), Anyone),
        ("list_jobs", none(), Anyone),
        ("edit_job", json!({"job_id": "none"}), Anyone),
        ("apply_plan", json!({"jobs": [{"key": "a", "title": "Work"}]}), SessionsAndHost),
        ("configure_queue", json!({"queue": "default", "paused": true}), ADMINS),
        ("read_backlog", none(), Anyone),
        ("poll_jobs", none(), Anyone),

        ("create_task", json!({"to": to(), "objective": "o", "criteria": "c", "note": "n"}), Sessions),
        ("step_task", json!({"task_id": "none", "version": 1, "step": "accept", "note": "n"}), Sessions),
        ("reassign_task", json!({"task_id": "none", "version": 1, "to": to(), "note": "n"}), Anyone),
        ("read_task", json!({"task_id": "none"}), Anyone),
        ("list_tasks", none(), SessionsAndHost),
        ("read_events", none(), Anyone),

        ("hold_waker", none(), Sessions),
        ("release_waker", json!({"lease": "none"}), Sessions),
        ("lease_effects", none(), SessionsAndHost),
        ("report_effect", json!({"effect_id": "none", "lease": "none", "outcome": "done"}), Anyone),
        ("pause", none(), OWNER),
        ("resume", json!({"pause_id": "none"}), OWNER),

        ("link", json!({"session": "tess-agent", "parent": "tess-lead"}), ADMINS),
        ("unlink", it(), ADMINS),
        ("rename", json!({"session": "tess-agent", "handle": "other"}), ADMINS),
        ("rename_machine", json!({"from": "a", "to": "b"}), ADMINS),
        ("set_scope", json!({"session": "tess-agent", "preset": "none"}), ADMINS),
        ("set_scope", json!({"group": "none", "preset": "none"}), ADMINS),
        ("explain", json!({"session": "tess-agent", "to": "tess-lead"}), ADMINS),
        ("set_status", json!({"state": "done"}), Sessions),
        ("list_groups", none(), Anyone),
        ("arrange_group", json!({"group": "none"}), PEOPLE),
        ("read_audit", none(), Anyone),

        ("spawn", json!({"text": "Go"}), Sessions),
        ("update_session", json!({"session": "tess-agent", "title": "T"}), ADMINS),
        ("update_session", json!({"session": "tess-agent", "may_spawn": true}), OWNER),
        ("prompt", json!({"session": "tess-agent", "text": "Go"}), Sessions),
        ("inspect", it(), Anyone),
        ("stop", it(), ADMINS),
        ("archive", it(), ADMINS),
        ("report_exit", it(), Host),
        ("publish_catalog", none(), Host),
        ("read_catalog", none(), Anyone),
        ("list_approvals", none(), SessionsAndHost),
        ("settle_approval", json!({"approval_id": "none", "approve": true}), People(Role::Member)),

        ("report", json!({"session": "tess-agent", "happening": "progress"}), Host),
        ("announce_restart", none(), Host),
        ("read_output", json!({"session": "tess-agent", "task_id": "none"}), ADMINS),
        ("subscribe", json!({"sessions": ["tess-agent"]}), Sessions),
        ("unsubscribe", json!({"subscription_id": "none"}), SessionsAndHost),
        ("list_subscriptions", none(), SessionsAndHost),
        ("transfer_subscriptions", json!({"from": "tess-agent", "to": "tess-lead"}), ADMINS),
        ("create_schedule", json!({"text": "Go", "every_minutes": 5}), Sessions),
        ("cancel_schedule", json!({"schedule_id": "none"}), Anyone),
        ("list_schedules", none(), SessionsAndHost),
        ("ask_user", json!({"question": "Well?"}), Sessions),
        ("withdraw_user_question", json!({"question_id": "none"}), Anyone),
        ("answer_user_question", json!({"question_id": "none", "text": "Yes"}), People(Role::Member)),
        ("dismiss_user_question", json!({"question_id": "none"}), People(Role::Member)),
        ("list_user_questions", none(), SessionsAndHost),

        ("set_pair", json!({"relay": "far", "level": "read"}), OWNER),
        ("revoke_pair", json!({"relay": "far"}), OWNER),
        ("list_pairs", none(), PEOPLE),
        ("unlock_pair", json!({"relay": "far", "session": "tess-agent"}), ADMINS),
        ("exchange", json!({"relay": "far"}), Host),
    ]
}

/// Sound arguments for each command.
pub(crate) fn sample_calls() -> impl Iterator<Item = (&'static str, Value)> {
    rows(&MemberId::owner()).into_iter().map(|(command, arguments, _)| (command, arguments))
}

/// Each standing with each role that it can have.
fn callers() -> Vec<(Standing, Role)> {
    use self::Standing::*;
    let mut callers = vec![(Host, Role::Owner), (Unconfirmed, Role::Member)];
    callers.extend([(Revoked, Role::Member), (Revoked, Role::Admin)]);
    for standing in [Person, Unverified, Agent, Sessionless] {
        callers.extend(Role::ALL.iter().map(|&role| (standing, role)));
    }
    callers
}

/// A fresh workspace with Tess in it, and the caller.
fn stage(standing: Standing, role: Role) -> (MemberId, Client) {
    let world = World::memory();
    let tess = world.member("Tess", Role::Member);
    world.agent_of(&tess, "tess-lead");
    world.agent_of(&tess, "tess-agent");
    world.team.call(Configure::new().spawning(true)).unwrap();
    let enrolled = match standing {
        Standing::Unconfirmed => invited_by(&world, &world.agent("inviter"), "Caller"),
        _ => world.team.call(Enrol::new("Caller").role(role).tokens(true)).unwrap(),
    };
    let agents = world.team.with_token(enrolled.agent_token.clone().unwrap());
    if standing == Standing::Revoked {
        world.team.call(Revoke::new(&enrolled.member.id)).unwrap();
    }
    let caller = match standing {
        Standing::Host => world.team.as_host(),
        Standing::Person | Standing::Unconfirmed | Standing::Revoked => {
            in_person(&world, &enrolled)
        }
        Standing::Unverified => world.team.unverified_person(&enrolled.member.id),
        Standing::Agent => Client::clone(&agents.open(conversation("caller-agent")).unwrap()),
        Standing::Sessionless => agents,
    };
    (tess, caller)
}

fn call(caller: &Client, command: &str, arguments: &Value) -> Option<ErrorCode> {
    let request = json!({"command": command, "arguments": arguments});
    let request: Request = serde_json::from_value(request).expect(command);
    caller.call(request).err().map(|error| error.code())
}

#[test]
fn each_command_is_refused_to_exactly_those_who_may_not_make_it() {
    let mut wrong = Vec::new();
    for (standing, role) in callers() {
        for at in 0..rows(&MemberId::owner()).len() {
            let (tess, caller) = stage(standing, role);
            let (command, arguments, may) = rows(&tess).swap_remove(at);
            let outcome = call(&caller, command, &arguments);
            // Arguments that are refused would prove nothing about the caller.
            let is_right = match standing {
                _ if outcome == Some(ErrorCode::Invalid) => false,
                Standing::Revoked => outcome == Some(ErrorCode::Unauthenticated),
                _ => (outcome != Some(ErrorCode::Forbidden)) == may.admits(standing, role),
            };
            if !is_right {
                wrong.push(format!("{command} {arguments} by {standing:?} {role}: {outcome:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// It is apart from the table, since a person's own session does not close.
#[test]
fn only_an_agents_session_closes_itself() {
    for (standing, role) in callers() {
        let closed = stage(standing, role).1.call(Close::new()).is_ok();
        assert_eq!(closed, standing == Standing::Agent, "{standing:?} {role}");
    }
}

#[test]
fn the_table_has_every_command() {
    let rows = rows(&MemberId::owner());
    let has_row = |name: &str| name == "close" || rows.iter().any(|row| row.0 == name);
    let missing: Vec<_> = Request::NAMES.iter().filter(|name| !has_row(name)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}
