# shellcheck shell=bash
# Provides the real Codex for the tests that drive it, and exports RELAY_TEST_CODEX.
RELAY_TEST_CODEX=$(scripts/clients/install codex)
export RELAY_TEST_CODEX
