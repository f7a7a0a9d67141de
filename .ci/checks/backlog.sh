#!/usr/bin/env bash
# The example that the manual leads with ends as the manual says.
set -euo pipefail
said=$(cargo run --quiet --locked --example backlog)
echo "$said"
grep -q 'takes "Add tenant_id" at attempt 2, from "Half way"' <<<"$said"
grep -q 'all six jobs are done' <<<"$said"
