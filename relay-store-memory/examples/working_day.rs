//! A lead watches eight workers through one simulated working day, with and without a digest.
//! Run it with `cargo run --example working_day`.

use std::time::Duration;

use relay_core::{
    blocking::{Relay, SessionClient},
    host::{ManualClock, SeededRandom},
    *,
};
use relay_store_memory::MemoryStore;

const MINUTES: u32 = 8 * 60;

fn main() -> Result<()> {
    println!("{:<24}{:>10}{:>14}", "The lead's subscription", "wake-ups", "events told");
    for (name, digest_minutes) in
        [("no digest", None), ("a 15-minute digest", Some(15)), ("an hourly digest", Some(60))]
    {
        let (wakes, events) = run_day(digest_minutes)?;
        println!("{name:<24}{wakes:>10}{events:>14}");
    }
    Ok(())
}

fn run_day(digest_minutes: Option<u32>) -> Result<(u32, usize)> {
    let clock = ManualClock::new("2027-01-04T09:00:00Z".parse()?);
    let builder = relay_core::Relay::builder(MemoryStore::new()).random(SeededRandom::new(1));
    let team = Relay::from(builder.clock(clock.clone()).build()).workspace("shop")?;
    let open = |name: String| team.open(Open::new("example", &name).handle(name));
    let lead = open("lead".to_owned())?;
    let workers = (1..=8).map(|n| open(format!("worker-{n}"))).collect::<Result<Vec<_>>>()?;

    let mut subscribe = Subscribe::new().sessions(["all"]);
    subscribe.digest_minutes = digest_minutes;
    lead.call(subscribe)?;

    let mut wakes = 0;
    let mut events = 0;
    // The extra hour lets the last digest go.
    for minute in 0..MINUTES + 61 {
        for (number, worker) in (0..).zip(&workers).filter(|_| minute <= MINUTES) {
            work(worker, number, minute)?;
        }
        lead.call(HoldWaker::new().lease_seconds(120))?;
        for wake in lead.call(LeaseEffects::new())?.effects {
            lead.call(wake.report(EffectOutcome::Done))?;
            let notices = lead.call(Check::new())?.inbox.messages;
            events +=
                notices.iter().map(|notice| notice.text.matches("\n- ").count()).sum::<usize>();
            wakes += 1;
        }
        clock.advance(Duration::from_secs(60));
    }
    Ok((wakes, events))
}

/// Each worker's turns have a length of their own, and one worker hits an error after lunch.
fn work(worker: &SessionClient, number: u32, minute: u32) -> Result<Done> {
    let into_turn = minute % (17 + 5 * number);
    worker.call(match into_turn {
        _ if minute == MINUTES => Report::new(Happening::TurnEnded).text("Done for the day"),
        0 => Report::new(Happening::UserPrompt),
        _ if (number, minute) == (3, 250) => Report::new(Happening::Error).text("Rate limited"),
        _ if into_turn == 14 + 5 * number => {
            Report::new(Happening::TurnEnded).text("Pushed a commit")
        }
        _ => Report::new(Happening::Progress),
    })
}
