//! Any lines of the JSON API's requests leave a workspace that the doctor finds sound. `$0` to `$9`
//! stand for ids in it, and `$_` for the latest that a reply gave.
#![no_main]

use relay_core::{ErrorCode, Request};
use relay_fuzz::Fixture;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let fixture = Fixture::new();
    let [ana, ben] = &fixture.agents;
    let host = fixture.team.as_host();
    let mut latest = String::new();
    for line in text.lines().take(12) {
        // A line starts with who calls, or with how much time passes.
        let (caller, request) = match line.split_at_checked(1) {
            Some(("a", request)) => (&**ana, request),
            Some(("b", request)) => (&**ben, request),
            Some(("h", request)) => (&host, request),
            _ => {
                fixture.advance(line.bytes().next().map_or(0, |byte| u32::from(byte % 4)));
                continue;
            }
        };
        let mut request = request.replace("$_", &latest);
        for (nth, id) in fixture.known.iter().take(10).enumerate() {
            request = request.replace(&format!("${nth}"), id);
        }
        let Ok(request) = serde_json::from_str::<Request>(&request) else { continue };
        match caller.call(request).map(|reply| json!(reply)) {
            Ok(reply) => {
                let places = ["/job/id", "/task/id", "/event_id", "/member/id"];
                let id = places.into_iter().find_map(|place| reply.pointer(place)?.as_str());
                latest = id.map_or(latest, str::to_owned);
            }
            Err(error) => assert_ne!(error.code(), ErrorCode::Corrupt, "{error}"),
        }
    }
    let diagnosis = fixture.team.doctor().unwrap();
    assert!(diagnosis.problems.is_empty(), "{diagnosis:?}");
});
