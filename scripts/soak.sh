#!/usr/bin/env bash
# scripts/soak.sh SECONDS SEED
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh

need_packages .
node tests/soak/main.mjs "$@"
