# shellcheck shell=bash
# Provides ESLint and TypeScript, in .ci/node-tools.
npm install --prefix .ci/node-tools --no-package-lock --no-audit --no-fund --ignore-scripts --loglevel=error
