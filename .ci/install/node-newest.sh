# shellcheck shell=bash
# Provides a Node that has `node:sqlite`, and exports RELAY_TEST_NEWEST_NODE.
RELAY_TEST_NEWEST_NODE=$(scripts/conda-env node-26 'nodejs=26.*')/node
export RELAY_TEST_NEWEST_NODE
