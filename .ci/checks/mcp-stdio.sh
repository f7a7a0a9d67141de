#!/usr/bin/env bash
# Has the official MCP client drive two `relay mcp` processes on one SQLite file.
set -euo pipefail
relay=$(realpath "${CARGO_TARGET_DIR:-target}/debug/relay")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
scripts/clients/jail "$scratch" "$RELAY_TEST_MCP_PYTHON" "$PWD/.ci/checks/mcp_stdio.py" "$relay"
