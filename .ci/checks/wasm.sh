#!/usr/bin/env bash
# Builds the core and the memory store for WebAssembly, with the oldest Rust that they claim, and runs
# a question and a job on them in Node. The module is given no import, so it can use no system.
set -euo pipefail
target=wasm32-unknown-unknown
version=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml).0
PATH=$(scripts/conda-env "rust-$version-wasm" "rust=$version" "rust-std-$target"):$PATH
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-target}/wasm

cargo build --quiet --locked --target $target --package relay-test-wasm
node --input-type=module - "$CARGO_TARGET_DIR/$target/debug/relay-test-wasm.wasm" <<'SCRIPT'
import assert from "node:assert";
import { readFileSync } from "node:fs";

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]), {});
assert.equal(instance.exports.main(0, 0), 42);
console.log("passed: a question and a job in WebAssembly");
SCRIPT
