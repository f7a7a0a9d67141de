//! However a file's bytes are split into appends, a follower sees the same lines.
#![no_main]

use std::io::Write;

use relay_harness::follower::Follower;

fn follow<'a>(appends: impl Iterator<Item = &'a [u8]>) -> Vec<String> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    let mut follower = Follower::with_line_limit(file.path(), 16);
    let mut events = Vec::new();
    for bytes in appends {
        file.write_all(bytes).unwrap();
        follower.poll(|event| events.push(format!("{event:?}"))).unwrap();
    }
    events
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&size, bytes)) = bytes.split_first() else { return };
    assert_eq!(follow(bytes.chunks(usize::from(size) + 1)), follow([bytes].into_iter()));
});
