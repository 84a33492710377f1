#!/usr/bin/env bash
# Fills dist/ with what a release publishes: one npm package that holds every binary, an archive of
# each binary, and their checksums. Needs Linux.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh
source scripts/cross.sh

# Each system as Node names it, which is also its folder in the package's bin/, and its Rust target.
systems=(
  linux-x64=x86_64-unknown-linux-musl
  linux-arm64=aarch64-unknown-linux-musl
  darwin-x64=x86_64-apple-darwin
  darwin-arm64=aarch64-apple-darwin
  win32-x64=x86_64-pc-windows-gnu
)
max_package_bytes=14000000

need_node
need zip pigz
need_cross_tools
scripts/bundle.sh --check

version=$(node -p 'require("./package.json").version')
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
out=$stage/dist
mkdir "$out"

# npm chooses the files. The bin/ of a checkout has a binary for this machine only, so it is left out.
npm pack --ignore-scripts --silent --pack-destination "$stage" >/dev/null
tar -xzf "$stage/pi-cwd-$version.tgz" -C "$stage"
rm -rf "$stage/package/bin"

for row in "${systems[@]}"; do
  system=${row%=*} target=${row#*=} binary=pi-cwd
  [[ $system != win32-* ]] || binary=pi-cwd.exe
  # Rust's own stripping misaligns a Mac binary's table of names, which macOS 27 may refuse. The linker's does not.
  strip=-Cstrip=symbols
  [[ $system != darwin-* ]] || strip=-Clink-arg=-Wl,-S,-x
  # Optimising the whole program at once, and for size alone, makes it smaller. It is too slow for everyday builds.
  cross_cargo rustc "$target" --bin pi-cwd -- -Copt-level=z -Clto=fat -Ccodegen-units=1 "$strip"
  install -D --mode 755 "$CROSS_DIR/$target/release/$binary" "$stage/package/bin/$system/$binary"

  name=pi-cwd-$version-$target
  mkdir "$stage/$name"
  cp "$stage/package/bin/$system/$binary" LICENSE README.md "$stage/$name"
  if [[ $system == win32-* ]]; then
    (cd "$stage" && zip --quiet --recurse-paths "$out/$name.zip" "$name")
  else
    tar -czf "$out/$name.tar.gz" --owner 0 --group 0 --numeric-owner -C "$stage" "$name"
  fi
done

(cd "$stage/package" && npm pkg delete scripts devDependencies && npm pack --silent --pack-destination "$stage" >/dev/null)
# Level 11 takes a minute or two, and makes an ordinary gzip file that is 3% smaller than npm's.
gzip --decompress <"$stage/pi-cwd-$version.tgz" | pigz -11 --iterations 5 --no-time >"$out/pi-cwd-$version.tgz"
size=$(stat --format %s "$out/pi-cwd-$version.tgz")
if ((size > max_package_bytes)); then
  echo "error: the package has $size bytes, and the limit is $max_package_bytes" >&2
  exit 1
fi
(cd "$out" && sha256sum pi-cwd-* >SHA256SUMS)

rm -rf dist
mv "$out" dist
ls -l dist
