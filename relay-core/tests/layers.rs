//! The shape of the rules, read from its imports.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

/// A module such as `features::sessions::writer`.
type Module = String;

macro_rules! order {
    ($($feature:ident { $($commands:tt)* })*) => {
        /// Each may use those before it, and [`SEAMS`].
        const ORDER: &[&str] = &["frame", $(concat!("features::", stringify!($feature)),)* "run"];
    };
}

relay_protocol::with_features!(order);

const SEAMS: &str = "features::seams";
/// It declares the features, and lists them for code that treats them all alike.
const LIST: &str = "features";

/// Each module's source, without its comments.
fn sources() -> BTreeMap<Module, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = BTreeMap::new();
    let mut folders = Vec::from(["frame", "features", "run"].map(|folder| root.join(folder)));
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
            let code = text.split("#[cfg(test)]").next().unwrap();
            let code: Vec<_> = code.lines().filter(|line| !line.trim().starts_with("//")).collect();
            sources.insert(module.join("::"), code.join("\n").replace("$crate::", ""));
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
    if let Some(inside) = path.strip_prefix("crate::") {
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
    imports.remove(LIST);
    // Records may name each other.
    let sources = sources();
    imports.retain(|module, _| !is_plain(module, &sources));
    loop {
        let left = imports.clone();
        let is_used = |module: &Module| left.values().any(|used| used.contains(module));
        imports.retain(|module, used| is_used(module) && used.iter().any(|m| left.contains_key(m)));
        if imports.len() == left.len() {
            return imports.into_keys().collect();
        }
    }
}

/// Whether a module has only records and machines, which touch no transaction and are open to all.
fn is_plain(module: &str, sources: &BTreeMap<Module, String>) -> bool {
    let code = &sources[module];
    !code.contains("Tx<") && !code.contains("Feature") && !is_within(module, "frame")
}

/// Each import that goes against [`ORDER`].
fn against_the_order(imports: &BTreeMap<Module, BTreeSet<Module>>) -> Vec<String> {
    let sources = sources();
    let rank = |module: &str| {
        let found = ORDER.iter().position(|layer| is_within(module, layer));
        found.unwrap_or_else(|| panic!("{module} is not in the list of features"))
    };
    let mut wrong = Vec::new();
    for (module, used) in imports {
        for used in used {
            let allowed = match (module.as_str(), used.as_str()) {
                (_, used) if is_plain(used, &sources) => true,
                (LIST | SEAMS, used) => !is_within(used, "run"),
                (module, LIST | SEAMS) => !is_within(module, "frame"),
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
    let circle =
        in_circles(with_line("features::sessions::writer", "use super::{names, activity};"));
    assert!(circle.contains(&"features::sessions::activity".to_owned()), "{circle:?}");
}

#[test]
fn a_later_feature_that_an_earlier_one_names_is_found() {
    let line = "fn f() { crate::features::wakes::consider(); }";
    let wrong = against_the_order(&with_line("features::mail::receipts", line));
    assert_eq!(wrong, ["features::mail::receipts uses features::wakes"]);
}

#[test]
fn only_the_writer_stores_a_session() {
    // `Tx::put` does not compile for a session, which leaves only these.
    let mut callers = sources();
    callers.retain(|_, code| code.contains(".stage(") || code.contains("view.put("));
    assert_eq!(
        callers.keys().collect::<Vec<_>>(),
        ["features::jobs::writer", "features::sessions::writer", "frame::feature", "frame::tx"]
    );
}
