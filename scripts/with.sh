#!/usr/bin/env bash
# Runs a command with the oldest or the newest git, direnv and mise that we support.
#   scripts/with.sh oldest cargo test --test cli branches
set -euo pipefail
here=$PWD
cd "$(dirname "$0")/.."
source scripts/tools.sh
source scripts/pinned.sh

use_pinned "${1:?give oldest or newest, and a command}"
cd "$here"
exec "${@:2}"
