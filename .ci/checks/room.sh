#!/usr/bin/env bash
# room.sh [FOLDER [TEST...]]: drives the room page in Chromium, and leaves screenshots in FOLDER.
# RELAY_TEST_BROWSER=firefox-esr drives that browser in its place.
# RELAY_TEST_PAGE=relay-server/room takes the page's scripts and styles from there, so that an edit needs no build.
# RELAY_TEST_SCALE=full compares the first screen at 5,000 sessions and 100,000 messages; give it a release
# build as RELAY.
set -euo pipefail
[ -n "${RELAY_TEST_POSTGRES_URL:-}" ] || exec scripts/with-postgres bash "$0" "$@"
relay=$(realpath "${RELAY:-${CARGO_TARGET_DIR:-target}/debug/relay}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
arguments=("$relay" "$(command -v "${RELAY_TEST_BROWSER:-chromium}")" "$(realpath "${1:-$scratch}")")
[ $# -gt 1 ] || scripts/clients/jail "$scratch" PYTHONPATH="$PWD/.ci/checks/page" \
  "$RELAY_TEST_BROWSER_PYTHON" -B "$PWD/.ci/checks/room.py" "${arguments[@]}"
JAIL_SECONDS=1800 scripts/clients/jail "$scratch" POSTGRES="$RELAY_TEST_POSTGRES_URL" SCALE="${RELAY_TEST_SCALE:-}" \
  AXE="$PWD/.ci/node-tools/node_modules/axe-core/axe.min.js" PAGE="${RELAY_TEST_PAGE:+$(realpath "$RELAY_TEST_PAGE")}" \
  "$RELAY_TEST_BROWSER_PYTHON" -B "$PWD/.ci/checks/page/run.py" "${arguments[@]}" "${@:2}"
