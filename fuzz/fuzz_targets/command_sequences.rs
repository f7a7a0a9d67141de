//! Any plan keeps the simulator's invariants and agrees with its model.
//!
//! Each four bytes of input graft an op, a fault or a switch from one seeded plan onto another, so
//! coverage steers towards mixtures that no single seed has.
#![no_main]

use std::sync::LazyLock;

use relay_sim::Plan;
use serde_json::{Value, json};

static PLANS: LazyLock<Vec<Value>> =
    LazyLock::new(|| (0..256).map(|seed| json!(Plan::seeded(seed))).collect());

fn nth(list: &Value, nth: u8) -> Option<Value> {
    let list = list.as_array()?;
    list.get(usize::from(nth).checked_rem(list.len())?).cloned()
}

fn graft(plan: &mut Value, [kind, donor, from, to]: [u8; 4]) -> Option<()> {
    let donor = &PLANS[usize::from(donor)];
    let agents = plan["agents"].as_array()?.len();
    let (list, item) = match kind % 8 {
        0 => (&mut plan["conditions"]["schedule"], json!(from % 8)),
        1 => {
            let fault = nth(&donor["conditions"]["faults"], from)?[1].take();
            (&mut plan["conditions"]["faults"], json!([to, fault]))
        }
        _ => {
            let op = nth(&nth(&donor["agents"], from / 16)?["ops"], from % 16)?;
            (&mut plan["agents"][usize::from(kind / 8).checked_rem(agents)?]["ops"], op)
        }
    };
    let list = list.as_array_mut()?;
    list.insert(usize::from(to) % (list.len() + 1), item);
    Some(())
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&base, grafts)) = data.split_first() else { return };
    let mut plan = PLANS[usize::from(base)].clone();
    for &bytes in grafts.as_chunks().0.iter().take(32) {
        graft(&mut plan, bytes);
    }
    let plan: Plan = plan.to_string().parse().unwrap();
    if let Err(failure) = plan.run() {
        panic!("{failure}; save this for `relay-sim replay`:\n{plan}");
    }
});
