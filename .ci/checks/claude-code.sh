#!/usr/bin/env bash
# Runs the real Claude Code, configured by `relay setup`, against a scripted model.
set -euo pipefail
RELAY=$(realpath "${CARGO_TARGET_DIR:-target}/debug/relay")
export RELAY
python3 -B .ci/checks/clients/claude_code.py
python3 -B .ci/checks/clients/sandboxes.py
python3 -B .ci/checks/clients/reading.py
