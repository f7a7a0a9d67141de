//! A binary's subcommands, arguments and flags, as its help gives them.

use std::{path::Path, process::Command};

use super::Listing;
use crate::{Outcome, output_of};

/// `words` are the program's name and any subcommands.
pub(super) fn list(program: &Path, words: &[&str], listing: &mut Listing) -> Outcome {
    let help = output_of(Command::new(program).args(words.iter().skip(1)).arg("-h").env_clear())?;
    for subcommand in read(&help, words, listing) {
        list(program, &[words, &[&subcommand]].concat(), listing)?;
    }
    Ok(())
}

/// Lists one command, and gives its subcommands.
fn read(help: &str, words: &[&str], listing: &mut Listing) -> Vec<String> {
    let command = words.join(" ");
    let mut subcommands = Vec::new();
    // Beside long flags, the description starts on the next line.
    let help = help.replace("\n          ", "  ");
    for section in help.split("\n\n") {
        let (title, body) = section.split_once(':').unwrap_or_default();
        let entries = body.lines().map(str::trim).filter(|entry| !entry.is_empty());
        for (position, entry) in entries.enumerate() {
            let (syntax, notes) = entry.split_once("  ").unwrap_or((entry, ""));
            match title {
                "Usage" if position == 0 => {
                    let required = required(syntax.split(' ').skip(words.len()));
                    listing.add_exactly(&format!("{command} requires"), required);
                }
                "Commands" if syntax != "help" => subcommands.push(syntax.to_owned()),
                "Arguments" => {
                    let subject = format!("{command} argument {}", position + 1);
                    listing.add(&subject);
                    listing.add_all(&subject, traits(syntax, notes));
                }
                // Each subcommand repeats them.
                "Global options" if words.len() > 1 => {}
                _ if syntax.starts_with('-') && !syntax.ends_with("--help") => {
                    add_flag(&command, syntax, notes, listing);
                }
                _ => {}
            }
        }
    }
    subcommands
}

/// The words of a usage line that are not in brackets, without the names of values.
fn required<'a>(usage: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &'a str> {
    let unnamed =
        |word: &'a str| if word.starts_with('<') && !word.contains("--") { "VALUE" } else { word };
    usage.filter(|word| !word.starts_with('[') && !word.ends_with(']')).map(unnamed)
}

fn add_flag(command: &str, syntax: &str, notes: &str, listing: &mut Listing) {
    let mut names: Vec<_> = syntax.split([' ', ',']).filter(|word| word.starts_with('-')).collect();
    let value = if syntax.contains('<') { " VALUE" } else { "" };
    let subject = format!("{command} {}{value}", names.pop().unwrap_or_default());
    listing.add(&subject);
    listing.add_all(&subject, names);
    listing.add_all(&subject, traits(syntax, notes));
}

fn traits(syntax: &str, notes: &str) -> Vec<String> {
    let note = |label: &str| Some(notes.split_once(&format!("[{label}: "))?.1.split_once(']')?.0);
    let values = note("possible values").into_iter().flat_map(|values| values.split(", "));
    // A default of several words is a description of one.
    let default = note("default").filter(|value| !value.contains(' '));
    (values.map(|value| format!("value {value}")))
        .chain(default.map(|value| format!("default {value}")))
        .chain(note("env").map(|name| format!("env {}", name.trim_end_matches('='))))
        .chain(syntax.ends_with("...").then(|| "repeats".to_owned()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn help_is_listed_without_its_wording() {
        let help = "Writes: at once\n\nUsage: relay send [OPTIONS] --to <WHO> <TEXT>...\n\n\
            Commands:\n  later  Not now\n  help   This\n\n\
            Arguments:\n  <TEXT>...  The text\n\n\
            Options:\n  -k, --kind <KIND>\n          Which [default: note] [possible values: note, ask]\n      \
            --to <WHO>  Whom [default: the room] [env: TO=]\n      --live  Now\n  -h, --help  This\n";
        let mut listing = Listing::default();
        assert_eq!(read(help, &["relay", "send"], &mut listing), ["later"]);
        let listed = "relay send --kind VALUE has: -k | default note | value ask | value note\n\
            relay send --live\n\
            relay send --to VALUE has: env TO\n\
            relay send argument 1 has: repeats\n\
            relay send requires exactly [--to, VALUE, VALUE]\n";
        assert_eq!(listing.to_string(), listed);
    }
}
