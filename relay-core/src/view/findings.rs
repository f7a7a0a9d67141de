//! What one record has to answer for when its workspace is checked.

use std::fmt::Display;

use super::head::HeadState;
use crate::port::Read;

/// Something of which one record keeps a count, such as the pending messages of one session.
pub(crate) type Tally = (&'static str, String);

pub(crate) struct Findings<'a> {
    pub head: &'a HeadState,
    pub faults: Vec<String>,
    pub needs: Vec<Read>,
    /// The counts that the record keeps.
    pub counts: Vec<(Tally, u64)>,
    /// The counts that it is one of.
    pub counted_in: Vec<Tally>,
}

impl<'a> Findings<'a> {
    pub(crate) fn new(head: &'a HeadState) -> Self {
        Self { head, faults: vec![], needs: vec![], counts: vec![], counted_in: vec![] }
    }

    /// `fault` is a sentence that goes on from the record's name.
    pub(crate) fn require(&mut self, holds: bool, fault: impl Display) {
        if !holds {
            self.faults.push(fault.to_string());
        }
    }

    /// Requires that the record of this kind with this key exists.
    pub(crate) fn needs(&mut self, record: Read) {
        self.needs.push(record);
    }

    /// The same, for a session, which a retention may remove before the record that names it.
    pub(crate) fn needs_unless_pruned(&mut self, session: Read) {
        if !self.head.has_pruned_sessions {
            self.needs(session);
        }
    }

    /// Says that `whose` has this many of `what`.
    pub(crate) fn counts(&mut self, what: &'static str, whose: &str, count: impl Into<u64>) {
        self.counts.push(((what, whose.to_owned()), count.into()));
    }

    pub(crate) fn is_one_of(&mut self, what: &'static str, whose: &str) {
        self.counted_in.push((what, whose.to_owned()));
    }
}

impl HeadState {
    /// The name under which the head keeps its counts.
    pub(crate) const NAME: &str = "head";

    pub(crate) fn check(&self, it: &mut Findings<'_>) {
        it.counts("owners", Self::NAME, 1_u32);
        it.counts("pairs", Self::NAME, self.pairs);
        it.counts("claims", Self::NAME, self.claims);
        it.counts("unfinished jobs", Self::NAME, self.backlog.counts.unfinished());
        it.counts("seekers of jobs", Self::NAME, self.backlog.seekers);
    }
}
