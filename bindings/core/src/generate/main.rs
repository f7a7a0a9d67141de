//! Writes both bindings' types and commands, the room page's types and the manual's reference, from the
//! protocol's types.
//!
//! With `--check` it writes nothing, and fails if a file is out of date.

mod model;
mod python;
mod reference;
mod typescript;

use std::{fs, path::Path, process::ExitCode};

use relay_embed_core::Style;

use crate::model::Model;

const NOTICE: &str =
    "Generated from relay-protocol by `cargo run --bin generate` in bindings/. Do not edit.";

fn main() -> std::io::Result<ExitCode> {
    let only_checks = std::env::args().any(|argument| argument == "--check");
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let python = Model::new(Style::Python);
    let wire = Model::new(Style::Wire);
    let files = [
        ("bindings/python/relay_embed/types.py", python::types(&python)),
        ("bindings/python/relay_embed/_commands.py", python::commands(&python)),
        ("bindings/node/src/protocol.ts", typescript::binding(&Model::new(Style::JavaScript))),
        ("relay-server/room/protocol.d.ts", typescript::wire(&wire)),
        ("docs/commands.md", reference::commands(&wire)),
    ];
    let mut code = ExitCode::SUCCESS;
    for (name, text) in files {
        let path = root.join(name);
        if !only_checks {
            fs::write(path, text)?;
        } else if fs::read_to_string(path)? != text {
            eprintln!("{name} is out of date; run `cargo run --bin generate` in bindings/");
            code = ExitCode::FAILURE;
        }
    }
    Ok(code)
}
