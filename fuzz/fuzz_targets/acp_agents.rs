//! Whatever an agent writes in a turn of ACP, the runner ends the attempt and goes on. No job is done
//! by words alone, and what is said to be spent is a sum of money.
//!
//! It runs the real runner and git, so it is slow. This program is its keeper too.
#![no_main]

use std::{env, fs, path::Path, process::Command, sync::Arc, time::Duration};

use relay_core::{AddJob, JobStatus, MemberId, ReadJob, Relay};
use relay_runner::{Agent, Error, Happening, Protocol, Runner, Settings, keeper};
use relay_store_memory::MemoryStore;
use tokio::sync::Notify;

const GREETING: &str = r#"{"id":1,"result":{"protocolVersion":1}}
{"id":2,"result":{"sessionId":"s"}}
"#;

/// The input between a sound start, and a refusal of each prompt that it may leave unanswered.
fn script(turn: &[u8]) -> Vec<u8> {
    let refusal = |id| format!("\n{{\"id\":{id},\"result\":{{\"stopReason\":\"refusal\"}}}}\n");
    [GREETING.as_bytes(), turn, String::from_iter((3..12).map(refusal)).as_bytes()].concat()
}

fn settings(folder: &Path, turn: &[u8]) -> Settings {
    let start = "git init -q shop && git -C shop -c user.name=a -c user.email=a@example.com \
                 commit -q --allow-empty -m Start";
    assert!(Command::new("sh").args(["-c", start]).current_dir(folder).status().unwrap().success());
    let file = folder.join("script");
    fs::write(&file, script(turn)).unwrap();

    let command = ["sh", "-c", r#"cat "$0"; exec cat 3>&1 >/dev/null"#, file.to_str().unwrap()];
    let keeper = env::current_exe().unwrap();
    let mut settings = Settings::new(folder.join("shop"), folder.join("work"), keeper);
    settings.agents = vec![Agent::new("fuzz", Protocol::Acp, command)];
    settings.allow = vec!["cargo test".to_owned()];
    settings.silence_limit = Duration::from_secs(5);
    settings.patience = Duration::ZERO;
    settings
}

async fn attempt(settings: Settings) {
    let team = Relay::new(MemoryStore::new()).workspace("shop").unwrap();
    team.call(AddJob::new("A job").key("job")).await.unwrap();
    let agents = team.agents_of(MemberId::owner());
    let ended = Arc::new(Notify::new());
    let tell = ended.clone();
    let runner = Runner::new(
        settings,
        move |open| agents.attach(open),
        move |event| {
            if matches!(event.happening, Happening::Failed(_) | Happening::PutDown(_)) {
                tell.notify_one();
            }
        },
    );
    let stop = async {
        ended.notified().await;
        runner.stop();
        std::future::pending().await
    };
    match tokio::select! { ran = runner.run() => ran, never = stop => never } {
        Err(Error::Invalid(why)) => assert!(why.contains("not signed in"), "{why}"),
        ran => drop(ran.unwrap()),
    }

    let job = team.call(ReadJob::new("job")).await.unwrap().job;
    let is_left = matches!(job.status, JobStatus::Ready | JobStatus::Waiting | JobStatus::Blocked);
    assert!(is_left && !job.attempts.is_empty(), "{job:?}");
    assert!(job.usage.cost.is_finite() && job.usage.cost >= 0.0, "{job:?}");
}

libfuzzer_sys::fuzz_target!(
    init: {
        if env::args_os().nth(1).is_some_and(|word| word == keeper::WORD) {
            keeper::run(env::args_os().skip(2));
            std::process::exit(0);
        }
    },
    |turn: &[u8]| {
        let folder = tempfile::tempdir().unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(attempt(settings(folder.path(), turn)));
    }
);
