#!/usr/bin/env bash
# The Rust tests and the core scenarios once more, on the stand-in for a Mac's disk. A Mac needs none.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh
source scripts/pinned.sh

[[ $(uname) == Linux ]] || exit 0
need_packages .
use_pinned newest
need tmux zsh fish strace
cargo test --locked --target-dir target --no-run
# The fault sweeps are about our own order of steps, which no disk changes. And the stand-in itself lists folders.
scripts/mac-disk.sh cargo test --locked --target-dir target -- --skip crash --skip without_listing
# Only the binary that the Rust tests build makes all its calls through the C library, where the stand-in sees them.
SCENARIOS=core PI_CWD_UNDER_TEST=$PWD/target/debug/pi-cwd scripts/mac-disk.sh ./e2e-test.sh
