//! What `scripts/compat` runs, once it has built the binaries and rustdoc's JSON.

use std::process::ExitCode;

use relay_test_compat::{stored, surface};

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let outcome = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["check"] => surface::check(),
        ["update"] => surface::update(false),
        ["update", "--allow-breaks"] => surface::update(true),
        ["fixtures"] => stored::make(false),
        ["fixtures", "--replace"] => stored::make(true),
        _ => {
            Err("usage: scripts/compat check | update [--allow-breaks] | fixtures [--replace]"
                .into())
        }
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
