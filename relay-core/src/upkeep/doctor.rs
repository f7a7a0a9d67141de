//! Going through a workspace to see whether it is sound. Each kind of record says what that means.

use std::{collections::BTreeMap, sync::Arc};

use relay_protocol::WorkspaceId;

use super::{Diagnosis, Problem, invariants};
use crate::{
    Result,
    engine::Engine,
    features::sessions::records::SessionRecord,
    frame::Kind,
    port::{Index, Read, Transaction},
    upkeep::Pages,
    view,
    view::{Findings, HeadState, Record, Stored, Tally},
};

const PROBLEMS_LISTED: usize = 100;

pub(super) struct Doctor {
    store: Box<dyn Transaction>,
    diagnosis: Diagnosis,
    stored: Stored,
    /// Each count that a record keeps, with that record's name.
    said: BTreeMap<Tally, (String, u64)>,
    found: BTreeMap<Tally, u64>,
}

pub(super) async fn run(engine: &Arc<Engine>, workspace: &WorkspaceId) -> Result<Diagnosis> {
    let (store, head) = engine.snapshot(workspace).await?;
    let mut doctor = Doctor {
        store,
        diagnosis: Diagnosis::default(),
        stored: Stored::default(),
        said: BTreeMap::new(),
        found: BTreeMap::new(),
    };
    for kind in &engine.format.kinds {
        doctor.examine(kind, &head.state).await?;
    }
    let mut findings = Findings::new(&head.state);
    head.state.check(&mut findings);
    doctor.note(HeadState::NAME, findings);
    doctor.compare_counts();
    invariants::check(&mut doctor, &head.state).await?;

    // Any other damage is likely to have changed a size too.
    let said = head.state.stored;
    let found = doctor.stored;
    if doctor.diagnosis.problems.is_empty() && said != found {
        doctor.report(HeadState::NAME, format!("counts {said}, but has {found}"));
    }
    if head.frozen {
        doctor.diagnosis.warnings.push("it is frozen, and takes no call".to_owned());
    }
    let own = &engine.configuration;
    for other in head.configurations.recent(engine.host.clock.now()) {
        if other != own {
            doctor.diagnosis.warnings.push(crate::engine::disagreement(own, other));
        }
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

    async fn examine(&mut self, kind: &Kind, head: &HeadState) -> Result<()> {
        let table = kind.table;
        let mut pages = Pages::of(table, &table.key);
        while let Some(rows) = pages.next(&mut *self.store).await? {
            let mut needs = Vec::new();
            for row in rows {
                self.stored.count(table, &row);
                *self.diagnosis.records.entry(table.name.to_owned()).or_default() += 1;
                let mut findings = Findings::new(head);
                let cells = kind.cells_of(&row);
                findings.require(cells.is_some(), "is damaged");
                if let Some(cells) = cells {
                    findings.require(cells == row.cells, "has columns that disagree with its body");
                    (kind.check)(&row.body, &mut findings);
                    let sessions = kind.ties.iter().filter_map(|tie| tie.needed(&cells));
                    findings.needs.extend(sessions.map(SessionRecord::at));
                }
                needs.extend(self.note(&view::name(table, table.key_of(&row)), findings));
            }
            self.look_up(&needs).await?;
        }
        Ok(())
    }

    /// Takes in one record's findings, and returns the records that it needs.
    fn note(&mut self, name: &str, findings: Findings<'_>) -> Vec<(String, Read)> {
        for fault in findings.faults {
            self.report(name, fault);
        }
        for (tally, count) in findings.counts {
            self.said.insert(tally, (name.to_owned(), count));
        }
        for tally in findings.counted_in {
            *self.found.entry(tally).or_default() += 1;
        }
        findings.needs.into_iter().map(|read| (name.to_owned(), read)).collect()
    }

    fn compare_counts(&mut self) {
        for (tally, (name, said)) in std::mem::take(&mut self.said) {
            let found = self.found.get(&tally).copied().unwrap_or(0);
            if said != found {
                self.report(name, format!("counts {said} {}, but has {found}", tally.0));
            }
        }
    }

    /// Examines each record of a kind that can be read, in the order of an index.
    pub(super) async fn each<T: Record>(
        &mut self,
        head: &HeadState,
        index: &'static Index,
        mut examine: impl FnMut(T, &mut Findings<'_>),
    ) -> Result<()> {
        let mut pages = Pages::of(T::TABLE, index);
        while let Some(rows) = pages.next(&mut *self.store).await? {
            let mut needs = Vec::new();
            for row in rows {
                let Ok(record) = serde_json::from_str(&row.body) else { continue };
                let mut findings = Findings::new(head);
                examine(record, &mut findings);
                needs.extend(self.note(&view::name(T::TABLE, T::TABLE.key_of(&row)), findings));
            }
            self.look_up(&needs).await?;
        }
        Ok(())
    }

    async fn look_up(&mut self, needs: &[(String, Read)]) -> Result<()> {
        for needs in needs.chunks(200) {
            let reads: Vec<_> = needs.iter().map(|(_, read)| read.clone()).collect();
            for ((name, read), rows) in needs.iter().zip(self.store.load(&reads).await?) {
                if rows.is_empty() {
                    let missing = view::name(read.table, &read.prefix);
                    self.report(name, format!("needs {missing}, which is missing"));
                }
            }
        }
        Ok(())
    }
}
