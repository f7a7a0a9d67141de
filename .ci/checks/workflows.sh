#!/usr/bin/env bash
# Lints the workflows, which nothing here can run.
set -euo pipefail
"$(scripts/conda-env actionlint actionlint)/actionlint" .github/workflows/*.yml
