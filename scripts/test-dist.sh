#!/usr/bin/env bash
# Tests what scripts/dist.sh left in dist/, as a user gets it: from an npm registry, which here runs
# on 127.0.0.1. Needs Linux. Arguments go to `node --test`.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh
source scripts/pinned.sh
source scripts/debian.sh

if [[ ! -e dist/SHA256SUMS ]]; then
  echo "error: dist/ holds no release" >&2
  echo "hint: run: make dist" >&2
  exit 1
fi
need_packages .
need_packages tests/dist
use_pinned newest
need tmux unzip file
need_debian qemu-aarch64 qemu-user
node --test --test-concurrency=1 --test-reporter=spec "$@" tests/dist/*.test.mjs
