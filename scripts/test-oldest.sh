#!/usr/bin/env bash
# The suites that depend on git, direnv or mise, once more with the oldest of each that we support.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh
source scripts/pinned.sh

can_use_oldest || exit 0
need_packages .
need tmux
use_pinned oldest
# The fault sweeps are about our own order of steps, which no version changes.
cargo test --locked -- --skip crash --skip random git:: pull_request worktree branches ready 'done' complete:: ls:: adopt

shopt -s nullglob
TOOL_VERSIONS=oldest ./e2e-test.sh \
  tests/e2e/{direnv,mise,environment,keys,*variables,worktrees,branches,pull-requests,ready,done}*.test.mjs
