#!/usr/bin/env bash
# Runs the tests of liveness, waking and paths through the code that macOS and Windows use.
set -euo pipefail
cargo test --locked --quiet --workspace --features relay-cli/portable --test cli --test sqlite -- \
  claims:: guard:: hooks:: wakes:: watching::
