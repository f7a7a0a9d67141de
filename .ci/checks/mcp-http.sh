#!/usr/bin/env bash
# Runs the official MCP client and the conformance suite against `relay serve`.
set -euo pipefail
relay=$(realpath "${CARGO_TARGET_DIR:-target}/debug/relay")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
scripts/clients/jail "$scratch" \
  "$RELAY_TEST_MCP_PYTHON" "$PWD/.ci/checks/mcp_http.py" "$relay" "$RELAY_TEST_CONFORMANCE"
