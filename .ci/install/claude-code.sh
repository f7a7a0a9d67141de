# shellcheck shell=bash
# Provides the real Claude Code, and exports RELAY_TEST_CLAUDE_CODE.
RELAY_TEST_CLAUDE_CODE=$(scripts/clients/install claude-code)
export RELAY_TEST_CLAUDE_CODE
