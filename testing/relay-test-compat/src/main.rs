//! What `scripts/compat fixtures` runs.

use std::process::ExitCode;

use relay_test_compat::stored;

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let outcome = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["fixtures"] => stored::make(false),
        ["fixtures", "--replace"] => stored::make(true),
        _ => Err("usage: scripts/compat check | fixtures [--replace]".into()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
