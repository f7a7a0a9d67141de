name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - runner: ubuntu-24.04
          - runner: macos-15
          # The tests of the command and of the runner drive a Unix shell and terminal.
          - runner: windows-2025
            leave-out: --exclude relay-cli --exclude relay-runner --exclude relay-benches
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: cargo build --locked --package relay-cli
      - run: cargo test --locked --workspace ${{ matrix.leave-out }}
