# shellcheck shell=bash
# Provides cargo-deny, and exports RELAY_TEST_CARGO_DENY.
RELAY_TEST_CARGO_DENY=$(scripts/conda-env cargo-deny-0.19.0 cargo-deny=0.19.0)/cargo-deny
export RELAY_TEST_CARGO_DENY
