//! Any bytes are refused or load, and whatever loads can be cut and handed off as sound JSON.
#![no_main]

use relay_harness::handoff::Handoff;
use relay_harness::transcript::{Role, Transcript};
use relay_harness::{Error, Harness};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(transcript) = Transcript::read(bytes) else { return };
    if let Some(prompt) = transcript.messages.iter().rfind(|it| it.role == Role::User)
        && let Some(Ok(cut)) = prompt.id.as_ref().map(|id| transcript.before(id))
    {
        assert!(cut.messages.len() < transcript.messages.len());
    }
    for target in Harness::all().filter(|it| it.is_target()) {
        let artifact = match Handoff::to(target).cwd("/").build(&transcript) {
            Err(Error::EmptyConversation) => return,
            other => other.unwrap(),
        };
        for line in artifact.files.iter().flat_map(|file| file.contents.lines()) {
            serde_json::from_str::<Box<serde_json::value::RawValue>>(line).unwrap();
        }
        if [Harness::CLAUDE_CODE, Harness::CODEX].contains(&target) {
            let again = Transcript::read(artifact.files[0].contents.as_bytes()).unwrap();
            assert_eq!(again.locator.native_id, artifact.native_id);
        }
    }
});
