#!/usr/bin/env bash
# What the last release's manual shows still works.
set -euo pipefail
scripts/compat check
