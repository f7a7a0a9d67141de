# shellcheck shell=bash
# Provides the ACP adapters of Claude Code and Codex, and exports RELAY_TEST_CLAUDE_AGENT_ACP and RELAY_TEST_CODEX_ACP.
RELAY_TEST_CLAUDE_AGENT_ACP=$(scripts/clients/install claude-agent-acp)
RELAY_TEST_CODEX_ACP=$(scripts/clients/install codex-acp)
export RELAY_TEST_CLAUDE_AGENT_ACP RELAY_TEST_CODEX_ACP
