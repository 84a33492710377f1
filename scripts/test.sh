#!/usr/bin/env bash
# The binary's own tests. They check the folder encoding against the pinned pi, inject faults with
# strace, and try the completions in the real shells.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh
source scripts/pinned.sh

need_packages .
use_pinned "${TOOL_VERSIONS:-newest}"
need tmux zsh fish
[[ $(uname) != Linux ]] || need strace
# A test often waits for the disk or for a program, so twice as many run at once as there are cores.
export RUST_TEST_THREADS=${RUST_TEST_THREADS:-$(($(getconf _NPROCESSORS_ONLN) * 2))}
cargo test --locked --target-dir target -- --include-ignored "$@"
