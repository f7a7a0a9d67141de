//! Proves that what a release has stored opens whole in every later one.

pub mod stored;

use std::path::{Path, PathBuf};

/// The result of anything here. A failure is only ever shown.
pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn in_this_crate(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)
}

/// What a program prints, if it succeeds.
fn output_of(command: &mut std::process::Command) -> Outcome<String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
