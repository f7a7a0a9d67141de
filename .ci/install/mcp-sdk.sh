# shellcheck shell=bash
# Provides a Python with the official MCP SDK, and exports RELAY_TEST_MCP_PYTHON.
mcp_sdk=${RELAY_CLIENT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/relay-clients}/mcp-sdk-2.4.1
if [ ! -e "$mcp_sdk/installed" ]; then
  python3 -m venv --clear "$mcp_sdk" ||
    { apt-get update -qq && apt-get install -qq -y python3-venv && python3 -m venv --clear "$mcp_sdk"; }
  "$mcp_sdk/bin/pip" install --quiet --disable-pip-version-check mcp==2.4.1
  touch "$mcp_sdk/installed"
fi
export RELAY_TEST_MCP_PYTHON=$mcp_sdk/bin/python
