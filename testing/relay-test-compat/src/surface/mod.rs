//! Listings of all that a program can rely on, kept in `surface/` and compared with the build.

mod api;
mod flags;
mod listing;
mod routes;
mod schemas;

use std::{collections::BTreeMap, env, fs, path::PathBuf, process::Command};

use listing::Listing;
use serde::Deserialize;

use crate::{Outcome, in_this_crate, output_of};

/// By file name.
type Listings = BTreeMap<String, Listing>;

/// Fails if the listings are not those of this build, and says whether that breaks a program.
pub fn check() -> Outcome {
    match compare(&saved()?, &built()?) {
        (0, 0) => Ok(()),
        (0, added) => Err(format!("Only additions ({added}). Run: scripts/compat update").into()),
        (broken, _) => Err(breaks(broken).into()),
    }
}

/// Saves the listings of this build, unless that would hide a break.
pub fn update(allow_breaks: bool) -> Outcome {
    let saved = saved()?;
    let built = built()?;
    let folder = in_this_crate("surface");
    let (broken, added) = compare(&saved, &built);
    if broken > 0 && !allow_breaks {
        return Err(breaks(broken).into());
    }
    for name in saved.keys() {
        fs::remove_file(folder.join(name))?;
    }
    for (name, listing) in &built {
        fs::write(folder.join(name), listing.to_string())?;
    }
    println!("Saved. Additions: {added}. Breaks: {broken}.");
    Ok(())
}

fn breaks(count: usize) -> String {
    format!(
        "What was listed is gone or has changed ({count}). Restore it. If no release had it, \
         run: scripts/compat update --allow-breaks"
    )
}

/// Prints the differences, and counts the breaks and the additions.
fn compare(saved: &Listings, built: &Listings) -> (usize, usize) {
    let report = |verdict: &str, these: &Listings, those: &Listings| {
        let mut count = 0;
        for (name, listing) in these {
            for fact in listing.not_in(those.get(name).unwrap_or(&Listing::default())) {
                println!("{verdict} {name}: {fact}");
                count += 1;
            }
        }
        count
    };
    let added = report("added", built, saved);
    (report("BREAK", saved, built), added)
}

fn saved() -> Outcome<Listings> {
    let mut listings = Listings::new();
    for file in fs::read_dir(in_this_crate("surface"))? {
        let file = file?;
        let listing = Listing::parse(&fs::read_to_string(file.path())?);
        listings.insert(file.file_name().to_string_lossy().into_owned(), listing);
    }
    Ok(listings)
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
    target_directory: PathBuf,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    publish: Option<Vec<String>>,
    features: BTreeMap<String, Vec<String>>,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}

fn built() -> Outcome<Listings> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--format-version=1"]);
    let Metadata { packages, target_directory } = serde_json::from_str(&output_of(&mut cargo)?)?;

    let mut listings = Listings::from([
        ("json-api.txt".to_owned(), schemas::json_api(&relay_server::http::schema())),
        ("routes.txt".to_owned(), routes::list()?),
        ("tools.txt".to_owned(), schemas::tools()?),
    ]);
    for package in packages.iter().filter(|package| package.publish.is_none()) {
        let listing = listings.entry(format!("{}.txt", package.name)).or_default();
        listing.add_all("features", package.features.keys().filter(|name| *name != "default"));
        listing.add_all("default features", package.features.get("default").into_iter().flatten());
        for Target { name, kind } in &package.targets {
            if kind == &["lib"] {
                api::list(&target_directory.join(format!("doc/{name}.json")), listing)?;
            } else if kind == &["bin"] {
                flags::list(&env::current_exe()?.with_file_name(name), &[name], listing)?;
            }
        }
    }
    Ok(listings)
}
