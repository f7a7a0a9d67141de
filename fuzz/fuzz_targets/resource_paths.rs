//! A resource's normal spelling is its own and names the same claim, and whether two resources
//! conflict does not depend on which was claimed first.
//!
//! The input has `and` between the two, and starts with `~` for a workspace that ignores case.
#![no_main]

use relay_core::{AcquireClaim, Configure, ErrorCode, Open, ReleaseClaim, blocking::Relay};
use relay_store_memory::MemoryStore;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let ignore_case = input.starts_with('~');
    let both = input.strip_prefix('~').unwrap_or(input);
    let (first, second) = both.split_once(" and ").unwrap_or((both, both));
    let team = Relay::new(MemoryStore::new()).workspace("shop").unwrap();
    team.call(Configure::new().ignore_case(ignore_case)).unwrap();
    let [ana, ben] = ["ana", "ben"].map(|name| team.open(Open::new("fuzz", name)).unwrap());

    let conflicts = |held: &str, wanted: &str| {
        let acquired = ana.call(AcquireClaim::new(held)).ok()?;
        let normal = acquired.claim.resource;
        let again = ana.call(AcquireClaim::new(format!("\"{normal}\""))).unwrap();
        assert!(again.renewed && again.claim.resource == normal, "{normal:?} became {again:?}");
        assert_eq!(ben.call(AcquireClaim::new(held)).unwrap_err().code(), ErrorCode::Conflict);

        let refusal = ben.call(AcquireClaim::new(wanted)).err().map(|error| error.code());
        assert!(ana.call(ReleaseClaim::new(held)).unwrap().released);
        _ = ben.call(ReleaseClaim::new(wanted));
        (refusal != Some(ErrorCode::Invalid)).then_some(refusal.is_some())
    };
    assert_eq!(conflicts(first, second), conflicts(second, first));
});
