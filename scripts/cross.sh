# Sourced after tools.sh. Builds for other systems on Linux, with no SDK and no rustup: the standard
# library is compiled from its source, and Zig links.
# shellcheck shell=bash

source scripts/debian.sh

CROSS_RUST=1.96.0
CROSS_ZIG=0.15.2
CROSS_ZIGBUILD=0.24.1
CROSS_DIR=$PWD/target/cross

need_cross_tools() {
  if [[ $(uname) != Linux ]]; then
    echo "error: the binaries for other systems can only be built on Linux" >&2
    return 1
  fi
  # Build scripts and macros run on this machine, and are linked by its C compiler.
  need_debian cc gcc libc6-dev || return
  conda_env rust-cross --no-deps "rust=$CROSS_RUST" "rust-src=$CROSS_RUST" \
    "rust-std-$(uname -m)-unknown-linux-gnu=$CROSS_RUST" || return
  conda_env zig python=3.12 pip || return
  "$TOOLS/zig/bin/python" -m pip install --quiet --disable-pip-version-check --root-user-action ignore \
    "ziglang==$CROSS_ZIG" "cargo-zigbuild==$CROSS_ZIGBUILD" >&2
}

# cross_cargo zigbuild|rustc|test TARGET ARGUMENT...: a release build, into $CROSS_DIR/TARGET/release.
cross_cargo() {
  local command=$1 target=$2
  shift 2
  # Panic messages name source files. They should not show where this machine keeps them.
  local flags=("--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}=cargo" "--remap-path-prefix=$TOOLS/rust-cross=rust")
  flags+=("--remap-path-prefix=$(realpath "$TOOLS/rust-cross")=rust")
  # The C library and its start-up files come from Zig.
  [[ $target != *-musl ]] || flags+=(-Clink-self-contained=no)
  # Five binaries have to fit in one package, and the program mostly waits for the system, so it is built for size.
  # The crates below are large and do little work in a run, so they are made smaller still.
  local crate small=(--config "profile.release.opt-level='s'")
  for crate in aho-corasick clap_builder regex-automata regex-syntax; do
    small+=(--config "profile.release.package.$crate.opt-level='z'")
  done
  # The binaries have no symbols, so the standard library is built without its code for backtraces.
  small+=(-Zbuild-std-features=panic-unwind)
  # RUSTC_BOOTSTRAP lets a stable cargo accept -Zbuild-std.
  PATH=$TOOLS/rust-cross/bin:$TOOLS/zig/bin:$PATH RUSTC_BOOTSTRAP=1 \
    CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f' && echo "${flags[*]}") \
    cargo-zigbuild "$command" -Zbuild-std --release --locked --target "$target" --target-dir "$CROSS_DIR" \
    "${small[@]}" "$@"
}
