#!/usr/bin/env bash
# Planting them takes a build each, so CI only sees that every bug still fits the code.
set -euo pipefail
scripts/planted-bugs --check
scripts/planted-bugs --check --threads
