#!/usr/bin/env bash
# Every behaviour once, in the setting in which it is quickest. Nearly all the time goes into starting pi and git.
# `make test-all` repeats it all with the release build, pi on Node, the newest git and a real disk.
set -euo pipefail
cd "$(dirname "$0")/.."

export TOOL_VERSIONS=own-git PI_CWD_UNDER_TEST=$PWD/target/debug/pi-cwd
# Scratch files are cheapest in memory. The tests run scripts from among them, which a container may forbid there.
if grep -s '^tmpfs /dev/shm ' /proc/mounts | grep -qv noexec; then export TMPDIR=/dev/shm; fi

scripts/test.sh
PI_VERSIONS=standalone ./e2e-test.sh
# What these suites test works differently on Node.
./e2e-test.sh tests/e2e/{environment-proxy,internals,unleased}.test.mjs
