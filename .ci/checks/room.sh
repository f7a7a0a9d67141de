#!/usr/bin/env bash
# room.sh [FOLDER]: drives the room page in Chromium, and leaves screenshots in FOLDER.
set -euo pipefail
relay=$(realpath "${CARGO_TARGET_DIR:-target}/debug/relay")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
scripts/clients/jail "$scratch" "$RELAY_TEST_BROWSER_PYTHON" "$PWD/.ci/checks/room.py" \
  "$relay" "$(command -v chromium)" "$(realpath "${1:-$scratch}")"
