#!/usr/bin/env bash
# Tests the Windows binary under Wine, with real pi on Node for Windows. Needs x86-64 Linux.
#   scripts/test-windows.sh                               the Rust tests, then every scenario
#   scripts/test-windows.sh --short                       only a live move and a shell move
#   scripts/test-windows.sh tests/windows/move.test.mjs   one suite; options of `node --test` may come first
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh
source scripts/cross.sh
source scripts/windows-git.sh

target=x86_64-pc-windows-gnu

need_packages .
need_cross_tools
need_debian wine wine wine64
conda_env node-windows --platform win-64 --no-deps 'nodejs>=22.19,<23'
[[ ${1-} == --short ]] || need_windows_git
cross_cargo zigbuild "$target"

scratch=$(mktemp -d)
# Without the overrides, Wine offers to download .NET and a browser engine, and adds menu entries.
export WINEPREFIX=$scratch/prefix WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
export WINEPATH="Z:$TOOLS/node-windows;Z:$TOOLS/git-windows"
unset DISPLAY WAYLAND_DISPLAY
clean_up() {
  # This ends only the programs of our own prefix.
  wineserver --kill || true
  wineserver --wait
  rm -rf "$scratch"
}
trap clean_up EXIT

# Wine links the Windows user's folders into HOME, so that is a scratch folder too.
HOME=$scratch wine winecfg -v win10 >"$scratch/setup.log" 2>&1 || {
  cat "$scratch/setup.log" >&2
  exit 1
}
random_dll=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
if [[ ! -e $random_dll ]]; then
  "$TOOLS/zig/bin/python" -m ziglang cc -target x86_64-windows-gnu -shared -O2 -s -o "$random_dll" \
    tests/windows/support/bcryptprimitives.c -ladvapi32
fi

# Wine 8 has no `subst` and no junctions, but two letters for one folder and Unix links behave as they do.
aliased=$WINEPREFIX/drive_c/aliased
mkdir -p "$aliased/root" "$aliased/outside"
ln -s "$aliased" "$WINEPREFIX/dosdevices/p:"
ln -s "$aliased" "$WINEPREFIX/dosdevices/q:"
ln -s "$aliased" "$WINEPREFIX/drive_c/junction"
ln -s "$aliased/outside" "$aliased/root/out"
export PI_CWD_TEST_ALIASES=1

# Node for Windows cannot write to a Unix pipe, so its output goes to a file, which `tail` shows.
scenarios() {
  local log=$scratch/scenarios.log pid
  touch "$log"
  PI_CWD_TEST_BINARY=Z:$CROSS_DIR/$target/release/pi-cwd.exe \
    wine "$TOOLS/node-windows/node.exe" tests/windows/support/wine-run.mjs \
    --test-concurrency=1 --test-reporter=spec "$@" </dev/null >"$log" 2>&1 &
  pid=$!
  tail --lines +1 --follow --pid "$pid" "$log"
  wait "$pid"
}

if [[ ${1-} == --short ]]; then
  scenarios tests/windows/core.test.mjs
elif (($#)); then
  scenarios "$@"
else
  status=0
  # One at a time: Wine 8 gives a folder's last change as its time of birth, and all tests change the temporary one.
  RUST_TEST_THREADS=1 CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine \
    cross_cargo test "$target" --tests --no-fail-fast || status=$?
  scenarios tests/windows/*.test.mjs || status=$?
  exit "$status"
fi
