//! Any bytes, as a registry entry and as a held rollout, give a report that keeps the held thread.
#![no_main]

use std::fs::{self, File};

use relay_harness::activity::{Monitor, Presence, Query};
use relay_harness::{Harness, Home};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let sessions = folder.path().join("sessions");
    let locks = folder.path().join("thread-writer-locks");
    [&sessions, &locks].into_iter().try_for_each(fs::create_dir).unwrap();
    fs::write(sessions.join(format!("{}.json", std::process::id())), bytes).unwrap();
    fs::write(sessions.join("rollout-2025-10-01T10-00-00-t.jsonl"), bytes).unwrap();
    let lock = File::create(locks.join("t.lock")).unwrap();
    lock.lock().unwrap();

    let homes = [Harness::CLAUDE_CODE, Harness::CODEX].map(|it| Home::new(it, folder.path()));
    let report = Monitor::new(homes).unwrap().report(&Query::all());
    assert!(
        report
            .sessions
            .iter()
            .any(|it| it.locator.native_id == "t" && it.presence == Presence::Running)
    );
    serde_json::to_string(&report).unwrap();
});
