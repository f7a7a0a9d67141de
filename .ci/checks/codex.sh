#!/usr/bin/env bash
# Runs the real Codex, configured by `relay setup`, against a scripted model.
set -euo pipefail
relay=$(realpath "${CARGO_TARGET_DIR:-target}/debug/relay")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
python3 .ci/checks/real_clients.py "$relay" "$scratch" codex "$RELAY_TEST_CODEX"
