#!/usr/bin/env bash
# Drives real pi with a scripted model on 127.0.0.1, in scratch homes. Needs no account.
#   ./e2e-test.sh                          every scenario on the newest pi, run by Node
#   ./e2e-test.sh tests/e2e/move.test.mjs  one suite
#   PI_VERSIONS=standalone ./e2e-test.sh   on its standalone binary, which is quicker; or the core scenarios on 1.0.3
#   SCENARIOS=all ./e2e-test.sh            `all`, only the `core` ones, or the `slow` ones that install
#   TOOL_VERSIONS=oldest ./e2e-test.sh     with the oldest git, direnv and mise that we support, or with `own-git`
#   PI_CWD_UNDER_TEST=FILE ./e2e-test.sh   with that binary, and no release build
set -euo pipefail
cd "$(dirname "$0")"
source scripts/tools.sh
source scripts/pinned.sh

for dir in . tests/e2e/pi-*/; do need_packages "$dir"; done
use_pinned "${TOOL_VERSIONS:-newest}"
need tmux
[[ $(uname) != Linux ]] || need strace
[[ ${PI_VERSIONS-} != *standalone* ]] || need_standalone_pi
scripts/bundle.sh
[[ ${PI_CWD_UNDER_TEST-} ]] || cargo build --release --locked --target-dir target

(($#)) || set -- tests/e2e/*.test.mjs
# Many scenarios wait for one of our timeouts, so more files run at once than two cores could keep busy.
for version in ${PI_VERSIONS:-1.11.0}; do
  echo "pi $version"
  PI_VERSION=$version node --test --test-concurrency=4 --test-reporter=spec "$@"
done
