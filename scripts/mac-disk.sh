#!/usr/bin/env bash
# Runs a command, on Linux, as if the disk ignored case and Unicode form as a Mac's does.
#   scripts/mac-disk.sh cargo test --test cli mac_disk
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
source=$root/tests/mac-disk/disk.c library=$root/target/mac-disk.so

mkdir -p "$root/target"
# The C library's headers promise that no path is null, and Rust passes one to find out whether `statx` exists.
[[ $library -nt $source ]] ||
  cc -O2 -Wall -Werror -Wno-nonnull-compare -U_FORTIFY_SOURCE -fno-delete-null-pointer-checks -shared -fPIC -o "$library" "$source" -ldl
export LD_PRELOAD=$library

probe=$(mktemp -d)
git init --quiet "$probe"
ignores_case=$(git -C "$probe" config --local core.ignorecase || true)
rm -r "$probe"
if [[ $ignores_case != true ]]; then
  echo "error: git init did not find a disk that ignores case, so the stand-in does not work here" >&2
  exit 1
fi
exec "$@"
