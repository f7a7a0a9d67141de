#!/usr/bin/env bash
# Checks the licences and sources of dependencies, and that embedding the relay brings no runtime.
# It does not look for advisories.
set -euo pipefail
"${RELAY_TEST_CARGO_DENY:-cargo-deny}" --locked check --hide-inclusion-graph licenses bans sources

embedded=$(cargo tree --locked --all-features --target all --edges no-dev --prefix none \
  --package relay-core --package relay-store-memory --package relay-store-sqlite)
# The feature `axum` adds only axum-core's traits, which bring no runtime.
if grep -v '^axum-core ' <<<"$embedded" | grep -E '^(tokio|axum|sqlx)[ -]'; then
  echo "relay-core with the memory or SQLite store must not depend on these" >&2
  exit 1
fi
