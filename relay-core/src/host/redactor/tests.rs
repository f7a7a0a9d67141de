use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::host::{Random, SeededRandom};

/// Each `§` of a case stands for this, so that no file holds a credential.
const DRAWN: &str = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";

fn redacted(text: &str) -> String {
    StandardRedactor.redact(text).unwrap_or_else(|| text.to_owned())
}

/// What is between `«` and `»` must go, and nothing else, and a second pass must change nothing.
#[track_caller]
fn assert_redacts(cases: &[&str]) {
    let mut wrong = Vec::new();
    for case in cases {
        let parts = case.split(['«', '»']).enumerate();
        let expected: String =
            parts.map(|(nth, part)| if nth % 2 == 1 { MARK } else { part }).collect();
        let expected = expected.replace('§', DRAWN);
        let got = redacted(&case.replace(['«', '»'], "").replace('§', DRAWN));
        if got != expected || redacted(&expected) != expected {
            wrong.push(format!("{case:?} became {got:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_token_of_every_format_is_found_at_its_shortest() {
    let random = SeededRandom::new(1);
    let draw = |letters: &[u8]| {
        let mut byte = [0];
        random.fill(&mut byte);
        letters[usize::from(byte[0]) % letters.len()]
    };
    for (kept, token) in tokens::samples(draw) {
        assert_eq!(
            redacted(&format!("use {token}, or")),
            format!("use {kept}{MARK}, or"),
            "{token}"
        );
    }
}

#[test]
fn a_token_is_found_wherever_it_stands() {
    assert_redacts(&[
        "key:x«rly_key_§§0123456789abcdef0123456789abcdef».",
        "use «sk-ant-api03-§» now",
        "(«ghp_§»)",
        "é«ghp_§»é",
        "@@ -1 +0,0 @@\n-«ghp_§»",
        "${GH:-«ghp_§»}",
        r#"{"stdout": "found:\n«ghp_§»\n"}"#,
        r#""\u003d«ghp_§»""#,
        "next=%2Fa%3Ft%3D«ghp_§»&b=1",
        "\u{1b}[32m«ghp_§»\u{1b}[0m",
        "«eyJ§.eyJ§.§» ok",
        "https://hooks.slack.com/services/«T0123ABCD/B0123ABCD/§»",
        "https://«ghp_§»:«x-oauth-basic»@example.test/a",
    ]);
}

#[test]
fn a_value_is_found_by_its_name() {
    assert_redacts(&[
        "GITHUB_TOKEN=«§»",
        "password=«swordfish» next",
        "--db-password=«swordfish»",
        "login --token «§» --force",
        "password: «hunter2»",
        "DB_PASSWORD=«k3(§»",
        "DB_PASSWORD=«k3abcd&§»",
        "password = \"«correct horse battery»\"",
        r#"os.environ["API_KEY"] = "«§»""#,
        r#"{"password": "«a\"b7»", "clientSecret": "«§»"}"#,
        r#"{\"password\":\"«abc»\"}"#,
        r#"const PASSWORD: &str = "«abc»";"#,
        "'api_key' => '«§»',",
        "<password>«swordfish»</password>",
        "aws_secret_access_key = «§/+Ab»",
        "- name: DB_PASSWORD\n  value: «§»",
        r#"<add key="ClearTextPassword" value="«swordfish»" />"#,
        r#"Config { api_key: Some("«§»") }"#,
    ]);
}

#[test]
fn a_credential_is_found_in_a_header_or_a_url() {
    assert_redacts(&[
        "Authorization: Bearer «§».",
        "-H 'Authorization: Basic «YW5hOnN3b3JkZmlzaA==»' -v",
        r#"{"Authorization": "Token «§»"}"#,
        "X-Api-Key: «§»\r\nHost: a",
        "Cookie: theme=dark; sessionid=«§»; lang=en",
        "postgres://app:«s3@cret»@db/x",
        "postgres://app:«k3/§»@db/shop",
        "redis://:«swordfish»@cache:6379",
        "https://example.test/a?key=«§»&page=2",
        "curl -u ana:«swordfish» https://example.test",
    ]);
}

#[test]
fn a_private_key_goes_whole_however_it_is_laid_out() {
    let cases = [
        "a\n«-----BEGIN EC KIND-----\n§\nAb==\n-----END EC KIND-----»\nb",
        "«-----BEGIN KIND-----\n§» (cut)",
        "key: |\n  «-----BEGIN RSA KIND-----\n  §\n  §»\nport: 80\n",
        r#"{"key": "«-----BEGIN KIND-----\n§\n-----END KIND-----»\n", "n": 1}"#,
        "-«-----BEGIN KIND-----\n-§\n------END KIND-----»\n+gone",
        "«-----BEGIN RSA KIND-----\r\nProc-Type: 4,ENCRYPTED\r\n\r\n§\r\n-----END RSA KIND-----»",
        "«-----BEGIN KIND----- § § -----END KIND-----»",
        "It starts with -----BEGIN KIND----- and ends with -----END KIND-----.",
    ];
    let cases = cases.map(|case| case.replace("KIND", "PRIVATE KEY"));
    assert_redacts(&cases.each_ref().map(String::as_str));
}

#[test]
fn nothing_past_a_secret_goes_with_it() {
    assert_redacts(&[
        r#"{"diff": "+DB_PASSWORD=«Zq7Lm2Xv9Kd4»\n+PORT=5432\n"}"#,
        "Server=db;Password=«swordfish»;Port=5432",
        "password=«§»&user=ana",
        "(password=«§», user=ana)",
        "Set API_KEY=«§». Then run it.",
        "postgres://app:«swordfish»@db/x?owner=ana@example.test",
    ]);
    assert_eq!(redacted(r#"{"password":12345678}"#), r#"{"password":"[redacted]"}"#);
}

#[test]
fn a_token_that_shows_only_once_its_neighbour_is_gone_goes_too() {
    let prefix = ["rk", "prod", ""].join("_");
    let first = "-S------sessses_9my2bp9_-----rk_0ro----sessio--------------";
    let text = format!("{prefix}{first}{prefix}-S------sessses_9my2");
    assert_eq!(pass(&text), Some(format!("{prefix}{first}{MARK}")));
    assert_eq!(redacted(&text), MARK.repeat(2));
}

#[test]
fn a_chain_of_tokens_that_each_hide_the_next_goes_however_long_it_is() {
    let prefix = ["rk", "prod", ""].join("_");
    let link = format!("{prefix}-S------sessses_9my2bp9_-----rk_0ro----sessio--------------");
    for links in [2, 5, 17, 400] {
        let text = format!("before\n{}{prefix}-S------sessses_9my2\nafter", link.repeat(links));
        let clean = redacted(&text);
        assert_eq!(StandardRedactor.redact(&clean), None, "{links}");
        assert!(clean.starts_with("before\n") && clean.ends_with("\nafter"), "{clean}");
    }
}

#[test]
fn a_token_is_found_wherever_it_stands_in_a_long_run_of_prefixes() {
    for before in 0..400 {
        let text = format!("{}{DRAWN}{}", "sk-".repeat(before + 1), "-sk".repeat(300));
        assert!(!redacted(&text).contains(&DRAWN[..8]), "{before}");
    }
}

#[test]
fn ordinary_code_and_prose_pass_unchanged() {
    assert_redacts(&[
        r#"{"@prompts/password": "^4.0.23", "client-secret": "1.20.3-beta.1", "api_key": "~2.x.x"}"#,
        "password: String",
        "struct Login { password: Argon2Hash, api_key: Option<String>, secret: [u8; 32] }",
        "function sign(o: { privateKey: Uint8Array }) {}",
        "let privateKey: Uint8Array | null = null;",
        "let password = read_password()?;",
        "let password = input;",
        "connect(user=user, password=password)",
        "connect(\n    user=user,\n    password=password\n)",
        "connect(password=config.db2.password)",
        "apiKey: process.env.S3_API_KEY",
        r#"print("Enter password: ", end="")"#,
        r#"log.Printf("password=%s\n", masked)"#,
        r#"url = "https://%s:%s@example.test" % pair"#,
        "<input type={hidden ? 'password' : 'text'} />",
        r#""forgotPassword": "Forgot it?""#,
        r#"{"next_page_token":"§"}"#,
        "Set `API_KEY=` in `.env`",
        "if password == \"\" { secret::load() }",
        "password=\"\" api_key=$API_KEY secret=${SECRET} password='<your password>'",
        "password=None",
        r#""AWS::IAM::AccessKey": "62d91b17309e76c8""#,
        "arn:aws:secretsmanager:*:*:secret:rds-us-east-2",
        r#"user, password = "ana", "a word""#,
        "private_key = rsa.generate_private_key(public_exponent=65537, key_size=2048)",
        r#"Bearer resource_metadata="https://example.test""#,
        "PWD=/home/ana",
        "token = \"identifier\"; max_token=100",
        "The password: ask the owner. Use a Bearer token, or bearer authentication.",
        "--password PASSWORD  the password to use",
        "task-runner-with-a-very-long-name sk-learn-compatible-estimator-api",
        "https://example.test:8080/a@b git@host:repo commit 3f786850e387550fdab836ed7e6dc881de23001b",
    ]);
}

/// Fragments that make a rule begin, so that random text reaches the ends of the rules.
const HOSTILE: &str = "(password|token|value|name|api_key|Authorization|Bearer |eyJ|://|ghp_|npm_|curl -u |--|\
    -----BEGIN PRIVATE KEY-----|a1B2c3D4e5F6g7H8i9J0|12345|[=:\"'`\\\\ é@.,;<>%/\n\r\t\u{8}\u{c}\u{1}]|[a-z0-9]){0,16}";

fn shape(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(shape).collect(),
        Value::Object(fields) => fields.values().map(shape).collect(),
        _ => Value::Null,
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4_000, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn our_own_secrets_never_survive_whatever_surrounds_them(before in HOSTILE, after in HOSTILE) {
        let secret = "0123456789abcdef".repeat(4);
        let clean = redacted(&format!("{before}rly_key_{secret}{after}"));
        prop_assert!(!clean.contains(&secret[..32]), "{clean}");
    }

    #[test]
    fn json_stays_json_of_the_same_shape(a in HOSTILE, b in HOSTILE, c in HOSTILE, number: i32) {
        let inner = json!({"password": b, "passwd": number}).to_string();
        let value = json!([{&a: b}, {"password": c}, {&c: number}, {"password": [a, inner]}, {"passwd": number}]);
        for text in [value.to_string(), format!("{value:#}")] {
            let clean = redacted(&text);
            prop_assert_eq!(clean.parse().map(|it| shape(&it)).ok(), Some(shape(&value)), "{}", clean);
        }
    }
}
