# Sourced from the repository's root. Puts on PATH what the project needs and the machine lacks,
# from conda-forge into the ignored folder .tools/.
# shellcheck shell=bash

TOOLS=$PWD/.tools

# conda_env NAME ARGUMENT...: makes .tools/NAME, once.
conda_env() {
  local dir=$TOOLS/$1 manager
  shift
  [[ -e $dir/.complete ]] && return
  if ! manager=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "error: $* is needed, and there is no micromamba, mamba or conda to fetch it" >&2
    echo "hint: install it yourself, or install micromamba, and run this again" >&2
    return 1
  fi
  echo "Fetching $* into .tools/" >&2
  rm -rf "$dir"
  if ! "$manager" create --quiet --yes --prefix "$dir" --override-channels --channel conda-forge "$@" >&2; then
    echo "error: could not fetch $* from conda-forge; install it yourself, and run this again" >&2
    return 1
  fi
  touch "$dir/.complete"
}

# need PROGRAM...: each comes from the conda-forge package of its own name.
need() {
  local program
  for program; do
    type -P "$program" >/dev/null && continue
    conda_env "$program" "$program" || return
    PATH=$PATH:$TOOLS/$program/bin
  done
}

need_node() {
  node -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit(a > 22 || (a === 22 && b >= 19) ? 0 : 1)' 2>/dev/null && return
  conda_env node 'nodejs>=22.19,<23' || return
  PATH=$TOOLS/node/bin:$PATH
}

# need_packages DIR: what DIR's package-lock.json pins.
need_packages() {
  need_node || return
  cmp -s "$1/package-lock.json" "$1/node_modules/.installed" && return
  (cd "$1" && npm ci --ignore-scripts --include=dev --no-audit --no-fund >&2 && cp package-lock.json node_modules/.installed)
}

# The pinned pi as its makers also ship it: compiled by Bun into one program. Unlike theirs it holds bytecode, and so
# starts in a third of the time that pi takes on Node.
need_standalone_pi() {
  local dir=$TOOLS/pi-standalone package=node_modules/@earendil-works/pi-coding-agent
  cmp -s "$package/package.json" "$dir/package.json" && [[ $dir/pi -nt scripts/tools.sh ]] && return
  need_packages tests/e2e/bun || return
  local buns=(tests/e2e/bun/node_modules/@oven/*/bin/bun)
  mkdir -p "$dir/theme"
  "${buns[0]}" build --compile --bytecode --format=esm --compile-autoload-package-json \
    --no-compile-autoload-bunfig --no-compile-autoload-dotenv "$package/dist/bun/cli.js" --outfile "$dir/pi" >&2 || return
  cp "$package"/dist/modes/interactive/theme/*.json "$dir/theme/"
  cp "$package/package.json" "$dir/"
}
