#!/usr/bin/env bash
# Opens pi with this checkout's extension: the user's pi, or else the pinned one.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh

if ! pi --version >/dev/null 2>&1; then
  need_packages .
  PATH=$PWD/node_modules/.bin:$PATH
fi
PI_CWD_BIN=$PWD/target/release/pi-cwd exec pi -e "$PWD" "$@"
