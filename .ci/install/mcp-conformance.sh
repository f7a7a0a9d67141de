# shellcheck shell=bash
# Provides the MCP conformance suite, and exports RELAY_TEST_CONFORMANCE.
RELAY_TEST_CONFORMANCE=$(scripts/clients/install conformance)
export RELAY_TEST_CONFORMANCE
