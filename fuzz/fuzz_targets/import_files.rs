//! An export with lines changed, moved or lost is refused and leaves nothing, or else gives a
//! workspace that exports and imports again.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use relay_core::{
    ErrorCode,
    blocking::{Relay, block_on},
};
use relay_fuzz::{Fixture, damage};
use relay_store_memory::MemoryStore;
use serde_json::Value;

/// The lines of an export, and words that mean something in it.
static SAMPLE: LazyLock<(Vec<String>, Vec<String>)> = LazyLock::new(|| {
    let fixture = Fixture::new();
    let mut file = Vec::new();
    fixture.team.export(&mut file).unwrap();
    (str::from_utf8(&file).unwrap().lines().map(str::to_owned).collect(), fixture.known)
});

/// Without its checksum, a changed line reaches the checks behind that one.
fn unsummed(line: &str) -> String {
    let Ok(Value::Object(mut fields)) = serde_json::from_str(line) else { return line.to_owned() };
    fields.remove("sum");
    Value::Object(fields).to_string()
}

fn version(file: &[u8]) -> Option<u64> {
    let header = serde_json::Deserializer::from_slice(file).into_iter::<Value>().next()?;
    header.ok()?["relay_export"].as_u64()
}

fn run(mut input: Unstructured<'_>) -> Result<()> {
    let mut lines = SAMPLE.0.clone();
    let known = &SAMPLE.1;
    for _ in 0..input.int_in_range(0..=4)? {
        let at = input.choose_index(lines.len())?;
        let other = input.choose_index(lines.len())?;
        match input.int_in_range(0..=7)? {
            0 => lines.swap(at, other),
            1 => lines.insert(at, lines[other].clone()),
            2 => drop(lines.remove(at)),
            3 => lines[at] = damage(&mut input, &lines[at], known)?,
            _ => lines[at] = unsummed(&damage(&mut input, &lines[at], known)?),
        }
    }
    let mut file = lines.join(input.choose(&["\n", "\r\n"])?).into_bytes();
    file.extend(input.take_rest());

    let relay = Relay::new(MemoryStore::new());
    let team = relay.workspace("first").unwrap();
    match team.import(file.as_slice()) {
        Ok(imported) => {
            let mut again = Vec::new();
            team.doctor().unwrap();
            let exported = team.export(&mut again).unwrap();
            // A file that says it is of an older format is upgraded, and its due timers run.
            if version(&file) == version(&again) {
                assert_eq!(exported, imported);
            }
            let second = relay.workspace("second").unwrap();
            assert_eq!(second.import(again.as_slice()).unwrap(), exported);
        }
        Err(error) => {
            assert!(
                matches!(error.code(), ErrorCode::Invalid | ErrorCode::IncompatibleStore),
                "{error}"
            );
            assert!(block_on(relay.as_async().workspaces(None, 10)).unwrap().is_empty());
        }
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    _ = run(Unstructured::new(data));
});
