#!/usr/bin/env bash
# Builds and runs the binary with the oldest Rust that Cargo.toml allows, taken from conda-forge. Needs Linux.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh

release=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
[[ $release == *.*.* ]] || release=$release.0
conda_env "rust-$release" --no-deps "rust=$release" "rust-std-$(uname -m)-unknown-linux-gnu=$release"

PATH=$TOOLS/rust-$release/bin:$PATH
rustc --version
cargo run --locked --target-dir target/min-rust -- --version
