# shellcheck shell=bash
# Provides the real Claude Code, and exports RELAY_TEST_CLAUDE_CODE.
RELAY_TEST_CLAUDE_CODE=$(scripts/clients/install claude-code)
export RELAY_TEST_CLAUDE_CODE
# Its screen runs in tmux, and its sandbox on bubblewrap and socat.
if ! command -v tmux >/dev/null || ! command -v bwrap >/dev/null || ! command -v socat >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends bubblewrap socat tmux
fi
