#!/usr/bin/env bash
# What to run before a commit. It leaves out the fault sweeps and real pi, which take minutes.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh

need_packages .
cargo fmt
node_modules/.bin/biome check --write .
scripts/bundle.sh
scripts/lint.sh
TOOL_VERSIONS=own-git scripts/test.sh --quiet --skip crash
