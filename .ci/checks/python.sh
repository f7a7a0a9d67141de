#!/usr/bin/env bash
# Lints the Python that ruff.toml does not leave out, and checks the types of what is not a test.
set -euo pipefail
"$RELAY_TEST_PYTHON_TOOLS/ruff" check --no-cache .
"$RELAY_TEST_PYTHON_TOOLS/mypy" --strict --cache-dir=/dev/null scripts/redaction scripts/mutation
"$RELAY_TEST_PYTHON_TOOLS/mypy" --strict --cache-dir=/dev/null scripts/released scripts/package.py scripts/under_wine.py
"$RELAY_TEST_PYTHON_TOOLS/mypy" --strict --cache-dir=/dev/null scripts/soak-work
