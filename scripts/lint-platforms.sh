#!/usr/bin/env bash
# Clippy for macOS and Windows, from Linux. conda-forge has a toolchain with both standard libraries.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh

release=1.96.0
targets=(aarch64-apple-darwin x86_64-pc-windows-msvc)
libraries=("rust-std-$(uname -m)-unknown-linux-gnu=$release")
for target in "${targets[@]}"; do libraries+=("rust-std-$target=$release"); done
conda_env rust --no-deps "rust=$release" "${libraries[@]}"

for target in "${targets[@]}"; do
  PATH=$TOOLS/rust/bin:$PATH "$TOOLS/rust/bin/cargo-clippy" clippy --locked --target "$target" --target-dir target/platforms -- -D warnings
done
