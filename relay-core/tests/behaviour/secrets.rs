use relay_core::*;
use serde_json::json;

use crate::{shorthand::*, world::*};

on_every_store![
    minted_secrets_are_in_no_row_error_or_debug_output,
    a_secret_given_as_a_name_is_neither_stored_nor_echoed,
    every_shared_text_is_redacted_before_storage_and_the_reply_says_so,
    control_characters_cannot_split_a_secret,
    a_secret_that_a_resources_spelling_brings_to_light_is_redacted,
    a_secret_that_joining_lines_brings_to_light_is_redacted,
    common_secrets_are_redacted_and_ordinary_text_is_not,
    the_host_can_replace_the_redactor,
];

pub(crate) const PASTED: &str =
    "rly_key_0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

fn digits(secret: &str) -> &str {
    secret.rsplit('_').next().unwrap()
}

fn minted_secrets_are_in_no_row_error_or_debug_output(world: World) {
    let invitation = world.owner().call(Invite::new().request_id("1")).unwrap();
    let redeem = Redeem::new(&invitation.code, "Ana").request_id("2");
    let ana = world.team.call(redeem.clone()).unwrap();
    let ben = world.team.call(Enrol::new("Ben").tokens(true).request_id("3")).unwrap();
    let agents = world.team.with_token(ana.agent_token.as_ref().unwrap());
    let session = agents.open(conversation("hers").request_id("4")).unwrap();
    let minted =
        [&ana.agent_token, &ana.person_token, &ben.agent_token, &session.opened().session_key];

    let shown =
        format!("{invitation:?} {redeem:?} {ana:?} {agents:?} {session:?} {}", world.dump());
    for secret in minted.into_iter().flatten().chain([&invitation.code]) {
        let text = secret.expose();
        let keyed = agents.with_key(secret);
        assert!(text.starts_with("rly_") && digits(text).len() == 64);
        let misuses = format!(
            "{keyed:?} {:?} {:?} {:?} {:?}",
            keyed.call(Heartbeat::new()),
            world.team.with_token(secret).call(Heartbeat::new()),
            world.team.call(Redeem::new(secret, "Eve")),
            session.call_tool("relay_check", json!({text: 1})),
        );
        assert!(!shown.contains(digits(text)) && !misuses.contains(digits(text)), "{misuses}");
    }
}

fn a_secret_given_as_a_name_is_neither_stored_nor_echoed(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    for name in [PASTED.to_owned(), format!("early_bird {PASTED}")] {
        let name = name.as_str();
        let requests: [Request; 7] = [
            Ask::new(name, "x").into(),
            Ask::new("b", "x").request_id(name).into(),
            ReadMessage::new(name).into(),
            ReadTask::new(name).into(),
            Open::new("test", name).into(),
            Open::new(name, "1").into(),
            Select::new(name).into(),
        ];
        for request in requests {
            let error = a.call(request).unwrap_err();
            assert!(!format!("{error:?}").contains(digits(PASTED)), "{error}");
        }
    }
    assert!(!world.dump().contains(digits(PASTED)));
}

fn every_shared_text_is_redacted_before_storage_and_the_reply_says_so(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let question = put_question(&b, "a", "Key?");
    let task = offer_task(&b, "a");
    let s = &*format!("use {PASTED} here");
    let requests: [Request; 15] = [
        Open::new("test", "c").focus(s).checkout(s).branch(s).into(),
        Check::new().focus(s).into(),
        SetIntent::new(s).resources([s]).into(),
        AcquireClaim::new(s).reason(s).request_id("1").into(),
        Ask::new("b", s).request_id("2").into(),
        Answer::new(question, s).artifacts([s]).into(),
        Post::note(s).subject(s).artifacts([s]).into(),
        Handoff::new(s).remaining(s).blockers(s).verification(s).text(s).into(),
        CreateTask::new("b", s, s, s).request_id("3").into(),
        task.step(Step::Block, s).evidence(s).into(),
        AskUser::new(s).options([s]).recommendation(s).detail(s).into(),
        CreateSchedule::new(s).title(s).every_minutes(5).into(),
        Prompt::new("b", s).into(),
        SetStatus::new(WorkState::Blocked).note(s).into(),
        UpdateSession::new("b").title(s).into(),
    ];
    for request in requests {
        let reply = json!(a.call(request).unwrap());
        assert!(
            reply["redacted"] == true && !reply.to_string().contains(digits(PASTED)),
            "{reply}"
        );
    }
    world.team.call(Enrol::new(s)).unwrap();
    assert!(!world.dump().contains(digits(PASTED)));
    assert_eq!(world.session("a").recap, "use [redacted] here");
}

fn control_characters_cannot_split_a_secret(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let split = PASTED.replace("89", "8\u{0}\u{1b}9");
    send_note(&a, "b", &format!("a\tb\r\n{split}"));
    assert_eq!(texts_of(&peek(&b)), ["a\tb\r\n[redacted]"]);
}

fn a_secret_that_a_resources_spelling_brings_to_light_is_redacted(world: World) {
    let a = world.agent("a");
    let acquired = a.call(AcquireClaim::new(r"postgres:\\app:swordfish@db\shop")).unwrap();
    assert_eq!(acquired.claim.resource, "postgres://app:[redacted]@db/shop");
    assert!(acquired.redacted && !world.dump().contains("swordfish"));
    assert!(a.call(AcquireClaim::new(acquired.claim.resource)).unwrap().renewed);
}

fn a_secret_that_joining_lines_brings_to_light_is_redacted(world: World) {
    let a = world.agent("a");
    let split = "Bearer\na1B2c3D4e5F6g7H8i9J0k1L2";
    assert_eq!(a.call(AddJob::new(split)).unwrap().job.title, "Bearer [redacted]");
    a.call(Post::note("See the file").attachments([NewAttachment::new(split, "Text")])).unwrap();
    world.team.call(Enrol::new(split)).unwrap();
    world.owner().call(UpdateSession::new("a").group(split)).unwrap();
    assert!(!world.dump().contains("a1B2c3D4"));
}

fn common_secrets_are_redacted_and_ordinary_text_is_not(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    let value = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
    for text in [
        format!("sk-{value}"),
        format!("Authorization: Bearer {value}"),
        format!("-----BEGIN RSA PRIVATE KEY-----\n{value}\n-----END RSA PRIVATE KEY-----"),
        format!("password = \"{value}\""),
        format!("API_KEY={value}"),
    ] {
        assert!(a.call(Post::note(&*text)).unwrap().redacted, "{text}");
    }
    assert!(!world.dump().contains(value));
    for text in ["password: String", "Reset the password, then rotate the api_key."] {
        assert!(!a.call(Post::note(text)).unwrap().redacted, "{text}");
    }
}

fn the_host_can_replace_the_redactor(world: World) {
    let redactor = |text: &str| text.contains("Falcon").then(|| text.replace("Falcon", "***"));
    let [a, b] = world.with(|builder| builder.redactor(redactor)).agents(["a", "b"]);
    send_note(&a, "b", "Project Falcon");
    assert_eq!(texts_of(&peek(&b)), ["Project ***"]);
}
