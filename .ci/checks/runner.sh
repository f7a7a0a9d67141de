#!/usr/bin/env bash
# Has the real Claude Code and Codex, on a scripted model, drain a plan under `relay work`.
set -euo pipefail
RELAY=$(realpath "${CARGO_TARGET_DIR:-target}/debug/relay") python3 -B .ci/checks/clients/runner.py claude_and_codex leave mail spawned signed_out
