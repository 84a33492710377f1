#!/usr/bin/env bash
# Writes extension/generated/bundle.ts, which is what pi loads. With --check, fails if that file is stale.
# pi's loader spends over a millisecond on each file at every start, and an install from git has no
# build step, so the joined file is committed.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh

need_packages .
# The result keeps the ending .ts, because only then does pi supply its own modules to it.
bundle=$(node_modules/.bin/esbuild extension/register.ts --bundle --packages=external --platform=node --format=esm \
  --target=node22 --log-level=warning --banner:js=$'// Generated from the files in extension/ by `make generated`. Do not edit.\n// @ts-nocheck')
[[ $bundle != "$(cat extension/generated/bundle.ts)" ]] || exit 0
if [[ ${1-} == --check ]]; then
  echo "error: extension/generated/bundle.ts is stale; run: make generated" >&2
  exit 1
fi
printf '%s\n' "$bundle" >extension/generated/bundle.ts
