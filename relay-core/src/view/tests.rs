//! Whatever has been read, staged and committed, a read through the view finds what the store would.

use std::collections::BTreeMap;

use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use serde::{Deserialize, Serialize};

use super::{Cache, IntoKey, Record, View};
use crate::port::{
    Changes, Column, CommitError, Direction, Head, Index, Key, Read, Revision, Row, StoreError,
    Table, Transaction, Write, async_trait, block_on,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Card {
    id: i64,
    pile: Option<i64>,
    rank: i64,
}

impl Record for Card {
    const TABLE: &'static Table = &Table::new(
        "cards",
        &[Column::int("id"), Column::int("pile"), Column::int("rank")],
        1,
        &[Index::new("by_pile", &[1, 2, 0])],
    );

    fn cells(&self) -> Key {
        (self.id, self.pile, self.rank).key()
    }
}

/// Committed rows, and how often they were asked for.
#[derive(Default)]
struct Rows(BTreeMap<Key, Row>, usize);

impl Rows {
    fn read(&self, read: &Read) -> Vec<Row> {
        let entry = |row: &Row| read.index.entry_of(row);
        let mut rows: Vec<_> = self.0.values().cloned().collect();
        rows.retain(|row| entry(row).is_some_and(|entry| read.admits(&entry)));
        rows.sort_by_key(entry);
        if read.direction == Direction::Descending {
            rows.reverse();
        }
        rows.truncate(read.limit);
        rows
    }

    fn apply(&mut self, write: Write) {
        match write {
            Write::Put(table, row) => self.0.insert(table.key_of(&row).to_vec(), row),
            Write::Delete(_, key) => self.0.remove(&key),
        };
    }
}

#[async_trait]
impl Transaction for Rows {
    fn revision(&self) -> Revision {
        Revision::INITIAL
    }

    fn head(&self) -> Option<&Head> {
        None
    }

    async fn load(&mut self, reads: &[Read]) -> Result<Vec<Vec<Row>>, StoreError> {
        self.1 += 1;
        Ok(reads.iter().map(|read| self.read(read)).collect())
    }

    async fn commit(self: Box<Self>, _: Changes) -> Result<(), CommitError> {
        Err(CommitError::Conflict)
    }
}

fn put(card: &Card) -> Write {
    let body = serde_json::to_string(card).unwrap().into();
    Write::Put(Card::TABLE, Row { cells: card.cells(), body })
}

fn cards(rows: Vec<Row>) -> Vec<Card> {
    rows.iter().map(|row| serde_json::from_str(&row.body).unwrap()).collect()
}

/// Runs a batch over the cache, and commits it.
fn batch(store: &mut Rows, cache: &mut Cache, work: impl AsyncFnOnce(&mut View<'_>)) {
    let mut view = View::new(store, cache);
    block_on(work(&mut view));
    for write in view.into_writes().unwrap() {
        store.apply(write);
    }
    cache.trim();
}

#[derive(Clone, Debug)]
enum Step {
    Put(Card),
    Delete(i64),
    Get(i64),
    Scan { pile: i64, after: Option<i64>, limit: usize, direction: Direction },
}

fn steps() -> impl Strategy<Value = Step> {
    let card = (0..90_i64, prop::option::weighted(0.8, 0..2_i64), 0..4_i64);
    let direction = prop_oneof![Just(Direction::Ascending), Just(Direction::Descending)];
    let scan = (0..3_i64, prop::option::weighted(0.3, 0..4_i64), 1..6_usize, direction);
    prop_oneof![
        3 => card.prop_map(|(id, pile, rank)| Step::Put(Card { id, pile, rank })),
        1 => (0..90_i64).prop_map(Step::Delete),
        2 => (0..90_i64).prop_map(Step::Get),
        3 => scan.prop_map(|(pile, after, limit, direction)| Step::Scan { pile, after, limit, direction }),
    ]
}

async fn take(step: Step, view: &mut View<'_>, model: &mut Rows) {
    match step {
        Step::Put(card) => {
            model.apply(put(&card));
            view.put(card);
        }
        Step::Delete(id) => {
            model.apply(Write::Delete(Card::TABLE, id.key()));
            view.delete(Card::TABLE, id.key());
        }
        Step::Get(id) => {
            let found = view.find::<Card>(id.key()).await.unwrap().ok();
            assert_eq!(found.as_deref(), cards(model.read(&Card::at(id))).first());
        }
        Step::Scan { pile, after, limit, direction } => {
            let mut scan = Card::by(&Card::TABLE.indexes[0], pile, limit);
            scan = scan.after(after.map(IntoKey::key).unwrap_or_default());
            if direction == Direction::Descending {
                scan = scan.descending();
            }
            let expected = cards(model.read(&scan.clone().into()));
            assert_eq!(view.scan(scan).await.unwrap().records, expected);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_read_finds_what_the_store_would(
        batches in vec(vec(steps(), 1..30), 1..40),
        budget in prop::sample::select(&[0, 20_000, 1 << 20][..]),
    ) {
        let (mut store, mut model, mut cache) = (Rows::default(), Rows::default(), Cache::new(budget));
        for steps in batches {
            batch(&mut store, &mut cache, async |view| {
                for step in steps {
                    take(step, view, &mut model).await;
                }
            });
        }
    }
}

#[test]
fn taking_from_the_front_of_a_long_queue_seldom_asks_the_store() {
    let (mut store, mut cache) = (Rows::default(), Cache::new(1 << 20));
    (0..500).for_each(|id| store.apply(put(&Card { id, pile: Some(0), rank: 0 })));
    for id in 0..500 {
        batch(&mut store, &mut cache, async |view| {
            let front = view.scan(Card::by(&Card::TABLE.indexes[0], 0_i64, 1)).await.unwrap();
            let card = view.find::<Card>(front.records[0].id.key()).await.unwrap().unwrap();
            assert_eq!(card.id, id);
            view.put(Card { pile: None, ..Card::clone(&card) });
        });
    }
    assert!(store.1 < 15, "{} loads", store.1);
}

#[test]
fn a_small_table_is_not_asked_again_and_again_for_what_it_lacks() {
    let (mut store, mut cache) = (Rows::default(), Cache::new(1 << 20));
    store.apply(put(&Card { id: 0, pile: None, rank: 0 }));
    for id in 1..100_i64 {
        batch(&mut store, &mut cache, async |view| {
            assert!(view.find::<Card>(id.key()).await.unwrap().is_err());
        });
    }
    assert!(store.1 < 10, "{} loads", store.1);
}
