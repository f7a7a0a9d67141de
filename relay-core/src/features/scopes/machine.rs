//! The scope decision: whether one session may message another, and why.
//!
//! It looks only at the two sessions and their ancestors, so it costs by depth and not by size.

use std::fmt;

use relay_protocol::{GroupId, Handle, SessionId, SessionKind};
use serde::{Deserialize, Serialize};

use super::selector::{ScopeEntry, glob_matches};
use crate::Policy;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Way {
    In,
    Out,
}

/// Who set a list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ListSource {
    Own,
    /// It binds only for as long as this session is an ancestor.
    Ancestor(SessionId),
    Person,
    Group,
    Policy,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct List {
    pub way: Way,
    pub source: ListSource,
    pub entries: Vec<ScopeEntry>,
    /// Entries by which an ancestor loosened what was there. They admit only whom it reaches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub widened: Vec<ScopeEntry>,
}

/// What the decision knows about one session.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub id: SessionId,
    pub handle: Handle,
    pub kind: SessionKind,
    pub harness: String,
    pub label: String,
    pub machine: Option<String>,
    pub group: Option<(GroupId, Option<String>)>,
    /// Its own, its caps and its group's.
    pub lists: Vec<List>,
    pub paired_parent: Option<SessionId>,
}

/// A session and then its ancestors, up to its root. Never empty.
pub(crate) type Lineage = [Node];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Verdict {
    Person,
    Ancestor,
    Reply,
    /// They are parent and child across paired relays.
    Linked,
    Admitted,
    /// Neither is a session of this relay.
    BothRemote,
    /// This list of the sender (out) or of the recipient (in) does not admit the other.
    Excluded(List),
    /// The sender's parent is capped, and cannot reach the recipient itself.
    BeyondParent,
}

impl Verdict {
    pub(crate) fn passes(&self) -> bool {
        !matches!(self, Self::Excluded(_) | Self::BeyondParent | Self::BothRemote)
    }
}

/// What is special about one message.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Occasion {
    pub from_verified_person: bool,
    /// It replies to something that the recipient sent to the sender.
    pub reply: bool,
}

/// The first rule that lets a message pass, or else the first list that stops it.
pub(crate) fn decide(policy: &Policy, from: &Lineage, to: &Lineage, occasion: Occasion) -> Verdict {
    let to_person = to.first().is_some_and(|node| node.kind == SessionKind::Human);
    if (to_person || occasion.from_verified_person) && !policy.scope_people {
        Verdict::Person
    } else if !policy.strict && height_above(from, to).is_some() {
        Verdict::Ancestor
    } else if occasion.reply {
        Verdict::Reply
    } else if is_paired_child(from, to) || is_paired_child(to, from) {
        Verdict::Linked
    } else {
        let obstacle = || obstacle(policy, Way::In, to, from);
        self::obstacle(policy, Way::Out, from, to).or_else(obstacle).unwrap_or(Verdict::Admitted)
    }
}

fn is_paired_child(child: &Lineage, parent: &Lineage) -> bool {
    let ends = child.first().zip(parent.first());
    ends.is_some_and(|(child, parent)| child.paired_parent.as_ref() == Some(&parent.id))
}

/// How many levels `upper` is above `lower`, if it is an ancestor.
pub(crate) fn height_above(upper: &Lineage, lower: &Lineage) -> Option<usize> {
    let upper = upper.first()?;
    lower.iter().position(|node| node.id == upper.id).filter(|&height| height > 0)
}

/// The lists that bind a session in one direction.
pub(crate) fn binding(policy: &Policy, way: Way, own: &Lineage) -> Vec<List> {
    let Some((node, ancestors)) = own.split_first() else { return Vec::new() };
    let in_force = |list: &&List| match &list.source {
        ListSource::Ancestor(id) => ancestors.iter().any(|ancestor| ancestor.id == *id),
        _ => true,
    };
    let hosts = if way == Way::In { &policy.allow_in } else { &policy.allow_out };
    let hosts = hosts.clone().map(|entries| List {
        way,
        source: ListSource::Policy,
        entries,
        widened: vec![],
    });
    node.lists
        .iter()
        .filter(|list| list.way == way)
        .filter(in_force)
        .cloned()
        .chain(hosts)
        .collect()
}

/// What on `own`'s side stands between it and `other`.
fn obstacle(policy: &Policy, way: Way, own: &Lineage, other: &Lineage) -> Option<Verdict> {
    // From the root down, so that each ancestor's reach is known before it is relied on.
    let mut reaches = vec![true; own.len()];
    let mut capped = false;
    for at in (0..own.len()).rev() {
        let lineage = &own[at..];
        let way = if at == 0 { way } else { Way::Out };
        let lists = binding(policy, way, lineage);
        let admits = |list: &&List| {
            let author_reaches = || {
                let is_author = |node: &Node| list.source == ListSource::Ancestor(node.id.clone());
                own.iter().position(is_author).is_some_and(|author| reaches[author])
            };
            let any =
                |entries: &[ScopeEntry]| entries.iter().any(|entry| selects(entry, lineage, other));
            any(&list.entries) || any(&list.widened) && author_reaches()
        };
        let excluded = lists.iter().find(|list| !admits(list)).cloned().map(Verdict::Excluded);
        let beyond = way == Way::Out && capped && !reaches[at + 1];
        let obstacle = excluded.or(beyond.then_some(Verdict::BeyondParent));
        if at == 0 {
            return obstacle;
        }
        let is_other = other.first().is_some_and(|node| node.id == own[at].id);
        let is_above = !policy.strict && height_above(lineage, other).is_some();
        reaches[at] = obstacle.is_none() || is_other || is_above;
        capped |=
            lists.iter().any(|list| !matches!(list.source, ListSource::Own | ListSource::Policy));
    }
    None
}

fn selects(entry: &ScopeEntry, own: &Lineage, other: &Lineage) -> bool {
    let (Some(node), Some(root), Some(own_root)) = (other.first(), other.last(), own.last()) else {
        return false;
    };
    let is = |node: &Node, name: &str| node.id.as_str() == name || node.handle.as_str() == name;
    let within = |height: Option<usize>, depth: &Option<usize>| {
        height.is_some_and(|height| depth.is_none_or(|depth| height <= depth))
    };
    match entry {
        ScopeEntry::Any => true,
        ScopeEntry::Session(name) => is(node, name),
        ScopeEntry::HandleGlob(glob) => glob_matches(glob, node.handle.as_str()),
        ScopeEntry::Harness(name) => node.harness == *name,
        ScopeEntry::Kind(kind) => node.kind == *kind,
        ScopeEntry::Label(label) => node.label == *label,
        ScopeEntry::Group(wanted) => node.group.as_ref().is_some_and(|(id, name)| {
            id.as_str() == wanted
                || name.as_ref().is_some_and(|n| n.to_lowercase() == wanted.to_lowercase())
        }),
        ScopeEntry::TreeOf(name) => is(root, name),
        ScopeEntry::Machine(name) => node.machine.as_ref() == Some(name),
        ScopeEntry::OwnTree => root.id == own_root.id,
        ScopeEntry::Root => node.id == own_root.id,
        ScopeEntry::Parent => height_above(other, own) == Some(1),
        ScopeEntry::Siblings => own.get(1).zip(other.get(1)).is_some_and(|(a, b)| a.id == b.id),
        ScopeEntry::Children => height_above(own, other) == Some(1),
        ScopeEntry::Ancestors(depth) => within(height_above(other, own), depth),
        ScopeEntry::Descendants(depth) => within(height_above(own, other), depth),
    }
}

/// The list that `source` leaves in place of `replaced`. `None` for `wanted` means no list.
pub(crate) fn replace(
    way: Way,
    source: ListSource,
    replaced: &[List],
    wanted: Option<Vec<ScopeEntry>>,
) -> Option<List> {
    let by_agent = matches!(source, ListSource::Ancestor(_));
    if !by_agent || replaced.is_empty() {
        return wanted.map(|entries| List { way, source, entries, widened: Vec::new() });
    }
    // Nobody gives more than it has, so whatever is new hangs on the author's own reach.
    let was_admitted = |entry: &ScopeEntry| {
        replaced
            .iter()
            .all(|list| list.entries.contains(entry) || list.entries.contains(&ScopeEntry::Any))
    };
    let wanted = wanted
        .unwrap_or_else(|| replaced[0].entries.iter().cloned().chain([ScopeEntry::Any]).collect());
    let (entries, widened) = wanted.into_iter().partition(was_admitted);
    Some(List { way, source, entries, widened })
}

impl fmt::Display for ListSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Own => "own",
            Self::Ancestor(id) => id.as_str(),
            Self::Person => "person",
            Self::Group => "group",
            Self::Policy => "policy",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lineage of the last session in a path such as `lead/api`. Each may have lists.
    fn lineage(path: &str, lists: &[(&str, List)]) -> Vec<Node> {
        let node = |name: &str| Node {
            paired_parent: None,
            id: name.into(),
            handle: name.into(),
            kind: if name == "ana" { SessionKind::Human } else { SessionKind::Agent },
            harness: format!("{name}-harness"),
            label: format!("{name}-label"),
            machine: Some(format!("{name}-machine")),
            group: Some((format!("{name}-group").into(), Some("Ops".to_owned()))),
            lists: lists
                .iter()
                .filter(|(on, _)| *on == name)
                .map(|(_, list)| list.clone())
                .collect(),
        };
        path.rsplit('/').map(node).collect()
    }

    fn list(way: Way, source: ListSource, entries: &str) -> List {
        let entries = entries.split_whitespace().map(|entry| entry.parse().unwrap()).collect();
        List { way, source, entries, widened: Vec::new() }
    }

    fn verdict(policy: &Policy, from: &str, to: &str, lists: &[(&str, List)]) -> Verdict {
        decide(policy, &lineage(from, lists), &lineage(to, lists), Occasion::default())
    }

    #[test]
    fn each_entry_selects_exactly_its_sessions() {
        let all = ["r", "r/p", "r/p/sib", "r/p/me/c", "r/p/me/c/g", "r/uncle", "x", "x/y"];
        for (entry, expected) in [
            ("*", "r p sib c g uncle x y"),
            ("y", "y"),
            ("*c*", "c uncle"),
            ("harness:x-harness", "x"),
            ("kind:human", ""),
            ("label:g-label", "g"),
            ("group:y-group", "y"),
            ("group:OPS", "r p sib c g uncle x y"),
            ("tree:x", "x y"),
            ("machine:p-machine", "p"),
            ("tree", "r p sib c g uncle"),
            ("root", "r"),
            ("parent", "p"),
            ("siblings", "sib"),
            ("children", "c"),
            ("ancestors", "r p"),
            ("ancestors:1", "p"),
            ("descendants", "c g"),
            ("descendants:1", "c"),
        ] {
            let selected = |path: &&str| {
                selects(&entry.parse().unwrap(), &lineage("r/p/me", &[]), &lineage(path, &[]))
            };
            let names: Vec<_> = all
                .into_iter()
                .filter(selected)
                .filter_map(|path| path.rsplit('/').next())
                .collect();
            assert_eq!(names.join(" "), expected, "{entry}");
        }
    }

    #[test]
    fn the_first_rule_that_matches_passes() {
        let closed = |on| {
            [
                (on, list(Way::Out, ListSource::Person, "")),
                (on, list(Way::In, ListSource::Person, "")),
            ]
        };
        let open = Policy::default();
        let lists = [closed("a"), closed("b")].concat();
        let tight = Policy { strict: true, scope_people: true, ..Policy::default() };
        assert_eq!(verdict(&open, "x", "y", &lists), Verdict::Admitted);
        assert_eq!(verdict(&open, "a", "ana", &lists), Verdict::Person);
        assert_eq!(verdict(&open, "a", "a/b", &lists), Verdict::Ancestor);
        assert_eq!(verdict(&open, "a", "x", &lists), Verdict::Excluded(lists[0].1.clone()));
        assert_eq!(verdict(&open, "x", "a", &lists), Verdict::Excluded(lists[1].1.clone()));
        assert!(
            !verdict(&tight, "a", "ana", &lists).passes()
                && !verdict(&tight, "a", "a/b", &lists).passes()
        );

        let a = lineage("a", &lists);
        let b = lineage("b", &lists);
        assert_eq!(
            decide(&tight, &a, &b, Occasion { reply: true, ..Occasion::default() }),
            Verdict::Reply
        );
        let in_person = Occasion { from_verified_person: true, ..Occasion::default() };
        assert_eq!(decide(&open, &a, &b, in_person), Verdict::Person);
    }

    #[test]
    fn descendants_of_a_capped_session_reach_only_what_it_reaches() {
        let policy = Policy::default();
        let capped = [("a", list(Way::Out, ListSource::Person, "x"))];
        for (to, passes) in [("x", true), ("a", true), ("a/sibling", true), ("y", false)] {
            assert_eq!(verdict(&policy, "a/b/c", to, &capped).passes(), passes, "{to}");
        }
        // A list that a session chose for itself is no cap.
        assert!(
            verdict(&policy, "a/b", "y", &[("a", list(Way::Out, ListSource::Own, "x"))]).passes()
        );
    }

    #[test]
    fn a_widening_admits_only_what_its_author_reaches_at_the_time() {
        let by_a = ListSource::Ancestor("a".into());
        let widened =
            replace(Way::Out, by_a.clone(), &[list(Way::Out, by_a, "old")], None).unwrap();
        let lists = [("b", widened), ("a", list(Way::Out, ListSource::Own, "x"))];
        for (to, passes) in [("old", true), ("x", true), ("y", false)] {
            assert_eq!(verdict(&Policy::default(), "a/b", to, &lists).passes(), passes, "{to}");
        }
        assert!(verdict(&Policy::default(), "a/b", "y", &lists[..1]).passes());
    }

    #[test]
    fn no_session_is_its_own_ancestor() {
        let height = |upper| height_above(&lineage(upper, &[]), &lineage("a/b/c", &[]));
        assert_eq!(["a", "a/b", "a/b/c"].map(height), [Some(2), Some(1), None]);
    }
}
