#!/usr/bin/env bash
# Drives real pi with a scripted model on 127.0.0.1, in scratch homes. Needs no account.
#   ./e2e-test.sh                          every scenario on the newest pi; the core ones on the others
#   ./e2e-test.sh tests/e2e/move.test.mjs  one suite
#   PI_VERSIONS=standalone ./e2e-test.sh   one pi: 1.11.0, 1.0.3 or standalone
#   ALL_SCENARIOS=1 ./e2e-test.sh          every scenario on every pi
#   TOOL_VERSIONS=oldest ./e2e-test.sh     with the oldest git, direnv and mise that we support, and not the newest
set -euo pipefail
cd "$(dirname "$0")"
source scripts/tools.sh
source scripts/pinned.sh

for dir in . tests/e2e/pi-*/; do need_packages "$dir"; done
use_pinned "${TOOL_VERSIONS:-newest}"
need tmux
[[ $(uname) != Linux ]] || need strace
need_standalone_pi
scripts/bundle.sh
cargo build --release --locked --target-dir target

(($#)) || set -- tests/e2e/*.test.mjs
for version in ${PI_VERSIONS:-1.11.0 1.0.3 standalone}; do
  echo "pi $version"
  PI_VERSION=$version node --test --test-concurrency=2 --test-reporter=spec "$@"
done
