#!/usr/bin/env bash
# The fuzz package is outside the workspace, so nothing else would notice if it stopped compiling.
set -euo pipefail
cargo fmt --manifest-path fuzz/Cargo.toml --check
# Starting from the workspace's lock file pins the same versions, and reuses what was built for it.
cp Cargo.lock fuzz/Cargo.lock
cargo check --manifest-path fuzz/Cargo.toml --target-dir "${CARGO_TARGET_DIR:-target}"
