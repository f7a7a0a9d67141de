//! Properties as a user would state them, over a night of real hook events and tool calls.
//!
//! They restate no rule and read no record. They look only at what a model or a person is shown.

mod agent;
mod diary;
mod person;
mod terminal;

use std::rc::Rc;

use agent::Agent;
use diary::Diary;
use relay_core::hooks::Dialect;
use relay_sim::{Conditions, Simulation, sweep};

const TOLD: &str = "work that was begun is finished, or someone is told";
const ONE_WRITER: &str = "a guarded file has one writer";
const SEEN: &str = "nothing waits for a person unseen";

const WORKSPACE: &str = "shop";
const FILES: &[&str] = &["src/cart.rs", "src/tax.rs", "docs/api.md", "README"];

/// A fault outside the relay, which shows that a property can break.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Flaw {
    HooksReachNoModel,
    NoHookBeforeEdits,
    QuestionsAreHidden,
}

fn night(seed: u64, flaw: Option<Flaw>) -> Simulation<'static> {
    let diary = Rc::new(Diary::default());
    let mut night = Simulation::new(Conditions::seeded(seed))
        .before("person", async |node| person::evening(&node).await);

    let dialects = Dialect::ALL.iter().cycle().skip(usize::try_from(seed % 6).unwrap());
    for (name, &dialect) in ["ana", "ben", "cho"].into_iter().zip(dialects) {
        let diary = diary.clone();
        night = night.actor(name, async move |node| {
            Agent::start(node, &diary, name, dialect, flaw).await.work().await;
            Ok(())
        });
    }
    let at_night = diary.clone();
    let in_the_morning = diary.clone();
    night = night
        .actor("person", async move |node| person::night(&node, &at_night).await)
        .after("person", async move |node| person::morning(&node, &in_the_morning, flaw).await);

    for property in [TOLD, ONE_WRITER, SEEN] {
        let diary = diary.clone();
        night = night.check(property, move |_| diary.verdict(property));
    }
    night
}

fn broken_by(flaw: Flaw) -> String {
    let failure = (0..200).find_map(|seed| night(seed, Some(flaw)).run().err());
    failure.unwrap().check().to_owned()
}

#[test]
fn what_a_user_would_state_holds_in_every_client_under_faults() {
    let seeds = std::env::var("RELAY_TEST_SEEDS").map_or(60, |seeds| seeds.parse().unwrap());
    sweep(0..seeds, |seed| night(seed, None)).unwrap();
}

#[test]
fn a_model_that_is_not_told_of_a_loss_is_found() {
    assert_eq!(broken_by(Flaw::HooksReachNoModel), TOLD);
}

#[test]
fn a_second_writer_is_found() {
    assert_eq!(broken_by(Flaw::NoHookBeforeEdits), ONE_WRITER);
}

#[test]
fn a_question_that_is_not_shown_is_found() {
    assert_eq!(broken_by(Flaw::QuestionsAreHidden), SEEN);
}
