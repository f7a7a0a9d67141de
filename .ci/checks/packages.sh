#!/usr/bin/env bash
# Builds what a release ships, and uses each package where there is no Rust and no compiler.
# From the wheel and an invitation's link, the real Claude Code is woken through a TLS proxy.
set -euo pipefail
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target}")
export CARGO_TARGET_DIR RELAY_EMBED_PROFILE=${RELAY_EMBED_PROFILE:-dev}
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
PATH=$PATH:$RELAY_TEST_PYTHON_TOOLS scripts/package.py "$scratch/dist"

mkdir "$scratch/bin"
for program in sh env cat grep sed awk sleep timeout git node npm tar gzip; do ln -s "$(command -v "$program")" "$scratch/bin"; done
python3 -m venv "$scratch/venv"
bare() { env -i HOME="$scratch" PATH="$scratch/bin" "$@"; }
cd "$scratch"
echo '{"type": "module"}' >package.json
bare tar -xf dist/relay-[0-9]*.tar.gz
bare venv/bin/pip install --quiet --disable-pip-version-check --no-index dist/relay_embed-*-manylinux*.whl
bare npm install --offline --no-update-notifier --no-audit --no-fund --loglevel=error ./dist/relay-embed-*.tgz

for relay in "$scratch"/relay-[0-9]*/relay "$scratch"/{venv/bin,node_modules/.bin}/relay; do
  bare timeout 120 "$relay" work --demo >/dev/null
done
cp "$root"/bindings/check/{team.py,worker.js} .
bare venv/bin/python team.py "$scratch/node_modules/.bin/relay"
WHEEL=$(echo dist/*.whl) RELAY=$scratch/venv/bin/relay python3 -B "$root/.ci/checks/clients/joining.py"
