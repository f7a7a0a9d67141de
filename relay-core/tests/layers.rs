//! The shape of `src/rules`, read from its imports.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

/// A module under `rules`, such as `base::sessions::writer`.
type Module = String;

/// Each may use those before it, and [`SEAMS`].
const ORDER: &[&str] = &[
    "frame",
    "base",
    "features::effects",
    "features::claims",
    "features::edits",
    "features::wakes",
    "features::teams",
    "features::attention",
    "features::jobs",
    "features::pairs",
    "features::leases",
    "features::briefings",
    "features::browsing",
    "features::lapses",
    "features::forgetting",
    "features::retention",
    "features::restoring",
    "run",
];
const SEAMS: &str = "seams";

/// The accessors that only one feature may call, since the fields behind them are its own.
const OWNERS: &[(&str, &[&str])] = &[
    ("features::claims", &["next_fence"]),
    ("features::wakes", &["set_waker"]),
    ("features::jobs", &["backlog_mut"]),
    ("features::teams", &["place_mut", "next_audit"]),
    ("features::attention", &["activity_mut"]),
    (
        "features::pairs",
        &[
            "stand_in_mut",
            "set_paired_parent",
            "mirror_activity",
            "set_pairs",
            "count_roster_change",
        ],
    ),
    ("features::retention", &["set_pruned_event", "set_pruned_message", "set_prune_at"]),
];

/// Each module's source, without its comments.
fn sources() -> BTreeMap<Module, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/rules");
    let mut sources = BTreeMap::new();
    let mut folders = vec![root.clone()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            if path.is_dir() {
                folders.push(path);
                continue;
            }
            let stem = path.strip_prefix(&root).unwrap().with_extension("");
            let parts = stem.iter().map(|part| part.to_str().unwrap());
            let module: Vec<_> = parts.filter(|&part| part != "mod").collect();
            let text = fs::read_to_string(&path).unwrap();
            let code: Vec<_> = text.lines().filter(|line| !line.trim().starts_with("//")).collect();
            sources.insert(module.join("::"), code.join("\n"));
        }
    }
    sources
}

/// Every path in some code, with each `a::{b, c}` spelt out as `a::b` and `a::c`.
fn paths(code: &str) -> Vec<String> {
    let mut found = Vec::new();
    let mut prefixes = vec![String::new()];
    let mut word = String::new();
    for character in code.chars().chain([' ']) {
        if character.is_alphanumeric() || "_:".contains(character) {
            word.push(character);
            continue;
        }
        let path = format!("{}{word}", prefixes.last().unwrap());
        let opens_group = character == '{' && word.ends_with("::");
        if !word.is_empty() && !opens_group {
            found.push(path.clone());
        }
        match character {
            '{' => prefixes.push(if opens_group { path } else { String::new() }),
            '}' if prefixes.len() > 1 => drop(prefixes.pop()),
            _ => {}
        }
        word.clear();
    }
    found
}

/// The module that a path in `from` leads to, if it leads to one of the rules'.
fn resolve(from: &str, path: &str, modules: &BTreeMap<Module, String>) -> Option<Module> {
    let mut parts: Vec<_> = from.split("::").filter(|part| !part.is_empty()).collect();
    let mut rest = path;
    if let Some(inside) = path.strip_prefix("crate::rules::") {
        parts.clear();
        rest = inside;
    }
    while let Some(inside) = rest.strip_prefix("super::") {
        parts.pop()?;
        rest = inside;
    }
    // What is neither of those is a child of `from`, or was imported by another path.
    let least = if rest == path { parts.len() + 1 } else { 0 };
    let is_path = rest != path || path.contains("::");
    parts.extend(rest.split("::"));
    let candidates = (least..=parts.len()).rev().map(|length| parts[..length].join("::"));
    candidates.filter(|_| is_path).find(|module| modules.contains_key(module))
}

fn imports(sources: &BTreeMap<Module, String>) -> BTreeMap<Module, BTreeSet<Module>> {
    let imports_of = |(module, code): (&Module, &String)| {
        let used = paths(code).into_iter().filter_map(|path| resolve(module, &path, sources));
        (module.clone(), used.filter(|used| used != module).collect())
    };
    sources.iter().map(imports_of).collect()
}

fn is_within(module: &str, folder: &str) -> bool {
    module.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

/// The modules that are on a circle, once the seams are taken out.
fn in_circles(mut imports: BTreeMap<Module, BTreeSet<Module>>) -> Vec<Module> {
    imports.remove(SEAMS);
    loop {
        let left = imports.clone();
        let is_used = |module: &Module| left.values().any(|used| used.contains(module));
        imports.retain(|module, used| is_used(module) && used.iter().any(|m| left.contains_key(m)));
        if imports.len() == left.len() {
            return imports.into_keys().collect();
        }
    }
}

/// Each import that goes against [`ORDER`].
fn against_the_order(imports: &BTreeMap<Module, BTreeSet<Module>>) -> Vec<String> {
    let rank = |module: &str| {
        let found = ORDER.iter().position(|layer| is_within(module, layer));
        found.unwrap_or_else(|| panic!("{module} has no place in ORDER"))
    };
    let mut wrong = Vec::new();
    // The two that are left out only declare their children.
    for (module, used) in imports.iter().filter(|(m, _)| !["", "features"].contains(&m.as_str())) {
        for used in used {
            let allowed = match (module.as_str(), used.as_str()) {
                (_, "") => false,
                (SEAMS, used) => !is_within(used, "run"),
                (module, SEAMS) => !is_within(module, "frame"),
                (module, used) => rank(used) <= rank(module),
            };
            if !allowed {
                wrong.push(format!("{module} uses {used}"));
            }
        }
    }
    wrong
}

#[test]
fn rules_have_no_import_circle() {
    let imports = imports(&sources());
    assert_eq!(against_the_order(&imports), [""; 0]);
    assert_eq!(in_circles(imports), [""; 0]);
}

fn with_line(module: &str, line: &str) -> BTreeMap<Module, BTreeSet<Module>> {
    let mut sources = sources();
    sources.get_mut(module).unwrap().push_str(line);
    imports(&sources)
}

#[test]
fn a_circle_within_a_layer_is_found() {
    let circle = in_circles(with_line("base::sessions::writer", "use super::{names, activity};"));
    assert!(circle.contains(&"base::sessions::activity".to_owned()), "{circle:?}");
}

#[test]
fn a_feature_that_the_base_names_is_found() {
    let line = "fn f() { crate::rules::features::wakes::consider(); }";
    let wrong = against_the_order(&with_line("base::receipts", line));
    assert_eq!(wrong, ["base::receipts uses features::wakes"]);
}

#[test]
fn only_its_own_feature_changes_a_field() {
    let sources = sources();
    for (owner, accessors) in OWNERS {
        for accessor in *accessors {
            let call = format!(".{accessor}(");
            let callers = sources.iter().filter(|(_, code)| code.contains(&call));
            let callers: Vec<_> = callers.map(|(module, _)| module).collect();
            let are_its_own = callers.iter().all(|module| is_within(module, owner));
            assert!(!callers.is_empty() && are_its_own, "{accessor} is called by {callers:?}");
        }
    }
}

#[test]
fn only_the_writer_stores_a_session() {
    // `Tx::put` does not compile for a session, which leaves only the view.
    let mut callers = sources();
    callers.retain(|_, code| code.contains("view.put("));
    assert_eq!(callers.keys().collect::<Vec<_>>(), ["base::sessions::writer", "frame::tx"]);
}
