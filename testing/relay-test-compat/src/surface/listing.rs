//! A set of facts, so worded that losing one is a break and gaining one is not.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

const HAS: &str = " has: ";
const AND: &str = " | ";

/// A line is a subject, with any of its parts that may grow in number: `Ask has: Clone | Send`.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Listing(BTreeMap<String, BTreeSet<String>>);

impl Listing {
    pub(super) fn parse(text: &str) -> Self {
        let mut listing = Self::default();
        for line in text.lines() {
            match line.split_once(HAS) {
                Some((subject, parts)) => listing.add_all(subject, parts.split(AND)),
                None => listing.add(line),
            }
        }
        listing
    }

    pub(super) fn add(&mut self, fact: impl Into<String>) {
        self.0.entry(fact.into()).or_default();
    }

    /// Adds parts that a later release may add to.
    pub(super) fn add_all(
        &mut self,
        subject: &str,
        parts: impl IntoIterator<Item = impl ToString>,
    ) {
        for part in parts {
            self.0.entry(subject.to_owned()).or_default().insert(part.to_string());
        }
    }

    /// Adds parts that a program must supply or match in full. They make one fact, even if there
    /// are none, so that one more is a break.
    pub(super) fn add_exactly(
        &mut self,
        subject: &str,
        parts: impl IntoIterator<Item = impl ToString>,
    ) {
        let mut parts: Vec<_> = parts.into_iter().map(|part| part.to_string()).collect();
        parts.sort();
        self.add(format!("{subject} exactly [{}]", parts.join(", ")));
    }

    pub(super) fn not_in(&self, other: &Self) -> Vec<String> {
        let mut facts = Vec::new();
        for (subject, parts) in &self.0 {
            let theirs = other.0.get(subject);
            if theirs.is_none() && parts.is_empty() {
                facts.push(subject.clone());
            }
            let lacked = parts.iter().filter(|part| theirs.is_none_or(|all| !all.contains(*part)));
            facts.extend(lacked.map(|part| format!("{subject}{HAS}{part}")));
        }
        facts
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(subject, parts)| {
            let has = if parts.is_empty() { "" } else { HAS };
            writeln!(f, "{subject}{has}{}", Vec::from_iter(parts.iter().cloned()).join(AND))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_open_set_may_grow_and_may_not_shrink() {
        let old = Listing::parse("a\nb has: x");
        let new = Listing::parse("a has: z\nb has: x | y\nc");
        assert!(old.not_in(&new).is_empty());
        assert_eq!(new.not_in(&old), ["a has: z", "b has: y", "c"]);
        assert_eq!(Listing::parse(&new.to_string()), new);
    }
}
