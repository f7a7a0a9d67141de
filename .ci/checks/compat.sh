#!/usr/bin/env bash
# Compares the public API, the tools, the flags and the routes with their checked-in listings.
set -euo pipefail
cargo test --quiet --locked --workspace --lib -- --ignored surface::api
scripts/compat check
