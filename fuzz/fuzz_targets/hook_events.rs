//! Any lines, as the events of any coding client, are refused or answered. None shows a session key
//! or ends the claim of another session.
#![no_main]

use relay_core::{
    AcquireClaim, ErrorCode, ListClaims,
    blocking::block_on,
    hooks::{Dialect, HookEvent, HookMemory},
};
use relay_fuzz::Fixture;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, events)) = bytes.split_first() else { return };
    let dialect = Dialect::ALL[usize::from(choice) % Dialect::ALL.len()];
    let fixture = Fixture::new();
    fixture.agents[0].call(AcquireClaim::new("docs/**").guarded(true)).unwrap();
    let team = fixture.relay.as_async().workspace(Fixture::WORKSPACE).unwrap();
    let mut memory = HookMemory::default();
    for line in events.split(|&byte| byte == b'\n').take(8) {
        let Ok(event) = HookEvent::read(dialect, line) else { continue };
        let Ok(client) = team.attach(event.conversation()) else { continue };
        match block_on(event.respond_with(&mut memory, |request| client.call(request))) {
            Ok(output) => assert!(!format!("{output:?}").contains(fixture.key.expose())),
            Err(error) => assert_ne!(error.code(), ErrorCode::Corrupt, "{error}"),
        }
    }
    let claims = fixture.team.call(ListClaims::new()).unwrap().claims;
    assert!(claims.iter().any(|claim| claim.resource == "file:docs/**"));
});
