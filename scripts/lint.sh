#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh

need_packages .
need shellcheck
cargo fmt --check
cargo clippy --locked --all-targets -- -D warnings
node_modules/.bin/biome ci --error-on-warnings .
node_modules/.bin/tsc
scripts/bundle.sh --check
shellcheck --external-sources .ci/run ./*.sh scripts/*.sh src/cli/shells/*.bash
