#!/usr/bin/env bash
# Needs Linux, and about 10 GB free in $TMPDIR.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh
source scripts/pinned.sh

need_packages .
# GNU time, for peak memory.
need time
use_pinned newest
node --no-warnings bench/main.ts "$@"
