#!/usr/bin/env bash
# Lints the TypeScript, and checks its types.
set -euo pipefail
tools=.ci/node-tools
"$tools/node_modules/.bin/eslint" --config "$tools/eslint.config.js" --max-warnings 0 relay-cli/plugins .ci/checks/*.ts
"$tools/node_modules/.bin/tsc" --project "$tools"
