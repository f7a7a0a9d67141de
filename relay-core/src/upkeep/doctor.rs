//! Going through a workspace to see whether it is sound. What sound means is in `invariants`.

use std::sync::Arc;

use relay_protocol::WorkspaceId;

use super::{Diagnosis, Pages, Problem, invariants};
use crate::{
    Result,
    engine::Engine,
    port::{Index, Read, Transaction},
    records::{RecordKind, Stored},
    view::{self, Record},
};

const PROBLEMS_LISTED: usize = 100;

pub(super) struct Doctor {
    store: Box<dyn Transaction>,
    diagnosis: Diagnosis,
}

/// What one record has to answer for.
#[derive(Default)]
pub(super) struct Findings {
    faults: Vec<String>,
    needs: Vec<Read>,
}

impl Findings {
    pub(super) fn require(&mut self, holds: bool, fault: impl std::fmt::Display) {
        if !holds {
            self.faults.push(fault.to_string());
        }
    }

    /// Requires that the record of this kind with this key exists.
    pub(super) fn needs<T: Record>(&mut self, key: impl view::IntoKey) {
        self.needs.push(T::at(key));
    }
}

pub(super) async fn run(engine: &Arc<Engine>, workspace: &WorkspaceId) -> Result<Diagnosis> {
    let (store, head) = engine.snapshot(workspace).await?;
    let mut doctor = Doctor { store, diagnosis: Diagnosis::default() };
    let mut found = Stored::default();
    for kind in engine.format.kinds {
        doctor.decode(kind, &mut found).await?;
    }
    invariants::check(&mut doctor, &head.state).await?;
    // Any other damage is likely to have changed a size too.
    let said = head.state.stored;
    if doctor.diagnosis.problems.is_empty() && said != found {
        doctor.report("head", format!("counts {said}, but has {found}"));
    }
    if head.frozen {
        doctor.diagnosis.warnings.push("it is frozen, and takes no call".to_owned());
    }
    let own = &engine.decider;
    for other in head.deciders.recent(engine.host.clock.now()).filter(|other| *other != own) {
        doctor.diagnosis.warnings.push(crate::engine::disagreement(own, other));
    }
    Ok(doctor.diagnosis)
}

impl Doctor {
    pub(super) fn report(&mut self, record: impl Into<String>, fault: impl Into<String>) {
        if self.diagnosis.problems.len() < PROBLEMS_LISTED {
            self.diagnosis.problems.push(Problem { record: record.into(), fault: fault.into() });
        } else {
            self.diagnosis.omitted += 1;
        }
    }

    /// How many rows of this kind there are, damaged or not.
    pub(super) fn count<T: Record>(&self) -> u64 {
        self.diagnosis.records.get(T::TABLE.name).copied().unwrap_or(0)
    }

    async fn decode(&mut self, kind: &RecordKind, found: &mut Stored) -> Result<()> {
        let table = kind.table;
        let mut pages = Pages::of(table, &table.key);
        while let Some(rows) = pages.next(&mut *self.store).await? {
            for row in rows {
                found.count(table, &row);
                *self.diagnosis.records.entry(table.name.to_owned()).or_default() += 1;
                let fault = match kind.cells_of(&row) {
                    None => "is damaged",
                    Some(cells) if cells != row.cells => "has columns that disagree with its body",
                    Some(_) => continue,
                };
                self.report(view::name(table, table.key_of(&row)), fault);
            }
        }
        Ok(())
    }

    /// Examines each record of a kind that can be read, in the order of its key.
    pub(super) async fn each<T: Record>(
        &mut self,
        examine: impl FnMut(T, &mut Findings),
    ) -> Result<()> {
        self.each_by(&T::TABLE.key, examine).await
    }

    pub(super) async fn each_by<T: Record>(
        &mut self,
        index: &'static Index,
        mut examine: impl FnMut(T, &mut Findings),
    ) -> Result<()> {
        let mut pages = Pages::of(T::TABLE, index);
        while let Some(rows) = pages.next(&mut *self.store).await? {
            let mut needs = Vec::new();
            for row in rows {
                let Ok(record) = serde_json::from_str(&row.body) else { continue };
                let name = view::name(T::TABLE, T::TABLE.key_of(&row));
                let mut findings = Findings::default();
                examine(record, &mut findings);
                findings.faults.into_iter().for_each(|fault| self.report(&name, fault));
                needs.extend(findings.needs.into_iter().map(|read| (name.clone(), read)));
            }
            for needs in needs.chunks(200) {
                self.look_up(needs).await?;
            }
        }
        Ok(())
    }

    async fn look_up(&mut self, needs: &[(String, Read)]) -> Result<()> {
        let reads: Vec<_> = needs.iter().map(|(_, read)| read.clone()).collect();
        for ((name, read), rows) in needs.iter().zip(self.store.load(&reads).await?) {
            if rows.is_empty() {
                let missing = view::name(read.table, &read.prefix);
                self.report(name, format!("needs {missing}, which is missing"));
            }
        }
        Ok(())
    }
}
