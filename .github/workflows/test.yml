name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  unix:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      # The scripts fetch whatever else they need with micromamba.
      - uses: mamba-org/setup-micromamba@v3
      - run: make lint lint-platforms
        if: runner.os == 'Linux'
      - run: make test-all soak

  windows:
    runs-on: windows-2025
    timeout-minutes: 60
    steps:
      - name: Keep line endings as they are
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: npm ci --ignore-scripts
      - run: cargo test --locked
      - run: cargo build --release --locked
      - run: node --test --test-concurrency=1 --test-reporter=spec tests/windows/*.test.mjs

  dist:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v3
      - run: sudo apt-get update && sudo apt-get install --yes qemu-user
      - name: Name this repository in the package, as npm's trusted publishing demands
        run: npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
      - run: scripts/dist.sh
      - run: scripts/test-dist.sh
      - uses: actions/upload-artifact@v6
        with:
          name: dist
          path: dist
          if-no-files-found: error

  # The jobs `unix` and `windows` test builds of their own. This one runs each binary that is shipped.
  shipped:
    needs: dist
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/download-artifact@v7
        with:
          name: dist
          path: dist
      - run: npm ci --ignore-scripts
      - run: node --test --test-reporter=spec tests/dist/any-system.test.mjs
