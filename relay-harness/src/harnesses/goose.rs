//! goose, whose import accepts a Codex rollout.

use super::codex::export::FOR_IMPORT;
use super::{Adapter, Harness};
use crate::handoff::{Start, Target, Written};

impl Harness {
    /// goose: a handoff target.
    pub const GOOSE: Self =
        Self(&Adapter { target: Some(Target { start, ..FOR_IMPORT }), ..Adapter::named("goose") });
}

fn start(written: &Written<'_>) -> Start {
    let resume = ["session", "--resume", "--session-id", Start::PRINTED_ID];
    written.import_then_run("goose", &["session", "import", written.file], &resume)
}
