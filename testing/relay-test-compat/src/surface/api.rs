//! A library's public API, from rustdoc's JSON, which leaves out what is `doc(hidden)`.

use std::{collections::HashSet, fs, path::Path};

use public_api::{Builder, PublicItem};
use serde_json::Value;

use super::Listing;
use crate::Outcome;

/// Traits that the compiler implements, other than `Send` and `Sync`.
const UNLISTED: [&str; 6] =
    ["Freeze", "RefUnwindSafe", "StructuralPartialEq", "Unpin", "UnsafeUnpin", "UnwindSafe"];

pub(super) fn list(json: &Path, listing: &mut Listing) -> Outcome {
    let text = fs::read_to_string(json).map_err(|error| format!("{}: {error}", json.display()))?;
    let docs: Value = serde_json::from_str(&text)?;
    let item_of = |id: &Value| &docs["index"][id.to_string()];
    let name = item_of(&docs["root"])["name"].as_str().unwrap_or_default();
    let api = Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;

    let raw = |item: &PublicItem| item_of(&item.id().0.into());
    let is_trait_impl = |item: &&PublicItem| raw(item)["inner"]["impl"]["trait"].is_object();
    let trait_impls: HashSet<_> = api.items().filter(is_trait_impl).map(PublicItem::id).collect();

    for item in api.items() {
        let line = shorten(&item.to_string(), name);
        let raw = raw(item);
        // The trait says what their signatures are.
        let is_given = item.parent_id().is_some_and(|parent| trait_impls.contains(&parent))
            && raw["inner"]["assoc_type"].is_null();
        if trait_impls.contains(&item.id()) {
            add_impl(&line, listing);
        } else if !is_given && raw["inner"]["impl"].is_null() {
            match closed_set(raw, item_of) {
                Some((verb, members)) => {
                    listing.add_exactly(&format!("{line} {verb}"), members);
                    listing.add(line);
                }
                None => listing.add(line),
            }
        }
    }
    Ok(())
}

/// Gathers the plain impls of a type on one line.
fn add_impl(line: &str, listing: &mut Listing) {
    let line = &line.replacen("impl<'de> ", "impl ", 1);
    let Some((start, implementor)) = line.split_once(" for ") else { return listing.add(line) };
    let name = start.rsplit(' ').next().unwrap_or_default();
    if name.starts_with('!') || UNLISTED.contains(&name) {
        return;
    }
    match start.strip_prefix("impl ") {
        Some(implemented) => listing.add_all(&format!("impl for {implementor}"), [implemented]),
        None => listing.add(line),
    }
}

/// The members that a program may name in full: what a trait requires, and the variants or fields
/// of a type that is not `non_exhaustive`.
fn closed_set<'a>(
    item: &'a Value,
    item_of: impl Fn(&Value) -> &'a Value,
) -> Option<(&'static str, Vec<&'a str>)> {
    let members = |ids: &'a Value| ids.as_array().into_iter().flatten().map(&item_of);
    let name = |member: &'a Value| member["name"].as_str();
    let inner = &item["inner"];
    if inner["trait"].is_object() {
        let required = members(&inner["trait"]["items"]).filter(|member| is_required(member));
        return Some(("requires", required.filter_map(name).collect()));
    }
    if item["attrs"].as_array()?.contains(&"non_exhaustive".into()) {
        return None;
    }
    let fields = |of: &'a Value| (of["has_stripped_fields"] == false).then(|| &of["fields"]);
    let tuple = |of: &'a Value| of.as_array()?.iter().all(Value::is_number).then_some(of);
    let ids = (inner["enum"].get("variants"))
        .or(fields(&inner["struct"]["kind"]["plain"]))
        .or(tuple(&inner["struct"]["kind"]["tuple"]))
        .or(fields(&inner["variant"]["kind"]["struct"]))?;
    Some(("is", members(ids).filter_map(name).collect()))
}

fn is_required(member: &Value) -> bool {
    let inner = &member["inner"];
    inner["function"]["has_body"] == false
        || inner["assoc_type"].get("type").is_some_and(Value::is_null)
        || inner["assoc_const"].get("value").is_some_and(Value::is_null)
}

/// Takes private modules out of the paths in a line, since an item may move between those.
fn shorten(line: &str, this_crate: &str) -> String {
    let in_path = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == ':';
    let shorten_word = |word: &str| {
        let path = word.trim_end_matches(|letter| !in_path(letter));
        shorten_path(path, this_crate) + &word[path.len()..]
    };
    line.split_inclusive(|letter| !in_path(letter)).map(shorten_word).collect()
}

fn shorten_path(path: &str, this_crate: &str) -> String {
    /// Modules that tell two types of one name apart.
    const TELLING: [&str; 3] = ["blocking", "fmt", "io"];
    /// Crates whose items need no introduction.
    const FAMILIAR: [&str; 5] = ["alloc", "core", "relay_protocol", "serde_core", "std"];

    let Some((root, rest)) =
        path.split_once("::").filter(|(root, _)| root.starts_with(char::is_lowercase))
    else {
        return path.to_owned();
    };
    if root == this_crate {
        return rest.to_owned();
    }
    let last = rest.rsplit("::").next();
    let kept = |part: &&str| {
        TELLING.contains(part) || part.starts_with(char::is_uppercase) || Some(*part) == last
    };
    let root = Some(root).filter(|root| !FAMILIAR.contains(root));
    root.into_iter().chain(rest.split("::").filter(kept)).collect::<Vec<_>>().join("::")
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    fn listed(source: &str) -> Listing {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("it.rs"), source).unwrap();
        let mut rustdoc = Command::new("rustdoc");
        rustdoc.args(["-Zunstable-options", "--output-format=json", "--edition=2024", "it.rs"]);
        crate::output_of(rustdoc.env("RUSTC_BOOTSTRAP", "1").current_dir(&folder)).unwrap();
        let mut listing = Listing::default();
        list(&folder.path().join("doc/it.json"), &mut listing).unwrap();
        listing
    }

    #[test]
    #[ignore = "needs a rustdoc whose JSON public-api reads; CI runs it"]
    fn breaks_are_told_from_additions() {
        let cases = [
            (true, "pub fn f() {}", ""),
            (true, "pub fn f(_: u32) {}", "pub fn f(_: u64) {}"),
            (true, "pub enum E { A }", "pub enum E { A, B }"),
            (true, "pub enum E { A { x: u8 } }", "pub enum E { A { x: u8, y: u8 } }"),
            (true, "pub struct S { pub x: u8 }", "pub struct S { pub x: u8, y: u8 }"),
            (true, "pub struct S(u8);", "pub struct S(std::rc::Rc<u8>);"),
            (true, "#[derive(Clone)] pub struct S;", "pub struct S;"),
            (true, "pub trait T {}", "pub trait T { fn f(); }"),
            (true, "pub trait T { fn f() {} }", "pub trait T { fn f(); }"),
            (false, "pub fn f(a: u8) {}", "pub fn f(b: u8) {} pub fn g() {}"),
            (false, "#[doc(hidden)] pub fn f() {}", ""),
            (false, "#[non_exhaustive] pub enum E { A }", "#[non_exhaustive] pub enum E { A, B }"),
            (false, "pub struct S { x: u8 }", "#[derive(Clone)] pub struct S { x: u8, pub y: u8 }"),
            (false, "pub trait T {}", "pub trait T { fn f() {} }"),
        ];
        for (breaks, old, new) in cases {
            let lost = listed(old).not_in(&listed(new));
            assert_eq!(!lost.is_empty(), breaks, "from `{old}` to `{new}` loses {lost:?}");
        }
    }

    #[test]
    fn paths_keep_only_what_tells_items_apart() {
        let line = "pub fn it::port::f(relay_core::relay::Relay, relay_core::blocking::Relay) \
                    -> core::result::Result<Self::Reply, std::io::error::Error>";
        let short = "pub fn port::f(relay_core::Relay, relay_core::blocking::Relay) \
                     -> Result<Self::Reply, io::Error>";
        assert_eq!(shorten(line, "it"), short);
    }
}
