#!/usr/bin/env bash
# Builds the Python and Node packages, and runs their linters, type checkers, tests and examples.
set -euo pipefail
[ -n "${RELAY_TEST_POSTGRES_URL:-}" ] || exec scripts/with-postgres bash "$0"
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target}")
export CARGO_TARGET_DIR RELAY_EMBED_PROFILE=dev PYTHONPATH=$PWD/bindings/python PYTHONDONTWRITEBYTECODE=1
python=$RELAY_TEST_PYTHON_TOOLS
node=.ci/node-tools

(
  cd bindings
  cargo fmt --check --package relay-embed-core --package relay-embed-node --package relay-embed-python
  cargo clippy --locked --all-targets -- -D warnings
  cargo test --quiet --locked --package relay-embed-core --lib
  cargo run --quiet --locked --package relay-embed-core --bin generate -- --check
)
bindings/build

"$python/mypy" --strict --cache-dir=/dev/null bindings/python/{relay_embed,examples,bench*.py} bindings/check \
  benches/peers/drain.py
"$python/pytest" --quiet -p no:cacheprovider bindings/python/{tests,examples}
[ "$("$python/python" bindings/python/examples/two_agents.py)" = "schema says: No." ]

"$node/node_modules/.bin/eslint" --config "$node/eslint.config.js" --max-warnings 0 bindings/node bindings/check \
  benches/peers/drain.js
npm test --silent
"$RELAY_TEST_NEWEST_NODE" --test bindings/node/tests/*.test.js
npx tsc --project bindings/node/examples
[ "$(node bindings/node/out/node/examples/two-agents.js)" = "schema says: No." ]
