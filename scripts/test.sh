#!/usr/bin/env bash
# The binary's own tests. They check the folder encoding against the pinned pi, inject faults with
# strace, and try the completions in the real shells.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh
source scripts/pinned.sh

need_packages .
use_pinned newest
need tmux zsh fish
[[ $(uname) != Linux ]] || need strace
cargo test --locked -- --include-ignored "$@"
