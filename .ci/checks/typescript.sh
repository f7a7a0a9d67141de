#!/usr/bin/env bash
# Lints the TypeScript and the room page, and checks their types. bindings.sh does so for the Node package.
set -euo pipefail
tools=.ci/node-tools
"$tools/node_modules/.bin/eslint" --config "$tools/eslint.config.js" --max-warnings 0 \
  relay-cli/plugins relay-server/room .ci/checks/*.ts
"$tools/node_modules/.bin/tsc" --project "$tools"
"$tools/node_modules/.bin/tsc" --project "$tools/tsconfig.room.json"
scripts/vendor-room --check
